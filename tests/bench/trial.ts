import { Emulator, seededRandom, VirtualClock } from "../../emulator";
import { drawOffers, MARKETS } from "../../emulator/whatIf/offers";
import { Region } from "../../emulator/whatIf/region";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { pool, SKU } from "../buffer/world";
import type { Buyer } from "./buyers";

export type MarketName = keyof typeof MARKETS;

/** One buyer in one market. */
export interface Trial {
    buyer: Buyer;
    periodMs: number;
    /** Each has a market of its own. @default the first zone */
    pools?: ReturnType<typeof pool>[];
    /** The subscriptions that each want the level. @default 1 */
    holders?: number;
    durationMs?: number;
}

export interface Outcome {
    /** Instance-hours, and those that the market made possible. They mean nothing with several pools or holders. */
    held: number;
    possible: number;
    /** What was held at the end of each tick, summed over all ticks. */
    heldByTick: number;
    refused: number;
    /** The ticks after the deployment that began with the level unmet, and the writes of theirs that were refused. */
    shortTicks: number;
    refusedInTicks: number;
    /** Until the write that met the level, or else until the end. */
    hoursToFull: number;
    /** The most that was ever held beyond the level. */
    excess: number;
}

/** Once the level is met, a buyer with choices has this long to buy more, which it must not. */
const WATCHED_WHEN_FULL = 2 * HOUR;

export async function runTrial(trial: Trial, market: MarketName, seed: number): Promise<Outcome> {
    const [wanted, usualMs] = market === "flicker" ? [MARKETS.flicker.count, DAY] : [100, 7 * DAY];
    const { buyer, periodMs, pools = [pool()], holders = 1, durationMs = usualMs } = trial;
    const level = wanted * holders;
    const clock = new VirtualClock();
    const [start, end] = [clock.now(), clock.now() + durationMs];
    const azure = new Emulator({ clock, seed, refusal: buyer.refusal ?? "immediate", logCalls: false });
    const supply = pools.map((pool, rank) => {
        // The region's other zones have nothing.
        azure.capacity.set({ ...pool, zone: undefined }, 0);
        return { pool, offers: drawOffers(MARKETS[market], start, end, seededRandom(seed, 3 + 10 * rank)) };
    });
    const region = new Region(azure, clock, supply);
    region.recordTargets(start, [{ sku: SKU, physicalZone: pool().zone, count: level }]);

    let [total, excess, fullAt] = [0, 0, Infinity];
    azure.onWrite((write) => {
        if (write.resource !== "reservation") return;
        total += (write.after?.held ?? 0) - (write.before?.held ?? 0);
        excess = Math.max(excess, total - level);
        if (total >= level) fullAt = Math.min(fullAt, write.time);
    });

    const act = buyer.start({ azure, clock, seed, wanted, periodMs });
    await act(0);
    const refusedAtFirst = region.writes.refused;
    let [shortTicks, heldByTick] = [0, total];
    const watchedMs = pools.length > 1 ? WATCHED_WHEN_FULL : 0;
    for (let tick = 1, at = start + periodMs; at < end; tick++, at += periodMs) {
        if (total < level) shortTicks++;
        // Nothing takes capacity away here, so a full level stays full.
        if (at < fullAt + watchedMs) {
            await clock.advance(Math.max(0, at - clock.now()));
            await act(tick);
        }
        heldByTick += total;
    }
    const { refused } = region.writes;
    return {
        ...{ ...region.fill(end), heldByTick, refused, shortTicks, excess },
        refusedInTicks: refused - refusedAtFirst,
        hoursToFull: (Math.min(fullAt, end) - start) / HOUR,
    };
}

import { TICK } from "../../provider/protocol/runContext";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { FAR } from "../buffer/market";
import { buffer, OTHER_SKU, pinned, pool, SKU, subscriptions } from "../buffer/world";
import { halving, oneRow, product, wholeQuantity } from "./buyers";
import { type MarketName, runTrial, type Trial } from "./trial";

/** All that the fill benchmark runs, by the name that its tables show. Forked, this file runs those that it is sent. */

const { periodMs } = TICK;

export const CADENCES = [periodMs / MINUTE, 15, 60];

export const defaultsAt = (minutes: number) => `The defaults, every ${minutes} minutes`;
export const wholeQuantityAt = (minutes: number) => `The whole quantity, every ${minutes} minutes`;

export const ONE_ROW: Record<string, Trial> = {
    ...Object.fromEntries(
        CADENCES.flatMap((minutes) => [
            [defaultsAt(minutes), { buyer: oneRow(), periodMs: minutes * MINUTE }],
            [wholeQuantityAt(minutes), { buyer: wholeQuantity, periodMs: minutes * MINUTE }],
        ]),
    ),
    "The defaults, where a refusal leaves the reservation Failed": {
        buyer: { ...oneRow(), refusal: "polled-failed" },
        periodMs,
    },
    "Every 15 minutes, with a backoff of 15 and 30 as in release 0.1.0": {
        buyer: oneRow({ timeBackoff: ["15m", "30m"] }),
        periodMs: 15 * MINUTE,
    },
    "Halving, every hour": { buyer: halving, periodMs: HOUR },
    "A ladder from 16 to 1, with a backoff from 15 minutes to 12 hours": {
        buyer: oneRow({ blockSizes: [16, 8, 4, 2, 1], timeBackoff: ["15m", "30m", "1h", "4h", "12h"] }),
        periodMs: 15 * MINUTE,
    },
};

const shared = (size: (wanted: number) => object): Trial => ({
    buyer: product((wanted) => buffer([size(wanted)], { placedIn: { subscriptions: subscriptions(100) } })),
    ...{ periodMs, holders: 100, durationMs: 12 * HOUR },
});

export const SHARED_POOL: Record<string, Trial> = {
    "100 subscriptions in one zone": shared(pinned),
    "100 subscriptions, regional": shared((desiredCount) => ({ sku: SKU, desiredCount, zoneStrategy: "regional" })),
};

export const THREE_CHOICES = "Three choices";

const TRIALS: Record<string, Trial> = {
    ...ONE_ROW,
    ...SHARED_POOL,
    [THREE_CHOICES]: {
        // maxCount is far off, so that only the level can stop it.
        buyer: product((wanted) =>
            buffer([
                pinned(wanted, { fallbacks: [{ sku: OTHER_SKU, weight: 1 }, { location: FAR }], maxCount: 3 * wanted }),
            ]),
        ),
        periodMs,
        pools: [pool(), pool(1, OTHER_SKU), { location: FAR, sku: SKU, zone: `${FAR}-az1` }],
    },
};

export type Job = [trial: string, market: MarketName, seed: number];

if (require.main === module) {
    process.on("message", async ([name, market, seed]: Job) =>
        process.send!(await runTrial(TRIALS[name], market, seed)),
    );
}

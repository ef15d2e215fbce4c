import { seededRandom } from "../../emulator/random";
import { drawOffers, type MarketShape, type Offers } from "../../emulator/whatIf/offers";
import { Region } from "../../emulator/whatIf/region";
import { followDemand, Workload } from "../../emulator/whatIf/workload";
import { sum } from "../../provider/planning/apportion";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { buffer, pool, SKU, world } from "../buffer/world";
import { adviceFor, changed } from "./stack";

/** The product's stack, ticks and log through two months of a workload, measured on the emulator's own counts. */

/** Each gives the VMs wanted in an hour. It is asked about the hours in order. */
export const WORKLOADS: Record<string, (random: () => number) => (hour: number) => number> = {
    steady: (random) => () => 22 + 6 * random(),
    "office hours": (random) => {
        let today = 0;
        return (hour) => {
            if (hour % 24 === 0) today = (hour / 24) % 7 < 5 ? 16 + 8 * random() : 0;
            return 6 + today * Math.max(0, Math.sin((((hour % 24) - 6) * Math.PI) / 14));
        };
    },
    growing: (random) => (hour) => 10 + hour / 56 + 2 * random(),
    "batch jobs": (random) => {
        let job = { until: 0, size: 0 };
        return (hour) => {
            if (hour >= job.until && random() < 1 / 48)
                job = { until: hour + 2 + 10 * random(), size: 8 + 16 * random() };
            return 6 + (hour < job.until ? job.size : 0);
        };
    },
    drifting: (random) => {
        let count = 18;
        return () => (count = Math.max(3, count + 0.005 * (18 - count) + 2 * (random() - 0.5)));
    },
};

/** What a team might declare before it has any history. */
export const GUESSES = {
    "too high": { desiredCount: 72 },
    "too low": { desiredCount: 12 },
    headroom: { bufferMode: "free-headroom", desiredCount: 3, maxCount: 72 },
};

export interface Trial {
    workload: (typeof WORKLOADS)[string];
    /** Of the first month and the second. One stands for both. */
    markets: MarketShape[];
    guess: object;
    seed: number;
    days?: number;
}

/** Runs the guess for a month, deploys the advice from its log, and runs the next month. It ticks every hour. */
export async function twoMonths({ workload, markets, guess, seed, days = 28 }: Trial) {
    const { azure, clock, stack } = world({ seed, logCalls: false });
    const start = clock.now();
    const supply = [1, 2, 3].map((zone) => ({
        pool: pool(zone),
        offers: offersOf(markets, start, days * DAY, seededRandom(seed, 10 + zone)),
    }));
    const region = new Region(azure, clock, supply);
    const vms = new Workload(azure, SKU, { sku: SKU, weight: 1 });
    const demand = workload(seededRandom(seed, 20));
    const size = { sku: SKU, hourlyPrice: 1, ...guess };
    await stack.up(buffer([size]));
    let now = start;

    /** In instance-hours. Exposed are the VMs that ran with no reserved instance, and those that Azure refused. */
    async function month() {
        const hours = { wanted: 0, idle: 0, exposed: 0, peak: 0 };
        for (const end = now + days * DAY; now < end; now += HOUR) {
            await clock.advance(Math.max(0, now - clock.now()));
            // Use changes just after a tick, so that the buffer learns of it as late as it can.
            await stack.tick({ periodMs: HOUR });
            const wanted = Math.round(demand((now - start) / HOUR));
            region.catchUp();
            followDemand([vms], wanted, stack.state);
            const reservations = azure.reservations();
            const covered = sum(reservations.map(({ held, allocated }) => Math.min(held, allocated.length)));
            hours.wanted += wanted;
            hours.idle += sum(reservations.map(({ held }) => held)) - covered;
            hours.exposed += wanted - covered;
            hours.peak = Math.max(hours.peak, wanted);
        }
        await clock.advance(Math.max(0, now - clock.now()));
        return hours;
    }

    const before = await month();
    const advice = await adviceFor(stack, days);
    await stack.up(buffer([changed(size, advice.changes)]));
    return { before, advice, after: await month() };
}

function offersOf([first, second]: MarketShape[], start: number, monthMs: number, random: () => number): Offers {
    const end = start + 2 * monthMs;
    if (!second) return drawOffers(first, start, end, random);
    const [early, late] = [
        drawOffers(first, start, start + monthMs, random),
        drawOffers(second, start + monthMs, end, random),
    ];
    // Offers cannot say that plenty ends, so it becomes one large lot that rivals take when the month is over.
    const plenty = early.plentyFrom < end ? [{ at: early.plentyFrom, takenAt: Array(2000).fill(start + monthMs) }] : [];
    return { lots: [...early.lots, ...plenty, ...late.lots], plentyFrom: late.plentyFrom };
}

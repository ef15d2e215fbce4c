import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { buffer, pinned, pool, SKU, subscriptions, world } from "./world";

const TICK = 5 * MINUTE;
const REGION = { location: "eastus", sku: SKU };

/** The minutes of an hour's ticks at which Azure was asked for more. */
async function triedAt({ stack, tickFor }: ReturnType<typeof world>, periodMs = TICK) {
    const minutes = [];
    for (let ms = periodMs; ms <= HOUR; ms += periodMs) {
        const before = stack.state.attemptCount;
        await tickFor(periodMs, periodMs);
        if (stack.state.attemptCount !== before) minutes.push(ms / MINUTE);
    }
    return minutes;
}

const every = (minutes: number) => Array.from({ length: 60 / minutes }, (_, n) => minutes * (n + 1));

describe("a starved pool", () => {
    for (const [refusal, holds, timing, periodMs, minutes] of [
        ["immediate", 2, {}, TICK, 5],
        ["immediate", 2, {}, MINUTE, 1],
        ["polled-intact", 2, {}, TICK, 5],
        ["polled-failed", 0, {}, TICK, 5],
        ["polled-failed", 2, {}, TICK, 15],
        ["polled-failed", 2, { timeBackoff: ["5m"] }, TICK, 5],
        ["immediate", 2, { timeBackoff: ["30m"] }, TICK, 30],
        ["immediate", 2, { minInterval: "20m" }, TICK, 20],
    ] as const) {
        it(`is tried every ${minutes} minutes: holding ${holds}, ${refusal}, ${JSON.stringify(timing)}`, async () => {
            const made = world({ refusal });
            made.azure.capacity.set(pool(), holds);
            await made.stack.up(buffer([pinned(8, timing)]));
            assert.deepEqual(await triedAt(made, periodMs), every(minutes));
        });
    }

    it("waits 15 minutes where reads lag, and so cannot show what a refusal left", async () => {
        const made = world({ refusal: "polled-failed", readLagMs: 20_000 });
        await made.stack.up(buffer([pinned(2)]));
        made.azure.capacity.set(pool(), 0);
        await made.clock.advance(TICK);
        await made.stack.up(buffer([pinned(8)]));
        assert.deepEqual(await triedAt(made), every(15));
    });

    it("waits as a whole for the row that was left Failed, and no other pool does", async () => {
        const { azure, stack, tickFor } = world({ refusal: "polled-failed" });
        azure.capacity.set(REGION, 0);
        azure.capacity.set(pool(1), 3);
        const size = { sku: SKU, desiredCount: 8, zones: ["1", "2"] };
        await stack.up(buffer([size], { placedIn: { subscriptions: subscriptions(2) } }));
        await tickFor(HOUR, TICK);
        assert.deepEqual(stack.state.rows.map((row) => `${row.zone}: ${row.backoff!.waitMs / MINUTE}`).sort(), [
            "1: 15",
            "1: 15",
            "2: 0",
            "2: 0",
        ]);
    });

    it("forgets the risk once it is full", async () => {
        const made = world({ refusal: "polled-failed" });
        made.azure.capacity.set(pool(), 2);
        await made.stack.up(buffer([pinned(4)]));
        made.azure.capacity.add(pool(), 2);
        await made.tickFor(15 * MINUTE, TICK);
        made.azure.switches.refusal = "immediate";
        await made.stack.up(buffer([pinned(8)]));
        assert.deepEqual(await triedAt(made), every(5));
    });

    for (const size of [pinned(4), { sku: SKU, desiredCount: 4, zoneStrategy: "regional" }]) {
        it(`costs 30 subscriptions one refusal a tick, and fills them all in one, ${size.zoneStrategy}`, async () => {
            const { azure, stack, tickFor } = world({ refusal: "immediate" });
            azure.capacity.set(REGION, 0);
            await stack.up(buffer([size], { placedIn: { subscriptions: subscriptions(30) } }));
            const before = stack.state.attemptCount!;
            await tickFor(6 * TICK, TICK);
            assert.equal(stack.state.attemptCount! - before, 6);
            azure.capacity.set(REGION, 1000);
            await tickFor(TICK, TICK);
            assert.equal(azure.held(), 120);
        });
    }

    it("keeps the waits that an earlier release stored, with no word of a stale checkout, until the next `up`", async () => {
        const made = world({ refusal: "immediate" });
        const { azure, stack, printed } = made;
        azure.capacity.set(pool(), 0);
        await stack.up(buffer([pinned(4)], { timeBackoff: ["15m", "30m"] }));
        stack.checkout = buffer([pinned(4)]);
        assert.deepEqual(await triedAt(made, 15 * MINUTE), [15, 45]);
        assert.doesNotMatch(printed.join("\n"), /checkout differs/);

        await stack.up();
        assert.deepEqual(await triedAt(made), every(5));
    });
});

import assert from "node:assert/strict";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { A, approval, B, placed, runVms, shared } from "./organisation";
import { buffer, pinned, pool, SKU, world } from "./world";

const headroom = (level, maxCount, more = {}) => pinned(level, { bufferMode: "free-headroom", maxCount, ...more });
const byZone = (azure) => ["1", "2", "3"].map((zone) => azure.held({ zone }));

async function overallocated() {
    const made = world();
    await made.stack.up(buffer([pinned(10)]));
    return { ...made, vms: runVms(made.stack, 12) };
}

describe("free headroom", () => {
    it("aims at 15 with 10 held, 12 running and headroom 3, and reports the overallocation", async () => {
        const { azure, stack, tickFor } = await overallocated();
        azure.capacity.set(pool(), 0);
        azure.faults.add({
            kind: "patchReservation",
            effect: "error",
            status: 409,
            code: "AllocationFailed",
            times: 99,
        });
        await stack.up(buffer([headroom(3, 30)]));
        const [row] = stack.state.rows;
        assert.deepEqual([row.targetCount, row.currentCount, row.consumedCount, row.status], [15, 10, 12, "short"]);
        assert.match(row.reason!, /Overallocated: 12 VMs run on 10 reserved/);
        azure.faults.clear();
        azure.capacity.set(pool(), 9);
        await tickFor(HOUR);
        assert.deepEqual([azure.held(), stack.state.status], [15, "healthy"]);
    });

    it("is capped, never healthy, under a lower maxCount", async () => {
        const { azure, stack, tickFor } = await overallocated();
        await stack.up(buffer([headroom(3, 13)]));
        assert.ok(!(await tickFor(HOUR)).includes("updated"));
        assert.deepEqual([azure.held(), stack.state.status, stack.state.shortfall], [13, "capped", 2]);
    });

    it("does not count deallocated VMs", async () => {
        const { azure, stack, vms } = await overallocated();
        azure.vms.deallocate(vms.slice(0, 4));
        await stack.up(buffer([headroom(3, 30)]));
        assert.deepEqual([azure.held(), stack.state.rows[0].consumedCount], [11, 8]);
    });

    it("follows consumers' use up in ticks, and down only under scaleDown", async () => {
        const { azure, stack, tickFor } = world({ hideConsumerVms: true });
        await stack.up(shared([A], [headroom(3, 30)]));
        const vms = runVms(stack, 3, A);
        await tickFor(HOUR / 2);
        azure.vms.delete(vms);
        await tickFor(HOUR);
        assert.deepEqual([azure.held(), stack.state.surplus], [6, 3]);
        await stack.up(shared([A], [headroom(3, 30, approval(0))]));
        assert.equal(azure.held(), 3);
    });

    it("releases nothing, and calls use unknown, where the instance view is missing", async () => {
        const { azure, stack, tickFor } = await overallocated();
        azure.configure({ missingInstanceView: true });
        await stack.up(buffer([headroom(3, 30, approval(0))]));
        await tickFor(HOUR);
        const [row] = stack.state.rows;
        assert.deepEqual([azure.held(), row.consumedCount, row.status], [10, undefined, "error"]);
    });

    it("moves the target with the headroom while use is unknown", async () => {
        const { azure, stack } = await overallocated();
        await stack.up(buffer([headroom(10, 30)]));
        azure.configure({ missingInstanceView: true });
        const targets = [];
        for (const level of [11, 3, 16]) {
            await stack.up(buffer([headroom(level, 30)]));
            targets.push(stack.state.rows[0].targetCount);
        }
        assert.deepEqual(targets, [23, 15, 28]);
    });

    it("does not buy for VMs that have gone, where it reads their use only after a repair", async () => {
        const { azure, stack, tickFor } = world({ refusal: "polled-failed" });
        await stack.up(buffer([headroom(3, 30)]));
        const vms = runVms(stack, 3);
        azure.capacity.set(pool(), 0);
        const afterWrite = (change) => azure.beforeCall(({ kind }) => void (kind === "patchReservation" && change()));
        const failRepairs = afterWrite(() => {
            if (azure.reservations()[0].state === "Failed")
                azure.faults.add({ kind: "patchReservation", effect: "error", status: 403 });
        });
        await tickFor(HOUR / 4);
        assert.deepEqual([stack.state.rows[0].condition, stack.state.rows[0].targetCount], ["failed", 6]);
        failRepairs();
        azure.faults.clear();

        azure.vms.delete(vms);
        azure.capacity.set(pool(), 20);
        azure.configure({ missingInstanceView: true });
        afterWrite(() => azure.configure({ missingInstanceView: false }));
        await tickFor(HOUR);
        assert.deepEqual([azure.held(), stack.state.status], [3, "healthy"]);
    });

    it("gives what maxCount leaves to the row with least headroom", async () => {
        const { azure, stack, tickFor } = world();
        await stack.up(placed([A, B], [headroom(4, 10)]));
        runVms(stack, 1, A);
        runVms(stack, 4, B);
        await tickFor(HOUR);
        assert.deepEqual([azure.held({ subscriptionId: A }), azure.held({ subscriptionId: B })], [4, 6]);
    });
});

describe("a schedule window", () => {
    for (const [what, more, end] of [
        ["keeps the extra when it ends", {}, 12],
        ["releases the extra under scaleDown when it ends", approval(4), 4],
    ] as const) {
        it(`fills with no deployment, and ${what}`, async () => {
            const { azure, clock, stack, tickFor } = world();
            const [from, until] = [2, 4].map((hours) => new Date(clock.now() + hours * HOUR).toISOString());
            await stack.up(buffer([pinned(4, { schedule: [{ from, until, desiredCount: 12 }], ...more })]));
            const held = [];
            for (const hours of [1.75, 0.25, 1.5, 0.5]) held.push((await tickFor(hours * HOUR), azure.held()));
            assert.deepEqual([held, stack.state.surplus], [[4, 12, 12, end], end - 4]);
        });
    }
});

describe("zone rebalancing", () => {
    const balanced = (more = {}) => buffer([{ sku: SKU, desiredCount: 12, allowZoneRebalance: true, ...more }]);

    it("covers a starved zone in the others, and calls the extra surplus once it fills", async () => {
        const { azure, stack, tickFor } = world();
        azure.capacity.set(pool(2), 0);
        await stack.up(balanced({ maxCount: 16 }));
        assert.deepEqual(byZone(azure), [6, 0, 6]);
        azure.capacity.set(pool(2), 9);
        await tickFor(HOUR);
        assert.deepEqual([byZone(azure), stack.state.surplus], [[6, 4, 6], 4]);
        await stack.up(balanced({ maxCount: 16, ...approval(0) }));
        assert.deepEqual(byZone(azure), [4, 4, 4]);
    });

    it("moves the cover back under scaleDown, a little at a time where maxCount is tight", async () => {
        const { azure, stack, tickFor } = world();
        azure.capacity.set(pool(2), 0);
        await stack.up(balanced({ maxCount: 13, ...approval(12) }));
        assert.equal(azure.held(), 12);
        azure.capacity.set(pool(2), 9);
        await tickFor(3 * HOUR);
        assert.deepEqual([byZone(azure), stack.state.status], [[4, 4, 4], "healthy"]);
    });

    it("covers a starved zone where maxCount is just the level", async () => {
        const { azure, stack } = world();
        azure.capacity.set(pool(2), 0);
        await stack.up(balanced({ maxCount: 12 }));
        assert.deepEqual(byZone(azure), [6, 0, 6]);
    });
});

describe("a paused buffer", () => {
    it("observes, and neither buys nor releases until it is resumed", async () => {
        const { azure, stack, tickFor } = world();
        const args = (paused) => buffer([{ sku: SKU, desiredCount: 12, maxCount: 30, ...approval(0) }], { paused });
        await stack.up(args(false));
        await stack.up(args(true));
        for (const [zone, count] of [["1", 9] as const, ["2", 1] as const])
            azure.outside.resize(azure.reservations({ zone })[0].id, count);
        await tickFor(DAY / 2);
        assert.deepEqual([byZone(azure), stack.state.currentCount, stack.state.status], [[9, 1, 4], 14, "paused"]);
        await stack.up(args(false));
        assert.deepEqual(byZone(azure), [4, 4, 4]);
    });

    it("still shares with a new consumer", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A]));
        await stack.up({ ...shared([A, B]), paused: true });
        assert.deepEqual(azure.groups()[0].consumers, [A, B]);
    });

    it("repairs a Failed reservation", async () => {
        const { azure, stack } = world();
        azure.capacity.set(pool(), 2);
        await stack.up(buffer([pinned(2)]));
        await stack.up(buffer([pinned(2)], { paused: true }));
        await azure
            .port()
            .patchReservation(azure.reservations()[0].id, { capacity: 9 }, { signal: new AbortController().signal });
        assert.equal(azure.reservations()[0].state, "Failed");
        await stack.tick({ forced: true });
        assert.deepEqual([azure.reservations()[0].state, azure.held()], ["Succeeded", 2]);
    });
});

describe("drift", () => {
    const changes = {
        "a shrunk reservation": (azure) => azure.outside.resize(azure.reservations()[0].id, 2),
        "a deleted reservation": (azure) => azure.outside.delete(azure.reservations()[0].id),
        "a deleted group": (azure) => azure.outside.delete(azure.groups()[0].id),
        "an unshared consumer": (azure) => azure.outside.unshare(azure.groups()[0].id, A),
    };
    for (const [what, change] of Object.entries(changes)) {
        for (const by of ["up", "a tick"]) {
            it(`of ${what} shows in a refresh, and is fixed by ${by}`, async () => {
                const { azure, stack, tickFor } = world();
                await stack.up(shared([A, B]));
                const { placements } = stack;
                change(azure);
                await stack.refresh();
                assert.ok(stack.state.shortfall > 0 || stack.state.groups[0].unshared?.join() === A);
                assert.equal((await stack.preview()).changes, true);
                await (by === "up" ? stack.up() : tickFor(HOUR / 4));
                assert.deepEqual([azure.held(), azure.groups()[0].consumers.toSorted()], [6, [A, B]]);
                assert.deepEqual([stack.placements, await stack.up()], [placements, "unchanged"]);
            });
        }
    }

    it("of a grown reservation is surplus, and stays", async () => {
        const { azure, stack } = world();
        await stack.up(buffer([pinned(6)]));
        azure.outside.resize(azure.reservations()[0].id, 9);
        await stack.refresh();
        await stack.up();
        assert.deepEqual([azure.held(), stack.state.status, stack.state.surplus], [9, "surplus", 3]);
    });
});

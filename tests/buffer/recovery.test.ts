import assert from "node:assert/strict";
import { Crashed } from "../../emulator";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { buffer, OTHER_SKU, pinned, pool, SKU, world } from "./world";

/** Holds 10 of 20 on hardware that has no more, with the call log empty. */
async function halfFull(switches = {}) {
    const it = world(switches);
    it.azure.capacity.set(pool(), 10);
    await it.stack.up(buffer([pinned(20)]));
    const { id } = it.azure.reservations()[0];
    await it.clock.advance(HOUR);
    it.azure.calls.clear();
    return { ...it, id };
}

/** Kills the process at the first call after a write to a reservation. */
async function crashAfterWrite({ azure, stack }, operation) {
    let written = false;
    const hooks = [
        azure.onWrite(({ resource }) => (written ||= resource === "reservation")),
        azure.beforeCall(() => void (written && stack.crash())),
    ];
    await assert.rejects(operation(), Crashed);
    for (const remove of hooks) remove();
}

describe("a refused increase that leaves the reservation Failed", () => {
    for (const failedCapacity of ["earlier", "zero", "absent"] as const) {
        it(`is written back before any other attempt, where its current capacity reads as ${failedCapacity}`, async () => {
            const { azure, stack, id } = await halfFull({ failedCapacity });
            azure.capacity.add(pool(), 2);
            await stack.tick();
            assert.deepEqual(azure.calls.capacitiesAsked(id), [11, 20, 11, 13, 11, 12]);
            assert.equal(azure.reservation(id)?.state, "Succeeded");
        });

        it(`is written back first by the next run if the process died, where it reads as ${failedCapacity}`, async () => {
            const it = await halfFull({ failedCapacity });
            const { azure, stack, id } = it;
            await crashAfterWrite(it, () => stack.tick());
            assert.equal(azure.reservation(id)?.state, "Failed");

            azure.capacity.add(pool(), 10);
            azure.calls.clear();
            await it.tickFor(15 * MINUTE);
            assert.equal(azure.calls.capacitiesAsked(id)[0], 10);
            assert.equal(azure.held(), 20);
        });
    }

    it("is left alone, with the remedy, where nothing tells its last good count", async () => {
        const it = await halfFull({ failedCapacity: "absent" });
        const { azure, stack, id } = it;
        await azure.port().patchReservation(id, { capacity: 15 }, { signal: new AbortController().signal });
        azure.calls.clear();
        await stack.tick();
        assert.deepEqual(azure.calls.writes(id), []);
        assert.match(stack.state.rows[0].reason ?? "", /last good count is unknown/);
    });
});

describe("a write whose end was not seen", () => {
    it("buys nothing twice when its reply was lost", async () => {
        const { azure, stack } = world({ operationMs: 2000 });
        await stack.up(buffer([pinned(4)]));
        azure.faults.add({ kind: "patchReservation", effect: "lose-reply" });
        await stack.up(buffer([pinned(10)]));
        assert.deepEqual(azure.calls.capacitiesAsked(azure.reservations()[0].id), [4, 10]);
        assert.deepEqual([stack.state.status, stack.state.currentCount], ["healthy", 10]);
    });

    it("is waited for, not written over, by the run after a crash", async () => {
        const it = await halfFull();
        const { azure, stack, id } = it;
        azure.configure({ operationMs: MINUTE / 2 });
        azure.capacity.add(pool(), 10);
        await crashAfterWrite(it, () => stack.tick());
        await stack.tick({ forced: true });
        assert.deepEqual(
            azure.calls.writes(id).filter(({ outcome }) => outcome !== "ok"),
            [],
        );
        assert.deepEqual(azure.calls.capacitiesAsked(id), [11, 12, 20]);
    });

    it("leaves groups that the next `up` takes back, if it was that of a first deployment", async () => {
        const it = world();
        const { azure, stack } = it;
        await crashAfterWrite(it, () => stack.up(buffer([{ sku: SKU, desiredCount: 9 }])));
        assert.equal(stack.stored, undefined);
        assert.equal(await stack.up(), "created");
        assert.deepEqual([azure.groups().length, azure.held()], [1, 9]);
    });
});

describe("a read that cannot be trusted", () => {
    for (const status of [403, 429, 500]) {
        it(`leads to no write for its row when it answers ${status}, and other rows go on`, async () => {
            const { azure, stack } = world();
            await stack.up(buffer([pinned(2), pinned(2, { sku: OTHER_SKU })]));
            const { id } = azure.reservations({ sku: SKU })[0];
            azure.faults.add({ access: "read", id, effect: "error", status, probability: 1 });
            azure.calls.clear();
            await stack.up(buffer([pinned(5), pinned(5, { sku: OTHER_SKU })]));
            assert.deepEqual(azure.calls.writes(id), []);
            assert.equal(azure.held({ sku: OTHER_SKU }), 5);
            assert.deepEqual([stack.state.rows[0].status, stack.state.rows[0].currentCount], ["error", 2]);
        });

        it(`leaves the counts as they were when a whole group answers ${status}`, async () => {
            const { azure, stack, id } = await halfFull();
            azure.capacity.add(pool(), 10);
            azure.faults.add({ kind: "getGroup", effect: "error", status, probability: 1 });
            await stack.refresh();
            await stack.up();
            assert.deepEqual(azure.calls.writes(id), []);
            assert.deepEqual([stack.state.status, stack.state.currentCount], ["error", 10]);
        });
    }

    it("lowers nothing when it is stale", async () => {
        const { azure, stack, id } = await halfFull({ refusal: "immediate" });
        const lowered: unknown[] = [];
        azure.onWrite((write: any) => write.after?.held < write.before?.held && lowered.push(write));
        azure.capacity.add(pool(), 8);
        azure.faults.add({ effect: "stale", ageMs: MINUTE, probability: 1 });
        await stack.tick();
        await stack.up();
        assert.deepEqual(lowered, []);
        assert.equal(azure.reservation(id)?.held, 18);
    });
});

import assert from "node:assert/strict";
import { Crashed, SimulatedStack } from "../../emulator";
import { groupId, reservationId } from "../../provider/azure/ids";
import { DAY, MINUTE, SECOND } from "../../provider/runtime/clock";
import { buffer, HUB, OTHER_SKU, pinned, pool, SKU, subscription, subscriptions, world } from "../buffer/world";

/** The shortest histories in which the fault simulation has seen a promise break. */

const sharedWith = (consumers) => buffer([pinned(2)], { sharedWith: { subscriptions: consumers } });

describe("a write whose end is not seen", () => {
    it("is not taken for a refusal of the consumers that it added", async () => {
        const { azure, stack } = world();
        await stack.up(sharedWith(subscriptions(1)));
        azure.configure({ pollNotFound: true });
        await stack.up(sharedWith(subscriptions(5)));
        await stack.up();
        const sizes = azure.calls.writes().flatMap(({ body }) => body?.consumers?.length ?? []);
        assert.deepEqual(sizes, [1, 5]);
    });

    for (const readLagMs of [0, 60 * SECOND]) {
        it(`holds up no purchase, revocation or newcomer, where reads lag by ${readLagMs} ms`, async () => {
            const { azure, clock, stack } = world({ pollNotFound: true, operationMs: SECOND, readLagMs });
            const [deleted, leaver, newcomer] = subscriptions(3);
            await stack.up(sharedWith([deleted, leaver]));
            assert.equal(azure.held(), 2);
            await clock.advance(5 * MINUTE);
            azure.subscription(deleted).state = "missing";
            await stack.up(sharedWith([deleted, newcomer]));
            assert.deepEqual(azure.groups()[0].consumers, [newcomer]);
        });
    }

    it("is not taken for done if it failed", async () => {
        const { azure, stack } = world({ pollNotFound: true, operationMs: SECOND });
        await stack.up(sharedWith(subscriptions(1)));
        azure.beforeCall(({ body }) => {
            if (body?.consumers) azure.faults.add({ kind: "patchGroup", effect: "fail-operation", times: 1 });
        });
        await stack.up(sharedWith(subscriptions(2)));
        assert.deepEqual(stack.state.groups[0].unshared, [subscription(1)]);
    });

    it("does not count as a delete", async () => {
        const { azure, stack } = world({ pollNotFound: true, operationMs: 5 * SECOND });
        await stack.up(buffer([pinned(0)]));
        await stack.up();
        azure.faults.add({ kind: "deleteGroup", effect: "fail-operation" });
        await stack.destroy();
        assert.deepEqual(azure.groups(), []);
    });

    it("is repaired in the same run, though reads show its failure late", async () => {
        const { azure, clock, stack } = world({ readLagMs: 45 * SECOND, failedAcceptsIncrease: true });
        azure.capacity.set(pool(), 2);
        await stack.up(buffer([pinned(2)]));
        await clock.advance(5 * MINUTE);
        azure.faults.add({ kind: "patchReservation", effect: "lose-reply" });
        await stack.up(buffer([pinned(3)]));
        assert.deepEqual(azure.calls.capacitiesAsked(azure.reservations()[0].id), [2, 3, 2]);
    });
});

describe("a release that leaves the reservation Failed", () => {
    it("is set back to what was held, since its approval may be gone by then", async () => {
        const { azure, stack } = world();
        await stack.up(buffer([pinned(8)]));
        azure.faults.add({ kind: "patchReservation", effect: "fail-operation" });
        const stop = azure.beforeCall(() => azure.reservations()[0].state === "Failed" && stack.crash());
        await assert.rejects(stack.up(buffer([pinned(2, { scaleDown: { floor: 2, reason: "Less." } })])), Crashed);
        stop();
        await stack.up(buffer([pinned(2)]));
        const [{ state, held }] = azure.reservations();
        assert.deepEqual({ state, held }, { state: "Succeeded", held: 8 });
    });
});

describe("an approval that expires while a tick tags the group", () => {
    it("releases nothing", async () => {
        const { azure, clock, stack } = world({ operationMs: 40 * SECOND });
        await stack.up(buffer([pinned(8)]));
        const expires = clock.now() + DAY;
        const scaleDown = { floor: 2, reason: "Less.", after: "1h", expires: new Date(expires).toISOString() };
        await stack.up(buffer([pinned(2, { scaleDown })]));
        await clock.advance(expires - 30 * SECOND - clock.now());
        assert.equal(await stack.tick(), "updated");
        assert.equal(azure.held(), 8);
    });
});

describe("a group to adopt in a placedIn subscription that cannot be read", () => {
    it("is refused for that fault, and not as undeclared", async () => {
        const { azure, stack } = world();
        const old = groupId(subscription(0), "legacy", "old");
        azure.outside.createGroup(old, { location: "eastus", zones: ["1"] });
        azure.subscription(subscription(0)).state = "forbidden";
        const args = buffer([pinned(2)], { placedIn: { subscriptions: subscriptions(2) }, adopt: [old] });
        await assert.rejects(stack.up(args), /which cannot be read \(AuthorizationFailed\)/);
    });
});

describe("a reservation that has no instance view", () => {
    it("counts toward maxCount", async () => {
        const { azure, stack } = world({ missingInstanceView: true });
        const old = groupId(HUB, "legacy", "old");
        azure.outside.createGroup(old, { location: "eastus", zones: ["1", "2"] });
        azure.outside.createReservation(reservationId(old, "l8"), { sku: SKU, zone: "2", capacity: 8 });
        await stack.up(buffer([pinned(3)], { adopt: [old] }));
        assert.equal(azure.held(), 8);
    });
});

describe("a takeover from another instance", () => {
    it("goes on in the next deployment where the claimed group could not be read", async () => {
        const { azure, clock, stack } = world();
        await stack.up(buffer([pinned(2)]));
        const adopt = [azure.groups()[0].id];
        await new SimulatedStack(azure, clock, { seed: 2 }).up(buffer([pinned(2)], { adopt }));
        azure.faults.add({ kind: "listReservations", effect: "error", status: 403 });
        await stack.up(buffer([pinned(4)], { adopt }));
        assert.equal(azure.held(), 2);
        await stack.up();
        assert.equal(azure.held(), 4);
        assert.equal(stack.state.takingOver, undefined);
    });
});

describe("a paused buffer", () => {
    it("does not go on reporting the failed delete of an empty reservation", async () => {
        const { azure, stack } = world();
        await stack.up(buffer([pinned(0)]));
        const moved = [pinned(0, { zones: ["2"] })];
        azure.faults.add({ kind: "deleteReservation", effect: "error", status: 403 });
        await stack.up(buffer(moved));
        assert.equal(stack.state.status, "error");
        await stack.up(buffer(moved, { paused: true }));
        assert.equal(stack.state.status, "paused");
    });
});

describe("a sharing profile", () => {
    it("is not replaced by creating a group again that reads do not show yet", async () => {
        const { azure, stack } = world({ readLagMs: 45_000 });
        await stack.up(sharedWith(subscriptions(1)));
        azure.subscription(subscription(1)).shareable = false;
        await stack.up(sharedWith(subscriptions(2)));
        assert.equal(azure.calls.writes().filter(({ kind }) => kind === "putGroup").length, 1);
        assert.deepEqual(azure.groups()[0].consumers, subscriptions(1));
    });

    it("that Azure keeps refusing does not hold up the reservations' tags", async () => {
        const { azure, stack, tickFor } = world();
        azure.subscription(subscription(0)).shareable = false;
        await stack.up(sharedWith(subscriptions(1)));
        azure.faults.add({ kind: "patchReservation", effect: "error", status: 403 });
        await stack.up({ ...sharedWith(subscriptions(1)), tags: { team: "a" } });
        await tickFor(DAY);
        assert.equal(azure.reservations()[0].tags.team, "a");
    });

    it("is not built on a read from before the last run's write", async () => {
        const { azure, clock, stack } = world({ readLagMs: 45 * SECOND });
        await stack.up(sharedWith(subscriptions(2)));
        await clock.advance(5 * MINUTE);
        await stack.up(sharedWith(subscriptions(3)));
        const profiles = [];
        azure.onWrite(({ resource, after }) => resource === "group" && profiles.push(after.consumers));
        await stack.up(sharedWith(subscriptions(3, 1)));
        assert.ok(profiles.every((consumers) => consumers.includes(subscription(2))));
        assert.deepEqual(azure.groups()[0].consumers, subscriptions(3, 1));
    });

    it("that stays full sends the newcomer to another shard", async () => {
        const { azure, stack } = world();
        await stack.up(sharedWith(subscriptions(100)));
        const [{ id }] = azure.groups();
        // The leaver starts a VM after its place was promised, and so keeps it.
        const stop = azure.beforeCall(() => {
            if (!stack.checked) return;
            azure.vms.deploy({ groupId: id, subscriptionId: subscription(0), sku: SKU, zone: "1" });
            stop();
        });
        await stack.up(sharedWith(subscriptions(100, 1)));
        await stack.up();
        assert.deepEqual(azure.group(id).consumers, subscriptions(100));
        assert.deepEqual(azure.groups()[1]?.consumers, [subscription(100)]);
    });
});

describe("a run straight after one that created a reservation, while reads do not show it", () => {
    it("does not take it for absent, and so lowers nothing when its own write fails", async () => {
        const { azure, stack } = world({ readLagMs: 30 * SECOND });
        azure.capacity.set(pool(), 2);
        await stack.up(buffer([pinned(0)]));
        azure.outside.delete(azure.reservations()[0].id);
        await stack.clock.advance(10 * MINUTE);
        await stack.up(buffer([pinned(2)]));
        azure.faults.add({ kind: "putReservation", effect: "fail-operation" });
        const held = [];
        azure.beforeCall(() => void held.push(azure.held()));
        await stack.up(buffer([pinned(3)]));
        assert.deepEqual([Math.min(...held), azure.held()], [2, 2]);
    });
});

describe("what was created seconds ago, and is missing from reads", () => {
    for (const [what, first] of [
        ["a reservation", pinned(2)],
        ["a group", { sku: SKU, desiredCount: 2, zoneStrategy: "regional" }],
    ] as const) {
        for (const refreshes of [false, true]) {
            it(`stays tracked once undeclared: ${what}${refreshes ? ", after a refresh" : ""}`, async () => {
                const { azure, clock, stack } = world({ readLagMs: 30 * SECOND });
                await stack.up(buffer([first]));
                await clock.advance(5 * MINUTE);
                await stack.up(buffer([first, pinned(3, { sku: OTHER_SKU })]));
                if (refreshes) await stack.refresh();
                await stack.up(buffer([first]));
                const tracked = stack.state.rows.filter((row) => row.reservationId).map((row) => row.currentCount);
                assert.deepEqual([azure.held(), tracked, stack.state.surplus], [5, [2, 3], 3]);
            });
        }
    }

    it("is found by an unchanged up, where the reply to its creation was lost", async () => {
        const { azure, clock, stack } = world({ readLagMs: 60 * SECOND });
        await stack.up(buffer([pinned(2)]));
        await clock.advance(5 * MINUTE);
        azure.faults.add({ kind: "putReservation", effect: "lose-reply" });
        await stack.up(buffer([pinned(2), pinned(3, { sku: OTHER_SKU })]), { deadlineMs: 10 * SECOND });
        await stack.up(buffer([pinned(2)]));
        await clock.advance(20 * MINUTE);
        await stack.up();
        assert.deepEqual([azure.held(), stack.state.surplus, await stack.up()], [5, 3, "unchanged"]);
    });
});

describe("a reservation that was deleted seconds ago, and still shows in reads", () => {
    async function justDeleted() {
        const made = world({ readLagMs: 60 * SECOND });
        const other = (count) => pinned(count, { sku: OTHER_SKU });
        await made.stack.up(buffer([pinned(2), other(0)]));
        await made.clock.advance(5 * MINUTE);
        await made.stack.up(buffer([pinned(2)]));
        assert.equal(made.azure.reservations().length, 1);
        return { ...made, other };
    }

    it("is created again once it is declared again", async () => {
        const { azure, stack, other } = await justDeleted();
        await stack.up(buffer([pinned(2), other(3)]));
        assert.deepEqual([azure.held(), stack.state.status], [5, "healthy"]);
    });

    it("does not come back into the state", async () => {
        const { stack, tickFor } = await justDeleted();
        await stack.refresh();
        assert.equal(stack.state.rows.length, 1);
        await tickFor(DAY);
        assert.equal(stack.state.groups[0].deleted, undefined);
    });
});

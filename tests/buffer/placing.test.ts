import assert from "node:assert/strict";
import { HOUR } from "../../provider/runtime/clock";
import { A, approval, B, C, PERMUTED, placed, runVms, shared } from "./organisation";
import { HUB, pinned, SKU, subscription, subscriptions, world } from "./world";

const heldIn = (azure, ids) => ids.map((subscriptionId) => azure.held({ subscriptionId }));

describe("a buffer placed in subscriptions", () => {
    it("holds each one's level there, and nothing in the hub", async () => {
        const { azure, stack } = world();
        await stack.up(placed([A, B, C], [pinned(2, { desiredCountBySubscription: { [B]: 7, [C]: 0 } })]));
        assert.deepEqual(heldIn(azure, [HUB, A, B, C]), [0, 2, 7, 0]);
        assert.deepEqual(runVms(stack, 1, B), azure.reservations({ subscriptionId: B })[0].allocated);
    });

    for (const [zone, expected] of [
        ["1", ["1 eastus-az1", "1 eastus-az3"]],
        ["eastus-az1", ["1 eastus-az1", "2 eastus-az1"]],
    ] as const) {
        it(`maps zone "${zone}" for each subscription, in rows and placements`, async () => {
            const { azure, stack } = world();
            azure.subscription(B).setZoneMap("eastus", PERMUTED);
            await stack.up(placed([A, B], [pinned(2, { zones: [zone] })]));
            const zones = (rows) => rows.map((row) => `${row.zone} ${row.physicalZone}`).sort();
            assert.deepEqual([zones(stack.state.rows), zones(azure.reservations())], [expected, expected]);
            assert.deepEqual(stack.placements[B].sizes[SKU].zones, [expected[1][0]]);
        });
    }

    for (const [state, cause] of [
        ["disabled", /disabled/i],
        ["unregistered", /regist/i],
        ["forbidden", /AuthorizationFailed/],
    ] as const) {
        it(`shows a subscription that is ${state} as an error with its cause, and fills it once that ends`, async () => {
            const { azure, stack, tickFor } = world();
            azure.subscription(B).state = state;
            await stack.up(placed([A, B, C]));
            assert.deepEqual(heldIn(azure, [A, B, C]), [2, 0, 2]);
            const [row, ...others] = stack.state.rows.filter(({ status }) => status !== "healthy");
            assert.deepEqual([row.subscriptionId, row.status, others], [B, "error", []]);
            assert.match(row.reason!, cause);
            azure.subscription(B).state = "enabled";
            await tickFor(HOUR);
            assert.deepEqual([azure.held(), stack.state.status], [6, "healthy"]);
        });

        it(`raises the others when one has become ${state}`, async () => {
            const { azure, stack } = world();
            await stack.up(placed([A, B, C]));
            azure.subscription(A).state = state;
            await stack.up(placed([A, B, C], [pinned(5)]));
            assert.deepEqual([heldIn(azure, [A, B, C]), stack.state.status], [[2, 5, 5], "error"]);
        });
    }

    it("forgets a deleted subscription once a person excludes it, and no sooner", async () => {
        const { azure, stack, tickFor } = world();
        await stack.up(placed([A, B]));
        azure.subscription(B).state = "missing";
        await stack.up(placed([A, C]));
        await tickFor(HOUR);
        assert.match(stack.state.rows.find((row) => row.subscriptionId === B)!.reason!, /placedIn\.exclude/);
        assert.deepEqual(heldIn(azure, [A, C]), [2, 0]);

        await stack.up({ ...placed([A, C], [pinned(2)], { exclude: [B] }), allowDestroy: true });
        assert.deepEqual([heldIn(azure, [A, C]), stack.state.status], [[2, 2], "healthy"]);
        await stack.destroy();
        assert.deepEqual(heldIn(azure, [A, C]), [0, 0]);
    });

    it("goes on tracking a subscription that was excluded before Azure stopped finding it", async () => {
        const { azure, stack } = world();
        await stack.up(placed([A, B], [pinned(2)]));
        await stack.up(placed([A], [pinned(2)], { exclude: [B] }));
        azure.subscription(B).state = "missing";
        await stack.up(placed([A], [pinned(5, { maxCount: 5 })], { exclude: [B] }));
        assert.deepEqual([azure.held(), stack.state.currentCount], [5, 5]);
        assert.match(stack.state.rows.at(-1).reason, /deploy once without it in placedIn\.exclude/);

        await stack.up(placed([A], [pinned(3)]));
        await stack.up(placed([A], [pinned(3)], { exclude: [B] }));
        assert.equal(stack.state.currentCount, 3);
    });

    for (const state of ["forbidden", "disabled", "unregistered"] as const) {
        it(`goes on tracking an excluded subscription that is only ${state}`, async () => {
            const { azure, stack } = world();
            await stack.up(placed([A, B]));
            azure.subscription(B).state = state;
            await stack.up(placed([A], [pinned(5, { maxCount: 5 })], { exclude: [B] }));
            assert.deepEqual([azure.held(), stack.state.surplus], [5, 2]);
        });
    }

    it("keeps what a removed subscription holds, until scaleDown releases it", async () => {
        const { azure, stack, tickFor } = world();
        await stack.up(placed([A, B]));
        await stack.up(placed([A]));
        assert.deepEqual([azure.held(), stack.state.surplus, Object.keys(stack.placements)], [4, 2, [A]]);
        await stack.up(placed([A], [pinned(2, approval(0))]));
        await tickFor(HOUR);
        assert.deepEqual([azure.held(), azure.groups().map((group) => group.subscriptionId)], [2, [A]]);
    });
});

for (const [pattern, declare] of Object.entries({ sharedWith: shared, placedIn: placed })) {
    describe(`management groups in ${pattern}`, () => {
        const args = (more = {}) => declare([], [pinned(2, { maxCount: 40 })], { managementGroups: ["org"], ...more });
        const served = (azure) =>
            azure
                .groups()
                .flatMap((group) => (pattern === "placedIn" ? group.subscriptionId : group.consumers))
                .sort();

        it("are searched at any depth and over pages, less those excluded", async () => {
            const { azure, stack } = world({ pageSize: 2 });
            azure.managementGroups.set("org", { subscriptions: [A], groups: ["prod"] });
            azure.managementGroups.set("prod", { subscriptions: [B], groups: ["web"] });
            azure.managementGroups.set("web", { subscriptions: subscriptions(5, 2) });
            await stack.up(args({ exclude: [B], subscriptions: [subscription(9)] }));
            assert.deepEqual(served(azure), [A, ...subscriptions(5, 2), subscription(9)]);
        });

        it("bring in one that joins with no deployment, and let one go only in a person's", async () => {
            const { azure, stack, tickFor } = world();
            azure.managementGroups.set("org", { subscriptions: [A] });
            await stack.up(args({ exclude: [C] }));
            azure.managementGroups.set("org", { subscriptions: [B, C] });
            await tickFor(HOUR);
            assert.deepEqual([served(azure), stack.state.status], [[A, B], "healthy"]);
            assert.equal(runVms(stack, 1, B).length, 1);
            await stack.up();
            assert.equal(stack.placements[A], undefined);
        });

        it("may start empty", async () => {
            const { azure, stack, tickFor } = world();
            azure.managementGroups.set("org", {});
            await stack.up(args());
            azure.managementGroups.set("org", { subscriptions: [A] });
            await tickFor(HOUR);
            assert.deepEqual([served(azure), azure.held()], [[A], 2]);
        });

        it("keep their last known members while they cannot be read", async () => {
            const { azure, stack, printed } = world();
            await assert.rejects(stack.preview(args()), /managementGroups names "org", which cannot be read/);
            azure.managementGroups.set("org", { subscriptions: [A, B] });
            await stack.up(args());
            azure.faults.add({ kind: "listMembers", effect: "error", status: 403 });
            assert.equal(await stack.up(), "unchanged");
            assert.match(printed.join(), /last known members are kept/);
        });

        it("buy nothing past maxCount for those that join", async () => {
            const { azure, stack, tickFor } = world();
            azure.managementGroups.set("org", { subscriptions: [A] });
            await stack.up(args());
            azure.managementGroups.set("org", { subscriptions: subscriptions(25) });
            await tickFor(HOUR);
            assert.deepEqual([served(azure).length, azure.held()], [25, pattern === "placedIn" ? 40 : 2]);
        });
    });
}

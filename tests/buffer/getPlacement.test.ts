import assert from "node:assert/strict";
import { A, B, C, handMade, otherStack, PERMUTED, placed, runVms, shared, withoutCounts } from "./organisation";
import { buffer, HUB, OTHER_SKU, pinned, pool, SKU, subscriptions, world } from "./world";

const query = (more = {}) => ({
    ...{ hub: HUB, resourceGroupName: "capacity", buffer: "storage", sku: SKU, subscriptionId: A },
    ...more,
});

const SIZES = [
    { sku: SKU, desiredCount: 12, zones: ["1", "2"] },
    { sku: OTHER_SKU, desiredCount: 3, zoneStrategy: "regional" },
];

async function assertAgrees(stack, more = {}) {
    stack.azure.calls.clear();
    assert.notDeepEqual(stack.placements, {});
    for (const [subscriptionId, { sizes }] of Object.entries<any>(stack.placements)) {
        for (const [sku, placement] of Object.entries(sizes))
            assert.deepEqual(
                withoutCounts(await stack.getPlacement(query({ subscriptionId, sku, ...more }))),
                placement,
            );
    }
    assert.deepEqual(stack.azure.calls.writes(), []);
}

describe("getPlacement", () => {
    it("agrees with placements for the hub and the consumers of every shard, however Azure spells ids", async () => {
        const { azure, stack } = world({ scrambleCase: true, pageSize: 3 });
        azure.subscription(A).setZoneMap("eastus", PERMUTED);
        stack.owner.name = "Storage Pool";
        await stack.up({ ...shared(subscriptions(102), SIZES), resourceGroupName: "Capacity" });
        assert.deepEqual(stack.placements[A].sizes[SKU].zones, ["2", "3"]);
        await assertAgrees(stack, { buffer: "Storage Pool", resourceGroupName: "Capacity" });
    });

    it("agrees under placedIn, with a hub, with none, and with one that may not be read", async () => {
        const { azure, stack } = world();
        azure.subscription(B).setZoneMap("eastus", PERMUTED);
        await stack.up(placed([HUB, A, B], [pinned(2, { zones: ["eastus-az1"] }), SIZES[1]]));
        await assertAgrees(stack);
        await assertAgrees(stack, { hub: undefined });
        azure.subscription(HUB).state = "forbidden";
        assert.deepEqual(
            withoutCounts(await stack.getPlacement(query({ subscriptionId: B }))),
            stack.placements[B].sizes[SKU],
        );
    });

    it("follows a rename, and a size that becomes regional", async () => {
        const { stack } = world({ scrambleCase: true });
        stack.owner.name = "Old";
        await stack.up(shared([A]));
        stack.owner = { ...stack.owner, name: "storage" };
        await stack.up();
        await assertAgrees(stack);
        await stack.up(shared([A], [{ sku: SKU, desiredCount: 6, zoneStrategy: "regional" }]));
        await assertAgrees(stack);
    });

    it("finds an adopted group in the resource group that it is in, and says so elsewhere", async () => {
        const { azure, stack } = world({ scrambleCase: true });
        await stack.up({ ...shared([A]), adopt: [handMade(azure, { resourceGroup: "Legacy", name: "Old" })] });
        await assertAgrees(stack, { resourceGroupName: "Legacy" });
        await assert.rejects(stack.getPlacement(query()), /adopted a group in another resource group/);
    });

    it("takes its arguments as people type them", async () => {
        const { stack } = world();
        await stack.up(shared([A]));
        const typed = {
            hub: `/subscriptions/${HUB}`,
            buffer: " Storage ",
            sku: "standard_l8as_V3",
            location: "East US",
        };
        assert.deepEqual(withoutCounts(await stack.getPlacement(query(typed))), stack.placements[A].sizes[SKU]);
    });

    for (const [what, more, message] of [
        ["a buffer that is not there", { buffer: "storge" }, /no buffer "storge".*It has "storage" \(eastus/],
        ["a resource group that is not there", { resourceGroupName: "x" }, /no buffer "storage".*deploy the buffer/],
        ["a subscription that is not served", { subscriptionId: C }, /neither shared with subscription .* sharedWith/],
        ["a size that is not held", { sku: OTHER_SKU }, /no size "Standard_D4s_v5".*one of: Standard_L8as_v3/],
        ["bad arguments", { hub: "Platform", skuu: SKU }, /skuu .*Did you mean "sku".*hub must be a subscription id/],
    ] as const) {
        it(`refuses ${what}, with the remedy`, async () => {
            const { stack } = world();
            await stack.up(shared([A]));
            await assert.rejects(stack.getPlacement(query(more)), message);
        });
    }

    it("refuses a subscription that has left placedIn, though its surplus is still there", async () => {
        const { stack } = world();
        await stack.up(placed([A, B]));
        await stack.up(placed([B]));
        await assert.rejects(stack.getPlacement(query()), /nor placed in it/);
    });

    it("refuses a name that several buffers have, until location or owner chooses", async () => {
        const { stack } = world();
        const [europe, prod] = [otherStack(stack, { stack: "europe" }), otherStack(stack, { stack: "prod" })];
        await stack.up(shared([A]));
        await europe.up({ ...shared([A]), location: "westeurope" });
        await prod.up(shared([A]));
        const owner = prod.state.placements.stem.slice(-10);
        await assert.rejects(stack.getPlacement(query()), RegExp(`3 buffers .*owner "${owner}".*Choose with location`));
        await assertAgrees(europe, { location: "westeurope" });
        await assertAgrees(prod, { owner });
    });

    it("does not answer with a namesake in the workload's own subscription", async () => {
        const { azure, stack } = world();
        await stack.up(shared([B]));
        await otherStack(stack, { project: "team" }).up(buffer([pinned(1)], { subscriptionId: A }));
        await assert.rejects(stack.getPlacement(query()), /neither shared/);
        azure.faults.add({ kind: "listGroups", id: HUB, effect: "error", status: 500, times: 99 });
        await assert.rejects(stack.getPlacement(query()), /cannot be read/);
    });

    it("never guesses a zone number that it cannot read", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A]));
        azure.faults.add({ kind: "listLocations", id: A, effect: "error", status: 403 });
        await assert.rejects(stack.getPlacement(query()), RegExp(`zone numbers of subscription ${A} cannot be read`));
        const [{ id, tags }] = azure.groups();
        azure.outside.retag(id, { ...tags, "capacity-buffer:zones": "" });
        await assert.rejects(stack.getPlacement(query()), /name no zone of subscription .* Run `pulumi up`/);
    });

    it("reads nothing in the hub but the buffer's resource group", async () => {
        const { azure, stack } = world();
        azure.subscription(HUB).setZoneMap("eastus", PERMUTED);
        await stack.up(shared([A]));
        azure.calls.clear();
        assert.deepEqual((await stack.getPlacement(query())).zones, ["3"]);
        assert.deepEqual(
            azure.calls
                .all()
                .map(({ kind, id }) => [
                    kind,
                    id.startsWith(`/subscriptions/${HUB}/resourceGroups/capacity`) || (id.includes(A) && "own"),
                ]),
            [
                ["listGroups", true],
                ["listLocations", "own"],
                ["getGroup", true],
                ["listReservations", true],
            ],
        );
    });
});

describe("getPlacement's counts", () => {
    async function countsOf(stack, more = {}) {
        const { held, free } = await stack.getPlacement(query(more));
        return { held, free };
    }

    it("are live, in the consumer's zone numbers, and count VMs whose ids are hidden", async () => {
        const { azure, stack } = world({ scrambleCase: true, hideConsumerVms: true });
        azure.subscription(A).setZoneMap("eastus", PERMUTED);
        azure.capacity.set(pool(2), 2);
        await stack.up(shared([A, B], SIZES));
        runVms(stack, 4, B);
        assert.deepEqual(await countsOf(stack), { held: { 2: 6, 3: 2 }, free: { 2: 2, 3: 2 } });
        assert.deepEqual(await countsOf(stack, { sku: OTHER_SKU }), { held: { regional: 3 }, free: { regional: 3 } });
        runVms(stack, 3, B);
        assert.deepEqual((await countsOf(stack)).free, { 2: 0, 3: 2 });
    });

    it("are 0 for a reservation of zero that Azure gives no count for, and for one that is gone", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A], [{ sku: SKU, desiredCount: 1, zones: ["1", "2"] }]));
        azure.outside.delete(azure.reservations().find(({ held }) => held === 1).id);
        azure.configure({ missingInstanceView: true });
        assert.deepEqual(await countsOf(stack), { held: { 1: 0, 2: 0 }, free: { 1: 0, 2: 0 } });
    });

    it("have nothing free on a reservation that is Failed", async () => {
        const { azure, clock, stack } = world();
        await stack.up(shared([A]));
        azure.capacity.set(pool(), 0);
        const call = { signal: new AbortController().signal };
        await clock.run(azure.port().patchReservation(azure.reservations()[0].id, { capacity: 9 }, call));
        assert.deepEqual(await countsOf(stack), { held: { 1: 6 }, free: { 1: 0 } });
    });

    it("are left out where they are unknown, and need no right that the placement does not", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A]));
        const uncounted = { ...stack.placements[A].sizes[SKU], held: {}, free: {} };
        azure.configure({ missingInstanceView: true });
        assert.deepEqual(await stack.getPlacement(query()), uncounted);
        azure.configure({ missingInstanceView: false });
        azure.roles.set([
            { scope: `/subscriptions/${HUB}`, actions: ["Microsoft.Compute/capacityReservationGroups/read"] },
            { scope: `/subscriptions/${A}`, actions: ["*/read"] },
        ]);
        assert.deepEqual(await stack.getPlacement(query()), uncounted);
    });

    it("take one read of a group, however many choices are in it", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A], [pinned(2, { fallbacks: [{ sku: "Standard_L16as_v3" }, { sku: OTHER_SKU }] })]));
        azure.calls.clear();
        await stack.getPlacement(query());
        assert.equal(azure.calls.all().filter(({ kind }) => kind === "getGroup").length, 1);
    });
});

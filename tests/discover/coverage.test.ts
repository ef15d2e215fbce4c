import assert from "node:assert/strict";
import { reservationId } from "../../provider/azure/ids";
import { D4, finding, HUB, lines, READER, SHIFTED, SHOP, worlds } from "./world";

describe("discover: what is covered", () => {
    const world = worlds();

    it("adds subscriptions up by physical zone, and keeps what names no zone apart", async () => {
        const w = world();
        w.azure.subscription(SHOP).setZoneMap("eastus", SHIFTED);
        const groupId = w.group("pool", { 1: 10 }, { consumers: [SHOP] });
        w.run(3, { groupId });
        w.run(2, { groupId, subscriptionId: SHOP, zone: "2" });
        w.run(4, { subscriptionId: SHOP, zone: "1" });
        w.run(1, { zone: undefined });
        const found = await w.scan();
        assert.deepEqual(lines(found), [
            "null: 1 = 0 + 1 + 0, 0, 0",
            "eastus-az1: 5 = 5 + 0 + 0, 10, 5",
            "eastus-az3: 4 = 0 + 4 + 0, 0, 0",
        ]);
        // 16 vCPUs at the emulator's $0.05, for 730 hours.
        assert.equal(found.totals.idleMonthlyCost, 5 * 584);
        assert.equal(finding(found, "paid-twice"), "");
    });

    it("counts each instance of a scale set or node pool once, under what it is part of", async () => {
        const w = world();
        const groupId = w.group("pool", { 1: 9 });
        w.run(2, { groupId, scaleSet: { name: "uniform" } });
        w.run(3, { groupId, scaleSet: { name: "flexible", mode: "Flexible" } });
        w.run(4, { groupId, nodePool: { cluster: "k", name: "web" } });
        w.run(5, { nodePool: { cluster: "k", name: "batch" } });
        w.run(1, { zone: "2", nodePool: { cluster: "k", name: "batch" } });
        const found = await w.scan();
        assert.deepEqual(lines(found), ["eastus-az1: 14 = 9 + 5 + 0, 9, 0", "eastus-az2: 1 = 0 + 1 + 0, 0, 0"]);
        assert.deepEqual(found.workloads.map(({ kind, running }) => `${kind} ${running}`).sort(), [
            ...["aks-pool 1", "aks-pool 4", "aks-pool 5", "flexible-scale-set 3", "uniform-scale-set 2"],
        ]);
    });

    it("takes a Uniform set's capacity where Resource Graph shows none of its members", async () => {
        const w = world();
        for (const zone of ["1", "2"]) w.run(3, { zone, scaleSet: { name: "web" } });
        const body = { totalRecords: 0, resultTruncated: "false", data: [] };
        w.azure.faults.add({ kind: "queryResources", skip: 1, effect: "reply", body });
        const found = await w.scan();
        assert.deepEqual(lines(found), ["eastus-az1: 3 = 0 + 3 + 0, 0, 0", "eastus-az2: 3 = 0 + 3 + 0, 0, 0"]);
        assert.match(finding(found, "incomplete"), /6 VMs with no power state/);
    });

    it("shows deallocated VMs apart, and keeps the idle capacity of attached ones for them", async () => {
        const w = world();
        const groupId = w.group("pool", { 1: 2 });
        w.run(3, { groupId, power: "deallocated" });
        w.run(1, { power: "stopped" });
        w.run(1, { power: "unreported" });
        const found = await w.scan();
        assert.deepEqual(lines(found), ["eastus-az1: 2 = 0 + 2 + 0, 2, 2"]);
        assert.deepEqual([found.pools[0].stopped, found.pools[0].stoppedCovered], [3, 2]);
        assert.match(finding(found, "stopped"), /1 deallocated VM would/);
        assert.equal(finding(found, "paid-twice"), "");
    });

    it("gives the reason for each VM that cannot be reserved", async () => {
        const w = world();
        const features = ["spot", "availabilitySet", "proximityPlacementGroup", "dedicatedHost", "ultraDisk"];
        for (const feature of features) w.run(1, { features: [feature] });
        w.run(2, { features: ["spot"], scaleSet: { name: "cheap" } });
        w.run(4, { features: ["spot"], nodePool: { cluster: "k", name: "cheap" } });
        w.run(2, { scaleSet: { name: "mix", mode: "Flexible", instanceMix: true } });
        w.run(3, { scaleSet: { name: "single", singlePlacementGroup: true } });
        w.run(4, { scaleSet: { name: "spread", faultDomains: 5 } });
        w.run(5, { nodePool: { cluster: "old", name: "web", identity: "SystemAssigned" } });
        w.run(6, { sku: "Standard_ND96asr_v4" });
        w.run(7, { sku: "Standard_D2s_v3" });
        const { pools } = await w.scan();
        assert.deepEqual(Object.fromEntries(pools.map(({ sku, ineligibleReasons }) => [sku, ineligibleReasons])), {
            // Azure's list flags it as not reservable, wrongly.
            Standard_D2s_v3: {},
            Standard_E16s_v5: {
                ...Object.fromEntries(features.map((feature) => [feature, 1])),
                ...{ spot: 7, instanceMix: 2, singlePlacementGroup: 3, faultDomains: 4, systemAssignedIdentity: 5 },
            },
            Standard_ND96asr_v4: { size: 6 },
        });
    });

    it("does not count as covered what is attached beyond the count, also at zero", async () => {
        const w = world({ zeroCapacity: "absent" });
        const groupId = w.group("pool", { 1: 2, 2: 0 });
        w.run(5, { groupId });
        w.run(1, { groupId, zone: "2" });
        const found = await w.scan();
        assert.deepEqual(lines(found), ["eastus-az1: 5 = 2 + 3 + 0, 2, 0", "eastus-az2: 1 = 0 + 1 + 0, 0, 0"]);
        assert.match(finding(found, "overallocated"), /4 VMs/);
    });

    it("takes what a Failed reservation holds, not what was asked of it", async () => {
        const w = world();
        const groupId = w.group("pool", { 1: 2 });
        w.azure.capacity.set({ location: "eastus", sku: "Standard_E16s_v5" }, 0);
        await w.azure.port().patchReservation(reservationId(groupId, "r1"), { capacity: 50 }, new AbortController());
        const found = await w.scan();
        assert.equal(found.totals.reserved, 2);
        assert.match(finding(found, "failed"), /pool\/r1/);
    });

    it("leaves idle unknown where Azure does not list the use, and cost where it lists no price", async () => {
        const w = world();
        w.group("open", { 1: 4 }, { type: "Open" });
        w.group("plain", { 2: 3 });
        w.azure.prices.set({ sku: "Standard_E16s_v5", hourly: null });
        const found = await w.scan();
        assert.deepEqual(lines(found), ["eastus-az1: 0 = 0 + 0 + 0, 4, null", "eastus-az2: 0 = 0 + 0 + 0, 3, 3"]);
        assert.equal(found.pools[1].idleMonthlyCost, null);
        assert.match(finding(found, "idle"), /3 reserved instances, for an unknown amount/);
    });

    it("does not take for idle what consumers outside the scan use, though Azure hides their ids", async () => {
        const w = world({ hideConsumerVms: true });
        const groupId = w.group("pool", { 1: 5 }, { consumers: [SHOP] });
        w.run(4, { groupId, subscriptionId: SHOP });
        assert.deepEqual(lines(await w.scan({ subscription: [HUB] })), ["eastus-az1: 0 = 0 + 0 + 0, 5, 1"]);
        assert.deepEqual(lines(await w.scan({ subscription: [SHOP] })), ["eastus-az1: 4 = 4 + 0 + 0, 0, 0"]);
    });

    it("names a shared group that it cannot read, and does not vouch for the VMs on it", async () => {
        const w = world();
        const groupId = w.group("pool", { 1: 5 }, { consumers: [SHOP] });
        w.run(4, { groupId, subscriptionId: SHOP });
        w.azure.roles.set([{ scope: `/subscriptions/${SHOP}`, actions: READER }]);
        const found = await w.scan({ subscription: [SHOP] });
        assert.deepEqual(lines(found), ["eastus-az1: 4 = 0 + 4 + 0, 0, 0"]);
        assert.deepEqual(
            found.unreadableGroups.map(({ id }) => id),
            [groupId.toLowerCase()],
        );
    });

    it("says what attaching would save, only where the VMs can reach the idle capacity", async () => {
        const w = world();
        w.group("pool", { 1: 5 });
        w.run(2);
        w.run(3, { subscriptionId: SHOP });
        w.run(4, { sku: D4 });
        assert.match(
            finding(await w.scan(), "paid-twice"),
            /2 uncovered VMs .* saves \$1,168 a month: 2 x Standard_E16s_v5 in eastus-az1\.$/,
        );
    });
});

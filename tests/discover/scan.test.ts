import assert from "node:assert/strict";
import { scopeFrom } from "../../operations/discover/scope";
import { finding, HUB, LAB, READER, SHOP, subscription, worlds } from "./world";

describe("discover: the scan", () => {
    const world = worlds();
    const refused = ({ azure }) => azure.calls.all().filter(({ status }) => status === 429).length;

    it("reads every page with the Reader role, writes nothing and meets no 429", async () => {
        const w = world({ graphPageSize: 2, throttle: true });
        w.run(41);
        w.run(40, { scaleSet: { name: "web" } });
        w.group("pool", { 1: 1 });
        w.azure.roles.set([{ scope: `/subscriptions/${HUB}`, actions: READER }]);
        const progress: number[][] = [];
        const { totals } = await w.scan({}, (...step) => progress.push(step));
        assert.deepEqual([totals.running, totals.reserved, refused(w)], [81, 1, 0]);
        assert.deepEqual(w.azure.calls.writes(), []);
        assert.equal(progress.at(-1)![0], progress.at(-1)![1]);
    });

    it("waits and goes on where another tool has used up the identity's quota", async () => {
        const w = world({ throttle: true });
        w.run(3);
        const query = 'Resources | where type =~ "microsoft.compute/virtualmachines" | project id';
        for (let n = 0; n < 15; n++) await w.azure.resourceGraph.query({ query }, new AbortController());
        assert.deepEqual([(await w.scan()).totals.running, refused(w)], [3, 1]);
    });

    it("counts a VM once when a new one pushes it onto the next page", async () => {
        const w = world({ graphPageSize: 2 });
        w.run(4, { subscriptionId: SHOP });
        let queries = 0;
        w.azure.beforeCall(({ kind }) => kind === "queryResources" && ++queries === 2 && w.run(1));
        assert.equal((await w.scan({ subscription: [HUB, SHOP] })).totals.running, 4);
    });

    it("splits a truncated query, and names the subscription that is truncated by itself", async () => {
        const w = world({ graphPageSize: 3, graphTruncatesOver: 5 });
        for (const [subscriptionId, count] of [
            [HUB, 4],
            [SHOP, 5],
            [LAB, 6],
        ] as const)
            w.run(count, { subscriptionId });
        const found = await w.scan();
        assert.equal(found.totals.running, 9);
        assert.deepEqual(
            found.unreadableSubscriptions.map(({ id }) => id),
            [LAB],
        );
        assert.match(found.unreadableSubscriptions[0].reason, /left rows out/);
    });

    it("names each subscription that Resource Graph leaves out in silence", async () => {
        const w = world();
        const ids = [1, 2, 3, 4, 5].map(subscription);
        for (const subscriptionId of ids) w.run(1, { subscriptionId });
        w.azure.managementGroups.set("all", { subscriptions: ids });
        w.azure.subscription(ids[1]).state = "forbidden";
        w.azure.subscription(ids[2]).indexed = false;
        w.azure.roles.set([
            { scope: "/providers/Microsoft.Management/managementGroups/all", actions: ["Microsoft.Management/*"] },
            ...ids.slice(0, 3).map((id) => ({ scope: `/subscriptions/${id}`, actions: READER })),
            { scope: `/subscriptions/${ids[3]}/resourceGroups/workloads`, actions: READER },
            { scope: `/subscriptions/${ids[4]}`, actions: READER, notActions: ["Microsoft.Compute/virtualMachines/*"] },
        ]);
        const found = await w.scan({ managementGroup: ["All"] });
        assert.deepEqual(
            found.subscriptions.map(({ id }) => id),
            [HUB],
        );
        const reasons = [
            /Access is denied/,
            /does not show it/,
            /Reader role/,
            /lacks Microsoft.Compute\/virtualMachines/,
        ];
        assert.deepEqual(
            found.unreadableSubscriptions.map(({ id }) => id),
            ids.slice(1),
        );
        reasons.forEach((reason, index) => assert.match(found.unreadableSubscriptions[index].reason, reason));
        assert.equal(found.findings[0].message, finding(found, "incomplete"));
    });

    for (const fault of [
        { effect: "error", status: 500 },
        { effect: "reply", body: { totalRecords: 0, resultTruncated: "false" } },
        { effect: "reply", body: { totalRecords: 9, resultTruncated: "false", data: [], $skipToken: "again" } },
    ] as const) {
        it(`does not take ${JSON.stringify(fault)} for an empty subscription`, async () => {
            const w = world();
            w.run(1);
            w.azure.faults.add({ kind: "queryResources", times: 99, ...fault });
            await assert.rejects(w.scan(), /No subscription could be read(?!.*will be tried again)/);
        });
    }

    it("keeps to the regions that are named, and refuses what it cannot find", async () => {
        const w = world();
        w.run(1);
        w.run(2, { location: "westeurope" });
        w.group("pool", { 1: 1 });
        const { totals } = await w.scan({ location: ["West Europe"] });
        assert.deepEqual([totals.running, totals.reserved], [2, 0]);
        await assert.rejects(w.scan({ location: ["westeurop"] }), /--location names "westeurop".*"westeurope"/);
        await assert.rejects(w.scan({ managementGroup: ["nope"] }), /--management-group names "nope"/);
    });

    it("takes flags as people type them", () => {
        const typed = { subscription: [` /subscriptions/${SHOP}/, ${HUB}`, HUB], location: ["East US,westus"] };
        assert.deepEqual(scopeFrom(typed), {
            subscriptions: [HUB, SHOP],
            managementGroups: [],
            locations: ["eastus", "westus"],
        });
        assert.throws(() => scopeFrom({ subscription: ["Production"] }), /--subscription must be .*GUID.*"Production"/);
        assert.throws(() => scopeFrom({ subscription: [""] }), /--subscription is empty/);
        assert.throws(() => scopeFrom({ location: ['x") | take 1'] }), /--location must be/);
    });
});

import assert from "node:assert/strict";
import { plan } from "../../provider/planning/plan";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { BIG, fallbacks, FAR, market, size, totals } from "./market";
import { buffer, HUB, pinned, SKU, subscription } from "./world";

describe("fallbacks", () => {
    it("hold nothing while the first choice has enough, and have their reservations at 0", async () => {
        const { azure, stack, mix } = market({});
        await stack.up(buffer([size(12)]));
        assert.deepEqual(
            [mix(), azure.reservations().length, totals(stack)],
            [[12, 0, 0], 9, ["healthy", 12, 0, undefined]],
        );
        assert.equal(await stack.up(), "unchanged");
    });

    it("cover the gap in order and by weight in one run, and then nothing more is bought", async () => {
        const it = market({ [SKU]: 4, [BIG]: 3 });
        await it.stack.up(buffer([size(60, { maxCount: 200 })]));
        assert.deepEqual(
            [it.mix(), totals(it.stack)],
            [
                [12, 9, 30],
                ["healthy", 60, 0, 48],
            ],
        );
        assert.match(it.stack.state.rows[0].reason, /cover the missing 16.*Moving back needs a scaleDown/);
        it.set({ [SKU]: 99, [BIG]: 99 });
        it.azure.calls.clear();
        await it.tickFor(DAY);
        assert.deepEqual([it.azure.calls.writes(), await it.stack.up()], [[], "unchanged"]);
    });

    it("cover a starved zone in that zone", async () => {
        const { azure, stack } = market({ [SKU]: [9, 0, 9] });
        await stack.up(buffer([size(12)]));
        const big = azure.reservations().filter(({ sku, held }) => sku === BIG && held > 0);
        assert.deepEqual(
            big.map(({ zone, held }) => [zone, held]),
            [["2", 2]],
        );
    });

    it("reach an even level exactly, though each zone's share is odd", async () => {
        const { stack, mix } = market({ [SKU]: 0 });
        await stack.up(buffer([size(64)]));
        assert.deepEqual(
            [mix(), totals(stack)],
            [
                [0, 32, 0],
                ["healthy", 64, 0, 64],
            ],
        );
    });

    it("leave an instance that does not fit under maxCount to the next choice", async () => {
        const { stack, mix } = market({ [SKU]: 0 });
        await stack.up(buffer([pinned(5, { fallbacks })]));
        assert.deepEqual(mix(), [0, 2, 1]);
    });

    it("go on to the next choice when every zone of another region is starved", async () => {
        const { stack, mix } = market({ [SKU]: 0, [`${SKU} ${FAR}`]: [0, 0, 1] });
        await stack.up(buffer([pinned(3, { fallbacks: fallbacks.toReversed() })]));
        assert.deepEqual(mix(), [0, 1, 1]);
    });

    it("weigh by GPUs where the first choice has any, and take a fraction", async () => {
        const [one, two] = ["Standard_NC4as_T4_v3", "Standard_NC48ads_A100_v4"];
        const { stack, heldOf } = market({ [two]: 0 });
        await stack.up(buffer([{ sku: two, desiredCount: 3, fallbacks: [{ sku: one }] }]));
        assert.deepEqual([heldOf(one), stack.state.onFallback], [6, 3]);
    });

    it("wait for fallbackAfter, once for each choice", async () => {
        const it = market({ [SKU]: 0, [BIG]: 1 });
        await it.stack.up(buffer([size(12, { fallbackAfter: "2h" })]));
        await it.tickFor(105 * MINUTE);
        assert.deepEqual([it.mix(), it.stack.state.status], [[0, 0, 0], "short"]);
        await it.tickFor(HOUR);
        assert.deepEqual(it.mix(), [0, 3, 0]);
        await it.tickFor(2 * HOUR);
        assert.deepEqual([it.mix(), it.stack.state.status], [[0, 3, 6], "healthy"]);
    });

    it("cover what quota blocks, on the other region's own quota", async () => {
        const { azure, stack, mix } = market({});
        azure.subscription(HUB).setQuota("eastus", SKU, 16).setQuota(FAR, SKU, 24);
        await stack.up(buffer([pinned(10, { fallbacks })], { quota: { autoRaise: true, maxVcpus: 500 } }));
        assert.deepEqual(mix(), [2, 0, 3]);
        assert.deepEqual(
            azure.quotaDesk
                .requests()
                .map(({ location }) => location)
                .sort(),
            ["eastus", FAR],
        );
    });

    it("cover a first choice that is closed, and only note a fallback that is", async () => {
        const { azure, stack, mix, printed } = market({});
        azure.subscription(HUB).restrict("eastus", SKU).restrict("eastus", BIG);
        await stack.up(buffer([size(6)]));
        assert.deepEqual([mix(), stack.state.status], [[0, 0, 6], "healthy"]);
        assert.match(printed.join(), /fallbacks\[0\] is left out for now: Azure does not offer Standard_L16as_v3/);
    });

    it("come after allowZoneRebalance", async () => {
        const it = market({ [SKU]: [0, 6, 4] });
        await it.stack.up(buffer([size(12, { allowZoneRebalance: true, maxCount: 30 })]));
        assert.deepEqual([it.mix(), it.stack.state.shortfall], [[10, 1, 0], 0]);
        it.set({ [SKU]: [0, 50, 50] });
        await it.tickFor(3 * HOUR);
        assert.deepEqual(it.mix(), [10, 1, 0]);
    });

    it("count once when a zone fills its own gap and covers a starved one", async () => {
        const { stack, clock } = market({ [SKU]: [3, 1, 0], [`${SKU} ${FAR}`]: [1, 0, 0] });
        const zones = { zones: ["1", "2"], allowZoneRebalance: true, maxCount: 30 };
        await stack.up(buffer([size(8, { ...zones, fallbacks: [{ location: FAR }] })]));
        const [open] = stack.state.rows;
        open.starved = undefined;
        assert.deepEqual(
            [stack.state.currentCount, plan(stack.state, clock.now()).purchases("cover").get(open)],
            [5, 6],
        );
    });

    it("count another region's VMs for the zone whose own fallback holds too little", async () => {
        const it = market({ [SKU]: 0, [BIG]: [2, 0, 0], [`${SKU} ${FAR}`]: [4, 0, 0] });
        await it.stack.up(buffer([size(8, { zones: ["1", "2"], maxCount: 30 })]));
        assert.deepEqual(it.mix(), [0, 2, 4]);
        const { groupId } = it.stack.placements[HUB].sizes[SKU].fallbacks[1];
        it.azure.vms.deploy({ subscriptionId: HUB, groupId, sku: SKU, zone: "1", count: 4 });
        it.set({ [SKU]: 99, [BIG]: 99 });
        await it.tickFor(DAY);
        assert.deepEqual(
            [it.mix(), totals(it.stack)],
            [
                [0, 2, 4],
                ["healthy", 8, 0, 8],
            ],
        );
    });

    it("keep headroom free over all choices", async () => {
        const it = market({ [SKU]: 0 });
        await it.stack.up(buffer([pinned(4, { fallbacks, bufferMode: "free-headroom", maxCount: 20 })]));
        const { groupId } = it.stack.placements[HUB].sizes[SKU].fallbacks[0];
        it.azure.vms.deploy({ subscriptionId: HUB, groupId, sku: BIG, zone: "1", count: 2 });
        await it.tickFor(HOUR);
        assert.deepEqual(it.mix(), [0, 4, 0]);
    });

    it("move back with an approval and room: buy first, release what is idle, keep what is in use", async () => {
        const it = market({ [SKU]: 0 });
        await it.stack.up(buffer([pinned(8, { fallbacks })]));
        const { groupId } = it.stack.placements[HUB].sizes[SKU].fallbacks[0];
        it.azure.vms.deploy({ subscriptionId: HUB, groupId, sku: BIG, zone: "1", count: 1 });
        it.set({ [SKU]: 99 });
        const scaleDown = { floor: 8, reason: "Back to the first choice." };
        await it.stack.up(buffer([pinned(8, { fallbacks, scaleDown })]));
        assert.deepEqual(it.mix(), [0, 4, 0]);
        assert.match(it.stack.state.rows[0].reason, /Moving back needs a higher maxCount/);

        const totalsSeen = [];
        it.azure.beforeCall(() => void totalsSeen.push(it.heldOf(SKU) + 2 * it.heldOf(BIG)));
        await it.stack.up(buffer([pinned(8, { fallbacks, scaleDown, maxCount: 10 })]));
        await it.tickFor(2 * HOUR);
        assert.deepEqual([it.mix(), Math.min(...totalsSeen), Math.max(...totalsSeen)], [[6, 1, 0], 8, 10]);
    });

    it("are kept as surplus, and count toward maxCount, once they are no longer declared", async () => {
        const it = market({ [SKU]: 0, [BIG]: 1 });
        await it.stack.up(buffer([pinned(6, { fallbacks })]));
        it.set({ [SKU]: 99 });
        await it.stack.up(buffer([pinned(6)]));
        assert.deepEqual([it.mix(), it.stack.state.surplus], [[0, 1, 4], 6]);
        await it.stack.up(buffer([pinned(6, { maxCount: 12, scaleDown: { floor: 6, reason: "Done." } })]));
        await it.tickFor(2 * HOUR);
        assert.deepEqual([it.mix(), it.azure.groups().length], [[6, 0, 0], 1]);
    });

    it("are shared alike in another region, with each consumer's own zone numbers there", async () => {
        const { azure, stack } = market({});
        const team = subscription(1);
        azure
            .subscription(team)
            .restrict(FAR, SKU, [])
            .setZoneMap(FAR, { 1: `${FAR}-az3`, 2: `${FAR}-az1`, 3: `${FAR}-az2` });
        azure.subscription(HUB).restrict(FAR, SKU, ["2", "3"]);
        await stack.up(buffer([size(3)], { sharedWith: { subscriptions: [team] } }));
        const far = azure.groups().find(({ location }) => location === FAR);
        const placed = stack.placements[team].sizes[SKU].fallbacks;
        assert.deepEqual(far.consumers, [team]);
        assert.deepEqual(placed[1], { sku: SKU, location: FAR, weight: 1, groupId: far.id, zones: ["2"] });

        const found = await stack.getPlacement({
            hub: HUB,
            resourceGroupName: "capacity",
            buffer: "storage",
            sku: SKU,
            subscriptionId: team,
        });
        assert.deepEqual(
            found.fallbacks.map(({ held, free, ...placement }) => placement),
            placed,
        );
        assert.deepEqual([found.held, found.fallbacks[1].free], [{ 1: 1, 2: 1, 3: 1 }, { 2: 0 }]);
    });

    it("serve each subscription of placedIn by itself, and are destroyed with the buffer", async () => {
        const { azure, stack, mix } = market({ [SKU]: 0, [BIG]: 0 });
        const placedIn = { subscriptions: [subscription(1), subscription(2)] };
        await stack.up(buffer([size(4, { zoneStrategy: "regional" })], { placedIn, allowDestroy: true }));
        assert.deepEqual(
            [mix(), placedIn.subscriptions.map((subscriptionId) => azure.held({ subscriptionId }))],
            [
                [0, 0, 8],
                [4, 4],
            ],
        );
        await stack.destroy();
        assert.deepEqual(azure.groups(), []);
    });

    for (const [given, message] of [
        [[{ weight: 0, sku: BIG }], /fallbacks\[0\]\.weight must be a number from 0.001/],
        [[{}], /fallbacks\[0\] has the size and region of sizes\[0\]/],
        [
            [{ sku: BIG }, { sku: BIG.toLowerCase(), location: "East US" }],
            /fallbacks\[1\] has the size and region of sizes\[0\]\.fallbacks\[0\]/,
        ],
        [[{ sku: "Standard_ND96asr_v4" }], /Standard_ND96asr_v4, which Azure lists as not reservable/],
        [[{ sku: "Standard_L16as_v9" }], /does not list in eastus. Did you mean "Standard_L16as_v3"/],
        [[{ location: "eastus9" }], /"eastus9", which is not one of the subscription's regions/],
    ]) {
        it(`refuse ${JSON.stringify(given)} by name`, async () => {
            const { azure, stack } = market({});
            await assert.rejects(stack.up(buffer([size(3, { fallbacks: given })])), message);
            assert.deepEqual(azure.calls.writes(), []);
        });
    }
});

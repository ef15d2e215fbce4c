import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { BIG, fallbacks, FAR, market, size } from "./market";
import { buffer, HUB, pinned, SKU, subscription } from "./world";

const far = [{ location: FAR }];
const big = [{ sku: BIG }];
const approval = (floor, more = {}) => ({ floor, reason: "Back to the first choice.", ...more });
const groupIn = (azure, location) => azure.groups().find((group) => group.location === location).id;

describe("the level of a size with fallbacks", () => {
    it("is not bought again while a fallback that a killed run filled cannot be read", async () => {
        const { azure, clock, stack, set, mix } = market({ [SKU]: 0, [`${SKU} ${FAR}`]: 0 });
        const declared = buffer([pinned(6, { fallbacks: far, maxCount: 100 })]);
        await stack.up(declared);
        set({ [`${SKU} ${FAR}`]: 99 });
        let isKilled = false;
        azure.beforeCall(() => {
            if (isKilled || mix()[2] < 6) return;
            isKilled = true;
            stack.crash();
        });
        await assert.rejects(stack.up(declared), /killed/);
        stack.cancel();
        await clock.advance(5 * MINUTE);
        set({ [SKU]: 99 });
        azure.faults.add({ effect: "error", status: 403, id: groupIn(azure, FAR), times: Infinity });
        await stack.up(declared);
        assert.deepEqual(mix(), [0, 0, 6]);
        assert.match(stack.state.rows[0].reason, /Another choice may already hold/);
    });

    it("counts a killed run's new reservation that is not yet listed", async () => {
        const { azure, stack, set, mix } = market({ [SKU]: 0, [BIG]: 2 }, { listLagMs: 2 * MINUTE });
        await stack.up(buffer([pinned(6)]));
        const declared = buffer([pinned(6, { fallbacks: big })]);
        let isKilled = false;
        azure.beforeCall(() => {
            if (isKilled || mix()[1] < 2) return;
            isKilled = true;
            stack.crash();
        });
        await assert.rejects(stack.up(declared), /killed/);
        set({ [SKU]: 99 });
        await stack.up(declared);
        assert.deepEqual(mix(), [2, 2, 0]);
    });

    for (const [where, removed, held] of [
        ["in the buffer's region", big, [2, 2, 0]],
        ["in another region", far, [2, 0, 4]],
    ] as const) {
        it(`counts what a killed run bought on a fallback ${where} that is then removed`, async () => {
            const { azure, stack, set, mix, tickFor } = market({ [SKU]: 0, [BIG]: 2, [`${SKU} ${FAR}`]: [4, 0, 0] });
            await stack.up(buffer([pinned(6)]));
            azure.beforeCall(() => {
                if (stack.checkout.sizes[0].fallbacks && mix()[1] * 2 + mix()[2] === 4) stack.crash();
            });
            await assert.rejects(stack.up(buffer([pinned(6, { fallbacks: removed })])), /killed/);
            set({ [SKU]: 99 });
            await stack.up(buffer([pinned(6)]));
            await tickFor(HOUR);
            assert.deepEqual([mix(), stack.state.currentCount, stack.state.stranded], [held, 6, undefined]);

            await stack.up(buffer([pinned(6, { maxCount: 10, scaleDown: approval(6) })]));
            assert.deepEqual(mix(), [6, 0, 0]);
        });
    }

    for (const [maxCount, held] of [
        [undefined, [0, 3, 3]],
        [10, [0, 4, 2]],
        [12, [0, 6, 0]],
    ] as const) {
        it(`is met in every subscription, though a heavy instance would pass it, with maxCount ${maxCount}`, async () => {
            const { stack, mix } = market({ [SKU]: 0 });
            const placedIn = { subscriptions: [1, 2, 3].map(subscription) };
            await stack.up(buffer([pinned(3, { fallbacks, maxCount })], { placedIn }));
            assert.deepEqual([mix(), stack.state.status], [held, "healthy"]);
        });
    }

    it("is met by a heavy instance in whichever starved zone gets one", async () => {
        for (const zone of [0, 1]) {
            const { stack, set, mix, tickFor } = market({ [SKU]: 0, [BIG]: 0 });
            await stack.up(buffer([size(2, { fallbacks: big, zones: ["1", "2"] })]));
            set({ [BIG]: [0, 0, 0].with(zone, 1) });
            await tickFor(HOUR, 5 * MINUTE);
            assert.deepEqual(mix(), [0, 1, 0]);
        }
    });

    it("counts every heavy instance, whichever zones hold them", async () => {
        const { stack, set, mix } = market({ [SKU]: 0, [BIG]: [1, 1, 0] });
        await stack.up(buffer([size(4, { fallbacks: big, zones: ["1", "2"], maxCount: 20 })]));
        set({ [BIG]: 9 });
        await stack.up(buffer([size(3, { fallbacks: big, maxCount: 20 })]));
        assert.deepEqual(mix(), [0, 2, 0]);
    });

    it("is met in another zone when one zone has no heavy instance", async () => {
        const { stack, mix } = market({ [SKU]: 0, [BIG]: [0, 9, 9] });
        await stack.up(buffer([size(2, { fallbacks: big, zones: ["1", "2"] })]));
        assert.deepEqual(mix(), [0, 1, 0]);
    });

    it("is met by the next choice when Azure forbids a fallback", async () => {
        const { azure, stack, mix } = market({ [SKU]: 0 });
        azure.faults.add({ effect: "error", status: 403, access: "write", id: BIG, times: Infinity });
        await stack.up(buffer([pinned(4, { fallbacks })]));
        assert.deepEqual(mix(), [0, 0, 4]);
    });

    for (const zone of [0, 1, 2]) {
        it(`is met at the next tick when one instance is missing and zone ${zone + 1} of another region gets it`, async () => {
            const { stack, set, mix, tickFor } = market({ [SKU]: 0, [`${SKU} ${FAR}`]: 0 }, { refusal: "immediate" });
            await stack.up(buffer([pinned(1, { fallbacks: far, maxCount: 9 })]));
            const before = stack.state.attemptCount;
            await tickFor(15 * MINUTE, 5 * MINUTE);
            assert.equal(stack.state.attemptCount - before, 3 * 4);
            set({ [`${SKU} ${FAR}`]: [0, 0, 0].with(zone, 9) });
            await tickFor(5 * MINUTE, 5 * MINUTE);
            assert.deepEqual(mix(), [0, 0, 1]);
        });
    }

    it("is not bought in the next zone while a purchase in one is in doubt", async () => {
        const { azure, stack, set, mix, tickFor } = market(
            { [SKU]: 0, [`${SKU} ${FAR}`]: 0 },
            { refusal: "immediate" },
        );
        await stack.up(buffer([pinned(1, { fallbacks: far, maxCount: 9 })]));
        set({ [`${SKU} ${FAR}`]: 9 });
        const id = stack.placements[HUB].sizes[SKU].fallbacks[0].groupId;
        let first;
        azure.faults.add({ effect: "lose-reply", kind: "patchReservation", id, where: (call) => (first ??= call.id) });
        azure.faults.add({
            effect: "error",
            status: 500,
            kind: "getReservation",
            where: (call) => call.id === first,
            times: 99,
        });
        await tickFor(5 * MINUTE, 5 * MINUTE);
        assert.deepEqual([mix(), stack.state.currentCount], [[0, 0, 1], 0]);
        await tickFor(15 * MINUTE, 5 * MINUTE);
        assert.deepEqual(mix(), [0, 0, 1]);
    });

    it("is looked for in no starved zone before its timeBackoff is over", async () => {
        const { stack, tickFor } = market({ [SKU]: 0, [`${SKU} ${FAR}`]: 0 }, { refusal: "immediate" });
        await stack.up(buffer([pinned(1, { fallbacks: far, timeBackoff: ["1h"], jitter: 0 })]));
        const before = stack.state.attemptCount;
        await tickFor(55 * MINUTE, 5 * MINUTE);
        assert.equal(stack.state.attemptCount, before);
        await tickFor(5 * MINUTE, 5 * MINUTE);
        assert.equal(stack.state.attemptCount - before, 4);
    });

    it("is looked for in every starved zone by ticks that are three hours apart", async () => {
        const { clock, stack, set, mix } = market({ [SKU]: 0, [`${SKU} ${FAR}`]: 0 });
        await stack.up(buffer([pinned(1, { fallbacks: far })]));
        const tried = new Set();
        for (let ticks = 0; ticks < 12 && tried.size < 3; ticks++) {
            await clock.advance(3 * HOUR - (clock.now() % HOUR));
            await stack.tick();
            tried.add(stack.state.rows.find((row) => row.location && row.targetCount > 0).zone);
        }
        assert.equal(tried.size, 3);
        set({ [`${SKU} ${FAR}`]: 9 });
        await stack.up();
        assert.deepEqual(mix(), [0, 0, 1]);
    });
});

describe("moving back from a fallback", () => {
    for (const [why, approvalAt] of Object.entries({
        "the floor is above the total": () => approval(20),
        "one instance is more than maxPerHour": () => approval(0, { maxPerHour: 1 }),
        "the approval ends before its wait": (now) =>
            approval(0, { after: "6h", expires: new Date(now + HOUR).toISOString() }),
    })) {
        it(`buys nothing if ${why}`, async () => {
            const { clock, stack, set, mix } = market({ [SKU]: 0 });
            const scaleDown = approvalAt(clock.now());
            await stack.up(buffer([pinned(8, { fallbacks: big })]));
            set({ [SKU]: 99 });
            await stack.up(buffer([pinned(8, { fallbacks: big, scaleDown, maxCount: 30 })]));
            assert.deepEqual(mix(), [0, 4, 0]);
        });
    }

    it("keeps the instances that are in use, and no idle one beside them", async () => {
        const { azure, stack, set, mix } = market({ [SKU]: 0 });
        await stack.up(buffer([pinned(9, { fallbacks: far })]));
        azure.vms.deploy({ subscriptionId: HUB, groupId: groupIn(azure, FAR), sku: SKU, zone: "1", count: 3 });
        set({ [SKU]: 99 });
        await stack.up(buffer([pinned(9, { fallbacks: far, scaleDown: approval(0), maxCount: 30 })]));
        assert.deepEqual(mix(), [6, 0, 3]);
    });
});

describe("a fallback that becomes a size of its own", () => {
    it("is not released, in any zone, by the approval of its former first choice", async () => {
        const { stack, set, mix } = market({ [SKU]: 0 });
        await stack.up(buffer([size(6, { fallbacks: big })]));
        set({ [SKU]: 99 });
        await stack.up(buffer([{ sku: SKU, desiredCount: 0, scaleDown: approval(0) }, pinned(1, { sku: BIG })]));
        assert.deepEqual(mix(), [0, 3, 0]);
    });
});

describe("a group in a fallback's region", () => {
    it("needs adopt after lost state if it has the claim, and may stay in adopt once its region has gone", async () => {
        const { azure, clock, stack, mix } = market({});
        azure.subscription(HUB).restrict("eastus", SKU);
        const declared = buffer([size(3, { fallbacks: far })]);
        await stack.up(declared);
        stack.stored = undefined;
        await clock.advance(HOUR);
        const adopt = [groupIn(azure, FAR)];
        await assert.rejects(stack.up(declared), /If its state was lost, add to adopt: .*eastus2-0/);
        await stack.up({ ...declared, adopt });
        assert.deepEqual([mix(), stack.state.currentCount], [[0, 0, 3], 3]);
        await stack.up(buffer([{ sku: BIG, desiredCount: 1 }], { adopt }));
        assert.deepEqual(mix(), [0, 1, 3]);
    });

    it("keeps the seat of a consumer that leaves while its VMs run there", async () => {
        const { azure, stack, printed } = market({ [SKU]: 0 });
        const [leaver, stayer] = [1, 2].map(subscription);
        const sharing = (...subscriptions) => buffer([size(3, { fallbacks: far })], { sharedWith: { subscriptions } });
        await stack.up(sharing(leaver, stayer));
        azure.vms.deploy({ subscriptionId: leaver, groupId: groupIn(azure, FAR), sku: SKU, zone: "1", count: 1 });
        await stack.up(sharing(stayer));
        assert.match(printed.join(), new RegExp(`${leaver} left sharedWith and stays shared`));
    });
});

import assert from "node:assert/strict";
import { adviceView } from "../../cli/render/adviceView";
import { renderText } from "../../cli/render/table";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { standInFor } from "../../provider/state/secretNames";
import { A, B, C, PERMUTED } from "../buffer/organisation";
import { buffer, HUB, OTHER_SKU, pinned, pool, SKU, subscriptions, world } from "../buffer/world";
import { adviceFor, changed, stackAdvice } from "./stack";

/** One size on the simulated stack, whose ticks write the log. */
async function deployed(size, more = {}, prepare: (azure) => unknown = () => undefined) {
    const { azure, clock, stack } = world({ logCalls: false });
    prepare(azure);
    const start = clock.now();
    await stack.up(buffer([size], more));
    const running = new Map<string, string[]>();

    /** Starts or deletes VMs until that many run in the place. */
    function run(count: number, { subscriptionId = HUB, zone = undefined, fallback = undefined }: any = {}) {
        const first = stack.placements[subscriptionId].sizes[SKU];
        const { groupId, zones, sku = SKU }: any = fallback === undefined ? first : first.fallbacks[fallback];
        const key = [subscriptionId, zone, fallback].join();
        const vms = running.get(key) ?? [];
        azure.vms.delete(vms.splice(count));
        const request = { groupId, subscriptionId, sku, zone: zone ?? zones[0], count: count - vms.length };
        running.set(key, request.count > 0 ? [...vms, ...azure.vms.deploy(request)] : vms);
    }

    /** `each` is given the days since the start, before each tick. */
    async function live(days: number, each: (day: number) => unknown = () => undefined, tickMs = 12 * HOUR) {
        for (let ticks = (days * DAY) / tickMs; ticks > 0; ticks--) {
            each(Math.round((clock.now() - start) / tickMs) / (DAY / tickMs));
            const next = clock.now() + tickMs;
            await stack.tick({ periodMs: tickMs });
            await clock.advance(next - clock.now());
        }
    }

    /** Deploys the advice, which fails if it is no valid declaration. */
    async function follow(days = 30) {
        const advice = await adviceFor(stack, days);
        await stack.up(buffer([changed(size, advice.changes)], more));
        return advice;
    }
    const held = () => stack.state.rows.map((row) => row.currentCount);
    return { azure, clock, stack, run, live, follow, held, advice: (days?) => adviceFor(stack, days) };
}

const codes = ({ notes }) => notes.map(({ code }) => code);
const noted = ({ notes }, wanted) => notes.find(({ code }) => code === wanted)?.message ?? "";
const dayOf = (days: number) => new Date(world().clock.now() + days * DAY).toISOString();

describe("advice from a stack's log", () => {
    it("declines with less than a week, and says how much it had", async () => {
        const { live, run, advice } = await deployed(pinned(40));
        assert.match(noted(await advice(), "too-little-history"), /no reading of this size/);
        await live(6, () => run(3));
        const declined = await advice();
        assert.deepEqual([declined.verdict, declined.changes], ["too-little-history", undefined]);
        assert.match(noted(declined, "too-little-history"), /has 6 days of use\. Advice needs 7/);
        await live(1);
        assert.equal((await advice()).verdict, "change");
        assert.equal((await advice(5)).verdict, "too-little-history");
    });

    it("lowers an idle level to the peak and a margin, with the approval that it takes, and then keeps it", async () => {
        const { live, run, follow, held, advice, stack } = await deployed(pinned(40, { hourlyPrice: 2 }));
        await live(8, (day) => run(day === 3 ? 20 : 4));
        const text = renderText(adviceView(await stackAdvice(stack)));
        assert.match(text, /change to a fixed level of 22\. That saves \$26,280 a month/);
        assert.match(text, /8 days of history from \S+ Use peaked at 20\./);
        assert.match(
            text,
            /desiredCount: 22,\n +scaleDown: { floor: 22, reason: "Use peaked at 20 .*", expires: "[\d-]+" },/,
        );
        assert.match(text, /given back may not be had again/);

        assert.equal((await follow()).monthlySaving, (40 - 22) * 2 * 730);
        assert.deepEqual(held(), [22]);
        await live(1);
        const again = await advice();
        assert.deepEqual([again.verdict, again.changes, again.monthlySaving], ["keep", {}, 0]);
    });

    it("raises a level that VMs ran beyond, with maxCount, and counts their hours", async () => {
        const { live, run, follow, held } = await deployed(pinned(4, { maxCount: 6 }));
        await live(8, (day) => run(day === 3 ? 12 : 2));
        const advice = await follow();
        assert.deepEqual(advice.changes, { desiredCount: 15, maxCount: 17 });
        assert.equal(Math.round(advice.logged.exposedHours), 8 * 12);
        assert.ok(Math.abs(advice.options[0].exposedHours - 8 * 12) <= 8 / 4);
        assert.match(noted(advice, "hidden-use"), /full for 1[23] hours/);
        assert.deepEqual(held(), [15]);
    });

    it("invents no demand for a reservation that was exactly full, and says that some may be hidden", async () => {
        const { live, run, advice } = await deployed(pinned(8));
        await live(8, (day) => run(day % 2 < 1 ? 8 : 1));
        const full = await advice();
        assert.equal(full.verdict, "keep");
        assert.match(noted(full, "hidden-use"), /real peak may be higher\. Raise the level if/);
    });

    it("keeps a size on which nothing ran, since it may be for a failover", async () => {
        const { live, advice } = await deployed(pinned(8));
        await live(8);
        const unused = await advice();
        assert.equal(unused.verdict, "keep");
        assert.ok(codes(unused).includes("unused"));
    });

    it("covers each zone's peak, though they come on different days", async () => {
        const { live, run, follow, held } = await deployed({ sku: SKU, desiredCount: 60 });
        await live(8, (day) => ["1", "2", "3"].forEach((zone) => run(day === Number(zone) ? 10 : 1, { zone })), DAY);
        assert.equal((await follow()).peak, 12);
        assert.deepEqual(held(), [11, 11, 11]);
    });

    it("weights the zones where one has most of the use", async () => {
        const { live, run, follow, held } = await deployed({ sku: SKU, desiredCount: 60, zones: [1, 2, 3] });
        await live(8, (day) => [run(day === 3 ? 10 : 1, { zone: "3" }), run(1, { zone: "1" })], DAY);
        assert.match(noted(await follow(), "uneven-zones"), /eastus-az3: 10\)/);
        assert.deepEqual(held(), [5, 4, 11]);
    });

    it("does not size a zone for the VMs that a shortage elsewhere sent there", async () => {
        const { azure, live, run, advice } = await deployed({ sku: SKU, desiredCount: 60 }, {}, (azure) =>
            azure.capacity.set(pool(2), 0),
        );
        await live(2, () => [run(16, { zone: "1" }), run(8, { zone: "3" })], DAY);
        azure.capacity.set(pool(2), 100);
        await live(6, () => ["1", "2", "3"].forEach((zone) => run(8, { zone })), DAY);
        const { changes, notes } = await advice();
        assert.deepEqual([changes.desiredCount, changes.zoneWeights], [30, undefined]);
        assert.match(noted({ notes }, "scarce"), /was short for 48 hours/);
    });

    for (const how of ["sharedWith", "placedIn"]) {
        it(`keeps what teams are guaranteed, under ${how}`, async () => {
            const more = { [how]: { subscriptions: [A, B] }, teams: { search: { subscriptions: [A] } } };
            const { live, run, follow, held } = await deployed(
                pinned(40, { shares: { search: { guaranteed: 15 } } }),
                more,
            );
            await live(8, () => [A, B].forEach((subscriptionId) => run(2, { subscriptionId })), DAY);
            await follow();
            assert.deepEqual(held(), how === "placedIn" ? [15, 2] : [15]);
        });
    }

    it("follows zone weights, and leaves minFree free at the peak", async () => {
        const size = { sku: SKU, desiredCount: 60, zoneStrategy: "weighted", zoneWeights: { 1: 3, 2: 1 }, minFree: 8 };
        const { live, run, follow, held } = await deployed(size);
        await live(8, (day) => [run(day === 3 ? 9 : 1, { zone: "1" }), run(3, { zone: "2" })]);
        await follow();
        assert.deepEqual(held(), [15, 5]);
    });

    it("counts fallbacks by their weights, in another region too, at the price of what is held", async () => {
        const fallbacks = [
            { sku: OTHER_SKU, weight: 2, hourlyPrice: 4 },
            { location: "eastus2", hourlyPrice: 1 },
        ];
        const { live, run, follow, stack } = await deployed(pinned(40, { hourlyPrice: 1, fallbacks }), {}, (azure) => {
            azure.capacity.set(pool(), 10);
            azure.capacity.set(pool(1, OTHER_SKU), 10);
        });
        await live(8, (day) => [run(2), run(day === 3 ? 8 : 1, { fallback: 0 }), run(2, { fallback: 1 })]);
        const advice = await follow();
        assert.deepEqual([advice.peak, advice.hourlyPrice, advice.changes.desiredCount], [20, 1.5, 22]);
        assert.equal(stack.state.currentCount, 22);
    });

    it("gives each subscription of placedIn its own level, and room to move between them", async () => {
        const { live, run, follow, held, advice } = await deployed(pinned(10), {
            placedIn: { subscriptions: [A, B, C] },
        });
        await live(8, (day) => [
            run(day === 3 ? 12 : 1, { subscriptionId: A }),
            run(day === 5 ? 3 : 2, { subscriptionId: B }),
        ]);
        assert.match(noted(await follow(), "unobserved"), new RegExp(C));
        assert.deepEqual(held(), [15, 3, 10]);
        // What ran beyond a reservation stays with the subscription that was full at the time.
        await live(1);
        assert.deepEqual((await advice()).options[0].exposedHours, 0);
    });

    it("finds nothing exposed where subscriptions with different zone numbers each fit their own rows", async () => {
        const size = { sku: SKU, desiredCount: 4 };
        const { live, run, advice } = await deployed(size, { placedIn: { subscriptions: [A, B] } }, (azure) =>
            azure.subscription(B).setZoneMap("eastus", PERMUTED),
        );
        for (const subscriptionId of [A, B])
            [2, 1, 1].forEach((count, index) => run(count, { subscriptionId, zone: String(index + 1) }));
        await live(8, undefined, DAY);
        const { verdict, options } = await advice();
        assert.deepEqual([verdict, options[0].exposedHours], ["keep", 0]);
    });

    it("names no subscription whose id is a secret", async () => {
        const { live, run, stack, clock } = await deployed(pinned(10), { placedIn: { subscriptions: [A, B] } });
        await live(8, () => [run(5, { subscriptionId: A }), run(2, { subscriptionId: B })]);
        const hidden = (text: string) => [A, B].reduce((all, id) => all.replaceAll(id, standInFor(id)), text);
        for await (const entry of stack.store.entries({ until: clock.now() }))
            await stack.store.append([JSON.parse(hidden(JSON.stringify(entry)))]);
        const advice: any = await stackAdvice(stack, 30, { secretInputs: [["placedIn"]] });
        assert.deepEqual(advice.sizes[0].changes.desiredCountBySubscription, { [standInFor(A)]: 6 });
        assert.doesNotMatch(JSON.stringify(advice), new RegExp(`${A}|${B}`));
    });

    it("adds up the consumers of a shared pool by physical zone, at the time of their peak", async () => {
        const { live, run, follow, held } = await deployed(
            pinned(40),
            { sharedWith: { subscriptions: [A, B] } },
            (azure) => azure.subscription(B).setZoneMap("eastus", PERMUTED),
        );
        await live(8, (day) => [
            run(day === 3 ? 9 : 1, { subscriptionId: A }),
            run(day === 5 ? 9 : 1, { subscriptionId: B }),
        ]);
        await follow();
        assert.deepEqual(held(), [11]);
    });

    it("covers the busiest shard of a pool with over 100 consumers", async () => {
        const consumers = subscriptions(200);
        const { live, run, follow, held } = await deployed(pinned(60), { sharedWith: { subscriptions: consumers } });
        await live(8, (day) => run(day === 3 ? 10 : 1, { subscriptionId: consumers.at(-1) }), DAY);
        assert.ok(codes(await follow()).includes("estimated"));
        assert.deepEqual(held(), [11, 11]);
    });

    it("leaves a past window's peak out of the level", async () => {
        const schedule = [{ from: dayOf(2), until: dayOf(4), desiredCount: 50 }];
        const { live, run, follow, held } = await deployed(pinned(20, { schedule }));
        await live(10, (day) => run(day === 3 ? 52 : 10));
        assert.match(noted(await follow(), "past-window"), /peaked at 52 there, and 2[45] VM-hours had no/);
        assert.deepEqual(held(), [11]);
    });

    it("gives nothing back shortly before a window, and says when a window is below the new level", async () => {
        const schedule = [{ from: dayOf(20), until: dayOf(22), desiredCount: 24 }];
        const { live, run, advice } = await deployed(pinned(20, { schedule }));
        await live(8, () => run(2));
        const before = await advice();
        assert.equal(before.verdict, "keep");
        assert.match(noted(before, "window-ahead"), /schedule\[0\] raises the level within 30 days/);
        await live(1, () => run(24));
        assert.match(noted(await advice(), "window-too-low"), /level of 24, below the advised 30/);
    });

    it("does not count a gap as history, and gives nothing back across a long one", async () => {
        const { live, run, advice, clock } = await deployed(pinned(40));
        await live(4, () => run(2));
        await clock.advance(6 * DAY);
        assert.equal((await advice()).verdict, "too-little-history");
        await live(4);
        const patchy = await advice();
        assert.equal(patchy.verdict, "keep");
        assert.match(noted(patchy, "gaps"), /lacks the use of [56](\.\d)? days.*too much to give anything back/);
    });

    it("does not take use that could not be read for none", async () => {
        const { live, run, advice, stack, clock } = await deployed(pinned(40));
        await live(8, () => run(2));
        for await (const entry of stack.store.entries({ since: clock.now() - 5 * DAY })) {
            if (entry.kind !== "observation") continue;
            Object.assign(entry.sizes[0].zones[0], { consumed: 0, idle: 0, unknownRows: 1 });
            await stack.store.append([entry]);
        }
        assert.equal((await advice()).verdict, "too-little-history");
    });

    it("gives instances, and no money, where the price is unknown", async () => {
        const { live, run, stack } = await deployed(pinned(40), {}, (azure) =>
            azure.prices.set({ sku: SKU, hourly: null }),
        );
        await live(8, () => run(10));
        const advice = await stackAdvice(stack);
        assert.doesNotMatch(JSON.stringify(advice), /"monthly|"hourlyPrice"/);
        const text = renderText(adviceView(advice));
        assert.match(text, /holds 29 fewer idle instances on average/);
        assert.doesNotMatch(text, /\$/);
    });

    describe("on headroom", () => {
        const headroom = pinned(6, { bufferMode: "free-headroom", maxCount: 100 });
        /** Up by 4 a day for 12 days, and then back to 2. */
        const ramp = (day: number) => (day < 12 ? 2 + 2 * Math.floor(2 * day) : 2);

        it("gives back what a rise left behind, where refills were quick", async () => {
            const { live, run, follow, held } = await deployed(headroom);
            await live(20, (day) => run(ramp(day)));
            const advice = await follow();
            assert.deepEqual([advice.recommended, advice.refills.assumedWaitHours], ["headroom", 0]);
            assert.deepEqual([advice.changes.desiredCount, advice.changes.scaleDown.after], [2, "PT6H"]);
            await live(1);
            assert.deepEqual(held(), [4]);
        });

        it("allows for the rise in use during the longest wait", async () => {
            const { azure, live, run, advice } = await deployed({ ...headroom, desiredCount: 14 });
            await live(20, (day) => {
                if (day === 4) azure.capacity.set(pool(), 0);
                if (day === 7) azure.capacity.set(pool(), 1000);
                run(ramp(day));
            });
            const { refills, options } = await advice();
            assert.equal(Math.round(refills.longestWaitHours), 72);
            const { level, changes } = options.find(({ name }) => name === "headroom");
            assert.ok(level >= 14 && level <= 20, `${level}`);
            assert.ok([undefined, "P7D"].includes(changes.scaleDown?.after));
        });

        it("leaves the level of a subscription in which nothing ran, in every proposal", async () => {
            const { live, run, advice } = await deployed(headroom, { placedIn: { subscriptions: [A, B] } });
            await live(8, (day) => run(2 + (day % 2), { subscriptionId: A }), DAY);
            const [, ...proposals] = (await advice()).options;
            const levelOfB = ({ changes }) => changes.desiredCountBySubscription?.[B] ?? changes.desiredCount ?? 6;
            assert.deepEqual(proposals.map(levelOfB), [6, 6]);
        });

        it("proposes none where no refill was seen", async () => {
            const { live, run, advice } = await deployed(pinned(60));
            await live(13, (day) => run(ramp(day)));
            const names = ({ options }) => options.map(({ name }) => name);
            assert.deepEqual(names(await advice()), ["declared", "fixed", "headroom"]);
            const later = await advice(10);
            assert.deepEqual(names(later), ["declared", "fixed"]);
            assert.ok(codes(later).includes("no-refill"));
        });

        it("moves steady growth from a fixed level to headroom, with a maxCount above the growth", async () => {
            const { live, run, follow, stack } = await deployed(pinned(40));
            await live(28, (day) => run(5 + day), DAY);
            const advice = await follow();
            assert.match(noted(advice, "growing"), /allow for 30 more/);
            assert.equal(stack.state.sizes[0].bufferMode, "free-headroom");
            assert.ok(advice.changes.maxCount > 32 + 30);
        });
    });
});

import assert from "node:assert/strict";
import { readLastTick } from "../../autopilot/metrics/lastTick";
import { statusView } from "../../cli/render/statusView";
import { renderText } from "../../cli/render/table";
import { overviewOf } from "../../operations/status/overview";
import { concernsOf } from "../../operations/status/status";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { collect, folders } from "../autopilot/pilot";
import { buffer, HUB, OTHER_SKU, pinned, pool, SKU, subscriptions } from "../buffer/world";
import { measured } from "../metrics/measured";

describe("status", () => {
    const folder = folders();

    function watched() {
        const test = measured(folder());
        const { stack, store, clock } = test;
        const warnings: string[] = [];
        async function shown(all = false) {
            const [now, one] = [clock.now(), snapshotOf({ urn: "urn", state: stack.state, displayName: "storage" })];
            const reading = {
                ...{ stack: "prod", now, store, buffers: [one], warn: (message) => warnings.push(message) },
                ...{ concerns: concernsOf(one, now, 15 * MINUTE), lastTick: await readLastTick(store) },
            };
            return renderText(statusView(await overviewOf(reading), all));
        }
        return { ...test, shown, warnings };
    }

    async function holding45(more = {}) {
        const test = watched();
        await test.stack.up(buffer([{ sku: SKU, desiredCount: 45, ...more }]));
        return test;
    }

    it("has one line for each healthy size, with its region and the age of the reading", async () => {
        const { stack, clock, run, samples, shown } = watched();
        await stack.up(buffer([{ sku: SKU, desiredCount: 45 }, pinned(2, { sku: OTHER_SKU })]));
        run("2", 5);
        await clock.advance(2 * DAY);
        await samples();
        await clock.advance(3 * MINUTE);

        const [headline, , title, ...sizes] = (await shown()).split("\n");
        assert.equal(headline, "Stack prod is all right. The last tick ran 3 minutes ago.");
        assert.equal(title, "storage: healthy (47 held)");
        assert.deepEqual(sizes.sort(), [
            `  ${OTHER_SKU} in eastus: 2 of 2 held, 0 in use, 2 free; read 3 minutes ago`,
            `  ${SKU} in eastus: 45 of 45 held, 5 in use, 40 free; read 3 minutes ago`,
        ]);
    });

    it("tells a fallback in another region from its first choice, in rows, writes, quota, arrivals and the log", async () => {
        const { azure, stack, store, samples, shown } = watched();
        azure.capacity.set(pool(), 2);
        await stack.up(buffer([pinned(5, { fallbacks: [{ location: "eastus2" }] })]));
        await samples();
        const text = await shown(true);
        assert.match(text, /in eastus: .*; 2 arrived[^]*in eastus2: .*; 3 arrived/);
        for (const section of text.split(/latest writes|vCPU quota/))
            assert.match(section, /│ Region[^]*│ eastus {2}│[^]*│ eastus2 │/);

        const { quota } = (await collect<any>(store.entries())).findLast(({ kind }) => kind === "observation");
        const totals = quota.filter(({ name }) => name === "cores");
        assert.deepEqual(totals.map(({ location }) => location).sort(), ["eastus2", undefined]);
    });

    it("has every row, the latest writes and the quota with --all", async () => {
        const { samples, shown } = await holding45();
        await samples();
        const text = await shown(true);
        assert.equal(text.match(/│ healthy/g)!.length, 3);
        assert.match(text, /latest writes[^]*vCPU quota/);
    });

    it("says that nothing is free, with no minFree", async () => {
        const { run, samples, shown } = await holding45();
        for (const zone of ["1", "2", "3"]) run(zone, 15);
        await samples();
        const text = await shown();
        assert.match(
            text,
            /^Stack prod needs attention[^]*storage: nothing free[^]*45 in use, 0 free; nothing is free/,
        );
        assert.doesNotMatch(text, /healthy/);
    });

    it("names a zone that is full, and a size that is below its minFree", async () => {
        const { run, samples, shown } = await holding45({ minFree: 31 });
        run("1", 15);
        await samples();
        assert.match(await shown(), /needs attention[^]*30 free; below minFree \(31\); none free in eastus-az1/);
    });

    it("does not call more VMs than are reserved healthy, and shows only that row", async () => {
        const { run, samples, shown } = await holding45();
        run("1", 18);
        await samples();
        const text = await shown();
        assert.match(text, /needs attention[^]*storage: overallocated[^]*18 in use, 30 free; 3 overallocated/);
        assert.equal(text.match(new RegExp(`│ ${SKU}`, "g"))!.length, 1);
        assert.doesNotMatch(text, /healthy/);
    });

    it("says how long a size has been short, and counts each of the last day's arrivals once", async () => {
        const { azure, stack, tickFor, shown } = watched();
        azure.capacity.set(pool(), 13);
        await stack.up(buffer([pinned(20)]));
        assert.match(await shown(), /7 short for under a minute; 13 arrived in the last day/);
        await tickFor(DAY);
        for (const count of [2, 3]) {
            azure.capacity.add(pool(), count);
            await tickFor(3 * HOUR);
        }
        assert.match(await shown(), /18 of 20 held.*2 short for 30 hours; 5 arrived in the last day/);

        azure.capacity.add(pool(), 2);
        await tickFor(3 * HOUR);
        await stack.up(buffer([pinned(21)]));
        assert.match(await shown(), /1 short for under a minute/);
    });

    it("shows use that cannot be read as unknown, with the age of the last good reading", async () => {
        const { azure, tickFor, shown } = await holding45();
        azure.roles.set([{ scope: `/subscriptions/${HUB}`, actions: [] }]);
        await tickFor(5.5 * HOUR);
        assert.match(await shown(), /45 of 45 held, \? in use, \? free;.* read 5 hours ago/);
    });

    it("stays on one screen when many rows are short", async () => {
        const { azure, stack, shown } = watched();
        const holders = subscriptions(10);
        holders.forEach((id) => azure.subscription(id));
        for (const zone of [1, 2, 3]) azure.capacity.set(pool(zone), 0);
        await stack.up(buffer([{ sku: SKU, desiredCount: 3 }], { placedIn: { subscriptions: holders } }));
        assert.match(await shown(), /And 18 more\. Add --all/);
        assert.equal((await shown(true)).match(/│ short/g)!.length, 30);
    });

    it("still answers when the log cannot be read", async () => {
        const { store, shown, warnings } = await holding45();
        store.entries = () => assert.fail("The disk is gone.");
        assert.match(await shown(), /45 of 45 held/);
        assert.match(warnings.join(), /log cannot be read.*disk is gone/);
    });
});

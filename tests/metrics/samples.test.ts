import assert from "node:assert/strict";
import { exposition } from "../../autopilot/metrics/exposition";
import { samplesOf } from "../../autopilot/metrics/samples";
import { HOUR } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { folders } from "../autopilot/pilot";
import { buffer, HUB, pinned, pool, SKU, subscriptions } from "../buffer/world";
import { measured } from "./measured";

const values = (samples, name) => samples.filter((sample) => sample.name === name).map(({ value }) => value);

describe("the metrics", () => {
    const folder = folders();
    const identity = { project: "capacity", stack: "dev" };

    it("give each physical zone's counts, in which one zone's excess takes nothing from another", async () => {
        const { azure, stack, run, samples, clock } = measured(folder());
        azure.capacity.set(pool(3), 11);
        await stack.up(buffer([{ sku: SKU, desiredCount: 45, minFree: 4, hourlyPrice: 0.5 }]));
        run("1", 18);
        run("2", 5);
        const all = await samples();

        const expected = {
            target_instances: [15, 15, 15],
            held_instances: [15, 15, 11],
            short_instances: [0, 0, 4],
            used_instances: [18, 5, 0],
            free_instances: [0, 10, 11],
            overallocated_instances: [3, 0, 0],
            min_free_instances: [4],
            idle_monthly_cost_dollars: [21 * 0.5 * 730],
            last_tick_timestamp_seconds: [Math.floor(clock.now() / 1000)],
            last_tick_success: [1],
        };
        assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, values(all, name)])), expected);
        assert.ok(all.some(({ name, labels }) => name === "alert_firing" && labels.alert === "overallocated"));
        const { name } = stack.state.bufferOwner;
        const labels = `project="capacity",stack="dev",buffer="${name}",location="eastus",sku="${SKU}",zone="eastus-az3"`;
        assert.ok((await exposition(all)).includes(`\ncapacity_buffer_held_instances{${labels}} 11\n`));
    });

    it("sum over subscriptions, and name none", async () => {
        const { azure, stack, samples } = measured(folder());
        const holders = subscriptions(4);
        holders.forEach((id) => azure.subscription(id));
        azure.subscription(holders[2]).setQuota("eastus", "standardLASv3Family", 32);
        await stack.up(buffer([{ sku: SKU, desiredCount: 3 }], { placedIn: { subscriptions: holders } }));
        const all = await samples();

        assert.deepEqual(values(all, "held_instances"), [4, 4, 4]);
        const family = all.filter(({ labels }) => labels.quota === "standardLASv3Family");
        assert.deepEqual([values(family, "quota_limit_vcpus"), values(family, "quota_used_vcpus")], [[32], [24]]);
        assert.doesNotMatch(await exposition(all), /[0-9a-f]{8}-[0-9a-f]{4}-/);
    });

    it("give a fallback's region its own quota, and count no covered gap as short", async () => {
        const { azure, stack, samples } = measured(folder());
        azure.capacity.set(pool(), 1);
        await stack.up(buffer([pinned(4, { fallbacks: [{ location: "eastus2" }] })]));
        const all = await samples();

        const used = all.filter(({ name, labels }) => name === "quota_used_vcpus" && labels.quota.includes("LAS"));
        assert.deepEqual(Object.fromEntries(used.map(({ labels, value }) => [labels.location, value])), {
            eastus: 8,
            eastus2: 24,
        });
        assert.deepEqual(values(all, "short_instances"), [0, 0, 0, 0]);
    });

    it("leave out the use that cannot be read, and keep the time of the last good read", async () => {
        const { azure, stack, samples, clock } = measured(folder());
        await stack.up(buffer([pinned(4, { hourlyPrice: 1 })]));
        const before = await samples();
        await clock.advance(HOUR);
        azure.roles.set([{ scope: `/subscriptions/${HUB}`, actions: [] }]);
        const all = await samples();

        for (const name of ["used_instances", "free_instances", "overallocated_instances", "idle_monthly_cost_dollars"])
            assert.deepEqual([values(before, name).length, values(all, name)], [1, []], name);
        assert.deepEqual([values(all, "held_instances"), values(all, "unknown_rows")], [[4], [1]]);
        const [readAt] = values(before, "last_read_timestamp_seconds");
        assert.deepEqual(values(all, "last_read_timestamp_seconds"), [readAt]);

        azure.roles.set();
        assert.ok(values(await samples(), "last_read_timestamp_seconds")[0] >= readAt + 3600);
    });

    it("leave out a cost with no price, and the times that an older release did not store", async () => {
        const { stack } = measured(folder());
        await stack.up(buffer([pinned(4)]));
        const rows = stack.state.rows.map((row) => ({ ...row, readAt: undefined }));
        const state = { ...stack.state, rows, retailPrices: undefined };
        const all = samplesOf({ identity, buffers: [snapshotOf({ urn: "urn", state })] });

        assert.deepEqual(values(all, "free_instances"), [4]);
        assert.doesNotMatch(await exposition(all), /cost|timestamp|NaN/);
    });

    it("keep a name with quotes, backslashes and line ends inside its label", async () => {
        const { stack } = measured(folder());
        await stack.up(buffer([pinned(4)]));
        const named = snapshotOf({ urn: "urn", state: stack.state, displayName: 'a"} 9\nup\\' });
        const text = await exposition(samplesOf({ identity, buffers: [named] }));

        assert.ok(text.includes(String.raw`buffer="a\"} 9\nup\\"`));
        assert.doesNotMatch(text, /^up/m);
    });
});

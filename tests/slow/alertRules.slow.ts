import execa from "execa";
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { exposition } from "../../autopilot/metrics/exposition";
import { GAUGES } from "../../autopilot/metrics/samples";
import { serveMetrics } from "../../autopilot/metrics/server";
import { findPromtool } from "../../scripts/findPrometheus";
import { folders } from "../autopilot/pilot";
import { buffer, HUB, pinned, pool, SKU } from "../buffer/world";
import { measured } from "../metrics/measured";
import { eventually, MONITORING, startPrometheus } from "../metrics/prometheus";

describe("the example alert rules, in the real Prometheus", function () {
    // The first run may have to fetch Prometheus.
    this.timeout(600_000).slow(30_000).bail(true);
    const folder = folders();
    const stacks = {};
    let server, prometheus;

    before(async () => {
        server = await serveMetrics(0);
        prometheus = await startPrometheus(folder(), server.url);
    });
    after(async () => {
        server?.close();
        await prometheus?.stop();
    });

    async function deploy(name: string, { running = 0, hardware = 4, hourlyPrice = 1 } = {}) {
        const test = (stacks[name] = measured(folder(), name));
        test.azure.capacity.set(pool(), hardware);
        await test.stack.up(buffer([pinned(4, { hourlyPrice })]));
        return running > 0 ? test.run("1", running) : [];
    }

    /** The simulated stacks have a virtual clock, so the tick is dated by the real one. */
    async function tick(name: string, secondsAgo = 0) {
        const samples = await stacks[name].samples();
        samples.find((sample) => sample.name === "last_tick_timestamp_seconds").value = Date.now() / 1000 - secondsAgo;
        server.publish(name, samples);
    }

    const alerts = async () => (await prometheus.api("alerts")).alerts;

    /** Pending ones count: their conditions hold, and only `for` has yet to pass. */
    const expectActive = (expected: string[]) =>
        eventually(async () => {
            const active = (await alerts()).map(({ labels }) => `${labels.stack ?? "-"} ${labels.alertname.slice(14)}`);
            assert.deepEqual(active.sort(), expected.toSorted());
        });

    const lasting = ["stale TickStale", "failing TickFailing", "short Short", "full NothingFree", "dear IdleCost"];
    let vms;

    it("tell when no autopilot delivers", () => expectActive(["- MetricsAbsent"]));

    it("each tell of their own trouble, and none of a healthy stack", async () => {
        for (const name of ["healthy", "stale", "failing"]) await deploy(name, { running: 1 });
        await deploy("short", { hardware: 3 });
        await deploy("full", { running: 4 });
        await deploy("dear", { hourlyPrice: 4 });
        stacks["failing"].engine.failure = { outcome: "failed", reason: "It broke." };
        await deploy("over");
        stacks["over"].azure.capacity.add(pool(), 2);
        vms = stacks["over"].run("1", 6);
        for (const name of Object.keys(stacks)) await tick(name, name === "stale" ? 7200 : 0);

        await expectActive([...lasting, "over NothingFree", "over Overallocated"]);
        const texts = (await alerts()).flatMap(({ annotations }) => Object.values(annotations)).join("\n");
        assert.match(texts, new RegExp(`: 2 VMs of ${SKU} in eastus-az1 have no capacity guarantee`));
        assert.match(texts, /cost 11680 dollars a month/);
        assert.doesNotMatch(texts, /error expanding|no value/);
    });

    it("resolve nothing when Azure cannot be read, and tell of that too", async () => {
        const blind = ["over", "dear", "short"];
        for (const name of blind) {
            stacks[name].azure.roles.set([{ scope: `/subscriptions/${HUB}`, actions: [] }]);
            await tick(name);
        }
        const unread = blind.map((name) => `${name} Unread`);
        await expectActive([...lasting, "over NothingFree", "over Overallocated", ...unread]);
        // The rules run one after another, so the later ones may not have seen that scrape yet.
        await setTimeout(2000);
        await expectActive([...lasting, "over NothingFree", "over Overallocated", ...unread]);
    });

    it("resolve on a fresh reading, and go on telling of a stack whose metrics have gone", async () => {
        for (const name of ["over", "dear", "short"]) stacks[name].azure.roles.set();
        stacks["over"].azure.vms.delete(vms);
        server.publish("stale", []);
        for (const name of ["over", "dear", "short"]) await tick(name);
        await expectActive(lasting);
    });
});

describe("promtool", function () {
    this.timeout(600_000);
    const folder = folders();
    let promtool;
    before(async function () {
        promtool = await findPromtool();
        if (!promtool) this.skip();
    });

    it("finds no fault in any metric", async () => {
        const test = measured(folder());
        await test.stack.up(
            buffer([pinned(4, { minFree: 1, hourlyPrice: 1, shares: { hub: { guaranteed: 1, max: 2 } } })], {
                teams: { hub: { subscriptions: [HUB] } },
            }),
        );
        test.run("1", 5);
        const samples = await test.samples();
        assert.deepEqual(new Set(samples.map(({ name }) => name)), new Set(Object.keys(GAUGES)));
        await execa(promtool, ["check", "metrics"], { input: await exposition(samples) });
    });

    it("passes the rules' unit tests", () => execa(promtool, ["test", "rules", "rules.test.yml"], { cwd: MONITORING }));
});

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { GAUGES, METRIC_PREFIX } from "../../autopilot/metrics/samples";
import { STACK, succeeded } from "../../scripts/trialProject";
import { folders } from "../autopilot/pilot";
import { engineStack, HUB, pinned, POOL, SKU } from "../engine/harness";
import { jsonLines, startCommand } from "../engine/ticking";
import { eventually, MONITORING, startPrometheus } from "../metrics/prometheus";

describe("the metrics of an installed autopilot", function () {
    const stack = engineStack(this);
    const folder = folders();
    const { azure } = stack;
    let run, prometheus;
    after(async () => {
        run?.kill();
        await Promise.all([run, prometheus?.stop()]);
    });

    it("go to a file, and a push that fails does not fail the tick", async () => {
        azure.capacity.set(POOL, 3);
        const declared = pinned(4);
        const size = { ...declared.sizes[0], minFree: 1, hourlyPrice: 1, shares: { hub: { guaranteed: 1, max: 2 } } };
        await stack.declare({ storage: { ...declared, sizes: [size], teams: { hub: { subscriptions: [HUB] } } } });
        await stack.up();
        azure.capacity.add(POOL, 2);
        azure.vms.deploy({ groupId: azure.groups()[0].id, sku: SKU, zone: "1", count: 5 });

        // The emulator is no Pushgateway, so it refuses.
        const env = { CAPACITY_BUFFER_PUSHGATEWAY: stack.project.env.CAPACITY_BUFFER_ENDPOINT };
        const args = ["tick", "--stack", STACK, "--force", "--metrics-file", "buffer.prom"];
        const { stderr } = succeeded(await stack.project.command(args, { env }));
        assert.match(stderr, /Cannot push the metrics: It answered with status 501/);

        const written = await readFile(join(stack.project.folder, "buffer.prom"), "utf8");
        const labels = `project="trial",stack="trial",buffer="storage",location="eastus",sku="${SKU}",zone="${POOL.zone}"`;
        assert.ok(written.includes(`capacity_buffer_used_instances{${labels}} 5\n`), written);
        const printed = succeeded(await stack.project.command(["status", "--stack", STACK, "--prometheus"]));
        assert.equal(printed.stdout, written.trimEnd());
    });

    it("are scraped from `run` by the real Prometheus", async function () {
        // The first run may have to fetch Prometheus.
        this.timeout(600_000);
        run = startCommand(stack, "run", "--stack", STACK, "--metrics-port", "0");
        let printed = "";
        run.stderr.on("data", (text) => (printed += text));
        const url = await eventually(async () => jsonLines(printed)[0].metrics);
        assert.match(url, /^http:\/\/127\.0\.0\.1:/);
        prometheus = await startPrometheus(folder(), url);

        await eventually(async () => {
            const series = await prometheus.query(`{__name__=~"${METRIC_PREFIX}.*"}`);
            const names = series.map(({ metric }) => metric.__name__.slice(METRIC_PREFIX.length));
            assert.deepEqual(new Set(names), new Set(Object.keys(GAUGES)), printed);
        });
        assert.equal((await prometheus.query("capacity_buffer_held_instances"))[0].value[1], String(azure.held()));
        assert.doesNotMatch(printed, /samples/);
    });

    it("answer every query of the dashboard", async () => {
        const { panels, templating } = JSON.parse(await readFile(join(MONITORING, "dashboard.json"), "utf8"));
        const chosen = {};
        const filled = (text: string) => text.replace(/\$(\w+)/g, (_, name) => chosen[name]);
        for (const { name, query } of templating.list.filter(({ type }) => type === "query")) {
            const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(query)!;
            [chosen[name]] = await prometheus.api(`label/${label}/values`, { "match[]": filled(series) });
        }
        assert.deepEqual(chosen, { project: "trial", stack: STACK, buffer: "storage" });

        for (const { title, targets } of panels) {
            for (const { expr, legendFormat = "" } of targets) {
                const [first] = await prometheus.query(filled(expr));
                assert.ok(Number.isFinite(Number(first?.value[1])), `${title}: ${expr}`);
                for (const [, label] of legendFormat.matchAll(/{{(\w+)}}/g)) assert.ok(first.metric[label], title);
            }
        }
    });

    it("do not keep `run` from stopping", async () => {
        run.kill("SIGTERM", { forceKillAfterTimeout: false });
        const { exitCode, stderr } = await run;
        assert.equal(exitCode, 0, stderr);
    });
});

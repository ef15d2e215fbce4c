import { parse } from "csv-parse/sync";
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { STACK, succeeded } from "../../scripts/trialProject";
import { type Azurite, startAzurite } from "../autopilot/azurite";
import { engineStack, pinned, SKU } from "../engine/harness";
import { pageIn } from "../report/log";

const HOUR = 3_600_000;
const MONTH = `${new Date().getUTCFullYear() + 2}-03`;

describe("a month's chargeback of two stacks with a table store, on the real engine", function () {
    const stack = engineStack(this);
    const declared = (count: number, resourceGroupName: string) =>
        pinned(count, {
            ...{ resourceGroupName, allowDestroy: true, tags: { costCentre: "4711" } },
            sizes: [{ sku: SKU, desiredCount: count, hourlyPrice: 0.5, zoneStrategy: "pinned", zones: ["1"] }],
        });
    const command = (...args: string[]) => stack.project.command(args);
    const report = async (...flags: string[]) =>
        succeeded(await command("report", "--stack", `${STACK}, second`, "--month", MONTH, ...flags));
    let tables: Azurite;

    before(async () => {
        tables = await startAzurite("table");
        stack.project.env.CAPACITY_BUFFER_STORE = tables.tableUrl("autopilot");
        stack.elapse(Date.parse(MONTH) - 10 * HOUR - stack.now());
        await stack.declare({ kept: declared(2, "second") });
        succeeded(await stack.project.pulumi(["stack", "init", "second"]));
        succeeded(await stack.project.pulumi(["up", "--yes", "--skip-preview", "--stack", "second"]));
        succeeded(await command("tick", "--stack", "second"));

        stack.elapse(12 * HOUR);
        await stack.declare({ deleted: declared(10, "capacity") });
        await stack.up();
        await stack.tick();
        stack.elapse(HOUR);
        await stack.tick();
        await stack.declare({});
        await stack.up();
        stack.elapse(10 * HOUR);
    });
    after(() => tables?.stop());

    it("charges a deleted buffer until it was last seen, before and after the next tick", async () => {
        const charged = async () => {
            const lines: any[] = parse((await report("--csv", "--out=-")).stdout, { bom: true, columns: true });
            return lines.filter(({ buffer }) => buffer === "deleted");
        };
        const [idle, gap] = await charged();
        assert.ok(idle.cost_usd >= 5 && idle.cost_usd < 5.3, idle.cost_usd);
        assert.deepEqual([idle.tags, idle.emulated, gap.line], ["costCentre=4711", "yes", "gap"]);
        await stack.tick();
        assert.deepEqual((await charged())[0].cost_usd, idle.cost_usd);
    });

    it("has the same total in the JSON and on the page, from the month's first hour", async () => {
        const { stdout, stderr } = await report(
            "--json",
            "--allocate-idle",
            "Usage",
            "--stack",
            `organization/trial/${STACK}`,
        );
        const { fromUtc, estimated } = JSON.parse(stdout);
        assert.equal(fromUtc, `${MONTH}-01T00:00:00.000Z`);
        assert.deepEqual(
            estimated.buffers.map(({ stack, buffer, totalCost }) => [stack, buffer, Math.floor(totalCost)]),
            [
                [STACK, "deleted", 5],
                ["second", "kept", 13],
            ],
        );
        assert.deepEqual(
            estimated.stacks.map(({ stack }) => stack),
            [STACK, "second"],
        );
        assert.match(stderr, /warning: .* charged to nobody/);
        await report();
        const { headlines } = pageIn(await readFile(join(stack.project.folder, "capacity-report.html"), "utf8"));
        assert.ok(Math.abs(Number(headlines[0].replace("at least $", "")) - estimated.totalCost) < 0.05, headlines[0]);
    });

    it("names what is wrong with a flag or a stack", async () => {
        for (const [flags, message] of [
            [["--month", MONTH, "--since", "1d"], /--month.*cannot be used with.*--since/],
            [["--allocate-idle", "evenly"], /--allocate-idle must be usage or guarantee/],
            [["--stack", "missing"], /Cannot read the stack missing/],
        ] as const) {
            const { exitCode, stderr } = await command("report", "--stack", STACK, ...flags);
            assert.equal(exitCode, 1);
            assert.match(stderr, message);
        }
    });
});

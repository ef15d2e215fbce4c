import assert from "node:assert/strict";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { applyScenario, parseScenario } from "../../emulator";

import { succeeded } from "../../scripts/trialProject";
import { engineStack } from "../engine/harness";

describe("discover, and its project on the real engine", function () {
    const stack = engineStack(this, { emulator: { scrambleCase: true, throttle: true } });
    let found;

    it("writes the project with the Reader role and no Pulumi CLI", async () => {
        const { azure, project } = stack;
        const scenario = await readFile(join(__dirname, "../../examples/estate.json"), "utf8");
        applyScenario(azure, parseScenario(JSON.parse(scenario)));
        azure.roles.set([{ scope: "/providers/Microsoft.Management/managementGroups/company", actions: ["*/read"] }]);
        for (const name of ["Pulumi.yaml", "package.json"]) await rm(join(project.folder, name));
        const command = "node_modules/.bin/capacity-buffer discover --management-group company --json --out .";
        const { stdout } = await project.start(process.execPath, command.split(" "), {
            env: { PATH: "" },
            reject: true,
        });
        found = JSON.parse(stdout);
        assert.deepEqual([found.totals.running, found.totals.covered, found.totals.idle], [60, 6, 6]);
        assert.equal(found.unreadableSubscriptions.length, 1);
    });

    it("previews unchanged, at the cost that its README gives", async () => {
        const { project } = stack;
        succeeded(await project.pulumi(["stack", "init", "prod"]));
        const { output } = succeeded(await project.pulumi(["preview", "--stack", "prod"]));
        assert.match(output, /37 of the VMs/);
        // The 8 GPU instances, at the emulator's $1.20 an hour.
        assert.match(output, /\$7,008/);
        const plan = succeeded(await project.command(["plan", "--stack", "prod", "--json"]));
        const cost = JSON.parse(plan.stdout).peakMonthlyCost.toLocaleString("en-US");
        assert.ok((await readFile(join(project.folder, "README.md"), "utf8")).includes(`$${cost} a month`), cost);
        assert.deepEqual(stack.azure.calls.writes(), []);
    });

    it("adopts what was reserved, and holds the rest", async () => {
        stack.azure.roles.set();
        succeeded(await stack.project.pulumi(["up", "--stack", "prod", "--yes", "--skip-preview"]));
        const { groupId } = found.reservations[0];
        assert.deepEqual(
            stack.azure.reservations({ groupId }).map(({ held }) => held),
            [10, 3],
        );
        assert.equal(stack.azure.held(), 50);
    });
});

import assert from "node:assert/strict";
import { appendFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { STACK } from "../../scripts/trialProject";
import { CONTACT } from "../quota/world";
import { engineStack, HUB, pinned, POOL, SKU } from "../engine/harness";
import { installRootProject } from "./installing";

describe("the project at the repository's root", function () {
    const stack = engineStack(this, { install: installRootProject });

    const secretsInState = async () =>
        (await stack.pulumi("stack", "export")).stdout.match(/cost-centre-4711|rg-4711|platform@example/g);

    it("declares the buffers of the stack config, and exports how full they are", async () => {
        const web = { ...pinned(0), sizes: [{ sku: "Standard_D4s_v5", desiredCount: 3 }] };
        const settings = join(stack.project.folder, `Pulumi.${STACK}.yaml`);
        const quota = { autoRaise: true, maxVcpus: 500, supportCase: CONTACT };
        const config = { "capacity-buffer:buffers": { web, storage: pinned(2, { quota }) } };
        await appendFile(settings, `config: ${JSON.stringify(config)}\n`);
        await stack.pulumi("config", "set", "--secret", "--path", "buffers.storage.tags.billing", "cost-centre-4711");
        await stack.pulumi("config", "set", "--secret", "--path", "buffers.web.resourceGroupName", "rg-4711");
        stack.azure.capacity.set(POOL, 1);
        assert.match((await stack.up("--policy-pack", "policy-pack")).output, /Policies:\n.*capacity-buffer@v/);

        const { buffers } = await stack.outputs();
        assert.equal(stack.azure.held(), 4);
        assert.deepEqual([buffers.web.status, buffers.web.currentCount], ["healthy", 3]);
        assert.deepEqual(buffers.storage.placements[HUB].sizes[SKU].zones, ["1"]);
        assert.equal(await secretsInState(), null);
    });

    it("follows the last deployment in a tick, though the checkout's config is from before it", async () => {
        const settings = join(stack.project.folder, `Pulumi.${STACK}.yaml`);
        const old = JSON.stringify({ "capacity-buffer:buffers": { retired: pinned(9) } });
        await writeFile(settings, (await readFile(settings, "utf8")).replace(/^config:[^]*/m, `config: ${old}\n`));
        stack.azure.capacity.add(POOL, 100);
        const { outcome, reason, alerts } = await stack.tick("--force");

        assert.equal(outcome, "updated", reason);
        assert.deepEqual(alerts, []);
        assert.equal(stack.azure.held(), 5);
        const { buffers } = await stack.outputs();
        assert.deepEqual(Object.keys(buffers).sort(), ["storage", "web"]);
        assert.deepEqual([buffers.storage.currentCount, buffers.web.currentCount], [2, 3]);
        assert.equal(await secretsInState(), null);
        assert.ok(stack.azure.groups().some(({ tags }) => tags.billing === "cost-centre-4711"));
    });
});

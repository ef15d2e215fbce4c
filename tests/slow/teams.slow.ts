import assert from "node:assert/strict";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { standInFor } from "../../provider/state/secretNames";
import { STACK, succeeded } from "../../scripts/trialProject";
import { csv, idle, idOf } from "../bill/exports";
import { A, B, C } from "../buffer/organisation";
import { engineStack, pinned, SKU } from "../engine/harness";
import { installRootProject } from "./installing";

describe("teams in the stack config", function () {
    const stack = engineStack(this, { install: installRootProject });
    const { azure } = stack;
    const command = async (...args) => succeeded(await stack.project.command([...args, "--stack", STACK])).stdout;

    it("are deployed, and a secret member stays secret", async () => {
        azure.managementGroups.set("all", { subscriptions: [A, B, C] });
        azure.managementGroups.set("pay", { subscriptions: [A] });
        const storage = pinned(10, {
            sharedWith: { managementGroups: ["all"] },
            teams: { Payments: { managementGroups: ["pay"] } },
        });
        Object.assign(storage.sizes[0], { shares: { payments: { guaranteed: 5 }, search: { max: "4" } } });
        const config = JSON.stringify({ "capacity-buffer:buffers": { storage } });
        await appendFile(join(stack.project.folder, `Pulumi.${STACK}.yaml`), `config: ${config}\n`);
        await stack.pulumi("config", "set", "--secret", "--path", "buffers.storage.teams.search.subscriptions[0]", B);

        const { output } = await stack.up();
        assert.equal(azure.held(), 10);
        assert.ok(!(output + (await stack.pulumi("stack", "export")).stdout).includes(B), output);
    });

    it("are watched by a tick, which follows a subscription into its team", async () => {
        const [{ id: groupId }] = azure.groups();
        azure.vms.deploy({ groupId, sku: SKU, zone: "1", subscriptionId: B, count: 6 });
        azure.vms.deploy({ groupId, sku: SKU, zone: "1", subscriptionId: C, count: 1 });
        azure.managementGroups.set("pay", { subscriptions: [A, C] });
        const { outcome, reason, alerts } = await stack.tick("--force");

        assert.equal(outcome, "updated", reason);
        assert.deepEqual(
            alerts.map(({ message }) => message),
            [
                `${SKU} has 3 free for unused guarantees: Payments runs 1 of its 5. Held beyond a guarantee: 6 by search.`,
                `search runs 6 of ${SKU} with a max of 4.`,
            ],
        );
        assert.match(await command("status", "--by-team"), /search +│ +6 │ +- │ +4 │ over its max/);
        const [{ byTeam }] = JSON.parse(await command("status", "--by-team", "--json")).buffers;
        assert.deepEqual(byTeam[0].teams[0], {
            name: "Payments",
            used: 1,
            guaranteed: 5,
            overMax: false,
            atRisk: true,
        });
        const logged = JSON.parse((await command("log", "--kind", "usage", "--json")).split("\n").at(-1));
        assert.deepEqual(logged.teams[1], { name: "search", subscriptions: [standInFor(B)], used: 6, max: 4 });
    });

    it("have their pool's bill set beside the estimate", async () => {
        const today = new Date().toISOString().slice(0, 10);
        const [{ id }] = azure.reservations();
        await stack.project.write({ "bill.csv": csv([idle(today, 7, { id }), idle(today, 2, { guid: "other" })]) });
        const { billed, comparison } = JSON.parse(await command("report", "--json", "--cost-export", "bill.csv"));
        const [{ buffer, billed: own, estimated }] = comparison.buffers;
        assert.deepEqual([billed.idleCost, buffer, own[0].idleCost], [9, "storage", 7]);
        assert.ok(estimated.idleHours > 0);
        assert.equal(comparison.unowned[0].id, idOf("a"));
    });

    it("are shown in a plan when a share changes", async () => {
        await stack.pulumi("config", "set", "--path", "buffers.storage.sizes[0].shares.search.max", "6");
        assert.match(await command("plan"), new RegExp(`shares.search.max.? of ${SKU} goes from .?4.? to .?6`));
    });
});

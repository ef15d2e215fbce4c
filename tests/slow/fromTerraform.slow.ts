import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Emulator, type Listening } from "../../emulator";
import { packedInstall } from "../../scripts/packedInstall";
import { CHECKOUT } from "../../scripts/tools";
import { STACK, succeeded, TrialProject } from "../../scripts/trialProject";
import { PERMUTED } from "../buffer/organisation";
import { HUB, OTHER_SKU, SKU } from "../buffer/world";
import { workspaces } from "../placement/workspaces";

const read = (path: string) => readFile(join(CHECKOUT, path), "utf8");

const STAYS = `
provider "azurerm" {
  features {}
  subscription_id = "${HUB}"
}

resource "azurerm_resource_group" "legacy" {
  name     = "Legacy"
  location = "East US"
}
`;

describe("reservations that azurerm made", function () {
    // The first test of a run may have to fetch its programs.
    this.timeout(600_000);
    const workspace = workspaces();
    const azure = new Emulator();
    let server: Listening;
    let project: TrialProject;
    before(async () => {
        server = await azure.listen();
        project = await TrialProject.create({ endpoint: server.url, subscriptionId: HUB });
        await project.useModules((await packedInstall()).nodeModules);
    });
    after(() => Promise.all([project?.remove(), server?.close()]));

    it("are discovered, forgotten by OpenTofu as the guide says, and adopted with none lowered", async () => {
        const { folder, write, openTofu } = await workspace(server.url);
        const tofu = await openTofu();
        const reservations = await read("tests/placement/reservations.tf");
        azure.subscription(HUB).setZoneMap("eastus", PERMUTED);
        await write("main.tf", STAYS + reservations);
        await tofu("init");
        await tofu("apply", "-auto-approve");
        const formerState = await readFile(join(folder, "terraform.tfstate"), "utf8");
        const database = azure.groups().find(({ zones }) => zones.length > 0);
        azure.vms.deploy({ groupId: database.id, sku: SKU, zone: "1", count: 3 });
        const counts = () => azure.reservations().map(({ id, held, allocated }) => [id, held, allocated.length]);
        const made = counts();
        azure.calls.clear();

        const found = succeeded(await project.command(["discover", "--subscription", HUB, "--json", "--out", "."]));
        const { pools } = JSON.parse(found.stdout);
        assert.deepEqual(pools.map((pool) => [pool.sku, pool.physicalZone, pool.reserved, pool.idle]).sort(), [
            [OTHER_SKU, null, 3, 3],
            [SKU, "eastus-az1", 2, 2],
            [SKU, "eastus-az3", 5, 2],
        ]);

        const [, removed] = /```hcl\n(.*?)```/s.exec(await read("docs/guides/from-terraform.md"));
        await write("main.tf", STAYS + removed + removed.replaceAll("database", "batch"));
        assert.match((await tofu("apply", "-auto-approve")).stdout, /0 added, 0 changed, 0 destroyed, 5 forgotten/);
        assert.deepEqual(azure.calls.writes(), []);

        succeeded(await project.pulumi(["stack", "init", STACK]));
        succeeded(await project.pulumi(["up", "--yes", "--skip-preview"]));
        assert.deepEqual(counts(), made);
        assert.deepEqual(
            azure.calls.writes().filter(({ kind, body }) => kind.startsWith("delete") || body?.capacity !== undefined),
            [],
        );
        assert.equal(azure.group(database.id).tags.team, "data");
        for (const [buffer, sku, free] of [
            ["database", SKU, { 1: 2, 2: 2 }],
            ["batch", OTHER_SKU, { regional: 3 }],
        ] as const) {
            const flags = ["--resource-group", "Legacy", "--buffer", buffer, "--sku", sku];
            assert.deepEqual(JSON.parse(succeeded(await project.command(["placement", ...flags])).stdout).free, free);
        }
        assert.match((await tofu("plan")).stdout, /No changes/);

        // What the guide warns of, had they stayed under both tools.
        azure.outside.resize(azure.reservations().find(({ held }) => held === 5).id, 8);
        await write("terraform.tfstate", formerState);
        await write("main.tf", STAYS + reservations);
        const { stdout } = await tofu("plan");
        assert.match(stdout, /capacity = 8 -> 5/);
        assert.match(stdout, /- "capacity-buffer:owner" .* -> null/);
    });
});

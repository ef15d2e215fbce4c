import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { BIG } from "../buffer/market";
import { A, B } from "../buffer/organisation";
import { HUB, SKU } from "../buffer/world";
import { sharedPool } from "../placement/consumer";
import { workspaces } from "../placement/workspaces";

const SUBNET = `/subscriptions/${A}/resourceGroups/app/providers/Microsoft.Network/virtualNetworks/app/subnets/app`;
const SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";

describe("a consumer without Pulumi", function () {
    // The first test of a run may have to fetch its programs.
    this.timeout(600_000);
    const workspace = workspaces();
    let pool: Awaited<ReturnType<typeof sharedPool>>;
    beforeEach(async () => (pool = await sharedPool()));
    afterEach(() => pool.server.close());

    it("plans the Terraform example's VM where there is room, and leaves it there when the counts change", async () => {
        const { azure, placement } = pool;
        const { write, openTofu } = await workspace(pool.server.url, "terraform-consumer");
        const variables = { hub: HUB, subscription_id: A, resource_group_name: "app", subnet_id: SUBNET };
        await write("terraform.tfvars.json", JSON.stringify({ ...variables, ssh_public_key: SSH_KEY }));
        const tofu = await openTofu();
        await tofu("fmt", "-check");
        await tofu("init");
        async function plannedVm(...flags: string[]) {
            const { stdout } = await tofu("plan", ...flags);
            const vm = stdout.slice(stdout.indexOf('resource "azurerm_linux_virtual_machine"'));
            const value = (name: string) => RegExp(`\\+ ${name} += "(.*)"`).exec(vm)?.[1];
            return { sku: value("size"), zone: value("zone"), groupId: value("capacity_reservation_group_id") };
        }
        const { groupId } = placement;

        // B fills its zone 1, which is A's zone 2.
        azure.vms.deploy({ subscriptionId: B, groupId, sku: SKU, zone: "1", count: 2 });
        const vm = await plannedVm();
        assert.deepEqual(vm, { sku: SKU, zone: "3", groupId });

        // The emulator serves no VM or network API, so only the choice is applied.
        await tofu("apply", "-auto-approve", "-target=terraform_data.chosen");
        azure.vms.deploy({ ...vm, subscriptionId: A, count: 2 });
        const spare = azure.reservations().find(({ sku, zone }) => sku === BIG && zone === "1");
        azure.outside.resize(spare.id, 1);
        assert.deepEqual(await plannedVm(), vm);
        assert.deepEqual(await plannedVm("-replace=terraform_data.chosen"), { sku: BIG, zone: "2", groupId });

        await assert.rejects(tofu("plan", `-var=subscription_id=${HUB.replace(/1$/, "9")}`), /neither shared with/);
        assert.deepEqual(azure.calls.writes(), []);
    });

    it("builds the Bicep example with a parameters file that says what the JSON does", async () => {
        const { folder, write, command, bicep: findBicep } = await workspace(pool.server.url, "bicep-consumer");
        const bicep = await findBicep({ SUBNET_ID: SUBNET, SSH_PUBLIC_KEY: SSH_KEY });
        const lookUp = async (...flags) => (await command("placement", ...pool.flags, "--sku", SKU, ...flags)).stdout;
        const read = (name: string) => readFile(join(folder, name), "utf8");
        const template = "the team's ${app}.bicep";
        await write(template, await read("main.bicep"));
        const printed = await lookUp("--format", "bicepparam", "--template", template);
        await write("main.bicepparam", `${printed}\n${await read("workload.params")}`);

        const { stdout, stderr } = await bicep("build-params", "main.bicepparam", "--stdout", "--no-restore");
        assert.equal(stderr, "");
        const { parametersJson, templateJson } = JSON.parse(stdout);
        const { parameters } = JSON.parse(parametersJson);
        assert.deepEqual(parameters.placement.value, JSON.parse(await lookUp("--json")));
        assert.deepEqual(parameters.placement.value.zones, ["2", "3"]);
        const [{ zones, properties }] = JSON.parse(templateJson).resources;
        assert.deepEqual(
            [zones, properties.virtualMachineProfile.capacityReservation.capacityReservationGroup.id],
            ["[variables('choice').zones]", "[variables('choice').groupId]"],
        );
    });
});

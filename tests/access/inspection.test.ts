import assert from "node:assert/strict";
import { Emulator } from "../../emulator";
import { connectInspection } from "../../provider/azure/sdk/inspection";
import { loopbackServers } from "../azure/loopback";
import { HUB, SKU } from "../buffer/world";

const call = { signal: new AbortController().signal };
const adapterAt = (url: string) =>
    connectInspection({ cloud: "public", signIn: {} }, { CAPACITY_BUFFER_ENDPOINT: url });

describe("the adapter for doctor's reads", () => {
    const serve = loopbackServers();

    it("reads over HTTP what the emulator says in-process", async () => {
        const azure = new Emulator();
        const scope = `/subscriptions/${HUB}`;
        const groupId = `${scope}/resourceGroups/capacity/providers/Microsoft.Compute/capacityReservationGroups/g`;
        azure.outside.createGroup(groupId, { location: "eastus", zones: ["1"] });
        azure.outside.createReservation(`${groupId}/capacityReservations/r`, { sku: SKU, zone: "1", capacity: 1 });
        azure.vms.deploy({ groupId, sku: SKU, zone: "1" });
        azure.vms.deallocate(azure.vms.deploy({ subscriptionId: HUB, location: "eastus", sku: SKU }));
        azure.subscription(HUB).unregistered = ["Microsoft.Quota"];
        azure.roles.set([{ scope, actions: ["*/read"], notActions: ["Microsoft.Sql/*"] }]);
        const readAll = (port) =>
            Promise.all([
                port.listPermissions(scope, call),
                port.listPermissions(`${scope}/resourceGroups/capacity`, call),
                port.listPermissions(`${scope}/resourceGroups/other`, call).catch(({ code }) => code),
                port.getRegistration(HUB, "Microsoft.Quota", call),
                port.listVms(HUB, "eastus", call),
                port.listAllocatedVms(HUB, call),
                port.listScaleSets(HUB, "eastus", call),
            ]);
        const server = await azure.listen();
        const overHttp = await readAll(adapterAt(server.url)).finally(server.close);
        assert.deepEqual(overHttp, await readAll(azure.inspection()));
        assert.deepEqual(
            [overHttp[2], overHttp[3], overHttp[4].length, overHttp[5].length],
            ["ResourceGroupNotFound", "NotRegistered", 2, 1],
        );
    });

    it("reads what keeps a VM or a scale set off a reservation", async () => {
        const azure = new Emulator();
        const features = ["spot", "availabilitySet", "proximityPlacementGroup", "dedicatedHost", "ultraDisk"] as const;
        for (const name of features) {
            for (const scaleSet of [undefined, { name }])
                azure.vms.deploy({ subscriptionId: HUB, location: "eastus", sku: SKU, features: [name], scaleSet });
        }
        const server = await azure.listen();
        const port = adapterAt(server.url);
        const lists = Promise.all([port.listVms(HUB, "eastus", call), port.listScaleSets(HUB, "eastus", call)]);
        for (const list of await lists.finally(server.close))
            assert.deepEqual(
                list.map(({ ineligible }) => ineligible),
                features,
            );
    });

    it("tells Spot and attached scale sets apart, and leaves Flexible ones to the list of VMs", async () => {
        const set = (id, properties) => ({ id, sku: { name: SKU, capacity: 3 }, properties });
        const value = [
            set("plain", { orchestrationMode: "Uniform" }),
            set("spot", { virtualMachineProfile: { priority: "Spot" } }),
            set("attached", {
                virtualMachineProfile: { capacityReservation: { capacityReservationGroup: { id: "g" } } },
            }),
            set("flexible", { orchestrationMode: "Flexible" }),
        ];
        const { url } = await serve(() => ({ body: { value } }));
        const sets = await adapterAt(url).listScaleSets(HUB, "eastus", call);
        assert.deepEqual(
            sets.map(({ id, count, ineligible, groupId }) => [id, count, ineligible, groupId]),
            [
                ["plain", 3, undefined, undefined],
                ["spot", 3, "spot", undefined],
                ["attached", 3, undefined, "g"],
            ],
        );
    });
});

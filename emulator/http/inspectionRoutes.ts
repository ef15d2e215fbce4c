import type { Machines } from "../../provider/azure/inspection";
import { profileShape } from "../resourceGraph/tables";
import { get, type Route, unlessEmpty } from "./route";

const SUBSCRIPTION = "/subscriptions/:subscription";
const COMPUTE = `${SUBSCRIPTION}/providers/Microsoft.Compute`;
const PERMISSIONS = "/providers/Microsoft.Authorization/permissions";

export const inspectionRoutes: Route[] = [
    get(`${SUBSCRIPTION}{/resourceGroups/:resourceGroup}${PERMISSIONS}`, async ({ emulator, id, channel }) => ({
        value: await emulator.inspection().listPermissions(id.slice(0, -PERMISSIONS.length), channel),
    })),
    get(`${SUBSCRIPTION}/providers/:namespace`, async ({ emulator, id, param, channel }) => {
        const namespace = param("namespace");
        const state = await emulator.inspection().getRegistration(param("subscription"), namespace, channel);
        return { id, namespace, registrationState: state };
    }),
    get(`${COMPUTE}/locations/:location/virtualMachines`, async ({ emulator, param, channel }) => ({
        value: (await emulator.inspection().listVms(param("subscription"), param("location"), channel)).map(vmShape),
    })),
    get(`${COMPUTE}/virtualMachines`, async ({ emulator, param, channel }) => {
        const running = new Set(await emulator.inspection().listAllocatedVms(param("subscription"), channel));
        const value = emulator.vms.in(param("subscription")).map(({ id, location }) => {
            const statuses = [{ code: `PowerState/${running.has(id) ? "running" : "deallocated"}` }];
            return { id, location, properties: { instanceView: { statuses } } };
        });
        return { value };
    }),
    get(`${COMPUTE}/locations/:location/virtualMachineScaleSets`, async ({ emulator, param, channel }) => ({
        value: (await emulator.inspection().listScaleSets(param("subscription"), param("location"), channel)).map(
            scaleSetShape,
        ),
    })),
];

function vmShape(vm: Machines): object {
    const properties = { hardwareProfile: { vmSize: vm.sku }, ...profileShape(vm.spot, vm.groupId) };
    return { id: vm.id, zones: unlessEmpty(vm.zones), properties };
}

function scaleSetShape({ id, sku, zones, count, spot, groupId }: Machines): object {
    const properties = { orchestrationMode: "Uniform", virtualMachineProfile: profileShape(spot, groupId) };
    return { id, zones: unlessEmpty(zones), sku: { name: sku, capacity: count }, properties };
}

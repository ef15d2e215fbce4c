import type { Machines } from "../../provider/azure/inspection";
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
        value: await emulator.inspection().listScaleSets(param("subscription"), param("location"), channel),
    })),
];

function vmShape({ id, sku, zones, groupId }: Machines): object {
    const capacityReservation = groupId && { capacityReservationGroup: { id: groupId } };
    return { id, zones: unlessEmpty(zones), properties: { hardwareProfile: { vmSize: sku }, capacityReservation } };
}

import { subscriptionOf } from "../../provider/azure/ids";
import type { Machines } from "../../provider/azure/inspection";
import { workloadId } from "../model/workloads";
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
    const properties = {
        hardwareProfile: { vmSize: vm.sku },
        ...profileShape(vm.ineligible === "spot", vm.groupId),
        ...hostingShape(vm),
    };
    return { id: vm.id, zones: unlessEmpty(vm.zones), properties };
}

function scaleSetShape(set: Machines): object {
    const { id, sku, zones, count, ineligible, groupId } = set;
    const properties = {
        orchestrationMode: "Uniform",
        virtualMachineProfile: profileShape(ineligible === "spot", groupId),
        ...hostingShape(set),
    };
    return { id, zones: unlessEmpty(zones), sku: { name: sku, capacity: count }, properties };
}

function hostingShape({ id, ineligible }: Machines): object {
    if (ineligible === undefined || ineligible === "spot") return {};
    if (ineligible === "ultraDisk") return { additionalCapabilities: { ultraSSDEnabled: true } };
    const key = ineligible === "dedicatedHost" ? "hostGroup" : ineligible;
    return { [key]: { id: workloadId(subscriptionOf(id), `Microsoft.Compute/${key}s/one`) } };
}

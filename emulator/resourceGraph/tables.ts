/** Resources as Resource Graph holds them: ARM's documents, with no instance view of a reservation. */
import { groupBy } from "../../provider/planning/collections";
import type { Moment } from "../model/history";
import type { Model } from "../model/model";
import { seeGroups, spell } from "../model/reads";
import type { Subscription } from "../model/subscriptions";
import { groupNamedBy, scaleSetsOf, type ScaleSet, type Vm } from "../model/vms";
import { isUniform, nodeResourceGroup, scaleSetIdOf, workloadId, type Workload } from "../model/workloads";

export interface Resource {
    id: string;
    location: string;
    /** Built only for the page that is asked for. */
    fields: () => object;
}

/** The subscriptions that a query sees, and their VMs. */
export interface Visible {
    model: Model;
    moment: Moment;
    subscriptions: Set<Subscription>;
    vms: Vm[];
}

/** By table and type. */
export const RESOURCES: Record<string, (visible: Visible) => Resource[]> = {
    "resourcecontainers microsoft.resources/subscriptions": ({ subscriptions }) =>
        [...subscriptions].map(({ id, name = id }) => ({
            id: `/subscriptions/${id}`,
            location: "",
            fields: () => ({ name }),
        })),
    "resources microsoft.compute/capacityreservationgroups": ({ model, moment, subscriptions }) =>
        seeGroups([...model.inventory.groups.values()], moment)
            .filter(({ slot }) => subscriptions.has(slot.subscription))
            .map(({ slot: { id }, state: { location, zones, tags } }) => ({
                id,
                location,
                fields: () => ({ zones, tags }),
            })),
    "resources microsoft.compute/virtualmachines": ({ model, vms }) =>
        vms
            .filter((vm) => !isUniform(vm.workload))
            .map((vm) => ({ id: vm.id, location: vm.location, fields: () => vmFields(model, vm) })),
    "computeresources microsoft.compute/virtualmachinescalesets/virtualmachines": ({ model, vms }) =>
        vms
            .filter((vm) => isUniform(vm.workload))
            .map((vm) => ({
                ...{ id: vm.id.toLowerCase(), location: vm.location },
                fields: () => ({ zones: zonesOf(vm), sku: { name: sizeOf(model, vm) }, properties: powerOf(vm) }),
            })),
    "resources microsoft.compute/virtualmachinescalesets": ({ model, vms }) =>
        scaleSetsOf(vms).map((set) => ({
            id: set.id,
            location: set.first.location,
            fields: () => scaleSetFields(model, set),
        })),
    "resources microsoft.containerservice/managedclusters": clusters,
};

/** The fields that a VM and a scale set's `virtualMachineProfile` share. */
export function profileShape(spot: boolean, groupId: string | undefined): object {
    return {
        priority: spot ? "Spot" : undefined,
        capacityReservation: groupId && { capacityReservationGroup: { id: groupId } },
    };
}

type Feature = NonNullable<Workload["features"]>[number];

function has({ workload }: Vm, feature: Feature): boolean {
    return workload.features?.includes(feature) ?? false;
}

function reference(vm: Vm, feature: Feature, type: string): { id: string } | undefined {
    return has(vm, feature) ? { id: workloadId(vm.subscription.id, `Microsoft.Compute/${type}/one`) } : undefined;
}

function groupOf(model: Model, vm: Vm): string | undefined {
    const id = groupNamedBy(vm);
    return id && spell(model, id);
}

function zonesOf({ zone }: Vm): string[] | undefined {
    return zone === undefined ? undefined : [zone];
}

/** Azure keeps a size's name as its owner typed it. */
function sizeOf({ switches, random }: Model, { size }: Vm): string {
    return switches.scrambleCase && random.letterCase() < 0.3 ? size.name.toLowerCase() : size.name;
}

function powerOf({ running, workload: { power } }: Vm): object {
    const state = !running ? "deallocated" : power === "stopped" ? power : "running";
    const code = running && power === "unreported" ? "" : `PowerState/${state}`;
    return { extended: { instanceView: { powerState: { code } } } };
}

function placementOf(vm: Vm): object {
    return {
        proximityPlacementGroup: reference(vm, "proximityPlacementGroup", "proximityPlacementGroups"),
        hostGroup: reference(vm, "dedicatedHost", "hostGroups"),
        additionalCapabilities: { ultraSSDEnabled: has(vm, "ultraDisk") },
    };
}

function vmFields(model: Model, vm: Vm): object {
    const scaleSetId = scaleSetIdOf(vm.subscription.id, vm.workload);
    const properties = {
        hardwareProfile: { vmSize: sizeOf(model, vm) },
        availabilitySet: reference(vm, "availabilitySet", "availabilitySets"),
        virtualMachineScaleSet: scaleSetId && { id: spell(model, scaleSetId) },
        ...profileShape(has(vm, "spot"), groupOf(model, vm)),
        ...placementOf(vm),
        ...powerOf(vm),
    };
    return { zones: zonesOf(vm), properties };
}

function scaleSetFields(model: Model, { first, count, zones }: ScaleSet): object {
    const { scaleSet, nodePool } = first.workload;
    return {
        zones: zones.length > 0 ? zones : undefined,
        tags: nodePool && { "aks-managed-poolName": nodePool.name },
        sku: { name: scaleSet?.instanceMix ? "Mix" : sizeOf(model, first), capacity: count },
        properties: {
            orchestrationMode: isUniform(first.workload) ? "Uniform" : "Flexible",
            singlePlacementGroup: scaleSet?.singlePlacementGroup ?? false,
            platformFaultDomainCount: scaleSet?.faultDomains ?? 1,
            skuProfile: scaleSet?.instanceMix ? { vmSizes: [{ name: first.size.name }] } : undefined,
            virtualMachineProfile: profileShape(has(first, "spot"), groupOf(model, first)),
            ...placementOf(first),
        },
    };
}

function clusters({ model, vms }: Visible): Resource[] {
    const pools = scaleSetsOf(vms).flatMap((set) => {
        const { nodePool } = set.first.workload;
        const path = `Microsoft.ContainerService/managedClusters/${nodePool?.cluster}`;
        return nodePool ? { ...set, ...nodePool, clusterId: workloadId(set.first.subscription.id, path) } : [];
    });
    return [...groupBy(pools, (pool) => pool.clusterId)].map(([id, own]) => {
        const { first, cluster, identity = "UserAssigned" } = own[0]!;
        const agentPoolProfiles = own.map(({ name, first, count, zones }) => ({
            ...{ name, count, vmSize: first.size.name, type: "VirtualMachineScaleSets" },
            availabilityZones: zones.length > 0 ? zones : undefined,
            capacityReservationGroupID: groupOf(model, first),
            scaleSetPriority: has(first, "spot") ? "Spot" : undefined,
            proximityPlacementGroupID: reference(first, "proximityPlacementGroup", "proximityPlacementGroups")?.id,
            hostGroupID: reference(first, "dedicatedHost", "hostGroups")?.id,
            enableUltraSSD: has(first, "ultraDisk"),
        }));
        const properties = { nodeResourceGroup: nodeResourceGroup(cluster), agentPoolProfiles };
        return { id, location: first.location, fields: () => ({ identity: { type: identity }, properties }) };
    });
}

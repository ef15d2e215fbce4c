import { faultDomainLimit } from "../../provider/azure/faultDomains";
import { nameOf, resourceGroupId, sameName, subscriptionOf } from "../../provider/azure/ids";
import type { GraphCluster, GraphScaleSet, GraphVm, PlacementSettings } from "../../provider/azure/resourceGraph";
import { apportion } from "../../provider/planning/apportion";
import type { Scan } from "./scan";
import type { SizeLookup } from "./sizes";

export type WorkloadKind = "vm" | "uniform-scale-set" | "flexible-scale-set" | "aks-pool";

/** Why Azure does not put a VM on a reservation. The first that applies is the one reported. */
export const INELIGIBLE = {
    spot: "Spot priority",
    size: "a size that Azure does not reserve",
    dedicatedHost: "a dedicated host",
    availabilitySet: "an availability set",
    proximityPlacementGroup: "a proximity placement group",
    ultraDisk: "Ultra Disk",
    instanceMix: "a scale set with an instance mix",
    singlePlacementGroup: "a scale set with a single placement group",
    faultDomains: "a scale set with too many fault domains",
    systemAssignedIdentity: "an AKS cluster with a system-assigned identity",
} as const;

export type IneligibleReason = keyof typeof INELIGIBLE;

/** Where hardware is interchangeable. */
export interface PoolKey {
    location: string;
    sku: string;
    /** Null for what names no zone. */
    physicalZone: string | null;
}

/** A VM, or the instances of a scale set or node pool that have one size and zone. */
export interface Workload extends PoolKey {
    id: string;
    kind: WorkloadKind;
    subscriptionId: string;
    /** In the numbers of its own subscription. */
    zone?: string;
    /** The physical zones in which its scale set may start an instance, also those that have none now. */
    setZones?: string[];
    /** The reservation group that it names, in lower case. */
    groupId?: string;
    /** Instances that occupy hardware. */
    running: number;
    /** Deallocated instances, which need capacity to start. */
    stopped: number;
    /** Of `running`, those with no power state. */
    powerUnknown: number;
    ineligible?: IneligibleReason;
}

export function poolKey({ location, sku, physicalZone }: PoolKey): string {
    return `${location} ${sku} ${physicalZone ?? ""}`;
}

/** The zone's own number stands in, marked, where Azure gives no physical zone for it. */
export function physicalZoneOf(zoneMap: Record<string, string> | undefined, zone: string | undefined): string | null {
    return zone === undefined ? null : (zoneMap?.[zone] ?? `unmapped-${zone}`);
}

/** Each instance is counted once: under its node pool, else under its scale set, else by itself. */
export function workloadsIn(scan: Scan, sizeOf: SizeLookup): Workload[] {
    const sets = new Map(scan.scaleSets.map((set) => [set.id.toLowerCase(), set]));
    const clusters = new Map(
        scan.clusters.map((cluster) => [
            resourceGroupId(subscriptionOf(cluster.id), cluster.nodeResourceGroup).toLowerCase(),
            cluster,
        ]),
    );
    const workloads = new Map<string, Workload>();
    const add = (vm: GraphVm, kindOfSet: WorkloadKind, count = 1): void => {
        const set = sets.get(vm.scaleSetId?.toLowerCase() ?? "");
        const cluster = clusters.get(vm.id.split("/", 5).join("/").toLowerCase());
        const poolName = vm.nodePool ?? set?.nodePool;
        const pool = cluster?.pools.find(({ name }) => sameName(name, poolName));
        const subscriptionId = subscriptionOf(vm.id);
        const {
            location,
            zones: [zone],
        } = vm;
        const { sku, reservable } = sizeOf(location, vm.sku ?? set?.sku ?? "unknown");
        const groupId = (vm.groupId ?? set?.groupId ?? pool?.groupId)?.toLowerCase();
        const id = cluster && poolName ? `${cluster.id}/agentPools/${poolName}` : (set?.id ?? vm.scaleSetId ?? vm.id);
        // Azure has accepted whatever names a group.
        const ineligible = groupId ? undefined : reasonFor({ vm, set, cluster, pool, sku, reservable });

        const key = [id, sku, zone, groupId, ineligible].join(" ").toLowerCase();
        const zoneMap = scan.subscriptions.get(subscriptionId)?.zoneMaps.get(location);
        const workload = workloads.get(key) ?? {
            id,
            kind: cluster && poolName ? "aks-pool" : vm.scaleSetId ? kindOfSet : "vm",
            ...{ subscriptionId, location, sku, zone, groupId, ineligible, running: 0, stopped: 0, powerUnknown: 0 },
            physicalZone: physicalZoneOf(zoneMap, zone),
            setZones: set?.zones.flatMap((each) => physicalZoneOf(zoneMap, each) ?? []).sort(),
        };
        workloads.set(key, workload);
        // A VM that is stopped and not deallocated keeps its hardware.
        const power = nameOf(vm.powerState ?? "").toLowerCase();
        workload[/^(deallocat|hibernat)/.test(power) ? "stopped" : "running"] += count;
        if (power === "" || power === "unknown") workload.powerUnknown += count;
    };

    for (const vm of scan.vms) add(vm, "flexible-scale-set");
    for (const vm of scan.uniformMembers) {
        if (!sets.get(vm.scaleSetId?.toLowerCase() ?? "")?.flexible) add(vm, "uniform-scale-set");
    }
    // Members are in a table of their own, which can lack those of a set that has some.
    const seen = new Set(scan.uniformMembers.map(({ scaleSetId }) => scaleSetId?.toLowerCase()));
    for (const [id, set] of sets) {
        if (set.flexible || seen.has(id)) continue;
        const spread = set.zones.length > 0 ? set.zones.map((zone) => [zone]) : [[]];
        const counts = apportion(
            set.capacity,
            spread.map(() => 1),
        );
        counts.forEach((count, index) => {
            if (count > 0) add({ ...set, scaleSetId: id, zones: spread[index] ?? [] }, "uniform-scale-set", count);
        });
    }
    return [...workloads].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, workload]) => workload);
}

interface Instance {
    vm: GraphVm;
    set?: GraphScaleSet;
    cluster?: GraphCluster;
    pool?: PlacementSettings;
    sku: string;
    reservable: boolean;
}

function reasonFor({ vm, set, cluster, pool, sku, reservable }: Instance): IneligibleReason | undefined {
    const has = (setting: keyof PlacementSettings): boolean =>
        Boolean(vm[setting] || set?.[setting] || pool?.[setting]);
    // AKS chooses the settings of its scale sets itself.
    const ownSet = cluster ? undefined : set;
    const applies: Record<IneligibleReason, boolean | undefined> = {
        spot: has("spot"),
        size: !reservable,
        dedicatedHost: has("dedicatedHost"),
        availabilitySet: has("availabilitySet"),
        proximityPlacementGroup: has("proximityPlacementGroup"),
        ultraDisk: has("ultraDisk"),
        instanceMix: ownSet?.instanceMix,
        singlePlacementGroup: ownSet?.singlePlacementGroup,
        faultDomains: ownSet && ownSet.faultDomains > faultDomainLimit(sku, vm.zones.length > 0)[0],
        systemAssignedIdentity: cluster?.systemAssignedIdentity,
    };
    return (Object.keys(INELIGIBLE) as IneligibleReason[]).find((reason) => applies[reason]);
}

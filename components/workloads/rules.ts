import type { VirtualMachineArgs, VirtualMachineScaleSetArgs } from "@pulumi/azure-native/compute";
import type { AgentPoolArgs } from "@pulumi/azure-native/containerservice";
import { faultDomainLimit } from "../../provider/azure/faultDomains";
import { is, isOtherThan, type Rules, type Known, type Findings } from "../arguments/review";
import type { WorkloadPlacement } from "./placement";

/** Rules for the arguments that Azure refuses on a reservation, or that would put a VM outside the buffer. */

type PlacementFacts = Omit<WorkloadPlacement, "dependsOn">;

export type PlacedRules<Args> = (placement: Known<PlacementFacts>) => Rules<Args>;

type Field<T> = [path: string, value: T | null | undefined];

interface Workload {
    size: Field<string>;
    group: Field<string>;
    zones: Field<(string | null)[]>;
    priority: Field<string>;
    location?: string | null;
    /** Arguments that are refused if given, by path. */
    excluded: Record<string, unknown>;
}

function checkWorkload(workload: Workload, placement: Known<PlacementFacts>, { refuse }: Findings): void {
    const { size, group, priority, location, excluded } = workload;
    const differs = (given: string | null | undefined, ours: string | null | undefined): boolean =>
        ours != null && isOtherThan(given?.replaceAll(" ", ""), ours);
    refuse(differs(size[1], placement?.sku), `${size[0]} is not the sku that was taken from the buffer. Remove it.`);
    refuse(differs(group[1], placement?.groupId), `${group[0]} names another group than the buffer's. Remove it.`);
    refuse(differs(location, placement?.location), "location is not the buffer's region. Remove it.");
    refuse(
        isOtherThan(priority[1], "Regular"),
        `${priority[0]} must be "Regular": Spot never runs on a reservation. For both, use ReservedWithSpotBurst.`,
    );
    for (const [path, value] of Object.entries(excluded)) {
        refuse(value, `${path} cannot be used on a capacity reservation. Remove it.`);
    }

    const [path, zones] = workload.zones;
    if (!placement?.zones || zones === null) return;
    const given = zones ?? [];
    const reserved = placement.zones;
    if (reserved.length === 0) {
        refuse(given.length > 0, `${path} cannot be given, since the buffer holds this size without a zone.`);
    } else {
        refuse(
            zones?.length === 0 || given.some((zone) => zone !== null && !reserved.includes(String(zone))),
            `${path} must be among the buffer's, which in this subscription's numbers are ${reserved.join(", ")}.`,
        );
    }
}

export const virtualMachineRules: PlacedRules<VirtualMachineArgs> = (placement) => (vm, findings) => {
    const { availabilitySet, proximityPlacementGroup, host, hostGroup, evictionPolicy, billingProfile } = vm;
    const workload: Workload = {
        size: ["hardwareProfile.vmSize", vm.hardwareProfile?.vmSize],
        group: ["capacityReservation", vm.capacityReservation?.capacityReservationGroup?.id],
        zones: ["zones", vm.zones],
        priority: ["priority", vm.priority],
        location: vm.location,
        excluded: {
            availabilitySet,
            proximityPlacementGroup,
            host,
            hostGroup,
            evictionPolicy,
            billingProfile,
            "placement.zonePlacementPolicy": vm.placement?.zonePlacementPolicy,
            "additionalCapabilities.ultraSSDEnabled": vm.additionalCapabilities?.ultraSSDEnabled,
        },
    };
    checkWorkload(workload, placement, findings);
    findings.refuse(
        (vm.zones?.length ?? 0) > 1,
        "a VM runs in one zone. Give one in zones, or a zoneIndex, which picks among the buffer's.",
    );
    findings.warn(
        vm.additionalCapabilities?.hibernationEnabled,
        "a VM that resumes from hibernation does not get reserved capacity.",
    );
};

export const scaleSetRules: PlacedRules<VirtualMachineScaleSetArgs> = (placement) => (set, findings) => {
    const { singlePlacementGroup, proximityPlacementGroup, hostGroup, skuProfile, priorityMixPolicy } = set;
    const profile = set.virtualMachineProfile;
    const workload: Workload = {
        size: ["sku.name", set.sku?.name],
        group: [
            "virtualMachineProfile.capacityReservation",
            profile?.capacityReservation?.capacityReservationGroup?.id,
        ],
        zones: ["zones", set.zones],
        priority: ["virtualMachineProfile.priority", profile?.priority],
        location: set.location,
        excluded: {
            singlePlacementGroup,
            proximityPlacementGroup,
            hostGroup,
            skuProfile,
            priorityMixPolicy,
            spotRestorePolicy: set.spotRestorePolicy,
            "virtualMachineProfile.evictionPolicy": profile?.evictionPolicy,
            "virtualMachineProfile.billingProfile": profile?.billingProfile,
            "additionalCapabilities.ultraSSDEnabled": set.additionalCapabilities?.ultraSSDEnabled,
        },
    };
    checkWorkload(workload, placement, findings);
    const [most, where] = faultDomainLimit(placement?.sku ?? "", Boolean(placement?.zones?.length));
    findings.refuse(
        Number(set.platformFaultDomainCount) > most,
        `platformFaultDomainCount can be at most ${most} ${where}. Lower it, or remove it.`,
    );
};

export const nodePoolRules: PlacedRules<AgentPoolArgs> = (placement) => (pool, findings) => {
    const { proximityPlacementGroupID, hostGroupID, enableUltraSSD } = pool;
    const workload: Workload = {
        size: ["vmSize", pool.vmSize],
        group: ["capacityReservationGroupID", pool.capacityReservationGroupID],
        zones: ["availabilityZones", pool.availabilityZones],
        priority: ["scaleSetPriority", pool.scaleSetPriority],
        excluded: { proximityPlacementGroupID, hostGroupID, enableUltraSSD },
    };
    checkWorkload(workload, placement, findings);
    findings.refuse(
        is(pool.type, "AvailabilitySet"),
        'type "AvailabilitySet" cannot be used on a capacity reservation. Use "VirtualMachineScaleSets".',
    );
};

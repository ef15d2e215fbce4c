import {
    VirtualMachine,
    VirtualMachineScaleSet,
    type VirtualMachineArgs,
    type VirtualMachineScaleSetArgs,
} from "@pulumi/azure-native/compute";
import { AgentPool, type AgentPoolArgs } from "@pulumi/azure-native/containerservice";
import * as pulumi from "@pulumi/pulumi";
import { ProgramError } from "../../provider/resource/programError";
import { amend, withDefaults } from "../arguments/defaults";
import { review, knownValues, type Rules } from "../arguments/review";
import { withProfile } from "../arguments/scaleSet";
import { nodePoolRules, scaleSetRules, virtualMachineRules, type PlacedRules } from "./rules";
import { placeOn, type BufferSource, type WorkloadPlacement } from "./placement";

export interface ReservedVirtualMachineArgs extends VirtualMachineArgs {
    /**
     * Which of the buffer's zones, from 0. It wraps around, so a loop's index spreads VMs evenly. Not needed where the
     * size is held in one zone or none, and not with `zones`.
     */
    zoneIndex?: number;
}

/** Each method creates azure-native's own resource with no component around it, so an existing one keeps its URN. */
export interface OnBuffer {
    virtualMachine(name: string, args: ReservedVirtualMachineArgs, opts?: pulumi.CustomResourceOptions): VirtualMachine;
    /** By default in all the buffer's zones. */
    scaleSet(
        name: string,
        args: VirtualMachineScaleSetArgs,
        opts?: pulumi.CustomResourceOptions,
    ): VirtualMachineScaleSet;
    /** By default in all the buffer's zones. The cluster needs a user-assigned identity with rights on the group. */
    nodePool(name: string, args: AgentPoolArgs, opts?: pulumi.CustomResourceOptions): AgentPool;
}

/**
 * Puts workloads on one size of a buffer: its group, region and size, the zones in the workload's own subscription's
 * numbers, and a dependency on the reservations and the grants.
 *
 * @example
 * onBuffer({ buffer: pool, sku: "Standard_D4s_v5" }).scaleSet("web", { resourceGroupName, virtualMachineProfile });
 */
export function onBuffer(source: BufferSource): OnBuffer {
    return {
        virtualMachine(name, { zoneIndex, ...args }, opts = {}) {
            if (zoneIndex !== undefined && (!Number.isInteger(Number(zoneIndex)) || zoneIndex < 0 || args.zones)) {
                throw new ProgramError(`${name}: zoneIndex must be a whole number from 0, and not beside zones.`);
            }
            const placement = placeOn(name, source, opts);
            const vm: VirtualMachineArgs = {
                ...withDefaults(args, { location: placement.location, zones: zonesOf(placement, zoneIndex) }),
                hardwareProfile: amend(args.hardwareProfile, (hardware) =>
                    withDefaults(hardware, { vmSize: placement.sku }),
                ),
                capacityReservation: reservationOf(placement, args.capacityReservation),
            };
            return new VirtualMachine(name, vm, optionsOn(placement, name, vm, opts, virtualMachineRules));
        },

        scaleSet: (name, args, opts = {}) => scaleSetOn(placeOn(name, source, opts), name, args, opts),

        nodePool: (name, args, opts = {}) => nodePoolOn(placeOn(name, source, opts), name, args, opts),
    };
}

export function nodePoolOn(
    placement: WorkloadPlacement,
    name: string,
    args: AgentPoolArgs,
    opts: pulumi.CustomResourceOptions,
    ...rules: Rules<AgentPoolArgs>[]
): AgentPool {
    const pool = withDefaults(args, {
        vmSize: placement.sku,
        availabilityZones: zonesOf(placement),
        capacityReservationGroupID: placement.groupId,
        type: "VirtualMachineScaleSets",
    });
    return new AgentPool(name, pool, optionsOn(placement, name, pool, opts, nodePoolRules, ...rules));
}

export function scaleSetOn(
    placement: WorkloadPlacement,
    name: string,
    args: VirtualMachineScaleSetArgs,
    opts: pulumi.CustomResourceOptions,
    ...rules: Rules<VirtualMachineScaleSetArgs>[]
): VirtualMachineScaleSet {
    // Azure gives a Uniform set without zones 5 fault domains, more than any reservation has. Every other set gets 1.
    const platformFaultDomainCount = placement.zones.apply((zones) => (zones.length === 0 ? 1 : undefined));
    const placed = {
        ...withDefaults(args, {
            location: placement.location,
            zones: zonesOf(placement),
            singlePlacementGroup: false,
            platformFaultDomainCount,
        }),
        sku: amend(args.sku, (sku) => withDefaults(sku, { name: placement.sku })),
    };
    const set = withProfile<VirtualMachineScaleSetArgs>(placed, (profile) => ({
        ...profile,
        capacityReservation: reservationOf(placement, profile.capacityReservation),
    }));
    // Azure refuses to change the count, so the default is only for a set that does not exist yet.
    const ignoreChanges = args.platformFaultDomainCount === undefined ? ["platformFaultDomainCount"] : [];
    const options = pulumi.mergeOptions(opts, { ignoreChanges });
    return new VirtualMachineScaleSet(name, set, optionsOn(placement, name, set, options, scaleSetRules, ...rules));
}

/** All zones, or the one at an index. A regional workload has none. */
export function zonesOf({ zones }: WorkloadPlacement, index?: number): pulumi.Output<string[] | undefined> {
    return zones.apply((all) => {
        if (all.length === 0) return undefined;
        return index === undefined || !Array.isArray(all) ? all : all.filter((_, at) => at === index % all.length);
    });
}

type Reservation = VirtualMachineArgs["capacityReservation"];

/** A group that the user named is kept, for the rules to refuse. */
function reservationOf({ groupId }: WorkloadPlacement, given: Reservation): Reservation {
    return amend(given, (reservation) => ({
        capacityReservationGroup: amend(reservation?.capacityReservationGroup, (group) =>
            withDefaults(group, { id: groupId }),
        ),
    }));
}

function optionsOn<Args extends object>(
    { dependsOn, ...facts }: WorkloadPlacement,
    name: string,
    args: Args,
    opts: pulumi.CustomResourceOptions,
    rulesOn: PlacedRules<Args>,
    ...rules: Rules<Args>[]
): pulumi.CustomResourceOptions {
    const validated = review(name, args, knownValues(facts).then(rulesOn), ...rules);
    return pulumi.mergeOptions(pulumi.mergeOptions(opts, { dependsOn }), validated);
}

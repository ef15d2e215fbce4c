import type { VirtualMachineScaleSet, VirtualMachineScaleSetArgs } from "@pulumi/azure-native/compute";
import * as pulumi from "@pulumi/pulumi";
import { ProgramError } from "../../provider/resource/programError";
import { childOptions } from "../arguments/childOptions";
import { amend, withDefaults } from "../arguments/defaults";
import { orchestrationRules, withFlexibleDefaults, withProfile } from "../arguments/scaleSet";
import { drainerRules, withScaleSetDrainer, type DrainerArgs } from "../spot/installDrainer";
import { capacityOptions, SpotScaleSet, type AutoscaledArgs } from "../spot/scaleSet";
import { scaleSetOn, zonesOf } from "./onBuffer";
import { placeOn, type BufferSource } from "./placement";

/** Arguments of one of the two sets. Each replaces the shared one, and in `virtualMachineProfile` each field does. */
export interface TierArgs extends Partial<VirtualMachineScaleSetArgs>, AutoscaledArgs {
    /** Instances to run, or with `autoscaled` to start with. */
    capacity: pulumi.Input<number>;
}

type OfOneSet = "vmScaleSetName" | "sku" | "skuProfile" | "priorityMixPolicy" | "spotRestorePolicy";

/** The scale-set arguments here are shared by both sets. */
export interface ReservedWithSpotBurstArgs extends Omit<VirtualMachineScaleSetArgs, OfOneSet>, DrainerArgs {
    /** The buffer and the size that the floor runs on. */
    on: BufferSource;
    /** The regular set. Reserved instances are billed used or not, so fill it before the burst. */
    floor: TierArgs;
    /** The Spot set. It has the floor's size, region and zones unless it is given others. */
    burst: TierArgs;
}

/**
 * A regular scale set on a buffer and a Spot one beside it, from one VM profile. They are two sets because Spot cannot
 * use a reservation, and the regular base of a priority mix has no reserved capacity.
 */
export class ReservedWithSpotBurst extends pulumi.ComponentResource {
    readonly floor: VirtualMachineScaleSet;
    readonly burst: VirtualMachineScaleSet;

    constructor(name: string, args: ReservedWithSpotBurstArgs, opts: pulumi.ComponentResourceOptions = {}) {
        super("capacity-buffer:index:ReservedWithSpotBurst", name, {}, opts);
        const { on, floor, burst, drainer, ...shared } = args;
        const required = { on, "floor.capacity": floor?.capacity, "burst.capacity": burst?.capacity };
        for (const [field, value] of Object.entries(required)) {
            if (value === undefined) throw new ProgramError(`${name}: ${field} is required.`);
        }
        if ("vmScaleSetName" in shared) {
            throw new ProgramError(
                `${name}: vmScaleSetName would make the two sets one. Give it in floor and in burst.`,
            );
        }
        const placement = placeOn(name, on, { parent: this });

        this.floor = scaleSetOn(
            placement,
            `${name}-floor`,
            withScaleSetDrainer(`${name}-floor`, withFlexibleDefaults(setOf(shared, floor)), drainer),
            childOptions(this, opts, capacityOptions(floor.autoscaled)),
            orchestrationRules,
            drainerRules(drainer),
        );

        const spot = withDefaults(setOf(shared, burst), { location: placement.location, zones: zonesOf(placement) });
        const sku = amend(spot.sku, (given) =>
            withDefaults(given, { name: amend(spot.skuProfile, (mix) => (mix ? undefined : placement.sku)) }),
        );
        this.burst = new SpotScaleSet(
            `${name}-burst`,
            { ...spot, sku, drainer, autoscaled: burst.autoscaled },
            childOptions(this, opts),
        ).scaleSet;
        this.registerOutputs({});
    }
}

function setOf(
    shared: VirtualMachineScaleSetArgs,
    { capacity, autoscaled: _, virtualMachineProfile, ...own }: TierArgs,
): VirtualMachineScaleSetArgs {
    const set = withDefaults(own as VirtualMachineScaleSetArgs, shared);
    return withProfile({ ...set, sku: amend(set.sku, (sku) => ({ ...sku, capacity })) }, (profile) =>
        amend(virtualMachineProfile, (fields) => withDefaults(fields, profile)),
    );
}

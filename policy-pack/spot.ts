import type {
    VirtualMachineScaleSetOSDisk as Disk,
    VirtualMachineScaleSetVMProfile as Machine,
} from "@azure/arm-compute";
import type { ResourceValidationArgs, ResourceValidationPolicy } from "@pulumi/policy/policy";
import { z } from "zod";
import { sameName } from "../provider/azure/ids";
import { resourcePolicy, type Definition } from "./define";

/** azure-native's resources that can run Spot VMs, at any API version, whether or not a component made them. */
const KIND =
    /^azure-native:(?:compute|containerservice)(?:\/\w+)?:(VirtualMachine|VirtualMachineScaleSet|AgentPool|ManagedCluster)$/;

interface Pool {
    scaleSetPriority?: string;
    scaleSetEvictionPolicy?: string;
    spotMaxPrice?: number;
    mode?: string;
}

/** `at` is the path to its fields. They are read only when judged: reading an unknown one makes a policy advisory. */
type Spot =
    { at: string; machine: Machine; single: boolean; pool?: never } | { at: string; pool: Pool; machine?: never };

function* spotIn({ type, props }: ResourceValidationArgs): Iterable<Spot> {
    const kind = KIND.exec(type)?.[1];
    if (kind === "VirtualMachine" || kind === "VirtualMachineScaleSet") {
        const single = kind === "VirtualMachine";
        const machine = (single ? props : props.virtualMachineProfile) as Machine | undefined;
        // "Low" is Spot's earlier name.
        if (machine && /^(spot|low)$/i.test(machine.priority ?? "")) {
            yield { at: single ? "" : "virtualMachineProfile.", machine, single };
        }
        return;
    }
    const pools = (kind === "AgentPool" ? [props] : (props.agentPoolProfiles ?? [])) as Pool[];
    for (let index = 0; index < pools.length; index++) {
        const pool = pools[index]!;
        if (sameName(pool.scaleSetPriority, "Spot")) {
            yield { at: kind === "AgentPool" ? "" : `agentPoolProfiles[${index}].`, pool };
        }
    }
}

function spotPolicy(
    definition: Omit<Definition<never>, "config">,
    judge: (spot: Spot) => Iterable<string>,
): ResourceValidationPolicy {
    const except = z.array(z.string()).default([]).describe("Names of resources that are not judged.");
    return resourcePolicy(
        { ...definition, config: { except } },
        ({ type }) => KIND.test(type),
        function* (resource, config) {
            if (config.except.includes(resource.name)) return;
            for (const spot of spotIn(resource)) yield* judge(spot);
        },
    );
}

const noReservation = spotPolicy(
    { name: "spot-no-reservation", description: "Spot VMs name no capacity reservation, which they cannot use." },
    function* ({ at, machine, pool }) {
        // The id of a new group is unknown in a preview, and that one is named is all that matters.
        const named = machine
            ? machine.capacityReservation?.capacityReservationGroup && "capacityReservation"
            : "capacityReservationGroupID" in pool && "capacityReservationGroupID";
        if (named) {
            yield (
                `${at}${named} is set on Spot VMs, which never run on a reservation. Remove it, or make them regular. ` +
                "ReservedWithSpotBurst runs both kinds side by side."
            );
        }
    },
);

const noSystemPool = spotPolicy(
    { name: "spot-no-system-pool", description: "No AKS system pool runs on Spot." },
    function* ({ at, pool }) {
        if (!pool) return;
        if (sameName(pool.mode, "System") || at === "agentPoolProfiles[0].") {
            yield (
                `${at}scaleSetPriority is "Spot" on a system pool or a cluster's first pool, which AKS does not allow. ` +
                'Keep that pool regular, and add a Spot pool with mode "User", such as a SpotNodePool.'
            );
        }
    },
);

const noLeftoverDisks = spotPolicy(
    {
        name: "spot-no-leftover-disks",
        description: "An eviction leaves no disk behind that goes on being billed.",
        enforcementLevel: "advisory",
    },
    function* (spot) {
        const { at, machine, pool } = spot;
        const [field, policy] = machine
            ? ["evictionPolicy", machine.evictionPolicy ?? "Deallocate"]
            : ["scaleSetEvictionPolicy", pool.scaleSetEvictionPolicy ?? "Delete"];
        if (sameName(policy, "Deallocate")) {
            yield (
                `${at}${field} is "Deallocate"${machine ? ", Azure's default" : ""}: an evicted VM keeps its quota, and its disks go on being billed. ` +
                'Set it to "Delete", or list the resource under except if the disks must survive.'
            );
            return;
        }
        if (!spot.machine) return;
        const { osDisk = {}, dataDisks = [] } = spot.machine.storageProfile ?? {};
        const disks: Partial<Disk>[] = [osDisk, ...dataDisks];
        for (const [index, disk] of disks.entries()) {
            // A single VM only detaches its disks by default. An attached disk is not the VM's to delete.
            const detached = sameName(disk.deleteOption ?? (spot.single ? "Detach" : "Delete"), "Detach");
            if (!detached || disk.diffDiskSettings || sameName(disk.createOption, "Attach")) continue;
            yield (
                `${at}storageProfile.${index === 0 ? "osDisk" : `dataDisks[${index - 1}]`} is only detached when the VM is deleted, ` +
                'and goes on being billed. Set its deleteOption to "Delete".'
            );
        }
    },
);

const noPriceCap = spotPolicy(
    {
        name: "spot-no-price-cap",
        description: "Spot VMs have no price cap, so that only a lack of capacity evicts them.",
        enforcementLevel: "advisory",
    },
    function* ({ at, machine, pool }) {
        const [field, cap] = machine
            ? ["billingProfile.maxPrice", machine.billingProfile?.maxPrice]
            : ["spotMaxPrice", pool.spotMaxPrice];
        if (Number(cap ?? -1) !== -1) {
            yield (
                `${at}${field} caps the price, so a rise evicts every VM at once. A cap does not lower what you pay. ` +
                "Set it to -1, which never costs more than the regular rate."
            );
        }
    },
);

export const spotPolicies = [noReservation, noSystemPool, noLeftoverDisks, noPriceCap];

import { z } from "zod";
import { resourceGroupId } from "../../provider/azure/ids";

const name = z.string().regex(/^[\w-]+$/, "Expected letters, digits, _ and -");

/** What VMs are part of, and their settings that bear on reservations. */
export const workloadSchema = z.strictObject({
    /** Each of these keeps a VM off a reservation. */
    features: z
        .array(z.enum(["spot", "availabilitySet", "proximityPlacementGroup", "dedicatedHost", "ultraDisk"]))
        .optional(),
    /** VMs with the same name in one subscription are one set, whose settings are those of its first VM. */
    scaleSet: z
        .strictObject({
            name,
            mode: z.enum(["Uniform", "Flexible"]).optional(),
            /** Beside those of its VMs. */
            zones: z.array(z.string().regex(/^\d$/, 'Expected a zone such as "1"')).optional(),
            singlePlacementGroup: z.boolean().optional(),
            faultDomains: z.int().min(1).max(5).optional(),
            instanceMix: z.boolean().optional(),
        })
        .optional(),
    /** An AKS pool, which is a Uniform scale set in its cluster's node resource group. */
    nodePool: z
        .strictObject({ cluster: name, name, identity: z.enum(["UserAssigned", "SystemAssigned"]).optional() })
        .optional(),
    /** A `stopped` VM keeps its hardware. An `unreported` one runs, and Resource Graph has no power state for it. */
    power: z.enum(["running", "stopped", "deallocated", "unreported"]).optional(),
});

export type Workload = z.infer<typeof workloadSchema>;

export function isUniform({ scaleSet, nodePool }: Workload): boolean {
    return nodePool !== undefined || (scaleSet !== undefined && scaleSet.mode !== "Flexible");
}

export function nodeResourceGroup(cluster: string): string {
    return `MC_workloads_${cluster}`;
}

/** @param path Such as `Microsoft.Compute/virtualMachines/web`. */
export function workloadId(subscriptionId: string, path: string, resourceGroup = "workloads"): string {
    return `${resourceGroupId(subscriptionId, resourceGroup)}/providers/${path}`;
}

export function scaleSetIdOf(subscriptionId: string, { scaleSet, nodePool }: Workload): string | undefined {
    const sets = "Microsoft.Compute/virtualMachineScaleSets";
    if (!nodePool) return scaleSet && workloadId(subscriptionId, `${sets}/${scaleSet.name}`);
    return workloadId(
        subscriptionId,
        `${sets}/aks-${nodePool.name}-10000000-vmss`,
        nodeResourceGroup(nodePool.cluster),
    );
}

export function vmIdOf(subscriptionId: string, workload: Workload, serial: number): string {
    return isUniform(workload)
        ? `${scaleSetIdOf(subscriptionId, workload)}/virtualMachines/${serial}`
        : workloadId(subscriptionId, `Microsoft.Compute/virtualMachines/vm-${serial}`);
}

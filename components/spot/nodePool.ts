import { AgentPool, type AgentPoolArgs } from "@pulumi/azure-native/containerservice";
import * as pulumi from "@pulumi/pulumi";
import { childOptions } from "../arguments/childOptions";
import { amend, withDefaults } from "../arguments/defaults";
import { is, isOtherThan, review, type Findings, type Known, type Rules } from "../arguments/review";
import { checkSize, checkTerms, NO_RESERVATION, priceCap } from "./terms";

const PRIORITY_KEY = "kubernetes.azure.com/scalesetpriority";
const TAINT = `${PRIORITY_KEY}=spot:NoSchedule`;

/** AKS refuses to change these on a pool that exists, and azure-native would send the update. */
const IMMUTABLE = [
    "scaleSetEvictionPolicy",
    "spotMaxPrice",
    "availabilityZones",
    "maxPods",
    "osType",
    "osDiskType",
    "osDiskSizeGB",
    "vnetSubnetID",
    "podSubnetID",
    "enableEncryptionAtHost",
    "enableNodePublicIP",
    "enableUltraSSD",
    "proximityPlacementGroupID",
];

/** What a pod needs under `tolerations` to run on a Spot pool. */
export const SPOT_TOLERATION = { key: PRIORITY_KEY, operator: "Equal", value: "spot", effect: "NoSchedule" } as const;

/** Every argument of azure-native's `AgentPool`. What is given is kept, and the rest gets Spot's defaults. */
export interface SpotNodePoolArgs extends AgentPoolArgs {
    /**
     * Without the autoscaler nothing replaces an evicted node. With it, `maxCount` is required, `minCount` defaults to
     * 0, and `count` is only the number to start with.
     * @default true
     */
    enableAutoScaling?: boolean;
}

/** An autoscaled AKS user pool of Spot nodes with no price cap. Only pods with {@link SPOT_TOLERATION} run on it. */
export class SpotNodePool extends pulumi.ComponentResource {
    readonly agentPool: AgentPool;

    constructor(name: string, args: SpotNodePoolArgs, opts: pulumi.ComponentResourceOptions = {}) {
        super("capacity-buffer:index:SpotNodePool", name, {}, opts);
        const autoscaled = args.enableAutoScaling ?? true;
        const pool = withPoolDefaults(name, args, autoscaled);
        this.agentPool = new AgentPool(
            name,
            pool,
            childOptions(this, opts, review(name, pool, spotRules, countRules), {
                ignoreChanges: autoscaled ? ["count"] : [],
                replaceOnChanges: IMMUTABLE,
                // The new pool needs the old one's name.
                deleteBeforeReplace: true,
            }),
        );
        this.registerOutputs({});
    }
}

function withPoolDefaults(name: string, args: AgentPoolArgs, autoscaled: boolean): AgentPoolArgs {
    const pool = withDefaults(args, {
        // The random suffix of Pulumi's own names leaves next to nothing of the 12 characters.
        agentPoolName: name.toLowerCase().replace(/[^a-z0-9]/g, ""),
        mode: "User",
        type: "VirtualMachineScaleSets",
        scaleSetPriority: "Spot",
        scaleSetEvictionPolicy: "Delete",
        enableAutoScaling: autoscaled,
        minCount: autoscaled ? 0 : undefined,
    });
    return {
        ...withDefaults(pool, { count: pool.minCount }),
        spotMaxPrice: priceCap(pool.spotMaxPrice),
        // AKS adds these two itself. Left out, they would show as drift after each refresh.
        nodeLabels: amend(pool.nodeLabels, (labels) => ({ ...labels, [PRIORITY_KEY]: "spot" })),
        nodeTaints: pulumi.output(pool.nodeTaints).apply((taints) => [...new Set([...(taints ?? []), TAINT])]),
    };
}

const spotRules: Rules<AgentPoolArgs> = (pool, findings) => {
    const { refuse } = findings;
    checkTerms(
        ["scaleSetPriority", pool.scaleSetPriority],
        ["scaleSetEvictionPolicy", pool.scaleSetEvictionPolicy],
        ["spotMaxPrice", pool.spotMaxPrice],
        findings,
    );
    checkSize("vmSize", pool.vmSize, findings);
    refuse(isOtherThan(pool.mode, "User"), 'mode must be "User": AKS runs no system pool on Spot. Remove it.');
    refuse(isOtherThan(pool.type, "VirtualMachineScaleSets"), 'type must be "VirtualMachineScaleSets" for Spot.');
    refuse(pool.capacityReservationGroupID, `capacityReservationGroupID ${NO_RESERVATION}`);
    for (const field of ["maxSurge", "maxUnavailable"] as const) {
        refuse(pool.upgradeSettings?.[field], `upgradeSettings.${field} cannot be set on a Spot pool. Remove it.`);
    }
    refuse(
        is(pool.osDiskType, "Ephemeral") && is(pool.scaleSetEvictionPolicy, "Deallocate"),
        'scaleSetEvictionPolicy must be "Delete" with an ephemeral OS disk, which cannot be deallocated.',
    );
    checkPoolName(pool, "It defaults to the component's name: give a shorter one.", findings);
};

export function checkPoolName(pool: Known<AgentPoolArgs>, remedy: string, { refuse }: Findings): void {
    const [name, longest] = [pool?.agentPoolName, is(pool?.osType, "Windows") ? 6 : 12];
    refuse(
        name != null && !(/^[a-z][a-z0-9]*$/.test(name) && name.length <= longest),
        `agentPoolName must be at most ${longest} lower-case letters and digits, the first a letter. ${remedy}`,
    );
}

export const countRules: Rules<AgentPoolArgs> = ({ enableAutoScaling, minCount, maxCount, count }, { refuse }) => {
    if (!enableAutoScaling) {
        refuse(minCount != null || maxCount != null, "minCount and maxCount need enableAutoScaling. Remove them.");
        refuse(count === undefined, "count is required without enableAutoScaling.");
        return;
    }
    refuse(maxCount === undefined, "maxCount is required: give the most nodes that the autoscaler may run.");
    const known = [minCount, count, maxCount].filter((value) => value != null).map(Number);
    refuse(
        known.some((value, index) => !Number.isInteger(value) || value < (known[index - 1] ?? 0)),
        "minCount, count and maxCount must be whole numbers from 0, each at least the one before.",
    );
};

import type { VirtualMachineScaleSet, VirtualMachineScaleSetArgs } from "@pulumi/azure-native/compute";
import type { AgentPool, AgentPoolArgs } from "@pulumi/azure-native/containerservice";
import * as pulumi from "@pulumi/pulumi";
import { digest } from "../../provider/planning/names";
import { ProgramError } from "../../provider/resource/programError";
import { withDefaults } from "../arguments/defaults";
import { type Rules } from "../arguments/review";
import { checkPoolName, countRules } from "../spot/nodePool";
import { isSize, type Choice } from "./choices";
import { nodePoolOn, scaleSetOn } from "./onBuffer";
import { choicesOf, placementOf, placeOn, type BufferSource, type WorkloadPlacement } from "./placement";

export type ChoicesSource = BufferSource & {
    /** The first choice and the fallbacks to run, in any order. They are plain text, since they name resources. */
    sizes: string[];
    /** @default the buffer's region */
    location?: pulumi.Input<string>;
    fallback?: never;
};

/** The same arguments for every size, or a function that gives those of one. */
type BySize<Args> = Args | ((sku: string) => Args);

export interface NodePools {
    /** By size, as spelt in `sizes`. */
    pools: Record<string, AgentPool>;
    /** For the key `priorities` of the ConfigMap `cluster-autoscaler-priority-expander` in `kube-system`. */
    priorities: pulumi.Output<string>;
}

/** Each resource is named `{name}-{size}`, so reordering the fallbacks replaces none. */
export interface OnChoices {
    scaleSets(
        name: string,
        args: BySize<VirtualMachineScaleSetArgs>,
        opts?: pulumi.CustomResourceOptions,
    ): Record<string, VirtualMachineScaleSet>;
    /** Autoscaled user pools, from 0 nodes up to `maxCount`. */
    nodePools(name: string, args: BySize<AgentPoolArgs>, opts?: pulumi.CustomResourceOptions): NodePools;
}

/**
 * Makes one scale set or AKS pool for each choice of a size in one region. One with several sizes would not do, since
 * Azure's instance mix cannot use reservations.
 *
 * @example
 * onChoices({ buffer: pool, sku, sizes: [sku, "Standard_NC48ads_A100_v4"] }).nodePools("gpu", { ...cluster, maxCount: 8 });
 */
export function onChoices({ sizes, location, ...source }: ChoicesSource): OnChoices {
    function forEachSize<Args extends object, Made>(
        name: string,
        args: BySize<Args>,
        opts: pulumi.CustomResourceOptions,
        make: (placement: WorkloadPlacement, name: string, args: Args, sku: string) => Made,
    ): { made: Record<string, Made>; choices: pulumi.Output<Choice[] | undefined> } {
        requireDistinct(name, sizes);
        const choices = choicesOf(placementOf(name, source, opts), source, location);
        choices.apply((all) => warnOfUnused(name, all ?? [], sizes));
        const made = sizes.map((sku) => {
            const own = `${name}-${slugOf(sku)}`;
            const placement = placeOn(own, { ...source, fallback: { sku: sku.trim(), location } }, opts);
            return [sku, make(placement, own, typeof args === "function" ? args(sku) : args, sku)] as const;
        });
        return { made: Object.fromEntries(made), choices };
    }
    const refuseShared = (name: string, args: object, field: string): void => {
        if (sizes?.length > 1 && (args as Record<string, unknown>)[field] !== undefined)
            throw new ProgramError(`${name}: ${field} would make all sizes one resource. Give a function of the size.`);
    };

    return {
        scaleSets(name, args, opts = {}) {
            refuseShared(name, args, "vmScaleSetName");
            return forEachSize(name, args, opts, (placement, own, set) => scaleSetOn(placement, own, set, opts)).made;
        },

        nodePools(name, args, opts = {}) {
            refuseShared(name, args, "agentPoolName");
            const poolNames: pulumi.Input<string | undefined>[] = [];
            const { made, choices } = forEachSize(name, args, opts, (placement, own, given, sku) => {
                const pool = withPoolDefaults(name, sku, given);
                poolNames.push(pool.agentPoolName);
                const options = pulumi.mergeOptions(opts, { ignoreChanges: ["count"] });
                return nodePoolOn(placement, own, pool, options, countRules, poolRules);
            });
            const priorities = pulumi
                .all([choices, pulumi.all(poolNames)])
                .apply(([all = [], names]) =>
                    prioritiesFor(all.flatMap(({ sku }) => names[sizes.findIndex((one) => isSize(one, sku))] ?? [])),
                );
            return { pools: made, priorities };
        },
    };
}

function requireDistinct(name: string, sizes: string[]): void {
    const isText = Array.isArray(sizes) && sizes.length > 0 && sizes.every((sku) => typeof sku === "string");
    if (!isText || new Set(sizes.map(slugOf)).size < sizes.length)
        throw new ProgramError(`${name}: sizes must list the sizes to run, each once and as plain text.`);
}

function warnOfUnused(name: string, choices: Choice[], sizes: string[]): void {
    const unused = choices.filter(({ sku, closed }) => !closed && !sizes.some((listed) => isSize(listed, sku)));
    if (unused.length === 0) return;
    const names = unused.map(({ sku }) => sku).join(", ");
    void pulumi.log.warn(`${name}: the buffer may also hold ${names} in this region. To use it, add it to sizes.`);
}

function slugOf(sku: string): string {
    return sku
        .trim()
        .toLowerCase()
        .replace(/^standard_/, "")
        .replaceAll("_", "-");
}

function withPoolDefaults(name: string, sku: string, args: AgentPoolArgs): AgentPoolArgs {
    // AKS allows 12 lower-case letters and digits.
    const stem = name
        .toLowerCase()
        .replace(/[^a-z0-9]/g, "")
        .slice(0, 7);
    const pool = withDefaults(args, {
        agentPoolName: stem + digest([name, slugOf(sku)], 5),
        mode: "User",
        enableAutoScaling: true,
        minCount: 0,
    });
    return withDefaults(pool, { count: pool.minCount });
}

const poolRules: Rules<AgentPoolArgs> = (pool, findings) => {
    const isFixed = pool.enableAutoScaling === false;
    findings.refuse(isFixed, "enableAutoScaling cannot be false here. For a fixed pool, use onBuffer.");
    checkPoolName(pool, "Give one for each size.", findings);
};

/**
 * The autoscaler tries the highest number first, and matches the name of a pool's scale set: `aks-{pool}-{id}-vmss`,
 * or `aks{pool}` on Windows. Its keys must be unquoted integers.
 */
function prioritiesFor(poolNames: string[]): string {
    return poolNames.map((pool, rank) => `${100 - 10 * rank}:\n  - ^aks-?${pool}(-|$)\n`).join("");
}

import { AzureError } from "../../azure/port";
import { firstFew, groupBy } from "../../planning/collections";
import { consumers } from "../../planning/layout";
import { appetiteOf } from "../../planning/quotaShares";
import { eachInTime, type Run } from "../run";
import { quotaCalls } from "./calls";

/**
 * Warnings of consumers that could not start one VM on the pool, since each needs quota of its own. That is a read for
 * each, so a person's deployment checks them all and a tick only those that have just joined.
 */
export async function consumersWithoutQuota(run: Run): Promise<string[]> {
    const { state, context } = run;
    const all = consumers(state, run.layout).map(({ subscriptionId }) => subscriptionId);
    const ids = context.unattended ? all.filter((id) => !run.formerConsumers.has(id)) : all;
    const { read } = quotaCalls(run);
    const lacking: { id: string; what: string }[] = [];
    await eachInTime(run, ids, async (id) => {
        const usages = await read((port, call) => port.listUsages(id, state.location, call));
        // The right to share with a subscription does not include the right to read its quota.
        if (usages instanceof AzureError) return;
        for (const { sku } of state.sizes) {
            const { vcpus, quotas } = appetiteOf(state, sku, usages);
            const family = state.placements.skus[sku]?.family;
            if (quotas.some(({ limit }) => limit < vcpus)) lacking.push({ id, what: `${sku} (${family})` });
        }
    });
    return [...groupBy(lacking, ({ what }) => what)].map(
        ([what, alike]) =>
            `No vCPU quota for ${what} in ${firstFew(alike.map(({ id }) => id).sort())}. A consumer's VMs need ` +
            `quota of their own, so raise the family's and the region's there, in ${state.location}.`,
    );
}

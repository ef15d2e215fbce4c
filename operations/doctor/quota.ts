import { sameName } from "../../provider/azure/ids";
import { AzureError, REGIONAL_QUOTA, type Sku, type Usage } from "../../provider/azure/port";
import type { Examination } from "./examination";

/** What is still to buy: for the levels in force, and for the highest that a schedule has ahead. */
export type Need = Record<"today" | "peak", number>;

/** Adds the vCPUs of so many instances to their family's need and to the region's. */
export function addNeed(vcpusToBuy: Map<string, Need>, { family, vcpus }: Sku, instances: Need): Map<string, Need> {
    for (const name of [family, REGIONAL_QUOTA]) {
        const { today = 0, peak = 0 } = vcpusToBuy.get(name) ?? {};
        vcpusToBuy.set(name, {
            today: today + vcpus * Math.ceil(instances.today),
            peak: peak + vcpus * Math.ceil(instances.peak),
        });
    }
    return vcpusToBuy;
}

/** A quota that Azure does not list allows nothing. */
export function usageOf(usages: Usage[], name: string): Usage {
    return usages.find((usage) => sameName(usage.name, name)) ?? { name, limit: 0, used: 0 };
}

export function quotaName(name: string): string {
    return name === REGIONAL_QUOTA ? "regional" : name;
}

/** @param fallback The size of the fallback that the need is of. It may never be bought, so its lack is a warning. */
export async function checkQuota(
    exam: Examination,
    subscriptionId: string,
    location: string,
    vcpusToBuy: Map<string, Need>,
    fallback?: string,
): Promise<void> {
    const { quota } = exam.declaration;
    const usages = await exam.azure.read((port, call) => port.listUsages(subscriptionId, location, call));
    if (usages instanceof AzureError) return exam.recordUnchecked("quota", usages, subscriptionId);
    for (const [name, { today, peak }] of vcpusToBuy) {
        const { limit, used } = usageOf(usages, name);
        const later = today === 0 || used + today <= limit;
        const more = later ? peak : today;
        if (more === 0 || used + more <= limit) continue;
        const raised = quota?.autoRaise && name !== REGIONAL_QUOTA && used + more <= (quota.maxVcpus ?? 0);
        const message =
            `The ${quotaName(name)} quota in ${location} is ${limit} vCPUs, with ${used} in use ` +
            `and ${more} still to buy${later ? " at the peak of its schedule" : ""}` +
            `${fallback ? ` if the fallback ${fallback} has to cover it all` : ""}. ${raised ? "quota.autoRaise will ask for more" : `Raise it to ${used + more}`}.`;
        const severity = raised || later || fallback ? "warning" : "problem";
        exam.note({ check: "quota", severity, message }, `/subscriptions/${subscriptionId}`);
    }
}

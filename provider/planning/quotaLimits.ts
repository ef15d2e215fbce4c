import { REGIONAL_QUOTA, type Usage } from "../azure/port";
import { quotaKey } from "../state/quotaRecord";
import type { BufferState, Row } from "../state/state";
import { groupBy } from "./collections";
import { allGoals, mostHeld } from "./goals";
import { appetiteOf, demandOn, type Need } from "./quotaShares";
import { held } from "./rows";

/** What the quota that was last read means for a buffer's rows. */

export function usagesIn(state: BufferState, key: string): Usage[] | undefined {
    return state.quotas?.[key]?.usages;
}

/**
 * The count up to which a row grows without more quota. The holder's own VMs beyond the reserved count are charged
 * already. In a shared pool they may be a consumer's, and are not counted on.
 */
export function chargedCount(state: BufferState, row: Row, count = held(row)): number {
    return Math.max(count, state.sharedWith ? 0 : (row.consumedCount ?? 0));
}

/** The vCPUs that each quota would have in use once all that `maxCount` allows is bought. */
export function expectedUse(state: BufferState): Map<Usage, number> {
    const goals = allGoals(state);
    const needs = [...goals]
        .filter(([row]) => row.fault?.kind !== "unsupported")
        .map(([row, goal]): Need => {
            // What a row may hold already would be in the use as well, and must not count twice.
            const need = Math.max(0, goal - chargedCount(state, row, mostHeld(row)));
            return { subscriptionId: row.subscriptionId, location: row.location, sku: row.sku, need };
        });
    const byQuota = groupBy(needs, quotaKey);
    const expected = new Map<Usage, number>();
    for (const [key, { usages = [] }] of Object.entries(state.quotas ?? {})) {
        for (const [quota, more] of demandOn(state, byQuota.get(key) ?? [], usages))
            expected.set(quota, quota.used + more);
    }
    return expected;
}

/** The quotas that have no room for even the smallest purchase of a short row. */
function quotasInTheWay(state: BufferState, row: Row): Usage[] {
    const { vcpus, step, quotas } = appetiteOf(state, row.sku, usagesIn(state, quotaKey(row)) ?? []);
    const more = vcpus * (held(row) + step - chargedCount(state, row));
    return quotas.filter(({ used, limit }) => more > 0 && used + more > limit);
}

export function isQuotaBlocked(state: BufferState, row: Row): boolean {
    return quotasInTheWay(state, row).length > 0;
}

export function quotaLabel(name: string): string {
    return name === REGIONAL_QUOTA ? "regional" : name;
}

/** @param expected From {@link expectedUse}. */
export function whyQuotaBlocked(state: BufferState, row: Row, expected: Map<Usage, number>): string {
    const shortages = quotasInTheWay(state, row).map((quota) => ({
        ...quota,
        enough: expected.get(quota) ?? quota.used,
    }));
    const numbers = shortages.map(
        ({ name, limit, used, enough }) =>
            `The ${quotaLabel(name)} quota is ${limit} vCPUs, with ${used} in use. A limit of ${enough} would do.`,
    );
    const { autoRaise, maxVcpus = 0 } = state.quota ?? {};
    if (!autoRaise) numbers.push("Raise it, or set quota.autoRaise.");
    else if (shortages.some(({ enough }) => enough > maxVcpus)) numbers.push(`quota.maxVcpus is ${maxVcpus}.`);
    return numbers.join(" ");
}

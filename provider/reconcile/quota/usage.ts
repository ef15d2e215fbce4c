import { sameName } from "../../azure/ids";
import { AzureError, REGIONAL_QUOTA, type Usage } from "../../azure/port";
import { declaredFallbacks, type Offered } from "../../planning/offerings";
import { chargedCount, usagesIn } from "../../planning/quotaLimits";
import { appetiteOf, fitToQuota } from "../../planning/quotaShares";
import { held, rowKey } from "../../planning/rows";
import { quotaKey } from "../../state/quotaRecord";
import { recordFault } from "../../state/rowLife";
import type { Attempt, Row } from "../../state/state";
import { hasTime, type Run } from "../run";
import type { Quota } from "./calls";

/** Reads one subscription's vCPU quota. After a failed read it is unknown, and Azure is left to refuse. */
export async function readUsage({ run, read, key, record, subscriptionId, location }: Quota): Promise<void> {
    const { state } = run;
    const all = await read((port, call) => port.listUsages(subscriptionId, location, call));
    if (all instanceof AzureError) {
        Object.assign(record, { usages: undefined, unread: all.code });
        return;
    }
    const choices = state.sizes.flatMap((size): Offered[] => [size, ...declaredFallbacks(state.location, size)]);
    const here = choices.filter((choice) => (choice.location ?? state.location) === location);
    const names = new Set([...here.flatMap(({ sku }) => state.placements.skus[sku]?.family ?? []), REGIONAL_QUOTA]);
    const usages = [...names].flatMap((name) => all.find((usage) => sameName(usage.name, name)) ?? []);
    const before = record.usages;
    const grew = (now: Usage): boolean =>
        !before?.some(({ name, limit, used }) => name === now.name && limit - used >= now.limit - now.used);
    Object.assign(record, { usages, unread: undefined });
    // A row that Azure refused for quota need not sit out its wait once the numbers have changed.
    for (const row of run.observed.refusedForQuota.get(key) ?? []) {
        if (
            row.fault?.kind === "quota" &&
            !run.observed.faulted.has(row) &&
            appetiteOf(state, row.sku, usages).quotas.some(grew)
        )
            recordFault(row);
    }
}

/** Keeps the use of quota up to date with one run's writes. */
export class QuotaUse {
    private counted = 0;

    constructor(
        private readonly run: Run,
        private readonly writer: { attempts: readonly Attempt[] },
    ) {}

    /** Adds what this run has bought and released since it was last called, which saves reading the use again. */
    countPurchases(): void {
        const { state } = this.run;
        const attempts = this.writer.attempts.slice(this.counted);
        this.counted += attempts.length;
        const rows = new Map(attempts.length > 0 ? state.rows.map((row) => [rowKey(row), row]) : []);
        for (const attempt of attempts) {
            const { action, outcome, from, to } = attempt;
            const row = rows.get(rowKey(attempt));
            if (!row || !(outcome === "succeeded" || (outcome === "unknown" && action === "acquire"))) continue;
            const { vcpus, quotas } = appetiteOf(state, row.sku, usagesIn(state, quotaKey(row)) ?? []);
            const more = vcpus * (chargedCount(state, row, to) - chargedCount(state, row, from));
            for (const quota of quotas) quota.used = Math.max(0, quota.used + more);
        }
    }

    /**
     * Has `buy` bring rows to as much of their goals as the quota allows. What a row then leaves of its share, for want
     * of hardware or after a fault, is offered to those that the quota held back.
     */
    async buyWithin(goals: Map<Row, number>, buy: (allowed: Map<Row, number>) => Promise<void>): Promise<void> {
        const { run } = this;
        const { state } = run;
        for (let rows = [...goals.keys()]; rows.length > 0 && hasTime(run);) {
            this.countPurchases();
            const needs = rows.map((row) => {
                const goal = goals.get(row) ?? 0;
                const { subscriptionId, location, sku } = row;
                const charged = Math.min(goal, chargedCount(state, row));
                return { row, subscriptionId, location, sku, held: charged, need: goal - charged };
            });
            const shares = fitToQuota(state, needs, (id) => usagesIn(state, id)).map((share) => ({
                ...share,
                goal: share.held + share.allowed,
            }));
            const open = shares.filter(({ row, goal }) => goal > held(row));
            await buy(new Map(open.map(({ row, goal }) => [row, goal])));
            if (open.every(({ row, goal }) => held(row) >= goal)) break;
            rows = shares.flatMap(({ row, goal, allowed, need }) => (allowed < need && held(row) >= goal ? [row] : []));
        }
        this.countPurchases();
    }
}

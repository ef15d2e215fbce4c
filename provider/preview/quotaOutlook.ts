import type { Gateway } from "../azure/gateway";
import { AzureError, type Usage } from "../azure/port";
import { sum } from "../planning/apportion";
import { groupBy } from "../planning/collections";
import { chargedCount } from "../planning/quotaLimits";
import { fitToQuota } from "../planning/quotaShares";
import { held } from "../planning/rows";
import { briefly, type Host } from "../runtime/host";
import { quotaKey, quotaScope } from "../state/quotaRecord";
import type { BufferState, Row } from "../state/state";
import type { Effort } from "./readCounts";

const MOST_LINES = 3;

/**
 * A sentence for each vCPU quota that will not suffice for a plan's purchases, however many subscriptions it is short
 * in. It makes one call for each subscription that buys, as far as `effort` allows.
 * @param growing Rows as they will end, each with what it holds now.
 */
export async function quotaOutlook(
    host: Host,
    state: BufferState,
    growing: [Row, number][],
    effort: Effort,
): Promise<string[]> {
    const needs = growing.flatMap(([row, was]) => {
        const charged = chargedCount(state, row, was);
        return held(row) > charged ? { ...row, held: charged, need: held(row) - charged } : [];
    });
    const buyers = [...new Set(needs.map(quotaKey))];
    const usages = new Map<string, Usage[]>();
    const read = async (azure: Gateway, id: string): Promise<void> => {
        const { subscriptionId, location = state.location } = quotaScope(id);
        const found = await azure.read((port, call) => port.listUsages(subscriptionId, location, call));
        if (!(found instanceof AzureError)) usages.set(id, found);
    };
    await briefly(host, state, effort.ms, ({ azure }) =>
        Promise.all(buyers.slice(0, effort.groups).map((id) => read(azure, id))),
    );

    const blocked = fitToQuota(state, needs, (id) => usages.get(id)).flatMap(({ shortages, ...row }) =>
        shortages.map((shortage) => ({ ...row, shortage })),
    );
    const lines = [...groupBy(blocked, ({ shortage }) => shortage.name)].map(([name, rows]) => {
        const { subscriptionId, shortage } = rows.reduce((a, b) => (b.shortage.enough > a.shortage.enough ? b : a));
        const others = new Set(rows.map((row) => row.subscriptionId)).size - 1;
        return (
            `Quota ${name} will not suffice for ${sum(rows.map(({ need, allowed }) => need - allowed))} instances: ` +
            `subscription ${subscriptionId} needs ${shortage.enough} vCPUs and has ${shortage.limit}` +
            `${others > 0 ? `, and ${others} more are short` : ""}.${raising(state, shortage.enough)}`
        );
    });
    const unread = buyers.length - usages.size;
    return [
        ...lines.slice(0, MOST_LINES),
        ...(lines.length > MOST_LINES ? [`${lines.length - MOST_LINES} more quotas will not suffice.`] : []),
        ...(unread > 0 ? [`Quota is unknown in ${unread} of ${buyers.length} subscriptions that buy.`] : []),
    ];
}

function raising(state: BufferState, enough: number): string {
    const { autoRaise, maxVcpus = 0 } = state.quota ?? {};
    if (autoRaise !== true) return "";
    return enough <= maxVcpus ? " More will be asked for." : ` quota.maxVcpus (${maxVcpus}) is too low for that.`;
}

import type { Gateway } from "../azure/gateway";
import { AzureError, type Usage } from "../azure/port";
import { sum } from "../planning/apportion";
import { groupBy } from "../planning/collections";
import { chargedCount } from "../planning/quotaLimits";
import { fitToQuota, type Need } from "../planning/quotaShares";
import { held } from "../planning/rows";
import { quotaKey, quotaScope } from "../state/quotaRecord";
import type { BufferState, Row } from "../state/state";

const MOST_LINES = 3;

/** The vCPU quota that a plan's purchases draw on. */
export class QuotaOutlook {
    private readonly usages = new Map<string, Usage[]>();
    private readonly needs: Need[];

    /** @param growing Rows as they will end, each with what it holds now. */
    constructor(
        private readonly state: BufferState,
        growing: [Row, number][],
    ) {
        this.needs = growing.flatMap(([row, was]) => {
            const charged = chargedCount(state, row, was);
            return held(row) > charged ? { ...row, held: charged, need: held(row) - charged } : [];
        });
    }

    /** One call for each subscription that buys, up to `most`. */
    async read(azure: Gateway, most: number): Promise<void> {
        const reads = this.buyers()
            .slice(0, most)
            .map(async (id) => {
                const { subscriptionId, location = this.state.location } = quotaScope(id);
                const usages = await azure.read((port, call) => port.listUsages(subscriptionId, location, call));
                if (!(usages instanceof AzureError)) this.usages.set(id, usages);
            });
        await Promise.all(reads);
    }

    /** A sentence for each quota that will not suffice, however many subscriptions it is short in. */
    sentences(): string[] {
        const { state, usages } = this;
        const blocked = fitToQuota(state, this.needs, (id) => usages.get(id)).flatMap(({ shortages, ...row }) =>
            shortages.map((shortage) => ({ ...row, shortage })),
        );
        const lines = [...groupBy(blocked, ({ shortage }) => shortage.name)].map(([name, rows]) => {
            const { subscriptionId, shortage } = rows.reduce((a, b) => (b.shortage.enough > a.shortage.enough ? b : a));
            const others = new Set(rows.map((row) => row.subscriptionId)).size - 1;
            return (
                `Quota ${name} will not suffice for ${sum(rows.map(({ need, allowed }) => need - allowed))} instances: ` +
                `subscription ${subscriptionId} needs ${shortage.enough} vCPUs and has ${shortage.limit}` +
                `${others > 0 ? `, and ${others} more are short` : ""}.${this.raising(shortage.enough)}`
            );
        });
        const unread = this.buyers().length - usages.size;
        return [
            ...lines.slice(0, MOST_LINES),
            ...(lines.length > MOST_LINES ? [`${lines.length - MOST_LINES} more quotas will not suffice.`] : []),
            ...(unread > 0 ? [`Quota is unknown in ${unread} of ${this.buyers().length} subscriptions that buy.`] : []),
        ];
    }

    private raising(enough: number): string {
        const { autoRaise, maxVcpus = 0 } = this.state.quota ?? {};
        if (autoRaise !== true) return "";
        return enough <= maxVcpus ? " More will be asked for." : ` quota.maxVcpus (${maxVcpus}) is too low for that.`;
    }

    private buyers(): string[] {
        return [...new Set(this.needs.map(quotaKey))];
    }
}

import pLimit from "p-limit";
import type { Gateway } from "../../provider/azure/gateway";
import { AzureError } from "../../provider/azure/port";
import type { GraphRows, ResourceGraphPort } from "../../provider/azure/resourceGraph";
import type { Clock } from "../../provider/runtime/clock";
import { chunks } from "../../provider/planning/collections";
import { QueryQuota } from "./queryQuota";

/** Azure advises fewer than 300 subscriptions in a query. The pages of one query can only be read in turn. */
const SUBSCRIPTIONS_PER_QUERY = 250;
const QUERIES_AT_ONCE = 8;

export interface GraphReaderDeps {
    azure: Gateway;
    graph: ResourceGraphPort;
    clock: Clock;
    /** Called with a change in the pages that are read, and in those that are expected. */
    onPages: (read: number, expected: number) => void;
    /** Called for subscriptions whose rows are missing, in whole or in part. */
    onFailure: (subscriptions: string[], error: AzureError) => void;
}

/** Reads whole results from Resource Graph, over any number of subscriptions. */
export class GraphReader {
    private readonly quota: QueryQuota;
    private readonly limit = pLimit(QUERIES_AT_ONCE);

    /** @param locations Empty for all regions. */
    constructor(
        private readonly deps: GraphReaderDeps,
        private readonly locations: string[],
    ) {
        this.quota = new QueryQuota(deps.clock);
    }

    async all<Kind extends keyof GraphRows>(
        kind: Kind,
        subscriptions: string[],
        perQuery = SUBSCRIPTIONS_PER_QUERY,
    ): Promise<GraphRows[Kind][]> {
        const read = async (batch: string[]): Promise<GraphRows[Kind][]> => {
            this.deps.onPages(0, 1);
            const rows = await this.limit(() => this.pages(kind, batch));
            if (!(rows instanceof AzureError)) return rows;
            if (rows === TRUNCATED && batch.length > 1) return this.all(kind, batch, Math.ceil(batch.length / 2));
            this.deps.onFailure(batch, rows);
            return [];
        };
        return (await Promise.all(chunks(subscriptions, perQuery).map(read))).flat();
    }

    private async pages<Kind extends keyof GraphRows>(
        kind: Kind,
        subscriptions: string[],
    ): Promise<GraphRows[Kind][] | AzureError> {
        const { azure, graph, onPages } = this.deps;
        // A resource that is created between two pages pushes a row onto both.
        const byId = new Map<string, GraphRows[Kind]>();
        const tokens = new Set<string>();
        let skipToken: string | undefined;
        do {
            const page = await azure.read((_port, call) =>
                this.quota.spend(call, (paced) =>
                    graph.query(kind, { subscriptions, locations: this.locations }, skipToken, paced),
                ),
            );
            if (page instanceof AzureError) return page;
            const further = !skipToken && page.skipToken ? Math.ceil(page.total / (page.rows.length || 1)) - 1 : 0;
            onPages(1, further);
            if (page.truncated) return TRUNCATED;
            for (const row of page.rows) byId.set(row.id.toLowerCase(), row);
            skipToken = page.skipToken;
            if (skipToken && tokens.has(skipToken)) return ENDLESS;
            if (skipToken) tokens.add(skipToken);
        } while (skipToken);
        return [...byId.values()];
    }
}

const TRUNCATED = new AzureError(
    200,
    "ResultTruncated",
    "Resource Graph left rows out of its answer. Scan this subscription one --location at a time.",
);

const ENDLESS = new AzureError(200, "UnreadableReply", "Resource Graph's pages lead back to an earlier page.");

import { odata, type RestError, TableClient, type TableEntity, type TransactionAction } from "@azure/data-tables";
import { isRecord, parsed } from "../../provider/json";
import { networkClient, requireReadableProxy } from "../../provider/azure/sdk/network";
import { firstFew } from "../../provider/planning/collections";
import { entryKey, type LogEntry, readEntry } from "./entries";
import { storageCredential } from "./storageSignIn";
import { dayOf, type Store, type TimeRange, type Versioned, type Warn } from "./store";

/** A string property holds 64 KiB of UTF-16, and an entity 1 MiB. */
const PART_LENGTH = 32_000;
const MOST_PARTS = 15;

/** A transaction holds 100 entities and 4 MiB, with its headers. */
const BATCH_ENTITIES = 100;
const BATCH_BYTES = 3_500_000;

/** The SDK sets no limit: a request that hangs, or a long `Retry-After`, would hold the tick for ever. */
const inTime = (): { abortSignal: AbortSignal } => ({ abortSignal: AbortSignal.timeout(30_000) });

/** Azure Table Storage. A stack has one partition for its documents, and one for its log in order of time. */
export class TableStore implements Store {
    private readonly table: TableClient;
    private readonly log: string;

    constructor(
        url: URL,
        private readonly partition: string,
        env: NodeJS.ProcessEnv,
        private readonly warn?: Warn,
    ) {
        const [, account = "", name = ""] = /^(.*)\/([^/]+)\/?$/.exec(url.pathname) ?? [];
        const service = url.origin + account + url.search;
        requireReadableProxy();
        const options = { httpClient: networkClient(), allowInsecureConnection: url.protocol === "http:" };
        this.table = url.searchParams.has("sig")
            ? new TableClient(service, name, options)
            : new TableClient(service, name, storageCredential(url, env), options);
        this.log = `${partition}@log`;
    }

    async get<T>(name: string): Promise<Versioned<T> | undefined> {
        const entity = await unless([404], this.table.getEntity(this.partition, name, inTime()));
        if (!entity) return undefined;
        const text = textIn(entity);
        const value = parsed(text) as T;
        return { value, version: entity.etag, ...(value === undefined && { damaged: text }) };
    }

    async put(name: string, value: unknown, etag: string | undefined): Promise<string | undefined> {
        const entity = entityOf(this.partition, name, value);
        const create = () => this.inTable(() => this.table.createEntity(entity, inTime()));
        const written = await (etag === undefined
            ? unless([409], create())
            : unless([404, 412], this.table.updateEntity(entity, "Replace", { etag, ...inTime() })));
        if (written) return written.etag;
        // The SDK repeats a write whose reply was lost, and the repeat is then refused because of the first.
        const current = await this.get(name);
        return current && JSON.stringify(current.value) === JSON.stringify(value) ? current.version : undefined;
    }

    async remove(name: string, etag: string): Promise<void> {
        await unless([404, 412], this.table.deleteEntity(this.partition, name, { etag, ...inTime() }));
    }

    async append(entries: LogEntry[]): Promise<void> {
        // A transaction may name an entity only once.
        const byKey = new Map(entries.map((entry) => [entryKey(entry), entry]));
        await this.submit([...byKey].map(([key, entry]) => ["upsert", entityOf(this.log, key, entry), "Replace"]));
    }

    async *entries({ since = 0, until }: TimeRange = {}): AsyncIterable<LogEntry> {
        const to = until === undefined ? "9" : new Date(until).toISOString();
        const damaged: string[] = [];
        try {
            for await (const entity of this.between(new Date(since).toISOString(), to)) {
                const stored = parsed(textIn(entity));
                if (!isRecord(stored)) damaged.push(entity.rowKey);
                const entry = readEntry(stored ?? {});
                if (entry) yield entry;
            }
        } finally {
            // Also for a reader that stops early.
            if (damaged.length > 0) {
                this.warn?.(`Log entries that cannot be read are left out: ${firstFew(damaged, 3)}.`);
            }
        }
    }

    async dropDaysBefore(time: number): Promise<void> {
        const old: TransactionAction[] = [];
        for await (const { rowKey } of this.between("0", dayOf(time), ["RowKey"])) {
            old.push(["delete", { partitionKey: this.log, rowKey }]);
        }
        await this.submit(old);
    }

    private async *between(from: string, to: string, select?: string[]): AsyncIterable<TableEntity> {
        const filter = odata`PartitionKey eq ${this.log} and RowKey ge ${from} and RowKey lt ${to}`;
        let continuationToken: string | undefined;
        do {
            const pages = this.table
                .listEntities<TableEntity>({ queryOptions: { filter, select }, ...inTime() })
                .byPage({ continuationToken });
            const page = await unless([404], pages.next());
            if (!page || page.done) return;
            yield* page.value;
            continuationToken = page.value.continuationToken;
        } while (continuationToken);
    }

    private async submit(actions: TransactionAction[]): Promise<void> {
        for (const batch of batches(actions)) await this.inTable(() => this.table.submitTransaction(batch, inTime()));
    }

    /** The table is created when a write misses it, so that an identity with rights to one table alone will do. */
    private async inTable<T>(write: () => Promise<T>): Promise<T> {
        const written = await unless([404], write());
        if (written) return written;
        await this.table.createTable(inTime());
        return write();
    }
}

async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
    try {
        return await request;
    } catch (error) {
        if (statuses.includes((error as RestError).statusCode ?? 0)) return undefined;
        throw error;
    }
}

function entityOf(partitionKey: string, rowKey: string, value: unknown): TableEntity {
    const json = JSON.stringify(value);
    const entity: TableEntity = { partitionKey, rowKey };
    for (let part = 0, start = 0; start < json.length; part++) {
        if (part === MOST_PARTS) throw new Error(`"${rowKey}" has ${json.length} characters, too many for a table.`);
        // Half of a surrogate pair would not survive.
        const end = start + PART_LENGTH - (/[\ud800-\udbff]/.test(json.charAt(start + PART_LENGTH - 1)) ? 1 : 0);
        entity[`json${part}`] = json.slice(start, end);
        start = end;
    }
    return entity;
}

function textIn(entity: Record<string, unknown>): string {
    return Array.from({ length: MOST_PARTS }, (_, part) => entity[`json${part}`] as string).join("");
}

function* batches(actions: TransactionAction[]): Iterable<TransactionAction[]> {
    let batch: TransactionAction[] = [];
    let bytes = 0;
    for (const action of actions) {
        const size = Buffer.byteLength(JSON.stringify(action));
        if (batch.length === BATCH_ENTITIES || bytes + size > BATCH_BYTES) {
            yield batch;
            [batch, bytes] = [[], 0];
        }
        batch.push(action);
        bytes += size;
    }
    if (batch.length > 0) yield batch;
}

import { isDeploymentResult, type LogCursors, newEntries } from "../../autopilot/log/journal";
import { identify } from "../../autopilot/pulumi/project";
import { readBuffers } from "../../autopilot/pulumi/stackState";
import { entryKey, type LogEntry, openStore, type Store, type StoreAddress } from "../../autopilot/store";
import { readDocument } from "../../autopilot/store/documents";
import { isTickState, type TickState } from "../../autopilot/tick/recorder";
import { type BufferSnapshot, snapshotOf, type StoredBuffer } from "../../provider/state/snapshot";
import { HOLDS_FOR } from "./account";

type Entries = Iterable<LogEntry> | AsyncIterable<LogEntry>;

/** What a report reads of one stack. */
export interface StackLog {
    stack: string;
    /** The buffers as they were last read. */
    snapshots: BufferSnapshot[];
    /** Oldest first. */
    entries: Entries;
    /** What the state shows and the next tick will log: deployments and deletes since the last tick. Oldest first. */
    pending?: LogEntry[];
}

/** With what the log was read from. Secret names are not hidden in `stored`. */
export interface OpenStackLog extends StackLog {
    stored: StoredBuffer[];
    store: Store;
}

/** An entry, with the stacks whose logs have it. A buffer that was moved to another stack is in both logs. */
export type StackEntry = LogEntry & { stacks?: string[] };

/** Stacks of one name in different projects are named `PROJECT/STACK`. */
export async function openStackLogs(addresses: StoreAddress[], from: number, now: number): Promise<OpenStackLog[]> {
    const identities = await Promise.all(addresses.map(identify));
    const logs = new Map<string, OpenStackLog>();
    for (const [index, address] of addresses.entries()) {
        const { project, stack } = identities[index]!;
        const ambiguous = addresses.some(
            (other, at) => other.stack === address.stack && identities[at]!.project !== project,
        );
        const name = ambiguous ? `${project}/${stack}` : address.stack;
        const store = await openStore(address);
        let stored: StoredBuffer[] = [];
        const readState = async (): Promise<BufferSnapshot[]> => (stored = await readBuffers(address)).map(snapshotOf);
        const log = { ...(await stackLogOf(name, store, readState, from, now)), stored, store };
        // `prod` and `acme/prod` can be one stack, or two in different organisations. Their buffers tell,
        // or with none left, what their ticks have stored.
        const buffers = log.snapshots.map(({ instanceId }) => instanceId).join();
        const key = JSON.stringify([project, stack, buffers || (await store.get("memo"))?.value]);
        if (!logs.has(key)) logs.set(key, log);
    }
    return [...logs.values()];
}

export async function stackLogOf(
    stack: string,
    store: Store,
    readState: () => Promise<BufferSnapshot[]>,
    from: number,
    now: number,
): Promise<StackLog> {
    // In the other order, a buffer that is created and logged in between would seem to have been deleted.
    const cursors = await cursorsIn(store);
    const snapshots = await readState();
    const pending = newEntries(snapshots, cursors, now)
        .entries.filter((entry) => isDeploymentResult(entry) || (entry.kind === "observation" && !entry.sizes.length))
        .sort((a, b) => (entryKey(a) < entryKey(b) ? -1 : 1));
    return { stack, snapshots, pending, entries: entriesFor(store, from) };
}

/** They have no end, since a later entry can say that a buffer was deleted within the period. */
export function entriesFor(store: Store, from: number): Entries {
    return store.entries({ since: Math.max(0, from - HOLDS_FOR) });
}

async function cursorsIn(store: Store): Promise<LogCursors> {
    const stored = await readDocument<Partial<TickState>>(store, "memo", isTickState);
    return stored?.value?.bookmarks ?? {};
}

/** All the logs as one, oldest first. An entry that several have comes once. */
export async function* mergedEntries(logs: StackLog[]): AsyncIterable<StackEntry> {
    const readers = logs.flatMap(({ stack, entries, pending = [] }) =>
        [entries, pending].map((source) => ({ stack, rest: keyed(source), head: undefined as Keyed | undefined })),
    );
    let due = readers;
    try {
        for (;;) {
            for (const reader of due) reader.head = (await reader.rest.next()).value;
            const [first] = readers.flatMap(({ head }) => head ?? []).sort((a, b) => (a.key < b.key ? -1 : 1));
            if (!first) return;
            due = readers.filter(({ head }) => head?.key === first.key);
            yield { ...first.entry, stacks: due.map(({ stack }) => stack) };
        }
    } finally {
        for (const { rest } of readers) await rest.return(undefined);
    }
}

interface Keyed {
    key: string;
    entry: LogEntry;
}

async function* keyed(entries: Entries): AsyncGenerator<Keyed, undefined> {
    for await (const entry of entries) yield { key: entryKey(entry), entry };
}

import { randomUUID } from "node:crypto";
import { isRecord } from "../../provider/json";
import { type Clock, DAY } from "../../provider/runtime/clock";
import type { BufferSnapshot } from "../../provider/state/snapshot";
import { advance, type Alert, type Evidence, firingIn, type Watched } from "../alerts/alerts";
import type { CheckoutDrift } from "../alerts/checkout";
import { deliver, type UnsentNotice } from "../alerts/delivery";
import type { Receiver } from "../alerts/receivers";
import type { Interruptions } from "./interruptions";
import { type LogCursors, newEntries } from "../log/journal";
import { isListOfObjects, readDocument } from "../store/documents";
import { type AlertEntry, LOG_VERSION, type LogEntry, type NoteEntry, type TickEntry } from "../store/entries";
import { dayOf, overwrite, type Store } from "../store/store";

/** A year, and enough more to compare a month with the same one a year before. */
export const LOG_DAYS = 400;

/** Of entries and notices that could not be delivered, the newest are kept. */
const MOST_WAITING = 50;

const MOST_CHARACTERS = 2000;
/** Room for about 20 stranded reservations. The message names all their groups first. */
const MOST_FOR_IDS = 12_000;

/** What one tick stores for the next, in the store's document `memo`. */
export interface TickState {
    bookmarks: LogCursors;
    watched: Watched[];
    /** Failed ticks in a row. */
    failures: number;
    /** URNs of the buffers that the checkout was found to lack. */
    missing: string[];
    /** Stored under the name of its alert, `checkout-damage`. */
    damage?: CheckoutDrift;
    unlogged: LogEntry[];
    unsent: UnsentNotice[];
    /** The names of the receivers of the last tick that had any. */
    receivers?: string[];
    /** The names of the stack's buffers, when it last had any. */
    lastBuffers?: string[];
    /** The day on which the log was last rotated. */
    rotated?: string;
    /** How far the backend's history has been pruned. */
    pruned?: string;
    interruptions?: Interruptions;
}

/** A structured line for the process's own output. */
export type LogLine = { event: "tick" | "alert" | "warning" | "run"; stack?: string } & Record<string, unknown>;

export interface RecorderDeps {
    project?: string;
    stack: string;
    store: Store;
    clock: Pick<Clock, "now">;
    log(line: LogLine): void;
    receivers?: Receiver[];
}

type Unstamped<T> = T extends unknown ? Omit<T, "v" | "id" | "atUtc"> : never;

const emptyTickState = (): TickState => ({
    bookmarks: {},
    watched: [],
    failures: 0,
    missing: [],
    unlogged: [],
    unsent: [],
});

export function isTickState(value: unknown): boolean {
    if (!isRecord(value)) return false;
    const { bookmarks, watched, missing, unlogged, unsent } = { ...emptyTickState(), ...value };
    return isRecord(bookmarks) && Array.isArray(missing) && [watched, unlogged, unsent].every(isListOfObjects);
}

export async function readTickState(store: Store): Promise<TickState> {
    const stored = await readDocument<Partial<TickState>>(store, "memo", isTickState);
    if (stored?.damaged !== undefined) throw new Error('The store\'s "memo" is damaged. The next tick sets it aside.');
    return { ...emptyTickState(), ...stored?.value };
}

/** Writes a tick's log and alerts. No method rejects, because a failure here must not prevent a top-up. */
export class TickRecorder {
    tickState = emptyTickState();
    /** The tick state as the store has it. If it could not be read, it is not written either. */
    private stored?: string;

    private constructor(private readonly deps: RecorderDeps) {}

    static async open(deps: RecorderDeps): Promise<TickRecorder> {
        const recorder = new TickRecorder(deps);
        await recorder.trying("read the alert state", async () => {
            recorder.tickState = await readTickState(deps.store);
            recorder.stored = JSON.stringify(recorder.tickState);
        });
        return recorder;
    }

    get firing(): Alert[] {
        return firingIn(this.tickState.watched);
    }

    /** By instance id, how many attempts the log has. */
    get logged(): Record<string, number> {
        return Object.fromEntries(
            Object.entries(this.tickState.bookmarks).map(([id, { attempts }]) => [id, attempts.count]),
        );
    }

    trying(purpose: string, work: () => Promise<unknown>): Promise<void> {
        return warnIfFails(this.deps, purpose, work);
    }

    /** Queues a log entry, which the next {@link close} writes. */
    queueEntry(entry: Unstamped<AlertEntry | TickEntry | NoteEntry>): { id: string; atUtc: string } {
        const stamp = { id: randomUUID(), atUtc: new Date(this.deps.clock.now()).toISOString() };
        const stamped: LogEntry = { v: LOG_VERSION, ...stamp, ...entry };
        this.tickState.unlogged = [...this.tickState.unlogged, stamped].slice(-MOST_WAITING);
        return stamp;
    }

    /** Logs the attempts and the figures that are new in these buffers. */
    record(buffers: BufferSnapshot[], select = newEntries): Promise<void> {
        return this.trying("write the log", async () => {
            const { entries, bookmarks } = select(buffers, this.tickState.bookmarks, this.deps.clock.now());
            if (entries.length > 0) await this.deps.store.append(entries);
            // The cursors of buffers that have gone are dropped, and in a store of release 0.1.0 nothing else names them.
            this.tickState.lastBuffers ??= Object.values(this.tickState.bookmarks).map(({ name }) => name);
            this.tickState.bookmarks = bookmarks;
        });
    }

    updateAlerts(evidence: Evidence): void {
        const { tickState, deps } = this;
        const { project, stack, receivers = [] } = deps;
        // With the alerts' state unknown, each would fire again at every tick.
        if (this.stored === undefined) return;
        const conditions = evidence.conditions.map((each) => ({
            ...each,
            message: clipped(each.message, each.alert === "stranded" ? MOST_FOR_IDS : undefined),
        }));
        const { watched, changes } = advance(tickState.watched, { ...evidence, conditions }, deps.clock.now());
        tickState.watched = watched;
        // A tick that a person starts by hand often has no receivers. What it finds waits for the next that has.
        if (receivers.length > 0) tickState.receivers = receivers.map(({ name }) => name);
        const waitingFor = tickState.receivers;
        for (const { urn, ...change } of changes) {
            const { alert, state, buffer, message } = change;
            const stamp = this.queueEntry({ kind: "alert", alert, state, buffer, message });
            deps.log({ event: "alert", stack, ...change });
            if (waitingFor) tickState.unsent.push({ ...stamp, project, stack, ...change, urn, waitingFor });
        }
    }

    /** @param checkedTime A time that Azure's clock has reached. A later one could drop the whole log. */
    rotate(checkedTime: number): Promise<void> {
        return this.trying("drop the log's oldest days", async () => {
            if (this.tickState.rotated === dayOf(checkedTime)) return;
            await this.deps.store.dropDaysBefore(checkedTime - LOG_DAYS * DAY);
            this.tickState.rotated = dayOf(checkedTime);
        });
    }

    /** Delivers queued entries and notices, and saves the tick state. The next tick retries what fails. */
    async close(): Promise<void> {
        const { tickState, deps } = this;
        const warn = (message: string): void => deps.log({ event: "warning", stack: deps.stack, message });
        await this.trying("send the notices", async () => {
            tickState.unsent = (await deliver(tickState.unsent, deps.receivers ?? [], warn)).slice(-MOST_WAITING);
        });
        await this.trying("write the log", async () => {
            if (tickState.unlogged.length > 0) await deps.store.append(tickState.unlogged);
            tickState.unlogged = [];
        });
        await this.save();
    }

    save(): Promise<void> {
        const { tickState, deps } = this;
        return this.trying("save the alert state", async () => {
            const json = JSON.stringify(tickState);
            if (this.stored === undefined || this.stored === json) return;
            await overwrite(deps.store, "memo", tickState);
            this.stored = json;
        });
    }
}

export async function warnIfFails(deps: RecorderDeps, purpose: string, work: () => unknown): Promise<void> {
    try {
        await work();
    } catch (error) {
        deps.log({ event: "warning", stack: deps.stack, message: `Cannot ${purpose}: ${(error as Error).message}` });
    }
}

export function clipped(text: string, most = MOST_CHARACTERS): string {
    return text.length > most ? `${text.slice(0, most)}…` : text;
}

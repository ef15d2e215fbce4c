import { type AlertEntry, DATING_TOLERANCE, type ObservationEntry } from "../../autopilot/store/entries";
import type { BufferSnapshot } from "../../provider/state/snapshot";
import { Account, HOLDS_FOR, type Labels, upsert } from "./account";
import type { StackEntry } from "./stackLogs";
import type { Span } from "./timeline";

export interface BufferCostHistory {
    instanceId: string;
    /** The buffer's latest name. */
    name: string;
    /** The stack that had it last. */
    stack: string;
    last?: ObservationEntry;
    /** By size in lower case. */
    accounts: Map<string, Account>;
    /** Periods for which the log has nothing on this buffer, with the labels that it had before each. */
    gaps: (Span & Partial<Labels>)[];
}

/** What the log says about a period. Its size does not grow with the log's length. */
export interface CostHistory {
    /** It starts no earlier than the first observation. Absent if there is none. */
    period?: Span;
    /** The same start for each stack that has an observation. */
    loggedFrom: Map<string, number>;
    buffers: BufferCostHistory[];
    /** Requests for more capacity, by outcome. */
    purchases: Map<string, number>;
    /** How many fired, and the latest of them. */
    alerts: { count: number; latest: (AlertEntry & Pick<StackEntry, "stacks">)[] };
}

interface OpenHistory extends BufferCostHistory {
    bookedTo: number;
    /** The stacks whose logs have `last`, less those that the buffer has left since. */
    stacks: string[];
    snapshot?: BufferSnapshot;
}

const ALERTS_KEPT = 10;

/**
 * @param entries Oldest first, from {@link HOLDS_FOR} before the window on. Past the window they are read up to each
 * buffer's next observation.
 * @param snapshots They supply the labels that release 0.1.0 did not log.
 */
export async function readCostHistory(
    entries: Iterable<StackEntry> | AsyncIterable<StackEntry>,
    window: Span,
    snapshots: BufferSnapshot[] = [],
): Promise<CostHistory> {
    const buffers = new Map<string, OpenHistory>();
    const loggedFrom = new Map<string, number>();
    const purchases = new Map<string, number>();
    const alerts: CostHistory["alerts"] = { count: 0, latest: [] };
    const lastTicks = new Map<string, number>();
    let period: Span | undefined;

    for await (const entry of entries) {
        const at = Date.parse(entry.atUtc);
        const { stacks = [""] } = entry;
        const past = at >= window.to;
        if (past && ![...buffers.values()].some((buffer) => buffer.last?.sizes.length && buffer.bookedTo < window.to))
            break;
        if (entry.kind === "tick" && (entry.outcome === "checked" || entry.outcome === "updated")) {
            for (const stack of stacks) lastTicks.set(stack, at);
        } else if (past) {
            const buffer = entry.kind === "observation" && buffers.get(entry.instanceId);
            if (!buffer || staysInAnotherStack(buffer, entry)) continue;
            accrueUpTo(window.to, buffer, period as Span, knownUntil(entry, buffer, lastTicks));
        } else if (entry.kind === "observation" || entry.kind === "usage") {
            period ??= { from: Math.max(at, window.from), to: window.to };
            for (const stack of stacks) upsert(loggedFrom, stack, () => Math.max(at, window.from));
            const { instanceId, buffer: name } = entry;
            const buffer = upsert(buffers, instanceId, (): OpenHistory => {
                const snapshot = snapshots.find((one) => one.instanceId === instanceId);
                return {
                    instanceId,
                    name,
                    stack: stacks[0]!,
                    stacks,
                    snapshot,
                    accounts: new Map(),
                    gaps: [],
                    bookedTo: at,
                };
            });
            if (entry.kind === "usage") {
                accrueUpTo(at, buffer, period);
                accountOf(buffer, entry.sku, period).use(entry);
            } else if (!staysInAnotherStack(buffer, entry)) {
                accrueUpTo(at, buffer, period, knownUntil(entry, buffer, lastTicks));
                Object.assign(buffer, { name, stack: stacks[0], stacks, last: entry });
            }
        } else if (at >= window.from && entry.kind === "attempt" && entry.action === "acquire") {
            purchases.set(entry.outcome, (purchases.get(entry.outcome) ?? 0) + 1);
        } else if (at >= window.from && entry.kind === "alert" && entry.state === "firing") {
            alerts.count++;
            alerts.latest = [entry, ...alerts.latest].slice(0, ALERTS_KEPT);
        }
    }
    for (const buffer of buffers.values()) {
        accrueUpTo(window.to, buffer, period as Span);
        for (const account of buffer.accounts.values()) account.settle();
    }
    return { period, loggedFrom, buffers: [...buffers.values()], purchases, alerts };
}

/** Records that the buffer has left a stack, if the entry says so. After `pulumi state move`, another one has it. */
function staysInAnotherStack(buffer: OpenHistory, entry: ObservationEntry & StackEntry): boolean {
    const others = buffer.stacks.filter((stack) => entry.stacks?.includes(stack) === false);
    if (entry.sizes.length > 0 || others.length === 0) return false;
    Object.assign(buffer, { stack: others[0], stacks: others });
    return true;
}

/** Until when the observation before `next` is known to hold. */
function knownUntil(next: ObservationEntry, buffer: OpenHistory, lastTicks: Map<string, number>): number {
    // Release 0.1.0 did not log when a deleted buffer was last seen. Any earlier tick would have found it missing.
    const lastSeen = next.sizes.length === 0 ? Math.max(buffer.bookedTo, lastTicks.get(buffer.stack) ?? 0) : Infinity;
    const until = next.previousUntilUtc === undefined ? lastSeen : Date.parse(next.previousUntilUtc);
    return Date.parse(next.atUtc) - until > DATING_TOLERANCE ? until : Infinity;
}

function accrueUpTo(to: number, buffer: OpenHistory, period: Span, until = Infinity): void {
    const { last, gaps } = buffer;
    const from = Math.max(buffer.bookedTo, period.from);
    buffer.bookedTo = to;
    // A buffer that has left the stack is not observed again, and that is no gap.
    if (to <= from || last?.sizes.length === 0) return;

    const labels = labelsOf(buffer);
    const knownTo = Math.max(from, Math.min(to, until, last ? Date.parse(last.atUtc) + HOLDS_FOR : from));
    if (knownTo > from) {
        for (const size of last?.sizes ?? []) {
            accountOf(buffer, size.sku, period).hold({ from, to: knownTo }, size, labels);
        }
    }
    const open = gaps.at(-1);
    if (open?.to === knownTo) open.to = to;
    else if (knownTo < to) gaps.push({ from: knownTo, to, ...labels });
}

function labelsOf({ last, snapshot }: OpenHistory): Labels {
    // Tags that were made a secret after they had been logged are not shown either.
    const tags = snapshot?.secretTags ? {} : (last?.tags ?? snapshot?.tags ?? {});
    return { tags, emulated: last?.emulated ?? snapshot?.emulated };
}

function accountOf({ accounts }: BufferCostHistory, sku: string, period: Span): Account {
    return upsert(accounts, sku.toLowerCase(), () => new Account(sku, period));
}

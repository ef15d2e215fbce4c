import { groupBy } from "../../provider/planning/collections";
import type { BufferSnapshot } from "../../provider/state/snapshot";
import type { Labels } from "./account";
import { type Charge, chargesOf, type IdleAllocation } from "./charges";
import { type CostHistory, readCostHistory } from "./costHistory";
import { mergedEntries, type StackLog } from "./stackLogs";
import type { Span } from "./timeline";

export interface ReportOptions {
    window: Span;
    /** The reader asked for the window's start, so the time before the log begins is a gap. */
    startAskedFor?: boolean;
    allocateIdle?: IdleAllocation;
}

/** A gap with no buffer is one in the stack's whole log. */
export type Gap = Span & Partial<Labels> & { stack: string; buffer?: string };

/** All that is estimated from the logs. It depends on no clock, so the same sources give the same bytes. */
export interface Figures extends CostHistory, Pick<ReportOptions, "allocateIdle"> {
    stacks: string[];
    snapshots: (BufferSnapshot & { stack: string })[];
    period: Span;
    /** The part of the period from the first entry of any log on. */
    logged: Span;
    /** Whether any buffer is. Undefined if neither the log nor the state tells. */
    emulated?: boolean;
    charges: Charge[];
    gaps: Gap[];
}

export async function figuresOf(logs: StackLog[], options: ReportOptions): Promise<Figures> {
    const { window, startAskedFor, allocateIdle } = options;
    const stacks = [...new Set(logs.map(({ stack }) => stack))];
    const snapshots = logs.flatMap(({ stack, snapshots }) => snapshots.map((buffer) => ({ ...buffer, stack })));
    const history = await readCostHistory(mergedEntries(logs), window, snapshots);
    const logged = history.period ?? { from: window.to, to: window.to };
    const period = startAskedFor || !history.period ? window : logged;
    const startOf = (stack: string): number => history.loggedFrom.get(stack) ?? window.to;

    const inLog = new Set(history.buffers.map(({ instanceId }) => instanceId));
    const unlogged = snapshots.filter(({ instanceId }) => !inLog.has(instanceId));
    const gaps = [
        ...stacks.map((stack) => ({ stack, from: period.from, to: startOf(stack) })),
        ...unlogged.map(({ stack, name, emulated }) => ({
            ...logged,
            from: startOf(stack),
            stack,
            buffer: name,
            emulated,
        })),
        ...history.buffers.flatMap(({ stack, name, gaps }) => gaps.map((gap) => ({ ...gap, stack, buffer: name }))),
    ];
    const byStack = groupBy(history.buffers, ({ stack }) => stack);
    const charges = stacks.flatMap((stack) => byStack.get(stack) ?? []).flatMap((one) => chargesOf(one, allocateIdle));
    return {
        ...{ ...history, stacks, snapshots, period, logged, allocateIdle, charges },
        emulated: anyEmulated([...snapshots, ...charges]),
        gaps: gaps.filter(({ from, to }) => to > from),
    };
}

function anyEmulated(all: Partial<Labels>[]): boolean | undefined {
    const known = all.flatMap(({ emulated }) => emulated ?? []);
    return known.length === 0 ? undefined : known.includes(true);
}

/** Whether a line or a gap is emulated. One that does not say is taken to be like the rest of its stack. */
export function emulationIn({ snapshots }: Figures, stack: string, { emulated }: Partial<Labels>): boolean | undefined {
    return emulated ?? anyEmulated(snapshots.filter((buffer) => buffer.stack === stack));
}

/** The part of the period that a stack's log covers. */
export function loggedIn({ logged, loggedFrom }: Figures, stack: string): Span {
    return { from: loggedFrom.get(stack) ?? logged.from, to: logged.to };
}

export function locationOf({ account, buffer }: Pick<Charge, "account" | "buffer">): string | undefined {
    return account.location ?? buffer.last?.location;
}

export function tagsOf({ tags = {} }: Partial<Labels>): string {
    return Object.entries(tags)
        .map(([name, value]) => `${name}=${value}`)
        .join(", ");
}

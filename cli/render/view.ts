import type { AttemptReport, BufferReport, TickOutcome, TickResult } from "../../autopilot";
import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { quotaLabel } from "../../provider/planning/quotaLimits";
import type { BufferQuota } from "../../provider/state/quotaRecord";
import type { BufferRow } from "../../provider/state/state";

/** What a command has to say, in no particular format. All strings are plain text. */
export interface View {
    headline: string;
    sections: Section[];
}

export interface Section {
    title: string;
    table?: Table;
    notes: string[];
}

export interface Table {
    columns: { title: string; numeric?: boolean }[];
    rows: string[][];
}

type Column<T> = Table["columns"][number] & { cell: (item: T) => string | number | undefined };

type Place = Pick<BufferRow, "subscriptionId" | "shard" | "sku" | "zone"> & { location?: string };

/** Unknown is not zero. */
export const UNKNOWN = "?";

const OUTCOMES: Record<TickOutcome, string> = {
    idle: "Nothing is due.",
    checked: "Azure was read, and there is nothing to do.",
    updated: "Azure was read, and the work that was due was tried.",
    busy: "Someone else is working on the stack.",
    failed: "The tick stopped with an error.",
};

const ROW_COLUMNS: Column<BufferRow>[] = [
    { title: "Target", numeric: true, cell: (row) => row.targetCount },
    { title: "Held", numeric: true, cell: (row) => row.currentCount },
    { title: "In use", numeric: true, cell: (row) => row.consumedCount },
    { title: "Free", numeric: true, cell: (row) => row.availableCount },
    { title: "Status", cell: statusOf },
    { title: "Due (UTC)", cell: (row) => minuteOf(dueAt(row)) },
];

const ATTEMPT_COLUMNS: Column<AttemptReport>[] = [
    { title: "Action", cell: (attempt) => attempt.action },
    { title: "Block", numeric: true, cell: ({ from, to }) => (to > from ? `+${to - from}` : to - from) },
    { title: "Total", numeric: true, cell: (attempt) => attempt.to },
    { title: "Result", cell: ({ outcome }) => (outcome === "capacity" ? "no capacity" : outcome) },
    { title: "At (UTC)", cell: (attempt) => attempt.atUtc.slice(0, 19).replace("T", " ") },
];

export function tickView({ stack, outcome, reason, buffers }: TickResult): View {
    if (outcome === "idle") {
        const next = buffers.flatMap(({ rows }) => rows.map(dueAt)).sort()[0];
        const outlook = next ? ` The next row is due at ${minuteOf(next)} UTC.` : "";
        const why = buffers.length === 0 ? "The stack has no buffers." : OUTCOMES.idle + outlook;
        return { headline: `${stack}: idle. ${why}`, sections: [] };
    }
    const headline = `${stack}: ${outcome}. ${OUTCOMES[outcome]}`;
    if (outcome === "busy") return { headline: `${headline}\n${reason}`, sections: [] };
    return { headline, sections: buffers.flatMap((buffer) => [...writesSections(buffer), rowsSection(buffer)]) };
}

export function writesSections({ name, location, rows, attempts }: BufferReport): Section[] {
    if (attempts.length === 0) return [];
    const columns = [...placeColumns([...rows, ...attempts], location), ...ATTEMPT_COLUMNS];
    return [{ title: `${name}: latest writes`, table: tabulate(attempts, columns), notes: [] }];
}

export function rowsSection(buffer: BufferReport, shown = buffer.rows): Section {
    const places = placeColumns(buffer.rows, buffer.location);
    const reasons = shown.flatMap((row) =>
        row.reason
            ? [`${places.map(({ title, cell }) => `${title.toLowerCase()} ${cell(row)}`).join(", ")}: ${row.reason}`]
            : [],
    );
    return {
        title: summaryOf(buffer),
        table: tabulate(shown, [...places, ...ROW_COLUMNS]),
        notes: [...(buffer.halted ? [buffer.halted] : []), ...(buffer.sharingNotes ?? []), ...reasons],
    };
}

/** A status compares what is held with the target, so `healthy` gives way to what the use shows. */
export function summaryOf({ name, status, currentCount, shortfall, surplus, rows }: BufferReport): string {
    const excess = sum(rows.map(excessIn));
    const sizes = [...groupBy(rows, ({ sku, fallbackFor }) => fallbackFor ?? sku).values()];
    const full = sizes.filter(isFull);
    const fullText = full.length === sizes.length ? "nothing free" : "a size has nothing free";
    const words = [status !== "healthy" && status, excess > 0 && "overallocated", full.length > 0 && fullText];
    const counts = [
        `${currentCount} held`,
        shortfall > 0 && `${shortfall} short`,
        surplus > 0 && `${surplus} surplus`,
        excess > 0 && `${excess} with no capacity guarantee`,
    ];
    return `${name}: ${words.filter(Boolean).join(", ") || status} (${counts.filter(Boolean).join(", ")})`;
}

function excessIn({ availableCount = 0 }: BufferRow): number {
    return Math.max(0, -availableCount);
}

function isFull(rows: BufferRow[]): boolean {
    return rows.some((row) => row.currentCount) && rows.every(({ availableCount = Infinity }) => availableCount <= 0);
}

function statusOf(row: BufferRow): string {
    if (excessIn(row) === 0) return row.status;
    return row.status === "healthy" ? "overallocated" : `${row.status}, overallocated`;
}

/** Subscription and shard are shown only where they tell rows apart, and the region where one is not the buffer's. */
function placeColumns(places: Place[], home: string): Column<Place>[] {
    const varies = ({ cell }: Column<Place>): boolean => new Set(places.map(cell)).size > 1;
    const holders: Column<Place>[] = [
        { title: "Subscription", cell: (place) => place.subscriptionId },
        { title: "Shard", numeric: true, cell: (place) => place.shard },
    ];
    return [
        ...holders.filter(varies),
        { title: "Size", cell: (place) => place.sku },
        ...(places.some(({ location = home }) => location !== home)
            ? [{ title: "Region", cell: (place: Place) => place.location ?? home }]
            : []),
        { title: "Zone", cell: (place) => place.zone ?? "regional" },
    ];
}

export function tabulate<T>(items: T[], columns: Column<T>[]): Table {
    return {
        columns: columns.map(({ title, numeric }) => ({ title, numeric })),
        rows: items.map((item) => columns.map(({ cell }) => String(cell(item) ?? UNKNOWN))),
    };
}

function dueAt({ nextCheckUtc, nextAttemptUtc }: BufferRow): string {
    return nextAttemptUtc && nextAttemptUtc > nextCheckUtc ? nextAttemptUtc : nextCheckUtc;
}

function minuteOf(utc: string): string {
    return utc.slice(0, 16).replace("T", " ");
}

/** Each quota's limit and use, and its request or case. */
export function quotaSections({ name, location, quotas = [], quotaNotes = [] }: BufferReport): Section[] {
    if (quotas.length + quotaNotes.length === 0) return [];
    const holder: Column<BufferQuota> = { title: "Subscription", cell: (quota) => quota.subscriptionId };
    const region: Column<BufferQuota> = { title: "Region", cell: (quota) => quota.location ?? location };
    const table = tabulate(quotas, [
        ...(new Set(quotas.map(holder.cell)).size > 1 ? [holder] : []),
        ...(quotas.some((quota) => quota.location) ? [region] : []),
        { title: "Quota", cell: (quota) => quotaLabel(quota.name) },
        { title: "Limit", numeric: true, cell: (quota) => quota.limit },
        { title: "In use", numeric: true, cell: (quota) => quota.used },
        { title: "Request", cell: requestOf },
    ]);
    return [{ title: `${name}: vCPU quota`, table, notes: quotaNotes }];
}

function requestOf({ request, supportCase }: BufferQuota): string {
    if (!request) return "none";
    const escalated = supportCase ? [", case", supportCase.number, supportCase.state].filter(Boolean).join(" ") : "";
    return `${request.limit} ${request.state}${escalated}`;
}

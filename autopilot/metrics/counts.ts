import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { weighted } from "../../provider/planning/rows";
import { type BufferSnapshot, monthlyCostOfRows, type RowSnapshot } from "../../provider/state/snapshot";
import { freeIn } from "../alerts/figures";

/** Sums over rows. A sum is absent if any of its rows' figures is unknown. */
export interface Counts {
    target: number;
    /** At each row's last good read. */
    held?: number;
    /** Missing instances. One row's surplus does not make up for another's shortfall. */
    short?: number;
    used?: number;
    /** Held and unused. One row's excess of VMs does not use another's reservation. */
    free?: number;
    /** Running VMs beyond what their rows hold. */
    overallocated?: number;
    /** Rows whose use is unknown. */
    unknownRows: number;
    /** Of the row that was read longest ago. */
    readAt?: number;
    shortSince?: number;
}

/** One size in one region, over all subscriptions and shards. */
export interface SizeCounts extends Counts {
    location: string;
    sku: string;
    /** Absent on a fallback. For a size with fallbacks, less what is free on those, by weight. */
    minFree?: number;
    /** Dollars. Absent if the price or the use is unknown. */
    idleMonthlyCost?: number;
    /** By physical zone, since subscriptions number zones differently. */
    zones: (Counts & { zone: string })[];
}

export function sizeCountsOf(buffer: BufferSnapshot): SizeCounts[] {
    return [...groupBy(buffer.rows, ({ location, sku }) => `${location} ${sku}`).values()].map((rows) => {
        const [{ location, sku }, counts] = [rows[0]!, countsOf(rows)];
        return {
            ...{ location, sku, minFree: rows[0]!.fallbackFor ? undefined : minFreeOf(buffer, sku), ...counts },
            idleMonthlyCost: counts.used === undefined ? undefined : monthlyCostOfRows(rows, (row) => row.idle),
            zones: [...groupBy(rows, zoneOf)].map(([zone, inZone]) => ({ zone, ...countsOf(inZone) })),
        };
    });
}

function minFreeOf({ minFree, rows }: BufferSnapshot, sku: string): number | undefined {
    const onFallbacks = weighted(rows, (row) => (row.fallbackFor === sku ? freeIn(row) : 0));
    return minFree[sku] && Math.max(0, minFree[sku] - onFallbacks);
}

function zoneOf(row: RowSnapshot): string {
    return row.physicalZone ?? row.zone ?? (isUnplaced(row) ? "unplaced" : "regional");
}

/** It has no reservation to read, so it is known to hold nothing. */
function isUnplaced({ unplaced, reservationId }: RowSnapshot): boolean {
    return unplaced !== undefined && reservationId === undefined;
}

function countsOf(rows: RowSnapshot[]): Counts {
    const placed = rows.filter((row) => !isUnplaced(row));
    const unknownRows = placed.filter((row) => row.consumedCount === undefined).length;
    const isHeldKnown = placed.every((row) => row.currentCount !== undefined);
    const total = (isKnown: boolean, count: (row: RowSnapshot) => number): number | undefined =>
        isKnown ? sum(rows.map(count)) : undefined;
    const isUseKnown = isHeldKnown && unknownRows === 0;
    return {
        target: sum(rows.map((row) => row.targetCount)),
        held: total(isHeldKnown, (row) => row.held),
        short: total(isHeldKnown, (row) => row.missing),
        used: total(isUseKnown, (row) => row.consumedCount ?? 0),
        free: total(isUseKnown, freeIn),
        overallocated: total(isUseKnown, (row) => Math.max(0, (row.consumedCount ?? 0) - row.held)),
        unknownRows,
        readAt: earliest(placed.map((row) => row.readAt)),
        shortSince: earliest(rows.filter((row) => row.missing).flatMap((row) => row.shortSince ?? [])),
    };
}

function earliest(times: (number | undefined)[]): number | undefined {
    if (times.length === 0 || !times.every((time) => time !== undefined)) return undefined;
    return times.reduce((a, b) => Math.min(a, b));
}

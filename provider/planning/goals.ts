import type { BufferState, Row } from "../state/state";
import { fillLowestFirst, sum } from "./apportion";
import { groupBy } from "./collections";
import { demandsOf, shardKey } from "./demands";
import { covering, fitting, held, missing, ownTarget, weighted } from "./rows";

/** A first choice that no zone offers. It leaves its room under `maxCount` to its fallbacks. */
export function isClosed(row: Row): boolean {
    return row.unplaced !== undefined && row.growsTo === 0 && !row.reservationId;
}

/** The most that a row may hold, going by what the state knows. */
export function mostHeld(row: Row): number {
    if (isClosed(row)) return 0;
    // A run that died may have filled a row that has not been readable since.
    const unread = row.currentCount === undefined || row.fault?.kind === "unread" ? row.targetCount : 0;
    return Math.max(held(row), unread, row.atMost ?? 0, row.unproven?.count ?? 0);
}

/** Rows first buy for themselves, then for the zones that stayed starved, and then each fallback by its rank, from 1. */
export type Purpose = "own" | "cover" | number;

export function purposesOf({ sizes }: Pick<BufferState, "sizes">): Purpose[] {
    const ranks = Math.max(0, ...sizes.map((size) => size.fallbacks?.length ?? 0));
    return ["own", "cover", ...Array.from({ length: ranks }, (_, index) => index + 1)];
}

/**
 * How far each short row may grow under its size's `maxCount`. Where that binds, what is left goes first to the rows
 * with least headroom. Rows that can buy nothing are left out.
 */
export function goalsFor(
    state: BufferState,
    purpose: Purpose,
    most: (row: Row) => number = mostHeld,
): Map<Row, number> {
    const goals = new Map<Row, number>();
    const targetOf = (row: Row): number =>
        Math.min(row.growsTo ?? Infinity, purpose === "own" ? ownTarget(row) : row.cover ? row.targetCount : 0);
    for (const { ceiling, rows: all, offerings } of demandsOf(state)) {
        let room = ceiling - weighted(all, most);
        if (room < 0) continue;
        const unknown = offerings.length > 1 ? unknownByShard(all, most) : undefined;
        const rank = purpose === "cover" ? 0 : purpose;
        for (const { rows, weight } of rank === "own" ? offerings : offerings.slice(rank, rank + 1)) {
            const short = rows.filter(
                (row) => held(row) < targetOf(row) && !row.unplaced && row.fault?.kind !== "blocked",
            );
            const wants = new Map(short.map((row) => [row, Math.max(0, targetOf(row) - most(row))]));
            for (const [key, rows] of unknown ? groupBy(short, shardKey) : []) {
                // What another choice may hold already is not bought again, however high `maxCount` is.
                const lacking = weighted(rows, (row) => targetOf(row) - held(row)) - (unknown?.get(key) ?? 0);
                limitWants(wants, rows, covering(lacking, weight));
            }
            if (rank !== "own" && rank > 0) leaveRoomForOtherShards(wants, all, room, weight);
            const extras = fillLowestFirst(
                fitting(room, weight),
                short.map((row) => ({
                    height: most(row) - (row.consumedCount ?? 0),
                    wants: wants.get(row) ?? 0,
                })),
            );
            room -= sum(extras) * weight;
            short.forEach((row, index) => {
                const goal = Math.min(targetOf(row), most(row) + (extras[index] ?? 0));
                if (goal > held(row)) goals.set(row, goal);
            });
        }
    }
    return goals;
}

function limitWants(wants: Map<Row, number>, rows: Row[], most: number): number {
    const counts = fillLowestFirst(
        most,
        rows.map((row) => ({ height: 0, wants: wants.get(row) ?? 0 })),
    );
    rows.forEach((row, index) => wants.set(row, counts[index] ?? 0));
    return sum(counts);
}

/** A heavy instance can take a shard past its level. That may use only the room that no other shard lacks. */
function leaveRoomForOtherShards(wants: Map<Row, number>, all: Row[], room: number, weight: number): void {
    const gaps = new Map([...groupBy(all, shardKey)].map(([key, rows]) => [key, weighted(rows, missing)]));
    const lacking = sum([...gaps.values()]);
    if (lacking === 0) return;
    let spare = Math.max(0, room - lacking);
    for (const [key, rows] of groupBy([...wants.keys()], shardKey)) {
        const gap = gaps.get(key) ?? 0;
        spare -= Math.max(0, limitWants(wants, rows, fitting(gap + spare, weight)) * weight - gap);
    }
}

/** By shard key, the weighted count that may be held toward the level besides what is known. */
export function unknownByShard(rows: Row[], most: (row: Row) => number = mostHeld): Map<string, number> {
    const unknown = (row: Row): number =>
        Math.max(0, Math.min(most(row), row.fallbackFor ? Infinity : row.targetCount) - held(row));
    const declared = rows.filter((row) => !row.undeclared);
    return new Map([...groupBy(declared, shardKey)].map(([key, ofShard]) => [key, weighted(ofShard, unknown)]));
}

export function allGoals(state: BufferState): Map<Row, number> {
    return new Map(purposesOf(state).flatMap((purpose) => [...goalsFor(state, purpose)]));
}

/** The short rows that `maxCount` leaves room for. */
export function rowsWithRoom(state: BufferState): Set<Row> {
    return new Set(allGoals(state).keys());
}

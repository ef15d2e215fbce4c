import type { Backoff, Fault, Row, RowFields, RowTarget } from "./state";

/** The stages of a row's life, and every change of a row. Elsewhere a row is read-only. */

export type RowLife =
    /** It has no group or zone yet; a person must clear its place; or its last read failed. Nothing is written. */
    | { stage: "unplaced" | "blocked" | "unread"; why: string }
    /** Its reservation is `Failed`, or an operation on it has not been seen to finish. */
    | { stage: "failed" | "running" }
    /** It has never been read. */
    | { stage: "new" }
    /** Its count is known, and may be changed. */
    | { stage: "ready" };

export function lifeOf({ unplaced, fault, condition, currentCount }: Row): RowLife {
    if (unplaced) return { stage: "unplaced", why: unplaced };
    if (fault?.kind === "blocked" || fault?.kind === "unread") return { stage: fault.kind, why: fault.message };
    if (condition) return { stage: condition };
    return { stage: currentCount === undefined ? "new" : "ready" };
}

/** Only a read that comes through ends these faults. */
export function awaitsRead({ fault }: { fault?: Fault }): boolean {
    return fault?.kind === "unread" || fault?.kind === "blocked";
}

type ReservationField = "reservationId" | "condition" | "leftFailed" | "lost" | "writeTime";
type UseField = "consumedCount" | "consumers" | "attached";
type ScheduleField = "spare" | "status" | "reason" | "nextCheck" | "intervalMs";
type RoleField = "fallbackFor" | "weight";

function change(row: Row, fields: Partial<RowFields>): void {
    Object.assign(row, fields);
}

/** What planning and scheduling have decided for it. */
export function recordDecision(row: Row, decided: Partial<RowTarget & Pick<Row, ScheduleField>>): void {
    change(row, decided);
}

/** At the end of a tick's refresh or of a deployment. `readAt` is absent if the run has no good read of the row. */
export function recordTimes(row: Row, readAt: number | undefined, now: number): void {
    const isShort = (row.currentCount ?? 0) + (row.covered ?? 0) < row.targetCount;
    change(row, { readAt: readAt ?? row.readAt, shortSince: isShort ? (row.shortSince ?? now) : undefined });
}

/** With no fault, nothing holds the row back any more. */
export function recordFault(row: Row, fault?: Fault, backoff?: Backoff): void {
    change(row, { fault, backoff });
}

export function recordShort(row: Row, backoff: Backoff, refused: boolean): void {
    change(row, { backoff, fault: undefined, starved: refused || row.starved });
}

export function recordFilled(row: Row): void {
    change(row, { starved: undefined, leftFailed: undefined });
}

/** What Azure's replies have shown, in fields that no other field of the row follows from. */
export function recordSeen(row: Row, seen: Partial<Pick<Row, ReservationField | UseField | RoleField>>): void {
    change(row, seen);
}

/** Until it is read, the row may hold this many. */
export function recordBound(row: Row, count: number): void {
    if (count > Math.max(row.currentCount ?? 0, row.atMost ?? 0)) change(row, { atMost: count });
}

/** Someone else's group or reservation is where the row's would be. */
export function recordBlocked(row: Row, message: string): void {
    change(row, {
        fault: { kind: "blocked", message },
        currentCount: 0,
        reservationId: undefined,
        condition: undefined,
    });
}

/**
 * A read that is not stale.
 * @param count Absent while an operation runs, and for a `Failed` reservation whose last good count is unknown.
 * @param asked What the reservation was last asked to hold.
 * @param settledAt Reads that show a fall are believed if it was first seen before this.
 */
export function recordRead(row: Row, read: { count?: number; asked: number; now: number; settledAt: number }): void {
    const { count, asked, now, settledAt } = read;
    const before = row.currentCount ?? 0;
    if (count !== undefined) {
        change(row, { currentCount: count });
        if (row.unproven && (count >= row.unproven.count || row.unproven.at <= settledAt)) recordProven(row);
        if (count > before) change(row, { spare: undefined });
        if (count < before)
            change(row, {
                unproven: { count: Math.max(before, row.unproven?.count ?? 0), at: now },
                backoff: undefined,
            });
    }
    change(row, { atMost: asked > (row.currentCount ?? 0) ? asked : undefined });
}

/** The count that was read is the true one. */
export function recordProven(row: Row): void {
    change(row, { unproven: undefined });
}

export function recordWrite(
    row: Row,
    write: Pick<Row, "reservationId" | "currentCount" | "writtenAt" | "writeTime">,
): void {
    change(row, { ...write, condition: undefined, atMost: undefined });
    if ((write.currentCount ?? 0) >= (row.unproven?.count ?? 0)) recordProven(row);
}

/** A write whose end was not seen may have left either count. */
export function recordUnknownWrite(row: Row, count: number, now: number): void {
    change(row, { condition: "running" });
    if (count > (row.currentCount ?? 0)) change(row, { unproven: { count, at: now } });
}

/** A refused write may have left the reservation `Failed`. This is the count to write back. */
export function recordLastGood(row: Row, currentCount: number): void {
    change(row, { currentCount });
}

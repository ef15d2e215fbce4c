import { describeFault } from "../azure/errors";
import { nameOf, reservationId, sameName, subscriptionOf } from "../azure/ids";
import { AzureError, type Reservation } from "../azure/port";
import { isLossRecent } from "../planning/losses";
import { reservationName } from "../planning/names";
import { held } from "../planning/rows";
import { withFall } from "../planning/surplus";
import { countTag, ownTags } from "../planning/tags";
import { HOUR, MINUTE, SECOND } from "../runtime/clock";
import { awaitsRead, recordBlocked, recordBound, recordFault, recordRead, recordSeen } from "../state/rowLife";
import type { Row } from "../state/state";
import { isDeleted } from "./deleted";
import { GROUP_LAG } from "./lag";
import { backOff, hasOwnTag, momentOf, type Run } from "./run";

/** What one read of a reservation means for its row. */

/** After this long, a read that still shows a fall is not lagging. */
const LONGEST_LAG = 5 * MINUTE;

export function phaseOf(reservation: Reservation): "ready" | "failed" | "running" {
    const state = reservation.provisioningState.toLowerCase();
    if (state === "succeeded") return "ready";
    return state === "failed" || state === "canceled" ? "failed" : "running";
}

export function writeTagOf(reservation: Reservation | undefined): number | undefined {
    return reservation && countTag(ownTags(reservation.tags).at);
}

export function idOf(run: Run, row: Row): string {
    return (
        row.reservationId ??
        reservationId(run.observed.groupOf(row)?.record.id ?? "", reservationName(row.sku, row.zone))
    );
}

export async function fetchRow(run: Run, row: Row): Promise<Reservation | undefined | AzureError> {
    const [id, group, readAt] = [idOf(run, row), run.observed.groupOf(row), run.clock.now()];
    const live = await run.azure.find((port, call) => port.getReservation(id, call), row.subscriptionId);
    return live && !(live instanceof AzureError) && group && isDeleted(group.record, live, readAt) ? undefined : live;
}

/** When the buffer last wrote the row's reservation, or 0. */
export function lastWriteOf(row: Row): number {
    return row.writeTime ?? row.writtenAt ?? 0;
}

/** Whether the read shows the reservation as it was before a write that is known to have succeeded. */
export function isStale(run: Run, row: Row, live: Reservation | undefined): boolean {
    if (row.writtenAt === undefined) return false;
    const age = run.clock.now() - lastWriteOf(row);
    const at = writeTagOf(live);
    if (!live) return run.observed.confirmed.has(row) || age < GROUP_LAG;
    if (at === undefined) return age < 2 * MINUTE;
    const stillRunning = at === row.writtenAt && phaseOf(live) === "running" && live.capacity === held(row);
    return age < HOUR && (at < row.writtenAt || stillRunning);
}

/** What a `Failed` reservation held before the write that failed. */
function lastGoodCount(row: Row, live: Reservation): number | undefined {
    const { from, to } = ownTags(live.tags);
    const current = live.view?.currentCapacity || undefined;
    if (countTag(to) !== live.capacity) return current;
    // The tags are those of an increase that succeeded, so its `from` is no longer the last good count.
    return writeTagOf(live) === row.writtenAt ? (current ?? live.capacity) : (countTag(from) ?? current);
}

export function recordUnread(run: Run, row: Row, cause: AzureError | string, moment = momentOf(run)): void {
    const message =
        typeof cause === "string" ? cause : `It could not be read, so nothing is written. ${describeFault(cause)}`;
    const retryAfterMs = typeof cause === "string" ? 0 : cause.extra.retryAfterMs;
    backOff(run, row, { kind: "unread", message, retryAfterMs }, moment);
    run.observed.recordUnread(row);
    recordSeen(row, { consumedCount: undefined, consumers: undefined });
    const allowedFor = run.observed.allowedFor(row);
    if (allowedFor > row.targetCount) recordBound(row, allowedFor);
}

export function recordForeign(run: Run, row: Row, live: Reservation): void {
    const message =
        `Reservation "${nameOf(live.id).toLowerCase()}" is in its place, and the buffer did not create it. ` +
        "Delete it, or add its group's id to adopt.";
    recordBlocked(row, message);
    run.observed.recordRead(row, undefined);
}

/** Brings the row up to date with a read that is not stale. Undefined means that there is no reservation. */
export function takeReading(run: Run, row: Row, live: Reservation | undefined): void {
    const phase = live ? phaseOf(live) : "ready";
    if (live && !sameName(row.reservationId, live.id)) {
        const name = reservationName(row.sku, row.zone);
        const group = run.observed.groupOf(row)?.record.id ?? "";
        recordSeen(row, {
            reservationId: reservationId(group, sameName(name, nameOf(live.id)) ? name : nameOf(live.id)),
        });
    }
    if (live && phase === "ready" && !live.view) {
        recordSeen(row, { condition: undefined });
        recordUnread(run, row, "Azure sent no instance view, so what it holds and what runs on it are unknown.");
        // It counts toward `maxCount` all the same.
        return recordBound(row, live.capacity);
    }
    recordReadable(run, row, live);
    if (!live) recordSeen(row, { reservationId: undefined });
    recordSeen(row, {
        condition: phase === "ready" ? undefined : phase,
        consumedCount: live ? live.view?.allocated.length : 0,
        consumers: consumersOf(row, live?.view?.allocated ?? []),
        attached: row.undeclared && live?.associated.length ? true : undefined,
    });

    const [before, now] = [held(row), run.clock.now()];
    const count = !live ? 0 : phase === "failed" ? lastGoodCount(row, live) : live.view?.currentCapacity;
    const asked = phase === "failed" && count !== undefined ? 0 : (live?.capacity ?? 0);
    recordRead(row, { count: phase === "running" ? undefined : count, asked, now, settledAt: now - LONGEST_LAG });
    if (held(row) < before) {
        run.observed.fallen.add(row);
        run.state.releases = withFall(run.state.releases, row, before - held(row), now);
    }
    if (phase === "ready") recordSeen(row, { lost: lossAfterRead(run, row, live, before) });
    if (phase === "failed" && count === undefined) {
        const message =
            "The reservation is Failed and its last good count is unknown. Find the earlier sku.capacity in the " +
            "resource's change history, and set it back by hand.";
        recordFault(row, { kind: "blocked", message }, row.backoff);
    }
}

function lossAfterRead(run: Run, row: Row, live: Reservation | undefined, before: number): Row["lost"] {
    const now = run.clock.now();
    const recent = isLossRecent({ ...row, currentCount: before }, now) ? row.lost : undefined;
    if (held(row) < before) {
        // A killed run's release is in no state, but it is in the tags.
        const released = live && writeTagOf(live) !== row.writtenAt && countTag(ownTags(live.tags).to) === held(row);
        // A reservation that was just created can be missing from a read.
        const lagging = !live && now - lastWriteOf(row) < LONGEST_LAG;
        return released || lagging ? row.lost : { from: Math.max(before, recent?.from ?? 0), to: held(row), at: now };
    }
    // It is back with no write of the buffer's, so the read that showed the fall may have been stale.
    if (row.lost && before < row.lost.from && held(row) >= row.lost.from && (writeTagOf(live) ?? 0) < row.lost.at)
        return undefined;
    // A person's refresh of an unchanged buffer must show no drift.
    return run.context.unattended ? recent : row.lost;
}

/** Counts in a map, so that neither the order of Azure's list nor a VM that replaces another shows as drift. */
function consumersOf(row: Row, vmIds: string[]): Row["consumers"] {
    const counts: Record<string, number> = {};
    for (const id of vmIds.map((vm) => subscriptionOf(vm) || "hidden").sort()) counts[id] = (counts[id] ?? 0) + 1;
    return Object.keys(counts).some((id) => id !== row.subscriptionId) ? counts : undefined;
}

/** A read came through, which ends the faults that only a read can end. */
export function recordReadable(run: Run, row: Row, live: Reservation | undefined): void {
    if (awaitsRead(row)) recordFault(row);
    run.observed.recordRead(row, live?.tags);
}

/**
 * Reads one row directly, as every write must just before it. False if that left it unknown.
 * @param mayLag Accept a lagging read of a row whose count this run has itself confirmed.
 */
export async function reread(run: Run, row: Row, mayLag = false): Promise<boolean> {
    for (let wait = SECOND; ; wait *= 2) {
        const live = await fetchRow(run, row);
        if (live instanceof AzureError) {
            recordUnread(run, row, live);
            return false;
        }
        if (!isStale(run, row, live)) {
            const foreign = live && !row.reservationId && (!hasOwnTag(run, live) || !sameName(live.sku, row.sku));
            if (foreign) recordForeign(run, row, live);
            else takeReading(run, row, live);
            return !awaitsRead(row);
        }
        if (mayLag && run.observed.confirmed.has(row)) return true;
        if (wait > 32 * SECOND || !(await run.azure.pause(wait))) {
            recordUnread(run, row, "Azure's reads do not yet show the last write, so nothing more is written.");
            return false;
        }
    }
}

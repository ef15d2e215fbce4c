import type { RunContext } from "../protocol/runContext";
import type { BufferState, GroupRecord, Row } from "../state/state";
import { isTriedAtEveryTick, mayAttempt, reached } from "./clocks";
import { hasWrongTimes } from "./wrongTimes";
import { rowsWithRoom } from "./goals";
import { isQuotaBlocked } from "./quotaLimits";
import { quotasToFollow, quotasToRaise } from "./quotaRaises";
import { groupKeyOf, keyText } from "./rows";
import { levelAt } from "./shares";
import { isLeftover, releasesFor } from "./surplus";

/** What there is to look at and to do. `tick`, `read`, `diff` and `update` all ask here. */

/** Whether a tick should refresh the buffer. */
export function isDue(state: BufferState, now: number, run: RunContext): boolean {
    if (run.forced || windowMoved(state, now) || isMemberCheckDue(state, now, run)) return true;
    if (hasWrongTimes(state, now)) return true;
    if (quotasToFollow(state, now, run).length > 0) return true;
    return state.rows.some((row) => isRowDue(row, now, run)) || hasBufferLevelWork(state, now, run);
}

/** Whether `up` has something to do, going by the last read. */
export function hasWork(state: BufferState, now: number, run: RunContext): boolean {
    if ((state.halted || state.ambiguousWaits) && !run.unattended) return true;
    return (
        (!state.halted && windowMoved(state, now)) ||
        rowsWithWork(state, now, run).length > 0 ||
        hasBufferLevelWork(state, now, run)
    );
}

export function isRowDue(row: Row, now: number, run: RunContext): boolean {
    if (row.unplaced && !row.reservationId) return false;
    if (row.condition || run.forced) return true;
    return (isTriedAtEveryTick(row) || reached(row.nextCheck, row.intervalMs, now, run)) && mayAttempt(row, now, run);
}

/** A schedule window has opened or closed since the targets were set. */
export function windowMoved(state: BufferState, now: number): boolean {
    return state.sizes.some((size) => levelAt(size, now) !== state.levels[size.sku]?.level);
}

export function isMemberCheckDue({ memberCheck }: BufferState, now: number, run: RunContext): boolean {
    return memberCheck !== undefined && (run.forced || reached(memberCheck.at, memberCheck.waitMs, now, run));
}

export function rowsWithWork(state: BufferState, now: number, run: RunContext): Row[] {
    if (state.halted?.kind === "claimed") return [];
    const withRoom = state.paused ? new Set<Row>() : rowsWithRoom(state);
    return state.rows.filter((row) => {
        // A person may just have cleared what blocked it.
        if (row.fault?.kind === "blocked") return !run.unattended;
        if (row.condition) return true;
        if (state.halted || row.unplaced || !mayAttempt(row, now, run)) return false;
        if (row.fault?.kind === "unread") return true;
        // The read that missed its reservation may have lagged. A tick's refresh reads again, and a person's `up` has none.
        if (row.unproven && !row.reservationId && !run.unattended) return true;
        // A tick has just read the quota. A person may have raised it since it was last read.
        if (withRoom.has(row) && !(run.unattended && isQuotaBlocked(state, row))) return true;
        return row.undeclared ? !state.paused && isLeftover(row) : !row.reservationId && !row.unproven;
    });
}

export function groupsWithWork(state: BufferState, now: number, run: RunContext): GroupRecord[] {
    if (state.halted) return [];
    let occupied: Set<string> | undefined;
    return state.groups.filter((group) => {
        if (!mayAttempt(group, now, run)) return false;
        if (group.outdated || group.unshared || (group.overshared && !run.unattended)) return true;
        if (!group.undeclared) return !group.exists;
        occupied ??= new Set(state.rows.map((row) => groupKeyOf(row)));
        return !occupied.has(keyText(group)) && !group.kept;
    });
}

export function rowsToRelease(state: BufferState, now: number, run: RunContext): Row[] {
    return [...releasesFor(state, now).keys()].filter((row) => mayAttempt(row, now, run));
}

function hasBufferLevelWork(state: BufferState, now: number, run: RunContext): boolean {
    if (state.layoutOutdated && !state.halted) return true;
    if (quotasToRaise(state, now, run).length > 0) return true;
    return groupsWithWork(state, now, run).length > 0 || rowsToRelease(state, now, run).length > 0;
}

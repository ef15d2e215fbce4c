import { nextCheckOf, reached } from "../planning/clocks";
import { nonEmpty } from "../planning/collections";
import { rowsWithRoom } from "../planning/goals";
import { plan } from "../planning/plan";
import { isQuotaBlocked } from "../planning/quotaLimits";
import { mayExist, timingOf } from "../planning/rows";
import { totalsOf } from "../planning/status";
import { isLeftover, releasesFor } from "../planning/surplus";
import { ownTags, runTagIn } from "../planning/tags";
import { awaitsRead, recordDecision, recordFault, recordTimes } from "../state/rowLife";
import type { Backoff, Row } from "../state/state";
import { unfinishedTakeover } from "./control";
import { dropOldDeleted } from "./deleted";
import { isKept } from "./groups";
import type { GroupState } from "./observed";
import { momentOf, replan, type Run } from "./run";
import { profileGap } from "./sharing";
import { hasOutdatedTags, hasWantedTags } from "./wantedTags";

/** Leaves the state as the next run needs it: what is still to do, and why. */
export function conclude(run: Run): void {
    const { state } = run;
    state.rows = state.rows.filter((row) => !row.undeclared || mayExist(row));
    replan(run);
    for (const group of run.observed.groups.filter((group) => group.read === "done")) concludeGroup(run, group);
    if (!state.groups.some((group) => group.outdated)) state.retiredTags = undefined;
    state.takingOver = unfinishedTakeover(run);

    const waiting = new Set([
        ...(state.paused ? [] : rowsWithRoom(state)),
        ...releasesFor(state, run.clock.now()).keys(),
    ]);
    for (const row of state.rows) {
        const missing = !row.undeclared && !row.reservationId;
        const stuck = row.condition ?? awaitsRead(row);
        const toDelete = !state.paused && isLeftover(row);
        if (!waiting.has(row) && !missing && !stuck && !toDelete) recordFault(row, undefined, keptBackoff(run, row));
        // It waits for quota and for no clock.
        if (!row.fault && row.backoff && isQuotaBlocked(state, row)) recordFault(row);
    }
    // A zone whose fault was just cleared can take over another's cover.
    const { targets, statuses } = plan(state, run.clock.now());
    for (const [row, [status, reason]] of statuses()) recordDecision(row, { status, reason });
    for (const [row, target] of targets) recordDecision(row, target);
    Object.assign(state, totalsOf(state.rows));
}

/** A fallback's starved zones take turns, and a turn must not come before a zone's wait is over. */
function keptBackoff({ clock }: Run, { starved, fault, backoff, shortfallSince }: Row): Backoff | undefined {
    return starved && shortfallSince && !fault && backoff?.waitMs && backoff.until > clock.now() ? backoff : undefined;
}

function concludeGroup(run: Run, group: GroupState): void {
    const { record, live } = group;
    if (!live) {
        Object.assign(record, { runTag: undefined, outdated: undefined, unshared: undefined, overshared: undefined });
        if (record.undeclared && !group.rows.some(mayExist)) run.observed.forget(group);
        return;
    }
    if (run.observed.trust === "fresh" && !group.written) record.runTag = runTagIn(live);
    if ((record.searchedRunTag ?? 0) <= (record.runTag ?? 0)) record.searchedRunTag = undefined;
    // A person's refresh of an unchanged buffer must show no drift.
    if (group.written || run.context.unattended) dropOldDeleted(record, run.clock.now());
    const { claimedGroup, instanceId } = run.state;
    const unclaimed = claimedGroup
        ? claimedGroup === record.id && ownTags(live.tags).claim !== instanceId
        : !record.undeclared;
    const outdated = unclaimed || !hasWantedTags(run, group) || group.rows.some((row) => hasOutdatedTags(run, row));
    const { missing, extra } = profileGap(run, group);
    record.outdated = outdated || undefined;
    record.unshared = nonEmpty(missing);
    const deleted = record.deletedConsumers?.filter(
        (id) => !live.consumers.includes(id) && (group.written || missing.includes(id)),
    );
    record.deletedConsumers = nonEmpty(deleted);
    record.overshared = nonEmpty(extra);
    record.kept = (record.undeclared && isKept(run, group)) || undefined;
    if (!outdated && missing.length + extra.length === 0 && !record.undeclared)
        record.fault = record.backoff = undefined;
}

/** Says when to look again. A group's rows are read together, so they are also scheduled together. */
export function schedule(run: Run): void {
    const isCalm = (row: Row): boolean =>
        !run.observed.fallen.has(row) &&
        (["healthy", "surplus", "paused", "capped"].includes(row.status) || row.fault?.kind === "blocked");
    for (const group of run.observed.groups) {
        const moment = momentOf(run);
        for (const row of group.rows)
            recordTimes(row, run.observed.isRead(row) && !awaitsRead(row) ? moment.now : undefined, moment.now);
        if (!group.read) {
            // The run did not get to it. Whatever is amiss there is due at once.
            for (const row of group.rows)
                if (!isCalm(row) && !row.backoff)
                    recordDecision(row, { nextCheck: Math.min(row.nextCheck, moment.now) });
            continue;
        }
        // The `up` of a tick follows its refresh, and must not relax the interval a second time.
        const wasDue = group.rows.some((row) => reached(row.nextCheck, row.intervalMs, moment.now, run.context));
        for (const row of group.rows) {
            const relaxes = isCalm(row) && run.context.unattended;
            if (wasDue || !relaxes) recordDecision(row, nextCheckOf(row, timingOf(run.state, row), relaxes, moment));
        }
    }
}

import { CorrectedClock, describeSkew, HOUR, isFuture } from "../../provider/runtime/clock";
import { hasWork, isDue } from "../../provider/planning/due";
import { hasWrongTimes } from "../../provider/planning/wrongTimes";
import type { RunContext } from "../../provider/protocol/runContext";
import { type BufferSnapshot, snapshotOf } from "../../provider/state/snapshot";
import { type Alert, type AlertKind, type Condition, resetFutureTimes } from "../alerts/alerts";
import { driftBetween, driftCondition, remainingDrift } from "../alerts/checkout";
import { conditionsOf, type Thresholds } from "../alerts/conditions";
import { evidenceOf, noBuffersCondition } from "../alerts/evidence";
import { TickRecorder, clipped, type RecorderDeps } from "./recorder";
import type { Engine, EngineOptions } from "../pulumi/engine";
import { afterFullRead, withNewInterruptions } from "./interruptions";
import { newAttempts } from "../log/journal";
import { describeHolder, type Holder, Lease } from "../lease/lease";
import { unfinishedLaunches } from "../pulumi/locks";
import { setAsideDamaged } from "../store/setAside";
import type { StackState, StackUpdate } from "../pulumi/stackState";
import { hidingSecretNames } from "../../provider/state/secretNames";
import type { CarriedLog } from "../store/formerStack";

/**
 * - `idle`: nothing was due. Azure was not called and the backend was only read.
 * - `checked`: what was due was read, and there was nothing to do.
 * - `updated`: there was work and it was tried. A shortfall may remain.
 * - `busy`: someone else holds the stack's lease or its lock.
 * - `failed`: Pulumi or a provider stopped with an error, or the stack has been locked for hours.
 */
export type TickOutcome = "idle" | "checked" | "updated" | "busy" | "failed";

/** All that a tick needs from outside. The simulation passes its own. */
export interface TickDeps extends RecorderDeps {
    /** Used only to watch a lease whose stored times are implausible. */
    sleep: (ms: number) => Promise<void>;
    read(): Promise<StackState>;
    /** Called only if the state has been saved since the last call. */
    readUpdates(): Promise<StackUpdate[]>;
    openEngine(options: Omit<EngineOptions, "store" | "stop">): Promise<Engine>;
    /** See `carryLogsOver`. */
    carryLogsOver?(stack: StackState): Promise<CarriedLog[]>;
    /** See `pruneHistory`. */
    prune(after: string | undefined, now: number | undefined): Promise<string | undefined>;
}

/** A tick that holds the lease. Its clock is corrected by what its refresh learns. */
interface LeasedTickDeps extends TickDeps {
    clock: CorrectedClock;
}

interface CycleResult {
    outcome: TickOutcome;
    reason?: string;
    lockedSince?: number;
}

export interface Cycle extends CycleResult {
    /** The stack's state at the end of the tick. Absent if it was not read. */
    stack?: StackState;
    alerts: Alert[];
    /** Azure's time less the host's, if the tick found the host's clock to be wrong. */
    clockOffsetMs?: number;
}

const LOCKED_ALERT_MS = HOUR;
const LOCKED_OUT_MS = 3 * HOUR;
const FAILURES_TO_ALERT = 3;

export async function cycle(given: TickDeps, run: RunContext, thresholds: Thresholds): Promise<Cycle> {
    const clock = new CorrectedClock({ now: () => given.clock.now(), sleep: given.sleep });
    const deps: LeasedTickDeps = { ...given, clock };
    const lease = await Lease.take(deps.store, "tick", clock.host).catch((cause: Error) => {
        throw new Error(`Cannot take the stack's lease: ${cause.message}`, { cause });
    });
    if (!(lease instanceof Lease)) return reportBusy(deps, lease);

    await setAsideDamaged(deps.store, lease, (message) => deps.log({ event: "warning", stack: deps.stack, message }));
    const recorder = await TickRecorder.open(deps);
    try {
        if (lease.expired?.role === "tick") {
            // Report the killed tick now, since the same cause may kill this one.
            const dead = { outcome: "failed", reason: "A tick was killed before it could finish." } as const;
            recordOutcome(deps, recorder, dead, thresholds);
            await recorder.close();
        }
        let stack: StackState | undefined;
        let first: StackState | undefined;
        const read = async (): Promise<StackState> => {
            stack = await deps.read();
            first ??= stack;
            return stack;
        };
        const ended = await converge({ ...deps, read }, recorder, lease, run).catch((error: Error): CycleResult => ({
            outcome: "failed",
            reason: error.message,
        }));
        const result = hidingSecretNames(stack?.buffers)(ended);
        const clockOffsetMs = clock.offsetMs || undefined;
        // The next holder of the lease owns the tick state now, and finds this tick's attempts in the stack.
        if (!lease.held) return { ...result, stack, alerts: recorder.firing, clockOffsetMs };

        const buffers = stack?.buffers.map(snapshotOf);
        if (buffers) await recorder.record(buffers);
        if (result.outcome !== "idle" && result.outcome !== "busy" && stack && first) {
            await prune(deps, recorder, azureTimeIn(stack, first));
        }
        const final = recordOutcome(deps, recorder, result, thresholds, stack, buffers);
        await recorder.close();
        return { ...final, stack, alerts: recorder.firing, clockOffsetMs };
    } finally {
        await recorder.trying("release the lease, which will expire", () => lease.release());
    }
}

/** Azure's time at this tick's refresh. Undefined if no reply gave it. */
function azureTimeIn(after: StackState, before: StackState): number | undefined {
    const earlier = new Map(before.buffers.map(({ urn, state }) => [urn, state.azureTime]));
    return after.buffers.find(({ urn, state }) => state.azureTime !== earlier.get(urn))?.state.azureTime;
}

/** Nothing is removed for its date unless Azure's clock and the host's both say so. */
async function prune(deps: LeasedTickDeps, recorder: TickRecorder, azureTime: number | undefined): Promise<void> {
    const hostTime = deps.clock.host.now();
    if (azureTime !== undefined) await recorder.rotate(Math.min(azureTime, hostTime));
    await recorder.trying("prune the stack's history", async () => {
        const { tickState } = recorder;
        tickState.pruned = await deps.prune(tickState.pruned, azureTime && Math.max(azureTime, hostTime));
    });
}

/** Whether a deployment or a tick was interrupted, and what it left has yet to be read. */
async function wasInterrupted(deps: LeasedTickDeps, recorder: TickRecorder, deployed: StackState): Promise<boolean> {
    const { tickState } = recorder;
    let updates: StackUpdate[] | undefined;
    if (deployed.buffers.length > 0 && deployed.savedAt !== tickState.interruptions?.savedAt) {
        await recorder.trying("look for a failed deployment", async () => (updates = await deps.readUpdates()));
    }
    tickState.interruptions = withNewInterruptions(tickState.interruptions, deployed, updates, deps.clock.host.now());
    // A killed tick's lock blocks a person's deployment, so clear it even if no row is due.
    if (tickState.interruptions.endedAt === undefined) return (await unfinishedLaunches(deps.store)).length > 0;
    // The refresh clears a pending operation, and this tick may be killed too.
    await recorder.save();
    return true;
}

async function reportBusy(deps: TickDeps, holder: Holder): Promise<Cycle> {
    const result = { outcome: "busy", reason: describeHolder(holder), lockedSince: holder.since } as const;
    const recorder = await TickRecorder.open(deps);
    // Only the lease's holder writes the tick state, unless it has held the lease long enough for an alert.
    if (deps.clock.now() - holder.since < LOCKED_ALERT_MS) return { ...result, alerts: recorder.firing };
    const final = recordOutcome(deps, recorder, result, {});
    await recorder.close();
    return { ...final, alerts: recorder.firing };
}

async function converge(
    deps: LeasedTickDeps,
    recorder: TickRecorder,
    lease: Lease,
    run: RunContext,
): Promise<CycleResult> {
    const { tickState } = recorder;
    const deployed = await deps.read();
    await recorder.trying("look for a log under a former name of the stack", async () => {
        for (const { from, bookmarks } of (await deps.carryLogsOver?.(deployed)) ?? []) {
            Object.assign(tickState.bookmarks, bookmarks);
            recorder.queueEntry({ kind: "note", message: `A buffer's log was carried over from the stack ${from}.` });
        }
    });
    tickState.damage = remainingDrift(deployed, tickState.damage);
    const readAll = await wasInterrupted(deps, recorder, deployed);
    const due = deployed.buffers.filter(({ state }) => readAll || isDue(state, deps.clock.now(), run));
    if (due.length === 0) return { outcome: "idle" };

    // Log the attempts first, because the refresh drops logged attempts from the state.
    await recorder.record(deployed.buffers.map(snapshotOf), newAttempts);
    const note = (message: string): void => {
        recorder.queueEntry({ kind: "note", message });
        deps.log({ event: "warning", stack: deps.stack, message });
    };
    const engine = await deps.openEngine({ run: { ...run, readAll, logged: recorder.logged }, deployed, lease, note });
    try {
        const startedAt = deps.clock.host.now();
        const notRefreshed = await engine.refresh(due);
        if (notRefreshed) return notRefreshed;
        const refreshed = await deps.read();
        if (readAll) tickState.interruptions = afterFullRead(tickState.interruptions ?? {}, refreshed, startedAt);
        const reread = refreshed.buffers.filter(({ urn }) => due.some((buffer) => buffer.urn === urn));
        deps.clock.offsetMs = reread.find(({ state }) => state.clockOffsetMs)?.state.clockOffsetMs ?? 0;
        if (deps.clock.offsetMs !== 0) note(describeSkew(deps.clock.offsetMs));
        for (const { urn, type } of droppedOperations(deployed, refreshed)) {
            note(`An interrupted deployment was ${type} ${urn}. Run pulumi refresh to see what became of it.`);
        }

        const withWork = reread.filter(
            ({ urn, state, change }) =>
                // Only an `up` can tell that the checkout has been brought up to date.
                hasWork(state, deps.clock.now(), run) ||
                (run.forced && (change?.staleCheckout || tickState.missing.includes(urn))),
        );
        if (withWork.length === 0) return { outcome: "checked" };
        const { failure, missing } = await engine.up(withWork, refreshed.savedAt);
        if (failure?.outcome === "busy") return failure;
        const untried = refreshed.buffers.filter((buffer) => !withWork.includes(buffer)).map(({ urn }) => urn);
        tickState.missing = [...untried.filter((urn) => tickState.missing.includes(urn)), ...missing];
        // An update that fails may still have bought something.
        tickState.damage = driftBetween(refreshed, await deps.read(), tickState.damage);
        return failure ?? { outcome: "updated" };
    } finally {
        await engine.close();
    }
}

/** Any operation makes Pulumi drop pending updates and deletes. Returns those of resources that are not buffers. */
function droppedOperations(before: StackState, after: StackState): StackState["pending"] {
    const accountedFor = new Set([...before.buffers, ...after.pending].map(({ urn }) => urn));
    return before.pending.filter(({ urn }) => !accountedFor.has(urn));
}

/** Queues the outcome for the log, and raises and resolves alerts. */
function recordOutcome(
    { clock }: RecorderDeps,
    recorder: TickRecorder,
    result: CycleResult,
    thresholds: Thresholds,
    stack?: StackState,
    buffers: BufferSnapshot[] = [],
): CycleResult {
    const { tickState } = recorder;
    const { outcome, reason = "" } = result;
    const conditions: Condition[] = buffers.flatMap((buffer) =>
        conditionsOf(buffer, thresholds, tickState.missing.includes(buffer.urn), clock.now()),
    );
    if (buffers.length > 0) tickState.lastBuffers = buffers.map(({ name }) => name);
    else if (stack && tickState.lastBuffers?.length) conditions.push(noBuffersCondition(tickState.lastBuffers));
    if (stack && tickState.damage) conditions.push(driftCondition(tickState.damage));
    // Reset alert times in the future, unless the state's are too: then this host's clock may be behind.
    if (stack?.buffers.every(({ state }) => !hasWrongTimes(state, clock.now()))) {
        resetFutureTimes(tickState.watched, clock.now());
    }
    if (outcome === "busy") {
        const since = isFuture(result.lockedSince, clock.now()) ? undefined : result.lockedSince;
        conditions.push({ alert: "locked", message: reason, since, afterMs: LOCKED_ALERT_MS });
    } else {
        tickState.failures = outcome === "failed" ? tickState.failures + 1 : 0;
        const message = `${tickState.failures} ticks in a row have failed. ${reason}`;
        if (tickState.failures >= FAILURES_TO_ALERT) conditions.push({ alert: "failing-ticks", message });
    }
    const unknown: AlertKind[] = outcome === "busy" ? ["failing-ticks"] : outcome === "failed" ? ["locked"] : [];
    recorder.updateAlerts(evidenceOf(stack && buffers, conditions, unknown, tickState.watched));

    const lockedMs = clock.now() - (tickState.watched.find(({ alert }) => alert === "locked")?.since ?? Infinity);
    const lockedOut = `The stack has been locked for ${Math.floor(lockedMs / HOUR)} hours. ${reason}`;
    const final: CycleResult =
        outcome === "busy" && lockedMs >= LOCKED_OUT_MS ? { outcome: "failed", reason: lockedOut } : result;
    if (outcome !== "idle")
        recorder.queueEntry({ kind: "tick", outcome: final.outcome, reason: final.reason && clipped(final.reason) });
    return final;
}

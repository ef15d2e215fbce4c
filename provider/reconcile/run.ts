import pLimit from "p-limit";
import { classify, describeFault } from "../azure/errors";
import type { Gateway } from "../azure/gateway";
import { sameName } from "../azure/ids";
import { AzureError, type Tags } from "../azure/port";
import { DEFAULT_TIMING } from "../declaration/declaration";
import { faultBackoff, type Moment } from "../planning/clocks";
import { mostHeld } from "../planning/goals";
import { unpack, type Layout, type Member } from "../planning/layout";
import { ownerId } from "../planning/names";
import { plan } from "../planning/plan";
import { declaredRows, held, rowKey, timingOf } from "../planning/rows";
import { ownTags } from "../planning/tags";
import { targetsFor } from "../planning/targets";
import type { RunContext } from "../protocol/runContext";
import { MINUTE, type CorrectedClock, type Random } from "../runtime/clock";
import { lifeOf, recordDecision, recordFault, recordFilled } from "../state/rowLife";
import type { BufferState, Fault, GroupRecord, Row } from "../state/state";
import { Observed, type GroupState } from "./observed";

export interface ReconcileDeps {
    azure: Gateway;
    clock: CorrectedClock;
    random: Random;
    context: RunContext;
}

/** What is fixed for one call of a provider method. It has no writer, so a preview and a refresh get only this. */
export interface Run extends Readonly<ReconcileDeps> {
    readonly state: BufferState;
    readonly observed: Observed;
    readonly layout: Layout;
    readonly members: ReadonlyMap<string, Member>;
    /** The owner tags that mean this buffer: a rename leaves the former one on what has not been written since. */
    readonly owners: ReadonlySet<string>;
    /** It follows on no deployment. */
    readonly creating: boolean;
    /** The subscriptions that the previous deployment shared with. */
    readonly formerConsumers: ReadonlySet<string>;
    /** Ids added to `adopt` whose takeover has not ended. Only such an id takes the groups from another instance. */
    readonly newlyAdopted: readonly string[];
    /** Subscriptions that this deployment adds to `placedIn.exclude`. */
    readonly newlyExcluded: readonly string[];
}

/** The deployment that a run follows on. A new buffer follows on one that adopted and shared nothing. */
export type Former = Pick<BufferState, "bufferOwner" | "adopt" | "placedIn"> & Partial<Pick<BufferState, "placements">>;

export function startRun(deps: ReconcileDeps, state: BufferState, former: Former = state): Run {
    const before = former.placements && unpack(former.placements);
    const attached = before?.retained.filter(({ why }) => why === "attached") ?? [];
    const layout = unpack(state.placements);
    const saved = new Map(state.rows.map((row) => [rowKey(row), Math.max(row.targetCount, mostHeld(row))]));
    Object.assign(state, declaredRows(state, layout, deps.clock.now()));
    for (const [row, target] of targetsFor(state, deps.clock.now())) recordDecision(row, target);
    return {
        ...deps,
        state,
        observed: new Observed(state, saved),
        layout,
        members: new Map(layout.members.map((member) => [member.subscriptionId, member])),
        owners: new Set([
            ownerId(state.bufferOwner),
            ownerId(former.bufferOwner),
            layout.stem.slice(-10).toLowerCase(),
        ]),
        creating: !before,
        formerConsumers: new Set([...(before?.members ?? []), ...attached].map((member) => member.subscriptionId)),
        newlyExcluded: state.placedIn?.exclude.filter((id) => !former.placedIn?.exclude.includes(id)) ?? [],
        newlyAdopted: state.adopt?.filter((id) => !former.adopt?.includes(id) || state.takingOver?.includes(id)) ?? [],
    };
}

/** Plans on what has been read and bought so far, and keeps the targets. */
export function replan({ state, observed, clock }: Run): void {
    // A starved fallback hands its target to its other zones, so it is not filled while the shortfall lasts.
    const isFilled = (row: Row): boolean => held(row) >= row.targetCount && !(row.fallbackFor && row.shortfallSince);
    for (const row of state.rows)
        if ((row.starved ?? row.leftFailed) && isFilled(row) && observed.isRead(row)) recordFilled(row);
    for (const [row, target] of plan(state, clock.now()).targets) recordDecision(row, target);
}

/** Whether a group's or a reservation's owner tag names this buffer. */
export function hasOwnTag(run: Run, live: { tags: Tags } | undefined): boolean {
    return run.owners.has(ownTags(live?.tags ?? {}).owner ?? "");
}

export function isAdopted(run: Run, { record }: GroupState): boolean {
    return run.layout.adopted.some((group) => sameName(group.id, record.id));
}

/** Read in this run, in a group that is ready, and with nothing in the way. */
export function isWritable({ observed }: Run, row: Row): boolean {
    return (
        ["ready", "new"].includes(lifeOf(row).stage) && observed.isRead(row) && observed.groupOf(row)?.ready === true
    );
}

/** New work stops well before the deadline, which leaves time for a repair, and while the reads are doubted. */
export function hasTime({ observed, clock, azure, context }: Run): boolean {
    return observed.trust !== "doubted" && clock.now() < azure.deadline - Math.min(2 * MINUTE, context.deadlineMs / 4);
}

export function momentOf(run: Run): Moment {
    return { now: run.clock.now(), draw: run.random() };
}

type Cause = Fault & { retryAfterMs?: number };

export function faultOf(error: AzureError, kind: Fault["kind"] = classify(error)): Cause {
    return { kind, message: describeFault(error), retryAfterMs: error.extra.retryAfterMs };
}

/** Leaves a row or a group alone after a fault, and records until when. */
export function backOff(run: Run, subject: Row | GroupRecord, cause: AzureError | Cause, moment = momentOf(run)): void {
    // The work starts again after the wait, and a backoff would keep it from that.
    if (run.observed.trust === "doubted") return;
    const { retryAfterMs, ...fault } = cause instanceof AzureError ? faultOf(cause) : cause;
    const isRow = "sku" in subject;
    const timing = isRow ? timingOf(run.state, subject) : (run.state.sizes[0] ?? DEFAULT_TIMING);
    const previous = subject.fault?.kind === fault.kind ? subject.backoff : undefined;
    const backoff = faultBackoff(timing, previous, moment, retryAfterMs);
    if (!isRow) return void Object.assign(subject, { fault, backoff });
    recordFault(subject, fault, backoff);
    run.observed.faulted.add(subject);
}

const AT_ONCE = 64;

/** Works on several items at once, for as long as the run has time to start another. */
export async function eachInTime<T>(run: Run, items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
    const limit = pLimit(AT_ONCE);
    await Promise.all([...items].map((item) => limit(() => (hasTime(run) ? work(item) : undefined))));
}

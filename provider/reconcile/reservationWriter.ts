import { classify, describeFault } from "../azure/errors";
import { AzureError } from "../azure/port";
import { held } from "../planning/rows";
import { isLeftover } from "../planning/surplus";
import { countTag, ownTags } from "../planning/tags";
import { MINUTE, SECOND } from "../runtime/clock";
import { recordFault, recordLastGood, recordProven, recordSeen } from "../state/rowLife";
import type { Attempt, Row } from "../state/state";
import { recordDeleted } from "./deleted";
import type { GroupWriter } from "./groupWriter";
import { fetchRow, idOf, phaseOf, reread, writeTagOf } from "./reading";
import { backOff, eachInTime, faultOf, hasTime, type Run } from "./run";
import { send, type Action, type Sent } from "./send";

export type Changed =
    /** Written, found needless, or stopped by a fault that is now on the row. */
    | { outcome: "succeeded" | "skipped" | "faulted" }
    /** Azure has not the hardware for this block. */
    | { outcome: "refused"; block: number; error: AzureError };

type Step = Changed | { outcome: "unfinished" } | { outcome: "retry"; error: AzureError };

const TRIES = 3;
const REPAIR_TRIES = 8;
/** An operation that takes longer is left to the next run, so that it holds up nothing else. */
const LONGEST_WAIT = 5 * MINUTE;

/** The one way in which a reservation changes: read, write, and roll back what a refusal leaves. */
export class ReservationWriter {
    private readonly log: Attempt[] = [];
    private lastWriteTag = 0;

    constructor(
        private readonly run: Run,
        private readonly groups: GroupWriter,
    ) {}

    get attempts(): readonly Attempt[] {
        return this.log;
    }

    /** @param choose Gives the new total from the row as just read, or undefined for no write. */
    async change(row: Row, action: Exclude<Action, "repair">, choose: () => number | undefined): Promise<Changed> {
        const { azure, observed } = this.run;
        const unmarked = await this.groups.mark(observed.groupOf(row));
        if (unmarked) return this.faulted(row, unmarked);
        for (let tries = 1; ; tries++) {
            // An increase starts only with the budget for its repair.
            const budget = action === "acquire" ? 2 : 1;
            const step = await azure.budgeted(row.subscriptionId, "write", budget, () =>
                this.tryOnce(row, action, choose),
            );
            if (step instanceof AzureError) return this.faulted(row, step);
            if (step.outcome === "unfinished") {
                await this.awaitOperation(row);
                if (row.condition || tries >= TRIES) return { outcome: "faulted" };
            } else if (step.outcome !== "retry") {
                return step;
            } else if (row.condition === "failed" || !(await azure.pauseToRetry(step.error, tries, TRIES))) {
                return this.faulted(row, step.error);
            }
        }
    }

    awaitOperations(rows: Row[]): Promise<void> {
        return eachInTime(this.run, rows, (row) => this.awaitOperation(row));
    }

    /** Waits for an operation that is running, and repairs the reservation if it is `Failed`. */
    private async awaitOperation(row: Row): Promise<void> {
        const { run } = this;
        const giveUp = run.clock.now() + LONGEST_WAIT;
        for (let wait = SECOND / 2; row.condition === "running"; wait = Math.min(2 * wait, 8 * SECOND)) {
            if (run.clock.now() >= giveUp || !(await run.azure.pause(wait)) || !(await reread(run, row))) return;
        }
        if (row.condition !== "failed" || row.fault?.kind === "blocked") return;
        // Writing the earlier count back is safe to repeat, so on fresh reads it goes ahead without the tag.
        if (await this.groups.mark(run.observed.groupOf(row))) run.observed.doubt();
        if (run.observed.trust === "doubted") return;
        const refused = await run.azure.budgeted(row.subscriptionId, "write", 1, async () => {
            if (!(await reread(run, row)) || row.condition !== "failed") return;
            recordFault(row, undefined, row.backoff);
            if (held(row) > 0) recordSeen(row, { leftFailed: true });
            await this.writeBack(row);
        });
        if (refused) backOff(run, row, refused);
    }

    /** Deletes an undeclared reservation, if a direct read shows that it holds nothing and that no VM names it. */
    async deleteLeftover(row: Row): Promise<void> {
        const { run } = this;
        const group = run.observed.groupOf(row);
        const unmarked = await this.groups.mark(group);
        if (unmarked) return backOff(run, row, unmarked);
        if (!(await reread(run, row)) || !isLeftover(row)) return;
        const id = idOf(run, row);
        const error = await run.azure.writeRepeatable(row.subscriptionId, (port, call) =>
            port.deleteReservation(id, call),
        );
        const kind = error && classify(error);
        this.recordAttempt(row, { action: "delete", from: 0, to: 0, outcome: kind ?? "succeeded" }, error);
        if (!error && group) recordDeleted(group.record, id, run.observed.tagsOf(row) ?? {}, run.clock.now());
        if (!error || kind === "missing") recordSeen(row, { reservationId: undefined });
        else if (kind === "in-use") recordSeen(row, { attached: true });
        else backOff(run, row, error);
    }

    private async tryOnce(row: Row, action: Action, choose: () => number | undefined): Promise<Step> {
        const { run } = this;
        if (!hasTime(run)) return { outcome: "skipped" };
        // Azure has no ETag for reservations: a total computed from an older read could lower one.
        if (!(await reread(run, row, action !== "release"))) return { outcome: "faulted" };
        if (row.condition) return { outcome: "unfinished" };
        const from = held(row);
        const to = choose();
        if (to === undefined || !hasTime(run)) return { outcome: "skipped" };

        const sent = await this.write(row, action, to);
        if (sent.outcome === "succeeded") return { outcome: "succeeded" };
        const refused = sent.outcome !== "unknown" && sent.kind === "capacity" && to > from;
        // Azure cannot be short of hardware that the reservation already holds.
        if (refused && to <= (row.unproven?.count ?? 0)) recordProven(row);
        if (sent.outcome === "failed" && sent.kind === "conflict") {
            // Someone else's write took over. Its result is read, not overwritten.
            run.observed.confirmed.delete(row);
            recordSeen(row, { condition: "running" });
        } else if (sent.outcome === "failed" || refused || sent.kind === "quota") {
            await this.rollBackIncrease(row, sent, from);
        }
        return refused
            ? { outcome: "refused", block: to - from, error: sent.error }
            : { outcome: "retry", error: sent.error };
    }

    /** A refused increase can leave the whole reservation `Failed`, and unusable until its earlier count is written back. */
    private async rollBackIncrease(row: Row, sent: Sent, lastGood: number): Promise<void> {
        const read = await fetchRow(this.run, row);
        const live = read instanceof AzureError || writeTagOf(read) !== sent.at ? undefined : read;
        const failed = live !== undefined && phaseOf(live) === "failed";
        const intact = live !== undefined && phaseOf(live) === "ready" && live.capacity === lastGood;
        if (live) recordSeen(row, { reservationId: idOf(this.run, row) });
        // After a failed operation, a read that does not show that very write may be stale: writing back is always safe.
        if (failed || (sent.outcome === "failed" && !intact)) {
            recordLastGood(row, lastGood);
            await this.writeBack(row);
            if (lastGood > 0 && (failed || !(await this.showsLastWrite(row)))) recordSeen(row, { leftFailed: true });
        }
    }

    /** Where reads lag, one that showed the reservation intact after a refusal proved nothing. */
    private async showsLastWrite(row: Row): Promise<boolean> {
        const read = await fetchRow(this.run, row);
        return !(read instanceof AzureError) && !row.condition && writeTagOf(read) === row.writtenAt;
    }

    private async writeBack(row: Row): Promise<void> {
        const { run } = this;
        run.observed.confirmed.delete(row);
        for (let tries = 1; ; tries++) {
            const sent = await this.write(row, "repair", held(row));
            if (sent.outcome === "succeeded") return;
            recordSeen(row, { condition: "failed" });
            if (!(await run.azure.pauseToRetry(sent.error, tries, REPAIR_TRIES)))
                return backOff(run, row, faultOf(sent.error, sent.kind));
        }
    }

    private async write(row: Row, action: Action, to: number): Promise<Sent> {
        const { run } = this;
        const from = held(row);
        const seen = countTag(ownTags(run.observed.tagsOf(row) ?? {}).at) ?? 0;
        this.lastWriteTag = Math.max(run.clock.now(), Math.max(this.lastWriteTag, row.writtenAt ?? 0, seen) + 1);
        const sent = await send(run, row, action, to, this.lastWriteTag);
        if (action !== "retag") {
            const outcome = sent.outcome === "succeeded" || sent.outcome === "unknown" ? sent.outcome : sent.kind;
            this.recordAttempt(row, { action, from, to, outcome }, sent.error);
        }
        return sent;
    }

    private recordAttempt(
        row: Row,
        what: Pick<Attempt, "action" | "from" | "to" | "outcome">,
        error?: AzureError,
    ): void {
        const { clock, context } = this.run;
        const { subscriptionId, shard, sku, zone, location } = row;
        const [detail, unattended] = [error && describeFault(error), context.unattended || undefined];
        this.log.push({ at: clock.now(), subscriptionId, shard, sku, zone, location, ...what, detail, unattended });
    }

    private faulted(row: Row, error: AzureError): Changed {
        backOff(this.run, row, error);
        return { outcome: "faulted" };
    }
}

import { classify, type FaultKind } from "../azure/errors";
import type { WriteResult } from "../azure/gateway";
import { AzureError } from "../azure/port";
import { held } from "../planning/rows";
import { isFuture, SECOND } from "../runtime/clock";
import { recordProven, recordUnknownWrite, recordWrite } from "../state/rowLife";
import type { Attempt, Row } from "../state/state";
import { fetchRow, idOf, phaseOf, writeTagOf } from "./reading";
import type { Run } from "./run";
import { recordStoredTags, reservationTags } from "./wantedTags";

/** One write to a reservation, and finding out what became of it. */

export type Action = Exclude<Attempt["action"], "delete"> | "retag";

export type Sent = { at: number } & (
    | { outcome: "succeeded"; error?: never }
    | { outcome: "rejected" | "failed" | "unknown"; error: AzureError; kind: FaultKind }
);

/** @param at Orders the reservation's writes, and tells this one from all others. */
export async function send(run: Run, row: Row, action: Action, to: number, at: number): Promise<Sent> {
    const id = idOf(run, row);
    const from = held(row);
    // The count to go back to travels in the same request, so a later run can repair what this one leaves.
    const tags = reservationTags(run, row, { from: String(from), to: String(to), at: String(at) });
    const { sku, zone, location = run.state.location } = row;

    let result = await run.azure.write(row.subscriptionId, async (port, call) => {
        const accepted = await (row.reservationId
            ? port.patchReservation(id, action === "retag" ? { tags } : { capacity: to, tags }, call)
            : port.putReservation(id, { location, sku, zone, capacity: to, tags }, call));
        recordStoredTags(run, tags, accepted.tags);
        return accepted;
    });
    if (result.outcome === "unknown") result = (await findOutcome(run, row, at, to)) ?? result;

    const now = run.clock.now();
    if (result.outcome === "succeeded") {
        recordWrite(row, {
            reservationId: id,
            currentCount: to,
            writtenAt: at,
            writeTime: isFuture(at, now) ? now : undefined,
        });
        if (action === "release") recordProven(row);
        run.observed.confirmed.add(row);
        run.observed.recordRead(row, tags);
        return { ...result, at };
    }
    if (result.outcome === "unknown") {
        run.observed.confirmed.delete(row);
        recordUnknownWrite(row, to, now);
    }
    return { ...result, at, kind: kindOf(result.error, to > from) };
}

const UNEXPLAINED = new AzureError(200, "OperationFailed", "The operation failed, and its error was not seen.");

/** An increase that failed for a reason that was lost with its reply was most likely short of hardware. */
function kindOf(error: AzureError, increase: boolean): FaultKind {
    if (error.code !== UNEXPLAINED.code) return classify(error);
    return increase ? "capacity" : "transient";
}

/** Reads lag, so a write is taken not to have arrived only once a minute of them has shown no sign of it. */
const MISSES = 10;

/** Looks for a write's own tag on the reservation, where no reply or no poll says how it ended. */
async function findOutcome(run: Run, row: Row, at: number, to: number): Promise<WriteResult | undefined> {
    for (
        let wait = SECOND, misses = 0;
        misses < MISSES && (await run.azure.pause(wait));
        wait = Math.min(2 * wait, 8 * SECOND)
    ) {
        const live = await fetchRow(run, row);
        const found = live instanceof AzureError ? undefined : live;
        if (found && phaseOf(found) === "running") continue;
        if (!found || writeTagOf(found) !== at) misses++;
        else if (phaseOf(found) === "ready" && found.capacity === to) return { outcome: "succeeded" };
        else return { outcome: "failed", error: UNEXPLAINED };
    }
    return undefined;
}

import { isFuture, MINUTE } from "../../provider/runtime/clock";
import type { StackState, StackUpdate } from "../pulumi/stackState";

/**
 * A deployment that is killed or fails can leave a reservation `Failed`, with nothing in the buffer's state to say so.
 * Only Pulumi's own records show that it happened.
 */

/** What one tick stores for the next about interrupted deployments. */
export interface Interruptions {
    /** {@link StackState.savedAt} when the history was last read. */
    savedAt?: string;
    /** Interruptions that Pulumi keeps listing after a tick has handled them: failed updates and pending creates. */
    known?: string[];
    /** When the latest interruption ended. Set until every row has been read late enough to show its effects. */
    endedAt?: number;
}

/** How long Azure's reads may go on showing a reservation as it was before a write. */
const READ_LAG = MINUTE;

/** @param updates The newest of the history. Undefined if the state has not been saved since they were last read. */
export function withNewInterruptions(
    before: Interruptions = {},
    stack: StackState,
    updates: StackUpdate[] | undefined,
    now: number,
): Interruptions {
    const pending = stack.pending.filter(({ urn }) => stack.buffers.some((buffer) => buffer.urn === urn));
    const creates = pending.filter(({ type }) => type === "creating").map(({ urn }) => ({ id: urn, endedAt: now }));
    const lasting = [...creates, ...(updates ?? []).filter(({ interrupted }) => interrupted)];
    const ends = [
        // A refresh clears these, so one that is there is new. Pulumi does not record when its process died.
        ...pending.filter(({ type }) => type !== "creating").map(() => now),
        ...lasting.filter(({ id }) => !before.known?.includes(id)).map(({ endedAt = now }) => Math.min(endedAt, now)),
        ...(before.endedAt === undefined ? [] : [isFuture(before.endedAt, now) ? now : before.endedAt]),
    ];
    const known = [...new Set([...(updates ? [] : (before.known ?? [])), ...lasting.map(({ id }) => id)])];
    return {
        savedAt: updates ? stack.savedAt : before.savedAt,
        known: known.length > 0 ? known : undefined,
        endedAt: ends.length > 0 ? Math.max(...ends) : undefined,
    };
}

/** After a refresh of every row, which began at `startedAt`. */
export function afterFullRead(before: Interruptions, { buffers }: StackState, startedAt: number): Interruptions {
    const unread = buffers.some(({ state }) => state.rows.some(({ fault }) => fault?.kind === "unread"));
    const conclusive = !unread && startedAt - (before.endedAt ?? 0) >= READ_LAG;
    return conclusive ? { ...before, endedAt: undefined } : before;
}

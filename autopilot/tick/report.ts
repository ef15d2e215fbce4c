import { type Attempt, type BufferRow, publicRow, type RowStatus } from "../../provider/state/state";
import type { BufferSnapshot } from "../../provider/state/snapshot";

export type AttemptReport = Omit<Attempt, "at"> & { atUtc: string };

/** A buffer as the commands show it. It holds only what the resource outputs, so no secret argument is in it. */
export interface BufferReport extends Pick<
    BufferSnapshot,
    "urn" | "name" | "currentCount" | "shortfall" | "surplus" | "halted" | "sharingNotes" | "quotas"
> {
    /** The buffer's own region. An attempt or a quota names its region only where that is another. */
    location: string;
    /** The status of the worst row. */
    status: RowStatus;
    rows: BufferRow[];
    /** Open and denied quota requests, and what keeps quota from being read or raised. */
    quotaNotes?: string[];
    /** Writes to Azure, in order: those of the latest run that wrote, or in a tick's result those of that tick. */
    attempts: AttemptReport[];
}

export function reportOn(buffer: BufferSnapshot, attemptsSince = 0): BufferReport {
    const { urn, name, status, currentCount, shortfall, surplus, halted, sharingNotes, quotas, quotaNotes } = buffer;
    return {
        ...{ urn, name, location: buffer.location, status, currentCount, shortfall, surplus, halted },
        rows: buffer.rows.map(publicRow),
        ...{ sharingNotes, quotas, quotaNotes },
        attempts: buffer.attempts
            .filter(({ at }) => at >= attemptsSince)
            .map(({ at, ...attempt }) => ({ atUtc: new Date(at).toISOString(), ...attempt })),
    };
}

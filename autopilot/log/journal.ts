import { DAY, HOUR, isFuture } from "../../provider/runtime/clock";
import { digest } from "../../provider/planning/names";
import type { Attempt } from "../../provider/state/state";
import type { BufferSnapshot } from "../../provider/state/snapshot";
import { observationOf, usageOf, withoutStaleUse } from "./observation";
import { DATING_TOLERANCE, LOG_VERSION, type LogEntry } from "../store/entries";

/** How far one buffer has been logged. */
export interface LogCursor {
    name: string;
    location: string;
    /** How many attempts, and the time of the last. */
    attempts: { count: number; at: number };
    observation?: Written;
    /** When the buffer was last found in the stack. A delete leaves no record of its own time. */
    seenAt?: number;
    /** By size. */
    usage: Record<string, Written>;
    /** A digest of the teams with which `usage` was written. */
    teams?: string;
}

interface Written {
    digest: string;
    at: number;
}

const DEPLOYED = "deployed";

/** By instance id. */
export type LogCursors = Record<string, LogCursor>;

/** The entries that the log lacks, and the cursors to store once they are written. */
export function newEntries(
    buffers: BufferSnapshot[],
    before: LogCursors,
    now: number,
): { entries: LogEntry[]; bookmarks: LogCursors } {
    const entries: LogEntry[] = [];
    const bookmarks: LogCursors = {};

    for (const buffer of buffers) {
        const { instanceId, name, location, attemptHistory: attempts, attemptCount } = buffer;
        const about = (id: string, at = now) => stampOf(instanceId, name, id, at);
        const mark = before[instanceId];
        const { count = 0, at: markedAt = 0 } = mark?.attempts ?? {};
        const lastAt = isFuture(markedAt, now) ? 0 : markedAt;
        // An attempt dated by a wrong clock must not move the cursor past all later attempts.
        const timeOf = ({ at }: Attempt): number => (isFuture(at, now) ? 0 : at);

        const first = attempts[0];
        if (first && first.number > count) {
            const message = `${first.number - count} attempts are missing: the state dropped them before a tick came.`;
            entries.push({ ...about(`${serial(count)}-gap`, first.attempt.at), kind: "note", message });
        }
        // A state that was restored from a backup uses its numbers again, but not its times.
        for (const { number, attempt } of attempts) {
            if (number < count && timeOf(attempt) <= lastAt) continue;
            const { at, subscriptionId, shard, sku, zone, action, from, to, outcome, detail, unattended } = attempt;
            entries.push({
                ...about(serial(number), at),
                kind: "attempt",
                by: unattended ? "tick" : "person",
                ...{ subscriptionId, shard, sku, zone, action, from, to, outcome, detail },
                ...(attempt.location && { location: attempt.location }),
            });
        }

        const write = (entry: LogEntry, figures: object, last: Written | undefined, restMs: number): Written => {
            const written = { digest: digest(figures, 12), at: now };
            if (last && !isFuture(last.at, now) && now - last.at < (last.digest === written.digest ? DAY : restMs))
                return last;
            entries.push(entry);
            return written;
        };
        const current = withoutStaleUse(buffer, now);
        const seen = observationOf(current);
        const teams = buffer.teams && digest(buffer.teams, 12);
        const usageRestMs = teams === mark?.teams ? HOUR : 0;
        const usage = usageOf(current).map((use): [string, Written] => {
            const entry = { ...about(`use-${digest(use.sku, 8)}`), kind: "usage", ...use } as const;
            return [use.sku, write(entry, use, mark?.usage[use.sku], usageRestMs)];
        });
        const deployed = Object.keys(before).length > 0 ? lateDeployment(buffer, mark, now) : undefined;
        if (deployed) {
            const stamp = about(`${serial(attemptCount)}-${DEPLOYED}`, deployed.to);
            const previousUntilUtc = new Date(deployed.from).toISOString();
            entries.push({ ...stamp, kind: "observation", ...observationOf(buffer), previousUntilUtc });
        }
        const id = `seen-${serial(attemptCount)}-${digest(seen, 8)}`;
        const previous = deployed ? undefined : mark?.observation;
        bookmarks[instanceId] = {
            ...{ name, location, seenAt: now },
            attempts: {
                count: attemptCount,
                at: attempts.reduce((at, { attempt }) => Math.max(at, timeOf(attempt)), lastAt),
            },
            observation: write({ ...about(id), kind: "observation", ...seen }, seen, previous, 0),
            usage: Object.fromEntries(usage),
            teams,
        };
    }
    for (const [instanceId, { name, location, seenAt }] of Object.entries(before).filter(([id]) => !bookmarks[id])) {
        const previousUntilUtc = seenAt === undefined ? undefined : new Date(Math.min(seenAt, now)).toISOString();
        const stamp = stampOf(instanceId, name, "gone", now);
        entries.push({ ...stamp, kind: "observation", location, sizes: [], previousUntilUtc });
    }
    return { entries, bookmarks };
}

function stampOf(instanceId: string, buffer: string, id: string, at: number) {
    return {
        v: LOG_VERSION,
        id: `${instanceId}-${id}`,
        atUtc: new Date(at).toISOString(),
        buffer,
        instanceId,
    } as const;
}

/** The first and the last change of a count by deployments that no tick followed in time. The state shows their result. */
function lateDeployment(
    { attemptHistory }: BufferSnapshot,
    mark: LogCursor | undefined,
    now: number,
): { from: number; to: number } | undefined {
    const changes = attemptHistory
        .filter(({ number }) => number >= (mark?.attempts.count ?? 0))
        .map(({ attempt }) => attempt)
        .filter(({ outcome, from, to }) => outcome === "succeeded" && from !== to);
    const [first, last] = [changes[0], changes.at(-1)];
    if (!first || !last || changes.some(({ unattended }) => unattended)) return undefined;
    const late = now - first.at > DATING_TOLERANCE && first.at > (mark?.observation?.at ?? 0) && last.at < now;
    return late ? { from: first.at, to: last.at } : undefined;
}

/** Whether the entry is the result of a deployment, and so has the time of that deployment and not of a tick. */
export function isDeploymentResult({ id }: LogEntry): boolean {
    return id.endsWith(`-${DEPLOYED}`);
}

/** As {@link newEntries}, but only what has a time of its own. The rest is logged after the clock has been checked. */
export function newAttempts(buffers: BufferSnapshot[], before: LogCursors, now: number): ReturnType<typeof newEntries> {
    const { entries, bookmarks } = newEntries(buffers, before, now);
    const results = entries.filter(isDeploymentResult);
    const outdated = new Set(results.map((entry) => "instanceId" in entry && entry.instanceId));
    const moved = Object.entries(bookmarks).map(([id, mark]): [string, LogCursor] => [
        id,
        {
            ...mark,
            seenAt: before[id]?.seenAt,
            observation: outdated.has(id) ? undefined : before[id]?.observation,
            usage: before[id]?.usage ?? {},
            teams: before[id]?.teams,
        },
    ]);
    return {
        entries: [...entries.filter(({ kind }) => kind === "attempt" || kind === "note"), ...results],
        bookmarks: { ...before, ...Object.fromEntries(moved) },
    };
}

/** Entries of one millisecond sort by their ids. */
function serial(number: number): string {
    return String(number).padStart(10, "0");
}

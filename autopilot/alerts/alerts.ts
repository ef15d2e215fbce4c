import { DAY, HOUR, isFuture } from "../../provider/runtime/clock";
import type { AlertKind } from "./kinds";

/** When an alert fires, notifies again and resolves. */

export type { AlertKind };

/** One size in one region, summed over all its rows. */
export interface AlertSize {
    location: string;
    sku: string;
    /** The zones that the alert is about: physical ones, where they are known. */
    zones: string[];
    /** As last read. */
    held: number;
    wanted: number;
    /** Running VMs. Absent while a row cannot be read. */
    used?: number;
    /** Held and unused. Absent while a row cannot be read. */
    free?: number;
}

export interface Alert {
    alert: AlertKind;
    state: "firing" | "resolved";
    buffer?: string;
    /** The buffer's region. */
    location?: string;
    message: string;
    sinceUtc: string;
    /** The sizes that it is about, the worst first. */
    sizes?: AlertSize[];
}

/** How bad a condition is: instances or rows, by what they are counted for, such as a size or a zone. */
type Extent = Record<string, number>;

/** Something that is so now. */
export interface Condition extends Omit<Alert, "state" | "sinceUtc"> {
    /** Absent if it is about the whole stack. */
    urn?: string;
    extent?: Extent;
    /** Ids of the rows that must be read to see it end. Absent: all of the buffer's. */
    rows?: string[];
    /** How long it must last. */
    afterMs?: number;
    /** When it began, if that is known to be before it was first seen. */
    since?: number;
}

/** What a condition says, apart from what it is and whose. */
export type Finding = Pick<Condition, "message" | "extent" | "rows" | "sizes">;

/** An alert as the store keeps it. Release 0.1.0 stored only `alert`, `urn`, `buffer`, `message`, `since` and `firing`. */
export interface Watched extends Omit<Condition, "afterMs"> {
    since: number;
    firing: boolean;
    /** What it is about could not be read at the last tick. */
    unconfirmed?: true;
    /** The worst that the receivers have been told, and since when. */
    notified?: { extent: Extent; at: number };
    /** When the condition was seen to have ended. It is remembered for {@link FLAPPING_MS}. */
    endedAt?: number;
    /** It came back soon after it resolved, so the receivers hear of its end only once that has lasted. */
    flapping?: true;
}

export interface AlertChange extends Alert {
    urn?: string;
    /** It was firing already, and has grown or spread. */
    worse?: true;
    flapping?: true;
}

/** What this tick could see. What it could not see stays as it was. */
export interface Evidence {
    conditions: Condition[];
    /** Whether the tick got far enough to judge alerts of this kind. */
    isKnown(alert: AlertKind): boolean;
    /** Of the rows that an alert is about, those that cannot be read. */
    unreadRows(watched: Watched): string[];
    /** The text and the figures for the notice that an alert has ended. */
    ending(watched: Watched): Pick<Alert, "message" | "sizes">;
}

const FLAPPING_MS = 6 * HOUR;

/** A figure must grow by half to notify again, so a steady climb from 1 to 1,000 takes under 20 notices. */
const WORSE_FACTOR = 1.5;

/** An alert about more rows than this waits for all of its buffer's, which keeps the stored state small. */
const MOST_ROWS = 50;

interface Step {
    watched?: Watched;
    change?: AlertChange;
}

export function advance(
    before: Watched[],
    evidence: Evidence,
    now: number,
): { watched: Watched[]; changes: AlertChange[] } {
    const { conditions } = evidence;
    const steps = [
        ...before
            .filter((old) => !conditions.some((condition) => isSame(old, condition)))
            .map((old) => withoutCondition(old, evidence, now)),
        ...conditions.map((condition) => {
            const old = before.find((old) => isSame(old, condition));
            return withCondition(old, condition, old ? evidence.unreadRows(old) : [], now);
        }),
    ];
    return {
        watched: steps.flatMap(({ watched }) => watched ?? []),
        changes: steps.flatMap(({ change }) => change ?? []),
    };
}

function isSame(a: Condition, b: Condition): boolean {
    return a.alert === b.alert && a.urn === b.urn;
}

/** Whether the last that the receivers heard is that it fires. */
function isOpen(watched: Watched | undefined): boolean {
    return Boolean(watched?.firing || watched?.flapping);
}

function withoutCondition(old: Watched, evidence: Evidence, now: number): Step {
    if (!evidence.isKnown(old.alert)) return { watched: old };
    if (evidence.unreadRows(old).length > 0) return { watched: { ...old, unconfirmed: true } };

    const resolved = (): AlertChange => ({ ...alertOf(old, "resolved"), ...evidence.ending(old), urn: old.urn });
    const endedAt = old.firing ? now : old.endedAt;
    if (endedAt === undefined || now - endedAt >= FLAPPING_MS) return { change: isOpen(old) ? resolved() : undefined };
    return {
        watched: { ...old, since: Math.min(old.since, endedAt), firing: false, endedAt, unconfirmed: undefined },
        change: old.firing && !old.flapping ? resolved() : undefined,
    };
}

function withCondition(old: Watched | undefined, found: Condition, unreadRows: string[], now: number): Step {
    const { afterMs = 0, extent = {}, ...condition } = found;
    const open = isOpen(old);
    const lasting = old && (old.endedAt === undefined || old.since > old.endedAt);
    const since = condition.since ?? (lasting ? old.since : now);
    const rows = condition.rows && [...new Set([...condition.rows, ...unreadRows])];
    const current: Watched = {
        ...condition,
        rows: rows && rows.length <= MOST_ROWS ? rows : undefined,
        since,
        firing: open || now - since >= afterMs,
    };
    if (!current.firing) return { watched: { ...current, endedAt: old?.endedAt } };

    const notice = { ...alertOf(current, "firing"), urn: current.urn };
    if (!old || !open) {
        const flapping = (old?.endedAt !== undefined && now - old.endedAt < FLAPPING_MS) || undefined;
        return { watched: { ...current, flapping, notified: { extent, at: now } }, change: { ...notice, flapping } };
    }
    const { notified = { extent, at: now } } = old;
    const told = notified.extent;
    const isStale = now - notified.at >= DAY && unreadRows.length === 0;
    const worse = Object.entries(extent).some(([key, count]) => count >= WORSE_FACTOR * (told[key] ?? 0));
    const watched = { ...current, flapping: old.flapping, notified };
    if (worse) watched.notified = { extent: { ...told, ...compared(Math.max, told, extent) }, at: now };
    // The worst of days ago must not hide that things have since got better, and then worse.
    else if (isStale) watched.notified = { extent: compared(Math.min, told, extent), at: now };
    return { watched, change: worse ? { ...notice, worse, flapping: old.flapping } : undefined };
}

/** Each figure of `b`, against the same one of `a`. */
function compared(pick: typeof Math.max, a: Extent, b: Extent): Extent {
    return Object.fromEntries(Object.entries(b).map(([key, count]) => [key, pick(count, a[key] ?? 0)]));
}

/** A tick whose clock was ahead must not put off an alert, or its end, until that day comes. */
export function resetFutureTimes(all: Watched[], now: number): void {
    for (const watched of all) {
        if (isFuture(watched.since, now)) watched.since = now;
        if (isFuture(watched.endedAt, now)) watched.endedAt = now;
        if (watched.notified && isFuture(watched.notified.at, now)) watched.notified.at = now;
    }
}

export function firingIn(watched: Watched[]): Alert[] {
    return watched
        .filter(({ firing }) => firing)
        .map((one) => {
            const alert = alertOf(one, "firing");
            return one.unconfirmed ? { ...alert, message: `When it could last be read: ${one.message}` } : alert;
        });
}

function alertOf({ alert, buffer, location, message, since, sizes }: Watched, state: Alert["state"]): Alert {
    const sinceUtc = new Date(since).toISOString();
    return { alert, state, buffer, message, sinceUtc, ...(location && { location }), ...(sizes && { sizes }) };
}

import { HOUR } from "../runtime/clock";
import type { Size } from "../declaration/declaration";
import { millis } from "../declaration/durations";
import type { BufferState, Row } from "../state/state";
import { fillLowestFirst, sum } from "./apportion";
import { groupBy } from "./collections";
import { demandsOf, shardKey } from "./demands";
import { fitting, held, ownTarget, weighted } from "./rows";

function need(row: Row): number {
    return Math.max(row.targetCount, row.consumedCount ?? 0);
}

function afterMs(size: Size | undefined): number {
    return size?.scaleDown?.after === undefined ? 0 : millis(size.scaleDown.after);
}

/** Since when the row has needed no more than it does now. A peak restarts the wait for what it used. */
export function spareOf(row: Row, targetCount: number, size: Size | undefined, now: number): Row["spare"] {
    const steps = row.spare ?? [];
    // While its use is unknown no wait begins, but a higher target still restarts one.
    const above = Math.max(targetCount, row.consumedCount ?? steps.at(-1)?.above ?? Infinity);
    if (held(row) <= above) return undefined;
    if (steps.at(-1)?.above === above) return steps;
    const since = steps.find((step) => step.above <= above)?.since ?? now;
    const all = [...steps.filter((step) => step.above > above), { since, above }];
    const lasted = all.findLastIndex((step) => step.since <= now - afterMs(size));
    return all.slice(Math.max(0, lasted));
}

/** Its count and its use are certain. */
export function isSettled(row: Row): boolean {
    return (
        row.consumedCount !== undefined && !row.condition && row.fault?.kind !== "unread" && row.atMost === undefined
    );
}

/** Counts a fall toward `maxPerHour`. One that was only observed counts too: it may be that of a run that died. */
export function withFall(
    releases: BufferState["releases"],
    row: Row,
    instances: number,
    now: number,
): BufferState["releases"] {
    const [sku, count] = [row.fallbackFor ?? row.sku, instances * (row.weight ?? 1)];
    const recent = releases.filter(({ at }) => at > now - HOUR);
    const same = recent.find((release) => release.sku === sku && release.at === now);
    return [...recent.filter((release) => release !== same), { sku, at: now, count: count + (same?.count ?? 0) }];
}

export function isApproved(size: Size, now: number): boolean {
    const approval = size.scaleDown;
    return approval !== undefined && (approval.expires === undefined || now < Date.parse(approval.expires));
}

export function hasAmbiguousWait({ ambiguousWaits }: BufferState, size: Size): boolean {
    return ambiguousWaits?.includes(size.sku.toLowerCase()) ?? false;
}

/** Whether an instance of this weight could be released, once what replaces it has been added to this total. */
export function mayGiveBack(
    state: BufferState,
    size: Size,
    { total, weight }: { total: number; weight: number },
    now: number,
): boolean {
    if (!size.scaleDown || !isApproved(size, now + afterMs(size)) || hasAmbiguousWait(state, size)) return false;
    return total >= size.scaleDown.floor && weight <= (size.scaleDown.maxPerHour ?? Infinity);
}

/**
 * The count that each row may be lowered to now. A row that is not `trusted` neither gives anything back nor counts
 * toward the total that must remain.
 */
export function releasesFor(
    state: BufferState,
    now: number,
    trusted: (row: Row) => boolean = isSettled,
): Map<Row, number> {
    const lowered = new Map<Row, number>();
    if (state.paused || state.halted) return lowered;
    for (const { size, rows, offerings } of demandsOf(state)) {
        if (!size.scaleDown || !isApproved(size, now) || hasAmbiguousWait(state, size)) continue;
        const { floor, maxPerHour = Infinity } = size.scaleDown;
        const recent = state.releases.filter(({ sku, at }) => sku === size.sku && at > now - HOUR);
        const known = rows.filter(trusted);
        let budget = Math.min(
            weighted(known, held) - Math.max(floor, weighted(rows, ownTarget)),
            maxPerHour - sum(recent.map(({ count }) => count)),
        );
        // A fallback is spare only because of what the other choices hold.
        const unsure = new Set(rows.filter((row) => !row.undeclared && held(row) > 0 && !trusted(row)).map(shardKey));
        const spare = (row: Row): number => {
            if (row.fallbackFor && !row.undeclared && unsure.has(shardKey(row))) return 0;
            const lasted = row.spare?.findLast((step) => step.since <= now - afterMs(size));
            return lasted && !row.unplaced ? Math.max(0, held(row) - Math.max(lasted.above, need(row))) : 0;
        };
        // What the floor keeps is kept where it is most use: rows that are no longer declared go first, then the last choice.
        const undeclared = groupBy(
            known.filter((row) => row.undeclared),
            (row) => row.weight,
        );
        const declared = offerings.map((offering) => offering.rows.filter((row) => !row.undeclared && trusted(row)));
        for (const givers of [...undeclared.values(), ...declared.reverse()]) {
            if (budget <= 0) break;
            const weight = givers[0]?.weight ?? 1;
            const cuts = fillLowestFirst(
                fitting(budget, weight),
                givers.map((row) => ({ height: -spare(row), wants: spare(row) })),
            );
            givers.forEach((row, index) => cuts[index] && lowered.set(row, held(row) - cuts[index]));
            budget -= sum(cuts) * weight;
        }
    }
    return lowered;
}

/** An undeclared reservation that holds nothing and that no VM names. */
export function isLeftover(row: Row): boolean {
    const empty = row.currentCount === 0 && row.consumedCount === 0 && !row.unproven && isSettled(row);
    return row.undeclared === true && row.reservationId !== undefined && empty && !row.attached;
}

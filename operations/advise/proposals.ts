import type { Size } from "../../provider/declaration/declaration";
import { formatDuration, millis } from "../../provider/declaration/durations";
import { LIMITS } from "../../provider/declaration/limits";
import { sum } from "../../provider/planning/apportion";
import { highestLevel, maxCountOf, totalAt } from "../../provider/planning/shares";
import { isApproved } from "../../provider/planning/surplus";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { peakOf, type UseHistory } from "./history";
import { argumentsFor, type Level, levelsCovering, windowsAhead, withMinimums } from "./levels";
import { isScarce } from "./refills";
import { followedUse, ROUNDING } from "./replay";
import { SizeRows } from "./rows";

/** All that a proposal is made from. */
export interface Evidence {
    rows: SizeRows;
    history: UseHistory;
    /** What the peak is expected to rise by. */
    growth: number;
    /** False where the log is too poor a guide to give anything back. */
    mayRelease: boolean;
}

/** On top of what the log asks for. It is wider where the peak may be hidden, or a mistake is slow to correct. */
const MARGIN = { usual: 0.1, wide: 0.25 };

/** How long headroom may keep its surplus before it gives it back. */
const KEPT = ["PT6H", "P1D", "P7D"];

/** A cut is carried out once. Headroom needs a standing approval. */
const APPROVED_FOR = { fixed: 14 * DAY, headroom: 90 * DAY };

const HEADROOM_INTERVAL = 15 * MINUTE;

/** Zone weights are proposed where they bring the level down to this part of it. */
const WEIGHTED_LEVEL = 0.75;

/** The fixed level that covers every row's peak, with other zone weights if the present ones need far more. */
export function fixedLevel(evidence: Evidence): Size {
    const { rows, history, mayRelease } = evidence;
    const plain = coveringLevel(evidence);
    if (!mayRelease || history.isEstimate || rows.state.placedIn || rows.rows.length === 1) return plain;
    // A quiet zone keeps an even part of the peak, since VMs may come back to it.
    const even = whole((history.peak + evidence.growth) / rows.rows.length);
    const weights = expectedPeaks(evidence).map((peak, index) => [rows.rows[index]!.logicalZone, Math.max(peak, even)]);
    const zoneWeights = Object.fromEntries(weights) as Record<string, number>;
    const size: Size = { ...rows.size, zoneStrategy: "weighted", zoneWeights, zones: undefined };
    const weighted = coveringLevel({ ...evidence, rows: new SizeRows(rows.state, size) });
    return weighted.desiredCount <= WEIGHTED_LEVEL * plain.desiredCount ? weighted : plain;
}

function coveringLevel(evidence: Evidence): Size {
    const { rows, history, mayRelease } = evidence;
    const { size, state, layout } = rows;
    const now = history.period.to;
    const wasFixed = size.bufferMode === "fixed-pool";
    const covering = levelsCovering(expectedPeaks(evidence), rows, now);
    const levels = withMargin(covering, evidence, evidence.growth / history.peak).map((level) =>
        (wasFixed && !mayRelease) || isUnobserved(level, evidence) ? notLowered(level) : level,
    );
    const least = whole(history.peak + evidence.growth) + (size.minFree ?? 0);
    const proposed: Size = {
        ...{ ...size, ...argumentsFor(withMinimums(least, levels, rows), size), bufferMode: "fixed-pool" },
        // Headroom's standing approval would let a later cut through unreviewed.
        scaleDown: wasFixed ? size.scaleDown : undefined,
    };

    const shares = rows.sharesUnder(proposed);
    const total = sum(shares);
    const heldOrWanted = whole(sum(rows.rows.map(({ held }, index) => Math.max(held, shares[index]!))));
    const buys = rows.rows.some(({ held }, index) => held < shares[index]! - ROUNDING);
    // Rebalancing, moving back from a fallback and subscriptions that join all use the room above the level.
    const room = wasFixed ? Math.max(0, (size.maxCount ?? 0) - highestTotal(size, evidence)) : 0;
    // Surplus counts toward `maxCount`, so one row's surplus must not keep another from buying.
    const needed = Math.max(highestTotal(proposed, evidence) + room, buys ? heldOrWanted : 0);
    if (needed > maxCountOf(state, layout, proposed)) proposed.maxCount = Math.min(LIMITS.count, needed);

    const isAllowed = isApproved(proposed, now) && (proposed.scaleDown?.floor ?? Infinity) <= total;
    if (!mayRelease || heldOrWanted <= total || isAllowed) return proposed;
    const open = windowsAhead(size, now).find(({ from }) => Date.parse(from) <= now);
    const expires = (open ? Date.parse(open.until) : now) + APPROVED_FOR.fixed;
    return { ...proposed, scaleDown: approval(evidence, total, expires) };
}

/** Headrooms that cover every rise in use for as long as a purchase takes: one for each time that surplus is kept. */
export function headrooms(evidence: Evidence): Size[] {
    const { refills } = evidence.history;
    // Giving back sooner than this would leave a row buying most of the time.
    const kept = KEPT.filter((after) => millis(after) >= 2 * refills.assumedWaitHours * HOUR);
    return [undefined, ...(evidence.mayRelease && !refills.stillShort ? kept : [])].map((after) =>
        headroom(evidence, after),
    );
}

/** @param after Absent if surplus is never given back. */
function headroom(evidence: Evidence, after: string | undefined): Size {
    const { rows, history, growth } = evidence;
    const { size, state, layout } = rows;
    const now = history.period.to;
    const rises = history.use.map((use) => {
        const followed = followedUse(use, after ? millis(after) : Infinity, history);
        // A row with no headroom has nothing for its next VM.
        return whole(use.reduce((most, count, step) => Math.max(most, count - followed[step]!), 1));
    });
    const covering = withMargin(levelsCovering(rises, rows, now), evidence).map((level) =>
        isUnobserved(level, evidence) ? notLowered(level) : level,
    );
    const levels = withMinimums(size.minFree ?? 0, covering, rows);
    const proposed: Size = { ...size, ...argumentsFor(levels, size), bufferMode: "free-headroom" };

    const free = totalAt(state, layout, proposed);
    const mostUsed = sum(history.use.map(peakOf)) + growth;
    const maxCount = Math.min(LIMITS.count, Math.ceil(mostUsed * (1 + MARGIN.wide)) + highestTotal(proposed, evidence));
    const leastUsed = sum(history.use.map((use) => Math.floor(use.reduce((a, b) => Math.min(a, b)))));
    const interval = Math.max(millis(size.minInterval), Math.min(HEADROOM_INTERVAL, millis(size.maxInterval)));
    return {
        ...proposed,
        maxCount: Math.max(maxCount, size.bufferMode === "free-headroom" ? (size.maxCount ?? 0) : 0),
        maxInterval: formatDuration(interval),
        scaleDown: after ? { ...approval(evidence, leastUsed + free, now + APPROVED_FOR.headroom), after } : undefined,
    };
}

function highestTotal(size: Size, { rows: { state, layout }, history }: Evidence): number {
    return totalAt(state, layout, size, highestLevel(size, history.period.to));
}

/** Each row's peak, with its part of the growth. */
export function expectedPeaks({ history, growth }: Pick<Evidence, "history" | "growth">): number[] {
    const peaks = history.use.map(peakOf);
    const factor = 1 + growth / Math.max(1, sum(peaks));
    return peaks.map((peak) => whole(peak * factor));
}

/** Nothing ran there, or its use cannot be read. Capacity that is never used may be held for a failover. */
export function isUnobserved({ rows }: Level, evidence: Evidence): boolean {
    return (
        rows.every((index) => peakOf(evidence.history.use[index]!) === 0) ||
        rows.some((index) => evidence.rows.rows[index]!.consumed === undefined)
    );
}

function notLowered(level: Level): Level {
    return { ...level, count: Math.max(level.count, level.declared) };
}

/** @param allowed The part that the levels already allow for growth. It counts toward the wide margin. */
function withMargin(levels: Level[], { history }: Evidence, allowed = 0): Level[] {
    return levels.map((level) => {
        const isWide = isScarce(history.refills) || level.rows.some((index) => history.fullAtPeak[index]);
        const count =
            level.count + Math.round(level.count * Math.max(MARGIN.usual, isWide ? MARGIN.wide - allowed : 0));
        return { ...level, count: Math.min(LIMITS.count, count) };
    });
}

function approval({ rows, history }: Evidence, floor: number, expires: number): NonNullable<Size["scaleDown"]> {
    const day = (at: number): string => new Date(at).toISOString().slice(0, 10);
    const { peak, period } = history;
    return {
        floor: Math.min(LIMITS.count, floor),
        reason: `Use peaked at ${whole(peak)} between ${day(period.from)} and ${day(period.to)}.`,
        maxPerHour: rows.size.scaleDown?.maxPerHour,
        expires: day(expires),
    };
}

export function whole(count: number): number {
    return Math.max(0, Math.ceil(count - ROUNDING));
}

import type { Size } from "../../provider/declaration/declaration";
import { LIMITS } from "../../provider/declaration/limits";
import { apportion, sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { levelIn } from "../../provider/planning/shares";
import { shareOf, teamsOf } from "../../provider/planning/teams";
import type { SizeRows } from "./rows";

type Levels = Pick<Size, "desiredCount" | "desiredCountBySubscription">;

export type Window = NonNullable<Size["schedule"]>[number];

/** Rows that one number of the declaration sets. */
export interface Level {
    /** Absent for `desiredCount` itself. */
    subscriptionId?: string;
    /** Indexes into the size's rows. */
    rows: number[];
    declared: number;
    count: number;
}

/** The lowest levels that give each row what it needs, split as the buffer would split them. */
export function levelsCovering(needs: number[], size: SizeRows, now: number): Level[] {
    const levels: (Level & { low: number; high: number })[] = levelsOf(size, now).map((level) => ({
        ...level,
        low: 0,
        high: LIMITS.count,
    }));
    // A higher level never lowers a share, so all levels can be bisected together.
    while (levels.some(({ low, high }) => low < high)) {
        for (const level of levels) level.count = Math.floor((level.low + level.high) / 2);
        const shares = size.sharesUnder({ ...size.size, ...argumentsFor(levels, size.size) });
        for (const level of levels.filter(({ low, high }) => low < high)) {
            if (level.rows.every((index) => shares[index]! >= needs[index]!)) level.high = level.count;
            else level.low = level.count + 1;
        }
    }
    return levels.map(({ low, high: _, ...level }) => ({ ...level, count: low }));
}

/** Raises the levels until they come to this total over all rows, and hold the teams' guarantees. */
export function withMinimums(total: number, levels: Level[], size: SizeRows): Level[] {
    const guarantees = (teamsOf(size.state) ?? []).map((team) => ({
        count: shareOf(team, size.size).guaranteed ?? 0,
        subscriptions: new Set(team.subscriptions),
    }));
    // Under `placedIn` a team can use only what its own subscriptions hold.
    const minimums = [
        ...(size.state.placedIn ? guarantees : []),
        { count: Math.max(total, sum(guarantees.map(({ count }) => count))), subscriptions: undefined },
    ];
    return minimums.reduce((levels, { count, subscriptions }) => {
        const holders = levels.map(({ rows }) => {
            const ids = new Set(rows.map((index) => size.rows[index]!.subscriptionId));
            return [...ids].filter((id) => subscriptions?.has(id) ?? true).length;
        });
        const lacking = count - sum(levels.map((level, index) => level.count * holders[index]!));
        if (lacking <= 0) return levels;
        const weights = levels.map((level, index) => (level.count + 1) * holders[index]!);
        return apportion(lacking, weights).map((extra, index) => {
            const level = levels[index]!;
            return {
                ...level,
                count: Math.min(LIMITS.count, level.count + (extra && Math.ceil(extra / holders[index]!))),
            };
        });
    }, levels);
}

/** Under `placedIn` each subscription has a level of its own, unless naming it would take it out of a window. */
function levelsOf({ state, size, rows }: SizeRows, now: number): Level[] {
    const isNamed = (id: string): boolean =>
        state.placedIn !== undefined &&
        (size.desiredCountBySubscription?.[id] !== undefined || windowsAhead(size, now).length === 0);
    const byLevel = groupBy(rows.keys(), (index) => {
        const { subscriptionId } = rows[index]!;
        return isNamed(subscriptionId) ? subscriptionId : undefined;
    });
    return [...byLevel].map(([subscriptionId, rows]) => {
        const declared = levelIn(size, subscriptionId ?? "");
        return { subscriptionId, rows, declared, count: declared };
    });
}

/** `desiredCount` becomes the most common level, so that few subscriptions are named. */
export function argumentsFor(levels: Level[], size: Size): Levels {
    const wasNamed = ({ subscriptionId = "" }: Level): boolean =>
        size.desiredCountBySubscription?.[subscriptionId] !== undefined;
    const unnamed = [...groupBy(levels, (level) => (wasNamed(level) ? undefined : level.count))]
        .filter(([count]) => count !== undefined)
        .sort(([a = 0, ofA], [b = 0, ofB]) => ofB.length - ofA.length || a - b);
    const desiredCount = unnamed[0]?.[0] ?? size.desiredCount;
    const named = levels.filter((level) => wasNamed(level) || level.count !== desiredCount);
    const bySubscription = {
        ...size.desiredCountBySubscription,
        ...Object.fromEntries(named.map(({ subscriptionId = "", count }) => [subscriptionId, count])),
    };
    return {
        desiredCount,
        desiredCountBySubscription: named.length > 0 ? bySubscription : size.desiredCountBySubscription,
    };
}

/** Those that are open, or still to come. */
export function windowsAhead({ schedule = [] }: Size, now: number): Window[] {
    return schedule.filter(({ until }) => now < Date.parse(until));
}

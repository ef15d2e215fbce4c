import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { demandKey } from "../../provider/planning/demands";
import { rounded, weighted } from "../../provider/planning/rows";
import { accessKey, shareOf, type Team } from "../../provider/planning/teams";
import type { BufferSnapshot, RowSnapshot } from "../../provider/state/snapshot";
import { freeIn } from "../alerts/figures";

/** Who runs VMs on one declared size. Counts are in its instances, with fallbacks by weight. */
export interface SizeUse {
    sku: string;
    rows: RowSnapshot[];
    held: number;
    /** Absent while a row cannot be read. */
    free?: number;
    teams: TeamUse[];
    /** Subscriptions in no team, the largest first. */
    others: OtherUse[];
}

export interface TeamUse {
    name: string;
    /** Running VMs on the rows that could be read. */
    used: number;
    /** A row that it can use could not be read, so it may run more. */
    unread: boolean;
    guaranteed?: number;
    max?: number;
    /** What it runs beyond `max`. */
    overMax: number;
    /** How many more must be free for it, and the teams that it shares rows with, to reach their guarantees. */
    lacking: number;
    /** The rows on which its VMs can run. */
    rows: RowSnapshot[];
}

export interface OtherUse {
    /** Absent for VMs whose subscription Azure does not name. */
    subscriptionId?: string;
    used: number;
}

export function useBySize(buffer: BufferSnapshot): SizeUse[] {
    return [...groupBy(buffer.rows, demandKey).values()].map((rows) => sizeUse(buffer.teams ?? [], rows));
}

function sizeUse(teams: Team[], rows: RowSnapshot[]): SizeUse {
    const first = rows[0]!;
    const used = usedBySubscription(rows);
    const byAccess = groupBy(rows, accessKey);
    const claims = teams.map((team) => {
        const { guaranteed, max } = shareOf(team, first);
        const own = rounded(sum(team.subscriptions.map((id) => used.get(id) ?? 0)));
        return { team, guaranteed, max, used: own, unused: Math.max(0, (guaranteed ?? 0) - own) };
    });
    const inTeams = new Set(teams.flatMap((team) => team.subscriptions));
    return {
        sku: first.fallbackFor ?? first.sku,
        rows,
        held: weighted(rows, (row) => row.held),
        free: rows.some((row) => row.unread) ? undefined : weighted(rows, freeIn),
        teams: claims.map(({ team, unused, ...counts }) => {
            const access = new Set(team.access);
            const usable = team.access.flatMap((key) => byAccess.get(key) ?? []);
            // Teams that can run nowhere else need these rows too. In a pool of one shard, that is all of them.
            const rivals = claims.filter(
                ({ team: other }) =>
                    other !== team && other.access.length > 0 && other.access.every((key) => access.has(key)),
            );
            const needed = unused + sum(rivals.map((rival) => rival.unused));
            return {
                ...{ name: team.name, ...counts, unread: usable.some((row) => row.unread), rows: usable },
                overMax: rounded(Math.max(0, counts.used - (counts.max ?? Infinity))),
                lacking: unused > 0 ? rounded(Math.max(0, needed - weighted(usable, mostForGuarantees))) : 0,
            };
        }),
        others: [...used]
            .filter(([id]) => !inTeams.has(id))
            .sort(([a, first], [b, second]) => second - first || a.localeCompare(b))
            .map(([id, count]) => ({ subscriptionId: id === "hidden" ? undefined : id, used: count })),
    };
}

export function usedBySubscription(rows: RowSnapshot[]): Map<string, number> {
    const counts = new Map<string, number>();
    for (const row of rows.filter((row) => row.consumedCount && !row.unread)) {
        for (const [id, count] of Object.entries(row.consumers ?? { [row.subscriptionId]: row.consumedCount! }))
            counts.set(id, rounded((counts.get(id) ?? 0) + count * (row.weight ?? 1)));
    }
    return counts;
}

/** What is unknown may be free, or in use under a guarantee. So it shows no risk that a full read would not. */
function mostForGuarantees(row: RowSnapshot): number {
    return row.unread ? (row.currentCount ?? row.targetCount) : freeIn(row) + (row.consumers?.hidden ?? 0);
}

/** For a message or a table. */
export function shownCount(count: number): number {
    return Number(count.toFixed(2));
}

import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { shareOf } from "../../provider/planning/teams";
import { DAY } from "../../provider/runtime/clock";
import type { BufferSnapshot, RowSnapshot } from "../../provider/state/snapshot";
import type { ObservationEntry, QuotaObservation, TeamUsage, UsageEntry, ZoneObservation } from "../store/entries";

/** A buffer's rows, summed for the log. */

const MOST_CONSUMERS = 2000;

/** Ticks that fail before they read Azure still write the log. A reading that is a day overdue is not logged as new. */
export function withoutStaleUse(buffer: BufferSnapshot, now: number): BufferSnapshot {
    const isStale = ({ nextCheck, backoff }: RowSnapshot): boolean =>
        Math.max(nextCheck, backoff?.until ?? 0) < now - DAY;
    const rows = buffer.rows.map((row) =>
        row.held > 0 && isStale(row) ? { ...row, consumedCount: undefined, consumers: undefined, idle: 0 } : row,
    );
    return { ...buffer, rows };
}

export function observationOf(
    buffer: BufferSnapshot,
): Pick<ObservationEntry, "location" | "sizes" | "quota" | "tags" | "emulated"> {
    const sizes = [...groupBy(buffer.rows, ({ offering }) => offering)].map(([sku, rows]) => ({
        sku,
        ...(rows[0]!.location !== buffer.location && { location: rows[0]!.location }),
        ...(rows[0]!.weight && { weight: rows[0]!.weight }),
        hourlyPrice: rows[0]!.hourlyPrice,
        zones: [...groupBy(rows, (row) => row.physicalZone ?? row.zone)].map(([zone, rows]) => inZone(zone, rows)),
    }));
    return {
        location: buffer.location,
        sizes,
        quota: scarcestQuotas(buffer),
        tags: buffer.tags,
        emulated: buffer.emulated,
    };
}

function scarcestQuotas({ quotas = [] }: BufferSnapshot): QuotaObservation[] | undefined {
    const all = [...quotas].sort((a, b) => a.limit - a.used - (b.limit - b.used));
    const scarcest = [...groupBy(all, ({ name, location = "" }) => `${name} ${location}`).values()].map(([first]) => {
        const { name, location, subscriptionId, used, limit } = first!;
        return { name, location, subscriptionId, used, limit };
    });
    return scarcest.length > 0 ? scarcest : undefined;
}

function inZone(zone: string | undefined, rows: RowSnapshot[]): ZoneObservation {
    const lacking = rows.filter((row) => row.missing);
    const causes = [...groupBy(lacking, causeOf)];
    const short = causes.map(([cause, rows]) => [cause, sum(rows.map((row) => row.missing))] as const);
    return {
        zone,
        target: sum(rows.map((row) => row.targetCount)),
        held: sum(rows.map((row) => row.held)),
        consumed: sum(rows.map((row) => row.consumedCount ?? 0)),
        idle: sum(rows.map((row) => row.idle)),
        covered: sum(rows.map((row) => row.covered ?? 0)) || undefined,
        short: short.length > 0 ? Object.fromEntries(short) : undefined,
        unknownRows: rows.filter((row) => row.consumedCount === undefined).length || undefined,
    };
}

function causeOf({ status, starved }: RowSnapshot): string {
    if (status === "short") return starved ? "capacity" : "pending";
    return status === "quota-blocked" ? "quota" : status;
}

export function usageOf(buffer: BufferSnapshot): Pick<UsageEntry, "sku" | "consumers" | "teams" | "fallbackFor">[] {
    return [...groupBy(buffer.rows, ({ offering }) => offering)].map(([sku, rows]) => {
        const counts = new Map<string, number>();
        for (const row of rows.filter((row) => row.consumedCount)) {
            // Otherwise one row's VMs beyond its count would take a share of the other rows' hours.
            const covered = Math.min(1, row.held / row.consumedCount!);
            for (const [id, count] of Object.entries(row.consumers ?? { [row.subscriptionId]: row.consumedCount! })) {
                counts.set(id, (counts.get(id) ?? 0) + count * covered);
            }
        }
        for (const [id, count] of counts) counts.set(id, Number(count.toFixed(4)));
        const named = [...counts].filter(([id]) => id !== "hidden").sort(([, a], [, b]) => b - a);
        const others = (counts.get("hidden") ?? 0) + sum(named.splice(MOST_CONSUMERS).map(([, count]) => count));
        const consumers = Object.fromEntries(others > 0 ? [...named, ["", others]] : named);
        if (!buffer.teams) return { sku, consumers };

        const teams = buffer.teams.map((team): TeamUsage => ({
            name: team.name,
            subscriptions: team.subscriptions.filter((id) => id in consumers),
            used: Number(sum(team.subscriptions.map((id) => counts.get(id) ?? 0)).toFixed(4)),
            ...shareOf(team, rows[0]!),
        }));
        return { sku, consumers, teams, fallbackFor: rows[0]!.fallbackFor };
    });
}

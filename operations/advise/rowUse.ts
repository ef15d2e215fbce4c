import type { AttemptEntry, SizeObservation, UsageEntry } from "../../autopilot/store/entries";
import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { usedIn } from "../report/timeline";
import type { DeclaredRow, SizeRows } from "./rows";

/** One zone at one reading, over all choices, in instances of the first choice. */
export interface ZoneReading {
    /** VMs on a reserved instance. */
    covered: number;
    /** VMs beyond what their row holds. */
    exposed: number;
    idle: number;
    /** Held in rows whose use could not be read. */
    unread: number;
    target: number;
}

export interface RowReading {
    use: number;
    /** Nothing was free, so more may have been wanted than ran. */
    full: boolean;
}

/** Usage is logged to four decimals. */
const TOLERANCE = 0.01;

/**
 * Turns the log's sums into each row's use. With one group that is exact. With several, the log has use by zone and
 * use by subscription but not both, so each group's VMs are spread over its zones as all the VMs were.
 */
export class RowUse {
    readonly isEstimate: boolean;
    private readonly byGroup: Map<string, DeclaredRow[]>;
    private readonly byZone: Map<string, DeclaredRow[]>;
    private readonly zoneWeights: Map<string, number>;
    private readonly totalWeight: number;
    /** What each group held at the point that the log has been read to. */
    private readonly held: Map<string, number>;
    /** By choice, the weighted use of each group. */
    private readonly usage = new Map<string, Map<string | undefined, number>>();
    private estimated?: { exposed: number; rows: RowReading[] };

    constructor(private readonly size: SizeRows) {
        this.byGroup = groupBy(size.rows, ({ group }) => group);
        this.byZone = groupBy(size.rows, ({ zone }) => zone);
        this.zoneWeights = totals(this.byZone, ({ weight }) => weight);
        this.totalWeight = sum([...this.zoneWeights.values()]);
        this.held = totals(this.byGroup, ({ held }) => held);
        this.isEstimate = this.byGroup.size > 1;
    }

    /** The state has what is held now. Undoing every write first, with -1, gives what was held at the start. */
    recordWrite(attempt: AttemptEntry, direction: 1 | -1): void {
        const group = this.size.groupWritten(attempt);
        const weight = this.weightOfSku(attempt.sku);
        if (group === undefined || weight === undefined || attempt.action === "repair") return;
        this.held.set(group, (this.held.get(group) ?? 0) + direction * weight * (attempt.to - attempt.from));
    }

    /** An attempt names no region. */
    weightOfSku(sku: string): number | undefined {
        return [...this.size.choices].find(([name]) => name.split(" ")[0] === sku.toLowerCase())?.[1];
    }

    recordUsage({ sku, consumers }: UsageEntry): void {
        const weight = this.size.choices.get(sku.toLowerCase());
        if (weight === undefined || !this.isEstimate) return;
        this.estimated = undefined;
        const byGroup = groupBy(Object.entries(consumers), ([id]) => {
            const group = this.size.groupServing(id);
            return group !== undefined && this.byGroup.has(group) ? group : undefined;
        });
        this.usage.set(
            sku.toLowerCase(),
            totals(byGroup, ([, count]) => count * weight),
        );
    }

    /** By declared zone. Other regions, and zones that are no longer declared, are spread over the declared ones. */
    zonesIn(sizes: SizeObservation[]): Map<string, ZoneReading> | undefined {
        const choices = sizes.filter(({ sku }) => this.size.choices.has(sku.toLowerCase()));
        if (choices.length === 0) return undefined;
        const readings = new Map(
            [...this.byZone.keys()].map((zone) => [zone, { covered: 0, exposed: 0, idle: 0, unread: 0, target: 0 }]),
        );
        for (const { sku, location, zones } of choices) {
            const weight = this.size.choices.get(sku.toLowerCase()) ?? 1;
            for (const seen of zones) {
                const own = location ? undefined : readings.get(seen.zone ?? "");
                for (const [zone, reading] of readings) {
                    const spread = (this.zoneWeights.get(zone) ?? 0) / this.totalWeight;
                    const part = weight * (own ? Number(reading === own) : spread);
                    reading.covered += part * usedIn(seen);
                    reading.exposed += part * (seen.consumed - usedIn(seen));
                    reading.idle += part * seen.idle;
                    reading.unread += part * (seen.held - seen.idle - usedIn(seen));
                    reading.target += part * seen.target;
                }
            }
        }
        return readings;
    }

    /** In the order of the rows. */
    rowsIn(zones: Map<string, ZoneReading>): RowReading[] {
        if (this.isEstimate) {
            // Without new usage, only VMs beyond what is held can add to what the last estimate knew.
            const exposed = sum([...zones.values()].map((zone) => zone.exposed));
            if (this.estimated?.exposed !== exposed) this.estimated = { exposed, rows: this.estimate(zones) };
            return this.estimated.rows;
        }
        return this.size.rows.map(({ zone }) => {
            const { covered = 0, exposed = 0, idle = 0, target = 0 } = zones.get(zone) ?? {};
            return { use: covered + exposed, full: idle === 0 && target + exposed > 0 };
        });
    }

    private estimate(zones: Map<string, ZoneReading>): RowReading[] {
        const usage = [...this.usage.values()];
        const usedBy = (group?: string): number => sum(usage.map((byGroup) => byGroup.get(group) ?? 0));
        const density = ({ zone, weight }: DeclaredRow): number =>
            ((zones.get(zone)?.covered ?? 0) * weight) / (this.zoneWeights.get(zone) ?? 1);
        const unnamed = usedBy(undefined);
        const readings = new Map<DeclaredRow, RowReading & { fullness: number }>();
        let all = 0;
        for (const [group, rows] of this.byGroup) {
            const weight = sum(rows.map((row) => row.weight));
            const used = usedBy(group) + (unnamed * weight) / this.totalWeight;
            const held = Math.max(used, this.held.get(group) ?? 0);
            const fullness = used && Math.min(1, (used + TOLERANCE) / held);
            const weights = rows.map((row) => row.weight);
            const limits = divided(
                held,
                rows.map((row) => row.held),
                weights,
            );
            const counts = within(limits, divided(used, rows.map(density), weights));
            rows.forEach((row, index) => readings.set(row, { use: counts[index]!, full: fullness === 1, fullness }));
            all += used;
        }
        // Usage is logged at most hourly. While it is behind the totals, it does not show which groups are full.
        const isCurrent = Math.abs(all - sum([...zones.values()].map(({ covered }) => covered))) < 0.5;
        for (const [zone, { exposed }] of zones) {
            if (exposed === 0 || !isCurrent) continue;
            const inZone = (this.byZone.get(zone) ?? []).flatMap((row) => readings.get(row) ?? []);
            const most = Math.max(...inZone.map(({ fullness }) => fullness));
            const fullest = inZone.filter(({ fullness }) => fullness === most);
            for (const reading of fullest)
                Object.assign(reading, { use: reading.use + exposed / fullest.length, full: true });
        }
        return [...readings.values()];
    }
}

function totals<K, T>(groups: Map<K, T[]>, count: (item: T) => number): Map<K, number> {
    return new Map([...groups].map(([key, items]) => [key, sum(items.map(count))]));
}

/** In proportion to the parts, or to the second list if those are all 0. */
function divided(total: number, parts: number[], otherwise: number[]): number[] {
    const used = sum(parts) > 0 ? parts : otherwise;
    return used.map((part) => (total * part) / sum(used));
}

/** Moves what is above a row's limit to the rows that have room. */
function within(limits: number[], counts: number[]): number[] {
    const kept = counts.map((count, index) => Math.min(count, limits[index]!));
    const room = kept.map((count, index) => limits[index]! - count);
    return divided(
        sum(counts) - sum(kept),
        room,
        counts.map(() => 1),
    ).map((moved, index) => kept[index]! + moved);
}

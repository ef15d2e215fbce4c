import type { ZoneMap } from "../azure/port";
import type { Declaration } from "../declaration/declaration";
import { groupIdAt, holders, isRegional, logicalZone, zoneMapIn, zonesOf, type Layout } from "./layout";
import { fallbacksOf, fallbackZones } from "./offerings";

/**
 * Only from `getPlacement`. By the workload's own zone numbers, or under `regional`. A zone whose counts could not be
 * read is left out.
 */
export interface LiveCounts {
    /** Instances that are reserved now. */
    held?: Record<string, number>;
    /** Those of them that no VM uses. Any consumer of the group may take them first. */
    free?: Record<string, number>;
}

/** What a workload needs in order to run on a buffer. */
export interface Placement extends LiveCounts {
    /** The capacity reservation group to name. */
    groupId: string;
    /** The size's zones in the workload's own subscription's numbers. Empty if regional, or if only its fallbacks are offered. */
    zones: string[];
    /** The size itself is not offered to the subscription, so only its fallbacks can be used. */
    closed?: true;
    /** In order of preference. Absent if the size declares none. */
    fallbacks?: FallbackPlacement[];
}

export interface FallbackPlacement extends Omit<Placement, "fallbacks" | "closed"> {
    sku: string;
    location: string;
    /** How many instances of the first choice one of these stands for. */
    weight: number;
}

export type Placements = Record<string, { sizes: Record<string, Placement> }>;

/** A shared group shows the hub's zone numbers, and Azure does not translate them for a consumer. */
export function translateZones(zones: string[], from: ZoneMap, to: ZoneMap): string[] {
    return zones.flatMap((zone) => logicalZone(from[zone] ?? "", to) ?? []).sort();
}

export function placementsOf(declaration: Declaration, layout: Layout): Placements {
    const hub = declaration.placedIn ? undefined : holders(declaration, layout)[0];
    const entries = layout.members.map((member) => {
        const holder = hub ?? member;
        /** @param held The holder's zones, or `[undefined]` if it is regional. */
        const placementIn = (held: (string | undefined)[], location?: string): Placement => {
            const regional = held.includes(undefined);
            const named = held.filter((zone) => zone !== undefined);
            const zones = translateZones(named, zoneMapIn(holder, location), zoneMapIn(member, location));
            const key = { subscriptionId: holder.subscriptionId, shard: member.shard, regional, location };
            const groupId = groupIdAt(declaration, layout, key);
            return regional || zones.length > 0 ? { groupId, zones } : { groupId, zones, closed: true };
        };
        const sizes = declaration.sizes.flatMap((size): [string, Placement][] => {
            const first = placementIn(
                isRegional(size, holder) ? [undefined] : zonesOf(size, holder).map(({ zone }) => zone),
            );
            const fallbacks = fallbacksOf(declaration, layout, size).flatMap(({ sku, location, weight }) => {
                const found = placementIn(fallbackZones(size, { sku, location }, holder), location);
                return found.closed ? [] : { sku, location: location ?? declaration.location, weight, ...found };
            });
            if (first.closed && fallbacks.length === 0) return [];
            return [[size.sku, size.fallbacks ? { ...first, fallbacks } : first]];
        });
        return [member.subscriptionId, { sizes: Object.fromEntries(sizes) }] as const;
    });
    return Object.fromEntries(entries);
}

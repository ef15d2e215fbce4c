import type { Declaration, Size } from "../declaration/declaration";
import type { Row, RowPlace } from "../state/state";
import { apportion, sum } from "./apportion";
import { groupBy } from "./collections";
import { consumers, holders, isRegional, zoneMapIn, zonesOf, type Layout, type Member } from "./layout";
import { fallbacksOf, fallbackZones, type Fallback } from "./offerings";

/** A declared row and its part of the level. */
export type Share = RowPlace & Pick<Row, "physicalZone" | "fallbackFor" | "weight" | "share" | "unplaced">;

/** The size's level at a moment. Without a moment, the level outside every window. */
export function levelAt(size: Size, now?: number): number {
    if (now === undefined) return size.desiredCount;
    const open = size.schedule?.find(({ from, until }) => Date.parse(from) <= now && now < Date.parse(until));
    return open?.desiredCount ?? size.desiredCount;
}

export function levelIn(size: Size, subscriptionId: string, level = size.desiredCount): number {
    return size.desiredCountBySubscription?.[subscriptionId] ?? level;
}

/** What a level comes to over all rows. */
export function totalAt(declaration: Declaration, layout: Layout, size: Size, level = size.desiredCount): number {
    if (!declaration.placedIn) return level;
    const subscriptions = [...layout.members.map((member) => member.subscriptionId), ...Object.keys(layout.skipped)];
    return sum(subscriptions.map((subscriptionId) => levelIn(size, subscriptionId, level)));
}

/** Over the size's own level and its windows, less those that have closed by `from`. */
export function highestLevel(size: Size, from?: number): number {
    const windows = (size.schedule ?? []).filter(({ until }) => from === undefined || from < Date.parse(until));
    return Math.max(size.desiredCount, ...windows.map((window) => window.desiredCount));
}

export function maxCountOf(declaration: Declaration, layout: Layout, size: Size): number {
    return size.maxCount ?? totalAt(declaration, layout, size, highestLevel(size));
}

/** Every declared row. A size's shares add up to its total. */
export function sharesOf(declaration: Declaration, layout: Layout, now?: number): Share[] {
    const shards = shardWeights(declaration, layout);
    const holding = holders(declaration, layout);
    const skipped = declaration.placedIn ? Object.entries(layout.skipped) : [];
    return declaration.sizes.flatMap((size) => {
        const level = levelAt(size, now);
        const placed = holding.flatMap((holder) => {
            const parts = apportion(levelIn(size, holder.subscriptionId, level), [...shards.values()]);
            return [...shards.keys()].flatMap((shard, index) => zoneShares(size, holder, shard, parts[index] ?? 0));
        });
        const unread = skipped.map(([subscriptionId, code]) => ({
            subscriptionId,
            shard: 0,
            sku: size.sku,
            share: levelIn(size, subscriptionId, level),
            unplaced: `The subscription cannot be read (${code}). Restore access to it, or list it in placedIn.exclude.`,
        }));
        const fallbacks = fallbacksOf(declaration, layout, size).flatMap((fallback) =>
            holding.flatMap((holder) =>
                [...shards.keys()].flatMap((shard) => fallbackShares(size, fallback, holder, shard)),
            ),
        );
        return [...placed, ...unread, ...fallbacks];
    });
}

/** Consumers by shard. Shard 0 is always there, since the hub's own workloads are placed in it. */
function shardWeights(declaration: Declaration, layout: Layout): Map<number, number> {
    const byShard = [...groupBy(consumers(declaration, layout), (member) => member.shard)].sort(([a], [b]) => a - b);
    const counts = byShard.map(([shard, members]): [number, number] => [shard, members.length]);
    return new Map([[0, counts.length === 0 ? 1 : 0], ...counts]);
}

/** A fallback has no share of its own: it covers what the first choice lacks. */
function fallbackShares(size: Size, fallback: Fallback, holder: Member, shard: number): Share[] {
    return fallbackZones(size, fallback, holder).map((zone) => ({
        ...fallback,
        ...{ subscriptionId: holder.subscriptionId, shard, zone, fallbackFor: size.sku, share: 0 },
        physicalZone: zone && zoneMapIn(holder, fallback.location)[zone],
    }));
}

function zoneShares(size: Size, holder: Member, shard: number, level: number): Share[] {
    const row = { subscriptionId: holder.subscriptionId, shard, sku: size.sku };
    if (isRegional(size, holder)) return [{ ...row, share: level }];
    const zones = zonesOf(size, holder);
    if (zones.length === 0) {
        const unplaced =
            size.zones || size.zoneWeights
                ? "This subscription has none of the declared zones. Change zones."
                : "Azure lists no zone that offers this size to the subscription. Check the size's name and ask Azure " +
                  'for access to it, or set zones or zoneStrategy "regional" to try regardless.';
        return [{ ...row, share: level, unplaced }];
    }
    // Each shard starts its remainder in another zone, so that the zones' totals stay even.
    const shares = apportion(
        level,
        zones.map(({ weight }) => weight),
        shard,
    );
    return zones.map(({ zone }, index) => ({
        ...row,
        zone,
        physicalZone: holder.zoneMap[zone],
        share: shares[index] ?? 0,
    }));
}

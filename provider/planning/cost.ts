import type { Price } from "../azure/port";
import type { Declaration, Size } from "../declaration/declaration";
import type { BufferState, Row } from "../state/state";
import type { Layout } from "./layout";
import { declaredFallbacks, fallbacksOf, offeringKey, type Offered } from "./offerings";
import { held } from "./rows";
import { highestLevel, maxCountOf, totalAt } from "./shares";

/** Cost figures are in US dollars. Undefined means unknown, and is never shown or summed as zero. */

export const HOURS_PER_MONTH = 730;

export type Counts = (Offered & { count: number })[];

export type Priced = Pick<BufferState, "sizes" | "retailPrices"> & { location?: string };

/** An instance that is reserved and unused is taken to bill at the regular Linux rate. */
export function reservationPriceIn(prices: Price[]): number | undefined {
    return prices.find(({ priority, os }) => priority === "regular" && os === "linux")?.hourly;
}

/**
 * The `hourlyPrice` of the size or the fallback, else the last retail price that a deployment found.
 * @param location Absent in the buffer's own region.
 */
export function hourlyPriceOf(state: Priced, sku: string, location?: string): number | undefined {
    const key = offeringKey({ sku, location });
    const choices = state.sizes.flatMap((size) => [size, ...declaredFallbacks(state.location ?? "", size)]);
    return choices.find((choice) => offeringKey(choice) === key)?.hourlyPrice ?? state.retailPrices?.[key];
}

/** Of so many instances of each size. No instances cost nothing, whatever their price. */
export function monthlyCostOf(state: Priced, counts: Counts): number | undefined {
    let hourly = 0;
    for (const { sku, location, count } of counts.filter(({ count }) => count !== 0)) {
        const price = hourlyPriceOf(state, sku, location);
        if (price === undefined) return undefined;
        hourly += count * price;
    }
    return toCents(hourly * HOURS_PER_MONTH);
}

export function heldCostOf(state: Priced, rows: Row[], countIn = held): number | undefined {
    const counts = rows.map((row) => ({ ...row, count: countIn(row) }));
    return monthlyCostOf(state, counts);
}

export function toCents(amount: number): number {
    return Math.round(amount * 100) / 100;
}

/** The most that a size can come to hold with no further deployment, and its peak monthly cost. */
export interface Peak {
    count: number;
    monthlyCost?: number;
    cause: "held" | "level" | "schedule" | Growth;
}

export type Growth = "headroom" | "rebalancing" | "moving" | "members";

/** What can take a size past its level, as far as `maxCount`. Without any of these, a higher `maxCount` buys nothing. */
export function growthOf({ placedIn, sharedWith }: Declaration, size: Size): Growth | undefined {
    if (size.bufferMode === "free-headroom") return "headroom";
    if (size.allowZoneRebalance) return "rebalancing";
    // Moving back from a fallback buys first.
    if (size.fallbacks && size.scaleDown) return "moving";
    // A consumer that joins can open a shard. Its share is bought, and the other shards keep theirs as surplus.
    return (placedIn ?? sharedWith)?.managementGroups?.length ? "members" : undefined;
}

/** The one price of a declaration, for plans, policies and reports. Windows that have closed by `now` are left out. */
export function peakOf(buffer: Declaration & Priced, layout: Layout, size: Size, now: number): Peak {
    const growth = growthOf(buffer, size);
    const level = highestLevel(size, now);
    // The last instance of a fallback can stand for more than was missing.
    const rounding = Math.max(1, ...fallbacksOf(buffer, layout, size).map(({ weight }) => Math.ceil(weight))) - 1;
    const shards =
        new Set(layout.members.map(({ subscriptionId, shard }) => (buffer.placedIn ? subscriptionId : shard))).size ||
        1;
    const wanted = totalAt(buffer, layout, size, level);
    const count = Math.min(maxCountOf(buffer, layout, size), growth ? Infinity : wanted && wanted + rounding * shards);
    const cause = growth ?? (level > size.desiredCount ? "schedule" : "level");
    return { count, monthlyCost: dearestCostOf(buffer, layout, size, count), cause };
}

/** Of a weighted count, all on the choice that costs most for its weight. */
export function dearestCostOf(
    buffer: Declaration & Priced,
    layout: Layout,
    size: Size,
    count: number,
): number | undefined {
    const fallbacks = fallbacksOf(buffer, layout, size);
    if (count !== 0 && fallbacks.length < (size.fallbacks?.length ?? 0)) return undefined;
    const costs = [{ sku: size.sku, weight: 1 }, ...fallbacks].map((choice) =>
        monthlyCostOf(buffer, [{ ...choice, count: count / choice.weight }]),
    );
    return costs.every((cost) => cost !== undefined)
        ? costs.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a))
        : undefined;
}

/** Whole dollars, with cents only where they would otherwise read as nothing. */
export function dollars(amount: number | undefined, signed = false): string {
    if (amount === undefined) return "unknown";
    const digits = amount !== 0 && Math.abs(amount) < 1 ? 2 : 0;
    return amount.toLocaleString("en-US", {
        style: "currency",
        currency: "USD",
        minimumFractionDigits: digits,
        maximumFractionDigits: digits,
        signDisplay: signed ? "exceptZero" : "auto",
    });
}

export function perMonth(amount: number | undefined): string {
    return amount === undefined ? "an unknown cost" : `${dollars(amount)} a month`;
}

import { sameName } from "../../provider/azure/ids";
import { AzureError, type Location, type Sku } from "../../provider/azure/port";
import type { Size } from "../../provider/declaration/declaration";
import { suggest } from "../../provider/declaration/fields";
import { defaultWeight } from "../../provider/layout/fallbacks";
import { nearestSize } from "../../provider/layout/offers";
import { logicalZone, namedZones, type Member } from "../../provider/planning/layout";
import { declaredFallbacks } from "../../provider/planning/offerings";
import { rounded } from "../../provider/planning/rows";
import type { Check, Examination, Finding } from "./examination";
import { addNeed, checkQuota, type Need } from "./quota";

type Checker = (size: Size, fallback: ReturnType<typeof declaredFallbacks>[number], toBuy: Need) => Promise<boolean>;

/**
 * Checks one holder's fallbacks. What a deployment would refuse is a problem, and what it would leave out is a warning.
 * @returns A function that tells whether a fallback is open to the holder. `toBuy` is in instances of the first choice.
 */
export function fallbackChecker(exam: Examination, holder: Member, regions: Location[], skusAtHome: Sku[]): Checker {
    const { subscriptionId } = holder;
    const skusByRegion = new Map<string, Sku[] | AzureError>([[exam.declaration.location, skusAtHome]]);

    return async (size, fallback, toBuy) => {
        const { location = exam.declaration.location } = fallback;
        const fail = (check: Check, severity: Finding["severity"], text: string): false => {
            const message = `The fallback ${fallback.sku} in ${location} ${text}`.trim();
            exam.note({ check, severity, message }, `/subscriptions/${subscriptionId}`);
            return false;
        };
        const region = regions.find(({ name }) => sameName(name, location));
        if (!region)
            return fail(
                "sizes",
                "problem",
                `is in none of the subscription's regions. ${nearestRegion(location, regions)}`,
            );
        const skus =
            skusByRegion.get(location) ??
            (await exam.azure.read((port, call) => port.listSkus(subscriptionId, location, call)));
        skusByRegion.set(location, skus);
        if (skus instanceof AzureError) {
            exam.recordUnchecked("sizes", skus, subscriptionId);
            return fail("quota", "unchecked", "is not checked, because its family comes from the list of sizes.");
        }
        const named = (name: string, list: Sku[]): Sku | undefined => list.find((sku) => sameName(sku.name, name));
        const offered = named(fallback.sku, skus);
        const sku = offered ?? named(fallback.sku, skusAtHome);
        if (!sku) return fail("sizes", "problem", `is no size that Azure lists. ${nearestSize(fallback.sku, skus)}`);
        if (!sku.reservable && !sameName(sku.name, size.sku))
            return fail("sizes", "problem", "is listed as not reservable. Choose another size.");
        const weight = fallback.weight ?? defaultWeight(size, named(size.sku, [...skusAtHome, ...skus]), sku);
        if (weight === 0)
            return fail("sizes", "problem", `needs a weight, because Azure's list gives no ratio to ${size.sku}.`);

        const declared = fallback.location
            ? undefined
            : namedZones(size)?.map(([zone]) => logicalZone(zone, holder.zoneMap));
        const isZonal = size.zoneStrategy !== "regional" && Object.keys(region.zoneMap).length > 0;
        const hasZone = sku.zones.some(
            (zone) => !sku.restrictedZones.includes(zone) && (declared?.includes(zone) ?? true),
        );
        if (!offered || sku.restricted || (isZonal && !hasZone))
            return fail(
                "sizes",
                "warning",
                "is not offered to the subscription, and is left out. Ask Azure support for access to it.",
            );

        exam.openChoices.push({ size, sku, location, isFallback: true });
        // Fallbacks are alternatives, so each is judged alone.
        const instances = { today: rounded(toBuy.today / weight), peak: rounded(toBuy.peak / weight) };
        await checkQuota(exam, subscriptionId, location, addNeed(new Map(), sku, instances), sku.name);
        return true;
    };
}

export function nearestRegion(typed: string, regions: Location[]): string {
    const names = regions.map(({ name }) => name);
    return suggest(typed, names);
}

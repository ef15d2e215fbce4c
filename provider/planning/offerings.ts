import { findSize, type Declaration, type Size } from "../declaration/declaration";
import { zoneMapIn, zonesOf, type Layout, type Member } from "./layout";

/** A size in a region. `location` is absent in the buffer's own. */
export interface Offered {
    sku: string;
    location?: string;
}

export interface Fallback extends Offered {
    weight: number;
}

/** Both are absent on a first choice. */
export interface Role {
    fallbackFor?: string;
    weight?: number;
}

export function offeringKey({ sku, location }: Offered): string {
    return location ? `${sku.toLowerCase()} ${location}` : sku.toLowerCase();
}

export function weightKey(size: Size, fallback: Offered): string {
    return `${size.sku.toLowerCase()} ${offeringKey(fallback)}`;
}

/** A size's fallbacks in order of preference, with the size and region that each leaves out. */
export function declaredFallbacks(home: string, size: Size): (Offered & { weight?: number; hourlyPrice?: number })[] {
    return (size.fallbacks ?? []).map(({ sku = size.sku, location, ...rest }) => ({
        ...rest,
        sku,
        location: location === home ? undefined : location,
    }));
}

/** Those whose weight is known. One without is left out until Azure's list of sizes can be read. */
export function fallbacksOf(
    { location }: Pick<Declaration, "location">,
    layout: Pick<Layout, "weights">,
    size: Size,
): Fallback[] {
    return declaredFallbacks(location, size).flatMap((fallback) => {
        const weight = fallback.weight ?? layout.weights?.[weightKey(size, fallback)];
        return weight === undefined ? [] : [{ sku: fallback.sku, location: fallback.location, weight }];
    });
}

/** What a size in a region is declared as, in whatever zone: a first choice, a fallback, or nothing. */
export function roleOf(
    declaration: Pick<Declaration, "location" | "sizes">,
    layout: Pick<Layout, "weights">,
    offered: Offered,
): Role | undefined {
    if (!offered.location && findSize(declaration, offered.sku)) return { fallbackFor: undefined, weight: undefined };
    for (const size of declaration.sizes) {
        const found = fallbacksOf(declaration, layout, size).find((one) => offeringKey(one) === offeringKey(offered));
        if (found) return { fallbackFor: size.sku, weight: found.weight };
    }
    return undefined;
}

/** The buffer's own region, and then those of its fallbacks. */
export function regionsOf({ location, sizes }: Pick<Declaration, "location" | "sizes">): string[] {
    const others = sizes.flatMap((size) => size.fallbacks ?? []).flatMap((fallback) => fallback.location ?? []);
    return [...new Set([location, ...others])];
}

/**
 * The zones in which a holder has a fallback, in its own numbers: `[undefined]` if it is regional, and none if it is
 * closed. In the buffer's region these are zones of the first choice.
 */
export function fallbackZones(size: Size, fallback: Offered, holder: Member): (string | undefined)[] {
    const offered = holder.fallbacks?.[offeringKey(fallback)];
    if (!offered) return [];
    if (size.zoneStrategy === "regional" || Object.keys(zoneMapIn(holder, fallback.location)).length === 0)
        return [undefined];
    const first = fallback.location ? [] : zonesOf(size, holder).map(({ zone }) => zone);
    return first.length > 0 ? offered.filter((zone) => first.includes(zone)) : offered;
}

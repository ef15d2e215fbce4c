import { describeFault } from "../azure/errors";
import { sameName } from "../azure/ids";
import { AzureError, type Sku } from "../azure/port";
import type { Declaration, Size } from "../declaration/declaration";
import { suggest } from "../declaration/fields";
import { adoptedAt, holders, isRegional, logicalZone, namedZones, type Layout, type Member } from "../planning/layout";
import type { Resolving } from "./members";

/** Which zones offer each size to each holder, and how Azure spells the sizes. */

function isSettled(size: Size, holder: Member): boolean {
    const zones = holder.offered?.[size.sku];
    return zones !== undefined && (zones.length > 0 || isRegional(size, holder) || namedZones(size) !== undefined);
}

/** Whether another look at Azure's list of sizes could place more rows. */
export function lacksOffers(declaration: Declaration, layout: Layout): boolean {
    return holders(declaration, layout).some((holder) => declaration.sizes.some((size) => !isSettled(size, holder)));
}

/** Fills in `layout.skus` and each holder's `offered`, and gives each size Azure's spelling. */
export async function resolveOffers(resolving: Resolving, layout: Layout): Promise<void> {
    const { azure, declaration, previous } = resolving;
    const warnings = new Set<string>();
    const before = new Map(previous?.members.map((member) => [member.subscriptionId, member.offered]));
    const adopt = (size: Size, name: string, facts: Layout["skus"][string]): void => {
        // An unattended run keeps the deployed declaration to the letter.
        if (!resolving.growOnly) size.sku = name;
        layout.skus[size.sku] = facts;
    };
    for (const size of declaration.sizes) {
        const known = Object.entries(previous?.skus ?? {}).find(([name]) => sameName(name, size.sku));
        if (known) adopt(size, ...known);
    }

    const resolve = async (holder: Member): Promise<void> => {
        const { subscriptionId } = holder;
        const within = adoptedAt(layout, { subscriptionId, shard: 0, regional: false })?.zones;
        const usable = (zones: string[]): string[] => zones.filter((zone) => !within || within.includes(zone)).sort();
        const offered = Object.entries(before.get(subscriptionId) ?? {}).filter(([sku]) => sku in layout.skus);
        holder.offered = Object.fromEntries(offered.map(([sku, zones]) => [sku, usable(zones)]));
        const open = declaration.sizes.filter((size) => !isSettled(size, holder));
        if (open.length === 0) return;
        const skus = await azure.read((port, call) => port.listSkus(subscriptionId, declaration.location, call));
        if (skus instanceof AzureError) {
            warnings.add(`Azure's list of sizes cannot be read, so their zones are not known. ${describeFault(skus)}`);
            return;
        }
        for (const size of open) {
            const sku = skus.find(({ name }) => sameName(name, size.sku) || sameName(name, `Standard_${size.sku}`));
            if (!sku || !sameName(sku.name, size.sku)) {
                const hint = sku ? `Did you mean "${sku.name}"?` : nearestSize(size.sku, skus);
                warnings.add(`Azure lists no size "${size.sku}" in ${declaration.location}. ${hint}`.trim());
                continue;
            }
            if (!(size.sku in layout.skus)) adopt(size, sku.name, { family: sku.family, vcpus: sku.vcpus });
            if (!sku.reservable)
                warnings.add(
                    `Azure lists ${size.sku} as not reservable. That list is not always right, so it is tried.`,
                );
            const zones = sku.restricted ? [] : sku.zones.filter((zone) => !sku.restrictedZones.includes(zone));
            holder.offered[size.sku] = usable(zones);
        }
    };
    await Promise.all(holders(declaration, layout).map(resolve));
    resolving.warnings.push(...[...warnings].slice(0, 10));
}

export function nearestSize(typed: string, skus: Sku[]): string {
    const names = skus.map(({ name }) => name);
    const hint = names.length > 0 ? suggest(typed, names) : "";
    return hint.startsWith("Did") ? hint : "";
}

/** Refuses a named zone that the region, or an adopted group, does not have. */
export function checkZones({ declaration, failures }: Resolving, layout: Layout): void {
    const holding = holders(declaration, layout);
    const [first] = holding;
    if (!first) return;
    declaration.sizes.forEach((size, index) => {
        const property = `sizes[${index}].${size.zoneWeights ? "zoneWeights" : "zones"}`;
        for (const [name] of namedZones(size) ?? []) {
            const outside = holding.find(({ subscriptionId, zoneMap }) => {
                const zones = adoptedAt(layout, { subscriptionId, shard: 0, regional: false })?.zones;
                return zones && !zones.includes(logicalZone(name, zoneMap) ?? "");
            });
            if (!holding.some((holder) => logicalZone(name, holder.zoneMap))) {
                const zones = Object.entries(first.zoneMap).map(([logical, physical]) => `"${logical}" (${physical})`);
                const remedy =
                    zones.length > 0 ? `Use ${zones.join(", ")}.` : 'It has no zones: use zoneStrategy "regional".';
                failures.push({
                    property,
                    reason: `names zone "${name}", which ${declaration.location} does not have. ${remedy}`,
                });
            } else if (outside) {
                const reason = `names zone "${name}", which the adopted group in ${outside.subscriptionId} does not have. A group's zones are fixed: declare another buffer for that zone.`;
                failures.push({ property, reason });
            }
        }
    });
}

import type { Gateway } from "../azure/gateway";
import { nameOf, subscriptionOf } from "../azure/ids";
import type { Group } from "../azure/port";
import { LIMITS } from "../declaration/limits";
import { firstFew, nonEmpty } from "../planning/collections";
import { isRegional, pack, unpack, type Layout, type PackedLayout } from "../planning/layout";
import type { Owner } from "../planning/names";
import { levelIn, sharesOf, type Share } from "../planning/shares";
import { ownTags, taggedLevels } from "../planning/tags";
import type { Deployed } from "../state/state";
import { resolveFallbacks } from "./fallbacks";
import { patternOf, wantedSubscriptions, zoneMaps, type Resolving } from "./members";
import { checkZones, resolveOffers } from "./offers";
import { findEarlierGroups, resolveAdopted } from "./ownership";
import { refuseDeleteFirst } from "./deleteFirst";
import { assignConsumerShards } from "./consumerShards";
import { resolveTeams } from "./teams";

export interface Resolved {
    layout: Layout;
    /** For a buffer with no state, the totals that its groups' tags say were last deployed, by size. */
    taggedTotals: Map<string, number>;
    /** Those with a management group that could not be read. */
    unreadTeams: string[];
}

/** Finds who is where, with reads only. Undefined once there is a failure. */
export async function resolveLayout(
    resolving: Resolving,
    owner: Owner,
    olds?: Deployed,
): Promise<Resolved | undefined> {
    const { declaration, previous, failures } = resolving;
    const wanted = await wantedSubscriptions(resolving);
    if (failures.length > 0) return undefined;
    const { maps, skipped } = await zoneMaps(resolving, wanted);
    if (failures.length > 0) return undefined;

    const holders = declaration.placedIn ? [...maps.keys()] : [declaration.subscriptionId];
    const { stem, groups } = previous
        ? { stem: previous.stem, groups: [] }
        : await findEarlierGroups(resolving, owner, holders);
    const { adopted, groups: adoptedGroups } = await resolveAdopted(resolving, { stem, holders, skipped, owner, olds });
    refuseDeleteFirst(resolving, [...groups, ...adoptedGroups]);
    if (failures.length > 0) return undefined;

    const members = [...maps].map(([subscriptionId, zoneMap]) => ({ subscriptionId, shard: 0, zoneMap }));
    const layout: Layout = { stem, members, skipped, retained: [], adopted, skus: {} };
    await Promise.all([
        resolveOffers(resolving, layout),
        declaration.placedIn ? undefined : assignConsumerShards(resolving, layout),
    ]);
    await resolveFallbacks(resolving, layout);
    checkZones(resolving, layout);
    checkShares(resolving, layout);
    warnOfUnusedGroups(resolving, layout, adoptedGroups);
    const unreadTeams = await resolveTeams(resolving, layout, olds);
    if (failures.length > 0) return undefined;
    return { layout, taggedTotals: taggedTotals([...groups, ...adoptedGroups]), unreadTeams };
}

/** The deployed layout with whoever has joined or become readable since. It never fails: it then stays as it is. */
export async function grownLayout(
    azure: Gateway,
    deployed: Deployed,
): Promise<{ placements: PackedLayout; warnings: string[]; unreadTeams?: string[] }> {
    const resolving: Resolving = {
        azure,
        declaration: deployed,
        previous: unpack(deployed.placements),
        growOnly: true,
        failures: [],
        warnings: [],
    };
    const resolved = await resolveLayout(resolving, deployed.bufferOwner, deployed);
    const warnings = [
        ...resolving.warnings,
        ...resolving.failures.map(({ property, reason }) => `${property} ${reason}`),
    ];
    const unreadTeams = nonEmpty(resolved?.unreadTeams);
    return { placements: resolved ? pack(resolved.layout) : deployed.placements, warnings, unreadTeams };
}

function checkShares({ declaration, failures, warnings }: Resolving, layout: Layout): void {
    const shares = sharesOf(declaration, layout);
    if (shares.length > LIMITS.rows) {
        const reason = `come to ${shares.length} rows (subscriptions or shards, times sizes, times zones), and the limit is ${LIMITS.rows}. Split them over several buffers.`;
        failures.push({ property: "sizes", reason });
    }
    const skipped = Object.entries(layout.skipped).map(([id, code]) => `${id} (${code})`);
    if (skipped.length > 0) {
        warnings.push(
            `Left out until they can be read: ${firstFew(skipped.sort())}. Restore access, or list them in ${patternOf(declaration)}.exclude.`,
        );
    }
    const placeOf = ({ zone, shard }: Share): string =>
        [zone && `zone ${zone}`, declaration.sharedWith && `shard ${shard}`].filter(Boolean).join(" of ");
    for (const size of declaration.sizes.filter((size) => size.desiredCount > 0)) {
        const own = shares.filter((row) => row.sku === size.sku && !row.fallbackFor);
        const empty = own.filter((row) => row.share === 0 && levelIn(size, row.subscriptionId) > 0);
        const places = new Set(empty.map(placeOf));
        if (places.size > 0)
            warnings.push(
                `${size.sku} has a share of 0 in ${firstFew([...places])}. Workloads there get no capacity: raise desiredCount, or name fewer zones.`,
            );
    }
}

/** What a newly adopted group holds is only surplus unless some size is of its kind. */
function warnOfUnusedGroups({ declaration, warnings }: Resolving, layout: Layout, groups: Group[]): void {
    for (const { id, zones } of groups) {
        const holder = layout.members.find((member) => member.subscriptionId === subscriptionOf(id));
        const regional = zones.length === 0;
        if (!holder || declaration.sizes.some((size) => isRegional(size, holder) === regional)) continue;
        warnings.push(
            `The adopted group "${nameOf(id)}" is ${regional ? "regional" : "zonal"}, and no size is, so what it holds ` +
                `would be surplus. ${regional ? "Set" : "Remove"} zoneStrategy "regional" on the sizes that it holds.`,
        );
    }
}

function taggedTotals(groups: Group[]): Map<string, number> {
    const counted = new Set<string>();
    const totals = new Map<string, number>();
    for (const group of groups) {
        for (const { sku, level } of taggedLevels(ownTags(group.tags))) {
            // Every shard of a subscription names that subscription's whole level.
            const key = `${subscriptionOf(group.id)} ${sku}`;
            if (!counted.has(key)) totals.set(sku, (totals.get(sku) ?? 0) + level);
            counted.add(key);
        }
    }
    return totals;
}

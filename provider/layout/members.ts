import { describeFault } from "../azure/errors";
import type { Gateway } from "../azure/gateway";
import { sameName } from "../azure/ids";
import { AzureError, type ZoneMap } from "../azure/port";
import type { Declaration, Failure } from "../declaration/declaration";
import { suggest } from "../declaration/fields";
import { LIMITS } from "../declaration/limits";
import type { Layout } from "../planning/layout";

/** What the steps that resolve a layout share. They only read. */
export interface Resolving {
    azure: Gateway;
    declaration: Declaration;
    previous?: Layout;
    /** An unattended run adds members and never removes one. */
    growOnly: boolean;
    /** In a replacement, the engine would delete the buffer before it creates the new one. */
    deletesFirst?: boolean;
    failures: Failure[];
    warnings: string[];
}

export function patternOf(declaration: Declaration): "placedIn" | "sharedWith" {
    return declaration.placedIn ? "placedIn" : "sharedWith";
}

/** Undefined for a management group that cannot be read, which is refused unless the last members are known. */
export async function membersOf(
    { azure, failures, warnings }: Resolving,
    group: string,
    property: string,
    isKnown: boolean,
): Promise<string[] | undefined> {
    const members = await azure.read((port, call) => port.listMembers(group, call));
    if (!(members instanceof AzureError)) return members;
    const reason = `names "${group}", which cannot be read. ${describeFault(members)}`;
    if (isKnown) warnings.push(`${property} ${reason} The last known members are kept.`);
    else failures.push({ property, reason });
    return undefined;
}

/** The named subscriptions and those under the management groups, less the excluded ones. */
export async function wantedSubscriptions(resolving: Resolving): Promise<string[]> {
    const { declaration, previous, failures } = resolving;
    const pattern = patternOf(declaration);
    const set = declaration[pattern];
    const known = [
        ...(previous?.members.map((member) => member.subscriptionId) ?? []),
        ...Object.keys(previous?.skipped ?? {}),
    ];
    const listMembers = async (group: string): Promise<string[]> =>
        (await membersOf(resolving, group, `${pattern}.managementGroups`, previous !== undefined)) ?? known;
    const found = await Promise.all((set?.managementGroups ?? []).map(listMembers));
    const wanted = new Set([...(set?.subscriptions ?? []), ...found.flat(), ...(resolving.growOnly ? known : [])]);
    for (const excluded of set?.exclude ?? []) wanted.delete(excluded);
    if (wanted.size > LIMITS.subscriptions) {
        const reason = `comes to ${wanted.size} subscriptions, and the limit is ${LIMITS.subscriptions}. Split them over several buffers.`;
        failures.push({ property: pattern, reason });
    }
    if (!declaration.placedIn) wanted.add(declaration.subscriptionId);
    return [...wanted].sort();
}

/** Each subscription's zone numbers. They never change, so they are read once. */
export async function zoneMaps(
    resolving: Resolving,
    wanted: string[],
): Promise<{ maps: Map<string, ZoneMap>; skipped: Layout["skipped"] }> {
    const { azure, declaration, previous, failures } = resolving;
    const known = new Map(previous?.members.map((member) => [member.subscriptionId, member.zoneMap]));
    const maps = new Map<string, ZoneMap>();
    const skipped: Layout["skipped"] = {};
    let regions: string[] | undefined;
    const read = async (subscriptionId: string): Promise<ZoneMap | undefined> => {
        const locations = await azure.read((port, call) => port.listLocations(subscriptionId, call));
        if (locations instanceof AzureError) {
            skipped[subscriptionId] = locations.code;
            if (declaration.placedIn || subscriptionId !== declaration.subscriptionId) return undefined;
            failures.push({
                property: "subscriptionId",
                reason: `names ${subscriptionId}, which cannot be read. ${describeFault(locations)}`,
            });
            return undefined;
        }
        const location = locations.find(({ name }) => sameName(name, declaration.location));
        if (!location) skipped[subscriptionId] = "LocationNotAvailable";
        regions ??= locations.map(({ name }) => name.toLowerCase());
        return location?.zoneMap;
    };
    const found = await Promise.all(wanted.map(async (id) => known.get(id) ?? read(id)));
    wanted.forEach((id, index) => found[index] && maps.set(id, found[index]));

    const unknownRegion = declaration.placedIn
        ? maps.size === 0
        : skipped[declaration.subscriptionId] === "LocationNotAvailable";
    if (regions && unknownRegion) {
        const reason = `"${declaration.location}" is not one of the subscription's regions. ${suggest(declaration.location, regions)}`;
        failures.push({ property: "location", reason });
    }
    return { maps, skipped };
}

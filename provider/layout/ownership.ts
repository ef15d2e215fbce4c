import { describeFault } from "../azure/errors";
import { groupsIn } from "../azure/groups";
import { nameOf, parseId, sameName, subscriptionOf } from "../azure/ids";
import { AzureError, type Group } from "../azure/port";
import { findSize } from "../declaration/declaration";
import { firstFew } from "../planning/collections";
import { adoptedAt, groupIdAt, type AdoptedGroup, type GroupKey } from "../planning/layout";
import { ownerId, parseGroupName, parseOwnName, stackId, stemOf, type GroupName, type Owner } from "../planning/names";
import { regionsOf } from "../planning/offerings";
import { groupKeyOf, keyText } from "../planning/rows";
import { sharesOf } from "../planning/shares";
import { ownTags, taggedLevels } from "../planning/tags";
import type { Deployed } from "../state/state";
import type { Resolving } from "./members";

/** Which groups in Azure a buffer may call its own. */

/**
 * For a buffer with no state: what an earlier instance left. Groups with no claim are those of a `create` that died,
 * and are taken back. The same names on another backend, lost state and `--replace` all look alike, so claimed ones
 * need `adopt`.
 */
export async function findEarlierGroups(
    resolving: Resolving,
    owner: Owner,
    holders: string[],
): Promise<{ stem: string; groups: Group[] }> {
    const { azure, declaration, failures } = resolving;
    const { location, resourceGroupName } = declaration;
    const lists = await Promise.all(
        holders.map((subscriptionId) => groupsIn(azure, subscriptionId, resourceGroupName)),
    );
    const [unread] = lists;
    if (!declaration.placedIn && unread instanceof AzureError) {
        const reason = `cannot be read, so it is not known whether this buffer already has groups there. ${describeFault(unread)}`;
        failures.push({ property: "resourceGroupName", reason });
    }
    const all = lists.flatMap((list) => (list instanceof AzureError ? [] : list));
    const regions = regionsOf(declaration);
    const own = regions.flatMap((region) =>
        all.filter((group) => sameName(group.location, region) && ownTags(group.tags).owner === ownerId(owner)),
    );
    const fresh = stemOf(owner, location);
    // After a rename with an alias, the groups carry the new owner under the former stem.
    const renamed = own.filter((group) => !parseOwnName(nameOf(group.id), fresh, regions));
    const stem = renamed.map((group) => nameParts(group)?.stem).find(Boolean) ?? fresh;

    requireAdopt(resolving, own);
    const taken = all.find(
        (group) =>
            parseOwnName(nameOf(group.id), stem, regions) &&
            ![undefined, ownerId(owner)].includes(ownTags(group.tags).owner),
    );
    if (taken) {
        const reason = `holds group "${nameOf(taken.id)}", which belongs to buffer "${ownTags(taken.tags).name}". That buffer once had this name: choose another.`;
        failures.push({ property: "resourceGroupName", reason });
    }
    warnOfTwins(resolving, owner, all);
    return { stem, groups: own };
}

function nameParts(group: Group): GroupName | undefined {
    return parseGroupName(nameOf(group.id), group.location.toLowerCase());
}

function requireAdopt({ declaration, failures }: Resolving, own: Group[]): void {
    const { adopt = [] } = declaration;
    const isListed = (group: Group): boolean => adopt.some((id) => sameName(id, group.id));
    // Only `adopt` gives a hand-made group its place. Without it, what that group holds would be bought again.
    const needed = own.filter((group) => !nameParts(group) && !isListed(group));
    if (needed.length === 0 && !own.some(isListed)) needed.push(...own.filter((group) => ownTags(group.tags).claim));
    if (needed.length === 0) return;
    const ids = JSON.stringify(needed.map((group) => group.id));
    failures.push({
        property: "adopt",
        reason:
            "is needed: this buffer's groups already exist, and a deployment has claimed them. If its state was lost, " +
            `add to adopt: ${ids}. If the same stack lives on another backend, give this buffer another name. ` +
            "A buffer is never replaced, so run without --replace. If it was destroyed in the last minute, run this again.",
    });
}

/** A rename without an alias looks like a new buffer beside the old one. */
function warnOfTwins({ declaration, warnings }: Resolving, owner: Owner, groups: Group[]): void {
    const twins = groups.flatMap((group) => {
        const tags = ownTags(group.tags);
        const isSibling = tags.stack === stackId(owner) && tags.owner !== ownerId(owner);
        if (!isSibling || !sameName(group.location, declaration.location)) return [];
        return taggedLevels(tags)
            .filter(({ sku, level }) => level > 0 && findSize(declaration, sku))
            .map(({ sku }) => `${sku} in buffer "${tags.name}"`);
    });
    if (twins.length === 0) return;
    warnings.push(
        `This stack already holds ${firstFew([...new Set(twins)])} in ${declaration.location}. If this is that buffer ` +
            "under a new name, it would be bought a second time: give it an alias for the former name.",
    );
}

interface Adopting {
    stem: string;
    owner: Owner;
    olds?: Deployed;
    holders: string[];
    /** By declared subscription that could not be read, the error's code. */
    skipped: Record<string, string>;
}

/** The adopted groups. One stays adopted when it leaves `adopt`, because workloads name it. */
export async function resolveAdopted(
    resolving: Resolving,
    adopting: Adopting,
): Promise<{ adopted: AdoptedGroup[]; groups: Group[] }> {
    const { declaration, previous, failures } = resolving;
    const { olds } = adopting;
    const adopted = [...(previous?.adopted ?? [])];
    const isOwn = (id: string): boolean =>
        sameName(parseId(id)?.resourceGroupName, declaration.resourceGroupName) &&
        parseOwnName(nameOf(id), adopting.stem, regionsOf(declaration)) !== undefined;
    // An id that was accepted before is adopted, or is the buffer's own in a region that it may since have left.
    const ids = (declaration.adopt ?? []).filter(
        (id) => !isOwn(id) && !adopted.some((group) => group.id === id) && !olds?.adopt?.includes(id),
    );
    const reads = await Promise.all(
        ids.map(async (id) => {
            const group = await readAdoptable(resolving, adopting, id);
            const own =
                typeof group === "string" ? undefined : await readOwnGroup(resolving, adopting.stem, placeFor(group));
            return { id, group, own };
        }),
    );
    // Workloads may name a group that the last deployment gave the buffer.
    const placed = olds && previous && ids.length > 0 ? sharesOf(olds, previous).filter((row) => !row.unplaced) : [];
    const occupied = new Set(placed.map(groupKeyOf));
    const groups: Group[] = [];
    for (const { id, group, own } of reads) {
        const refuse = (why: string): unknown =>
            failures.push({ property: "adopt", reason: `names "${nameOf(id)}", ${why}` });
        if (typeof group === "string") {
            refuse(group);
            continue;
        }
        if (own instanceof AzureError) {
            refuse(`and it is not known whether the buffer has a group in its place. ${describeFault(own)}`);
            continue;
        }
        const place = placeFor(group);
        if (adoptedAt({ adopted }, place) || occupied.has(keyText(place)) || own) {
            const kind = place.regional ? "regional" : "zonal";
            refuse(
                `but the buffer already has a ${kind} group in that subscription. Declare another buffer to adopt this one.`,
            );
            continue;
        }
        adopted.push({ id, subscriptionId: place.subscriptionId, zones: group.zones.toSorted() });
        groups.push(group);
    }
    return { adopted, groups };
}

function placeFor(group: Group): GroupKey {
    return { subscriptionId: subscriptionOf(group.id), shard: 0, regional: group.zones.length === 0 };
}

/** A group that only holds surplus is in no layout, so Azure is asked. */
function readOwnGroup(
    { azure, declaration }: Resolving,
    stem: string,
    place: GroupKey,
): Promise<Group | undefined | AzureError> {
    const id = groupIdAt(declaration, { stem, adopted: [] }, place);
    return azure.find((port, call) => port.getGroup(id, call), place.subscriptionId);
}

/** The group, or why it cannot be adopted. */
async function readAdoptable(
    { azure, declaration }: Resolving,
    { owner: ours, olds, holders, skipped }: Adopting,
    id: string,
): Promise<Group | string> {
    const subscriptionId = subscriptionOf(id);
    if (declaration.placedIn && skipped[subscriptionId]) {
        return `in subscription ${subscriptionId}, which cannot be read (${skipped[subscriptionId]}). Restore access, and run it again.`;
    }
    if (!holders.includes(subscriptionId)) {
        return `in subscription ${subscriptionId}, where this buffer holds nothing. Make that the hub, or add it to placedIn.`;
    }
    const group = await azure.read((port, call) => port.getGroup(id, call), subscriptionId);
    if (group instanceof AzureError) return `which cannot be read. ${describeFault(group)}`;
    if (!sameName(group.location, declaration.location))
        return `which is in ${group.location.toLowerCase()}. Adopt it with a buffer in that region.`;
    if (!sameName(group.type ?? "Targeted", "Targeted")) {
        return `whose type is ${group.type}. A buffer manages only Targeted groups: remove it from adopt.`;
    }
    const { owner, name } = ownTags(group.tags);
    if (owner !== undefined && ![ours, olds?.bufferOwner ?? ours].map(ownerId).includes(owner)) {
        return `which belongs to another buffer, "${name}". To hand it over, take that buffer out of its stack's state and remove the group's capacity-buffer: tags.`;
    }
    const reservations = await azure.read((port, call) => port.listReservations(id, call), subscriptionId);
    if (reservations instanceof AzureError) return `whose reservations cannot be read. ${describeFault(reservations)}`;
    const future = reservations.find((reservation) => reservation.scheduled);
    return future
        ? `which holds the Future reservation "${nameOf(future.id)}". A buffer cannot resize those: remove it from adopt.`
        : group;
}

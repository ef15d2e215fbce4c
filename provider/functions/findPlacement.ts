import { classify, describeFinalFault } from "../azure/errors";
import type { Gateway } from "../azure/gateway";
import { groupsIn } from "../azure/groups";
import { groupId, nameOf, sameName, subscriptionOf } from "../azure/ids";
import { AzureError, type Group, type ZoneMap } from "../azure/port";
import type { SignInSettings } from "../azure/signIn";
import { MINUTE } from "../runtime/clock";
import { fields } from "../declaration/fields";
import * as v from "../declaration/values";
import { firstFew, groupBy } from "../planning/collections";
import { parseGroupName } from "../planning/names";
import { translateZones, type FallbackPlacement, type Placement } from "../planning/placements";
import {
    nameTag,
    ownTags,
    sizeTag,
    taggedFallbacks,
    taggedLevels,
    taggedZones,
    type OwnTags,
    type TaggedFallback,
} from "../planning/tags";
import { BufferError, withAzure, type Host } from "../runtime/host";
import { CountReader } from "./liveCounts";

/** A workload's placement from Azure alone: the groups' tags, their sharing profiles and the workload's zone map. */

const querySchema = fields({
    hub: v.subscriptionId.optional(),
    resourceGroupName: v.resourceGroupName,
    buffer: v.text("the buffer's name"),
    sku: v.sku,
    subscriptionId: v.subscriptionId,
    location: v.location.optional(),
    owner: v.text("a capacity-buffer:owner tag: ten hexadecimal digits", /^[0-9a-f]{10}$/i).optional(),
    cloud: v.oneOf("public", "usgovernment", "china").optional(),
});

type Query = ReturnType<typeof querySchema.parse> & { hub: string; spell: (argument: string) => string };

/** A query, and its way to Azure. */
type Lookup = Query & { azure: Gateway; counts: CountReader };

export interface Located {
    subscriptionId: string;
    /** As the buffer spells it. */
    sku: string;
    /** The buffer's region. Empty, like `groupId`, where a closed size has no group. */
    location: string;
    placement: Placement;
    /** Why counts are left out. */
    warnings: string[];
}

/** A group of some buffer. */
interface Found {
    id: string;
    location: string;
    shard: number;
    tags: OwnTags;
    group: Group;
}

const DEADLINE = 2 * MINUTE;

/** A message meant for users. */
class PlacementError extends Error {}

function refuse(message: string): never {
    throw new PlacementError(message);
}

function ifAdopted({ spell }: Query): string {
    return `If it adopted a group in another resource group, give that one as ${spell("resourceGroupName")}.`;
}

export async function findPlacement(host: Host, signIn: SignInSettings, given: unknown): Promise<Placement> {
    try {
        return (await locate(host, signIn, given)).placement;
    } catch (error) {
        throw error instanceof PlacementError ? new BufferError("getPlacement", error.message) : error;
    }
}

/** @param spell An argument's name as the caller's user knows it. */
export async function locate(
    host: Host,
    signIn: SignInSettings,
    given: unknown,
    spell = (argument: string): string => argument,
): Promise<Located> {
    const parsed = querySchema.safeParse(given);
    if (!parsed.success) {
        const { issues } = parsed.error;
        refuse(issues.map(({ path, message }) => `${spell(path.join()) || "Its argument"} ${message}`).join(" "));
    }
    const query = { ...parsed.data, hub: parsed.data.hub ?? parsed.data.subscriptionId, spell };
    const target = { cloud: query.cloud ?? host.defaults(signIn).cloud, signIn };
    const work = async ({ azure }: { azure: Gateway }): Promise<Located> => {
        const counts = new CountReader(azure);
        const found = await lookUp({ ...query, azure, counts });
        return { ...found, subscriptionId: query.subscriptionId, warnings: counts.warnings() };
    };
    return withAzure(host, target, work, DEADLINE);
}

async function lookUp(query: Lookup): Promise<Pick<Located, "sku" | "location" | "placement">> {
    const { buffer, sku, subscriptionId, spell, counts } = query;
    const all = await groupsServing(query);
    const serving = all.filter(({ tags }) => tags.levels !== undefined);
    const buffers = [...groupBy(serving, ({ location, tags }) => `location "${location}", owner "${tags.owner}"`)];
    if (buffers.length > 1) {
        const choices = firstFew(buffers.map(([choice]) => `(${choice})`).sort());
        const remedy = `Choose with ${spell("location")} or ${spell("owner")}.`;
        refuse(`${buffers.length} buffers are named "${buffer}": ${choices}. ${remedy}`);
    }
    const sizes = serving.flatMap((found) => taggedLevels(found.tags).map((level) => ({ ...found, ...level })));
    const size = sizes.find((each) => sameName(each.sku, sku));
    const allChoices = all
        .flatMap((found) => taggedFallbacks(found.tags).map((fallback) => ({ ...found, ...fallback })))
        .filter((choice) => choice.size === sizeTag(sku));
    if (!size) {
        // A closed size whose fallbacks are all in other regions has no group. The claim shows that none was missed.
        const isWhole = !query.location && groupBy(all, ({ tags }) => tags.owner).size === 1;
        if (allChoices.length > 0 && isWhole && all.some(({ tags }) => tags.claim)) {
            const fallbacks = await ranked(query, allChoices);
            return { sku, location: "", placement: { groupId: "", zones: [], closed: true, fallbacks } };
        }
        if (sizes.length === 0 && query.location) {
            refuse(
                `buffer "${buffer}" has no first choice in ${query.location}. ${spell("location")} is the buffer's own ` +
                    "region: leave it out, and find other regions among the fallbacks.",
            );
        }
        const isFallback = all.some(({ tags }) => taggedFallbacks(tags).some((each) => sameName(each.sku, sku)));
        const hint = isFallback ? "A fallback is listed under its first choice." : ifAdopted(query);
        const others = firstFew([...new Set(sizes.map((each) => each.sku))], 10);
        const remedy = others && ` Set ${spell("sku")} to one of: ${others}.`;
        refuse(`buffer "${buffer}" has no size "${sku}".${remedy} ${hint}`);
    }
    const zones = await zonesFor(query, size);
    const choices = allChoices.filter(({ tags }) => tags.owner === size.tags.owner);
    const hasNoZone = size.group.zones.length > 0 && zones.size === 0;
    if (hasNoZone && choices.length === 0) {
        refuse(
            `the tags of ${size.id} name no zone of subscription ${subscriptionId} for ${size.sku}. ` +
                "Run `pulumi up` on the buffer's stack, and see what it reports.",
        );
    }
    const fallbacks = await ranked(query, choices);
    const placement: Placement = {
        groupId: size.id,
        zones: [...zones.keys()],
        ...(hasNoZone ? { closed: true } : await counts.of(size.id, size.sku, zones)),
        ...(fallbacks.length > 0 && { fallbacks }),
    };
    return { sku: size.sku, location: size.location, placement };
}

async function ranked(query: Lookup, choices: (Found & TaggedFallback)[]): Promise<FallbackPlacement[]> {
    const inOrder = [...groupBy(choices, ({ rank }) => rank)]
        .sort(([a], [b]) => a - b)
        .flatMap(([, [lowestShard]]) => lowestShard ?? []);
    const fallbacks = inOrder.map(async (choice): Promise<FallbackPlacement[]> => {
        const { sku, location, weight, id } = choice;
        const its = await zonesFor(query, choice);
        // With none of its zones in this subscription, it would pass for a regional one.
        if (choice.zones.length > 0 && its.size === 0) return [];
        return [
            { sku, location, weight, groupId: id, zones: [...its.keys()], ...(await query.counts.of(id, sku, its)) },
        ];
    });
    return (await Promise.all(fallbacks)).flat();
}

/** From the subscription's own zone numbers to the holder's. */
async function zonesFor(query: Lookup, found: Found & { zones: string[] }): Promise<Map<string, string>> {
    if (subscriptionOf(found.id) === query.subscriptionId || found.zones.length === 0)
        return new Map(found.zones.map((zone) => [zone, zone]));
    const own = await zoneMapOf(query, found.location);
    const pairs = found.zones.flatMap((zone) =>
        translateZones([zone], taggedZones(found.tags), own).map((to) => [to, zone] as const),
    );
    return new Map(pairs.sort());
}

/** The named buffer's groups that the subscription may use, lowest shard first. Never empty. */
async function groupsServing(query: Lookup): Promise<Found[]> {
    const { azure, hub, subscriptionId, buffer, resourceGroupName } = query;
    const isNamed = ({ tags, location }: Found): boolean =>
        sameName(tags.name?.trim(), nameTag(buffer)) &&
        // A group in a fallback's region has no levels.
        (tags.levels === undefined || sameName(query.location ?? location, location)) &&
        sameName(query.owner ?? tags.owner, tags.owner);
    // A group that no declared size is in any more has no levels. The hub's own workloads are placed in shard 0.
    const serves = ({ id, shard, group, tags }: Found): boolean =>
        (tags.levels ?? tags.fallbacks) !== undefined &&
        (subscriptionOf(id) === subscriptionId ? shard === 0 : group.consumers.includes(subscriptionId));

    const inHub = await taggedGroupsIn(azure, hub, resourceGroupName);
    if (inHub instanceof AzureError && !isClosed(inHub)) unreadable(hub, resourceGroupName, inHub);
    const named = inHub instanceof AzureError ? [] : inHub.filter(isNamed);
    if (named.some(serves)) return named.filter(serves);

    // Under `placedIn` the group is the subscription's own, and its team may have no rights in the hub.
    const atHome = hub === subscriptionId ? inHub : await taggedGroupsIn(azure, subscriptionId, resourceGroupName);
    const own = atHome instanceof AzureError ? [] : atHome.filter(isNamed);
    const isSame = ({ tags }: Found): boolean =>
        named.length === 0 || named.some((other) => other.tags.owner === tags.owner);
    const placed = own.filter(serves).filter(isSame);
    if (placed.length > 0) return placed;

    if (inHub instanceof AzureError) {
        const hint =
            hub === subscriptionId ? ` If the buffer is in another subscription, give ${query.spell("hub")}.` : "";
        unreadable(hub, resourceGroupName, inHub, hint);
    }
    // A consumer needs no rights at home, so a hub that has other buffers points to a wrong name.
    if (atHome instanceof AzureError && !(isClosed(atHome) && inHub.length > 0))
        unreadable(subscriptionId, resourceGroupName, atHome);
    if (named.length + own.length > 0) {
        refuse(
            `buffer "${buffer}" is neither shared with subscription ${subscriptionId} nor placed in it. ` +
                `Add it to the buffer's sharedWith or placedIn, and deploy that. ${ifAdopted(query)}`,
        );
    }
    const all = [inHub, atHome].flatMap((list) => (list instanceof AzureError ? [] : list));
    const there = [...new Set(all.map(({ tags, location }) => `"${tags.name}" (${location}, owner ${tags.owner})`))];
    const searched = atHome instanceof AzureError ? [hub] : [...new Set([hub, subscriptionId])];
    const where = `resource group "${resourceGroupName}" of ${searched.join(" or ")}`;
    const remedy =
        there.length > 0
            ? `It has ${firstFew(there.sort())}.`
            : `Check ${query.spell("hub")}, and deploy the buffer first.`;
    refuse(`no buffer "${buffer}" matches in ${where}. ${remedy} ${ifAdopted(query)}`);
}

/** A lasting refusal, as opposed to a read that might have found something. */
function isClosed(error: AzureError): boolean {
    return ["permission", "subscription"].includes(classify(error));
}

function unreadable(subscriptionId: string, resourceGroupName: string, error: AzureError, hint = ""): never {
    refuse(
        `the groups in "${resourceGroupName}" of ${subscriptionId} cannot be read.${hint} ${describeFinalFault(error)}`,
    );
}

async function taggedGroupsIn(
    azure: Gateway,
    subscriptionId: string,
    resourceGroup: string,
): Promise<Found[] | AzureError> {
    const groups = await groupsIn(azure, subscriptionId, resourceGroup);
    if (groups instanceof AzureError) return groups;
    const found = groups.map((group): Found => {
        // Azure changes an id's letter case from read to read, which a workload would show as a diff.
        const [name, location] = [nameOf(group.id).toLowerCase(), group.location.toLowerCase()];
        const made = parseGroupName(name, location);
        const spelt = groupId(subscriptionId, made ? resourceGroup : resourceGroup.toLowerCase(), name);
        return { id: spelt, location, shard: made?.shard ?? 0, tags: ownTags(group.tags), group };
    });
    return found.filter(({ tags }) => tags.owner !== undefined).sort((a, b) => a.shard - b.shard);
}

async function zoneMapOf({ azure, subscriptionId }: Lookup, location: string): Promise<ZoneMap> {
    const locations = await azure.read((port, call) => port.listLocations(subscriptionId, call));
    if (locations instanceof AzureError)
        refuse(`the zone numbers of subscription ${subscriptionId} cannot be read. ${describeFinalFault(locations)}`);
    return locations.find(({ name }) => sameName(name, location))?.zoneMap ?? {};
}

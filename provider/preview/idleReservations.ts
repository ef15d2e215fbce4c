import type { Gateway } from "../azure/gateway";
import { visibleGroups } from "../azure/groups";
import { groupId, nameOf, parseId, sameName } from "../azure/ids";
import { AzureError, type Group, type Reservation } from "../azure/port";
import { sum } from "../planning/apportion";
import { groupBy } from "../planning/collections";
import { adoptedAt, unpack } from "../planning/layout";
import { ownerId, stackId } from "../planning/names";
import { keyText } from "../planning/rows";
import { ownTags } from "../planning/tags";
import { briefly, type Host } from "../runtime/host";
import type { BufferState, Row } from "../state/state";
import type { Effort } from "./readCounts";

const MOST_LINES = 3;

interface Found {
    group: Group;
    subscriptionId: string;
    /** All of the group's, and those of them that are idle where the buffer buys. */
    reservations: Reservation[];
    idle: { sku: string; zone?: string; count: number }[];
}

/**
 * Warnings of idle reservations that others hold where a plan buys the same size. It makes one call for each
 * subscription that buys and two for each group of others there, as far as `effort` allows.
 */
export async function idleWarnings(host: Host, state: BufferState, buying: Row[], effort: Effort): Promise<string[]> {
    const buyers = [...groupBy(buying, (row) => row.subscriptionId)];
    const own = new Set(state.groups.map(({ id }) => id.toLowerCase()));
    const isOthers = ({ id, location, tags }: Group): boolean =>
        sameName(location, state.location) &&
        !own.has(id.toLowerCase()) &&
        ownTags(tags).owner !== ownerId(state.bufferOwner);
    const found: Found[] = [];
    let [room, searched] = [effort.groups, 0];
    const search = async (azure: Gateway, subscriptionId: string, rows: Row[]): Promise<void> => {
        const listed = await visibleGroups(azure, subscriptionId, state.resourceGroupName);
        if (listed instanceof AzureError) return;
        const reads = listed.filter(isOthers).map(async ({ id }) => room-- > 0 && readGroup(azure, id, rows, found));
        if ((await Promise.all(reads)).every(Boolean)) searched++;
    };
    await briefly(host, state, effort.ms, ({ azure }) =>
        Promise.all(buyers.slice(0, effort.groups).map((buyer) => search(azure, ...buyer))),
    );
    const unknown = `Whether idle reservations already exist is unknown in ${buyers.length - searched} of ${buyers.length} subscriptions that buy.`;
    return [...sentences(state, found), ...(searched < buyers.length ? [unknown] : [])];
}

/** Adds the group to `found` if it holds something idle. False if that is not known. */
async function readGroup(azure: Gateway, id: string, rows: Row[], found: Found[]): Promise<boolean> {
    const subscriptionId = rows[0]?.subscriptionId ?? "";
    const reservations = await azure.find((port, call) => port.listReservations(id, call));
    if (reservations instanceof AzureError) return false;
    // Azure picks the zone of a regional reservation, so it may be in any.
    const rowFor = ({ sku, zone }: Reservation): Row | undefined =>
        rows.find((row) => sameName(row.sku, sku) && (!row.zone || !zone || row.zone === zone));
    if (!reservations?.some(rowFor)) return true;
    const group = await azure.find((port, call) => port.getGroup(id, call));
    if (!group || group instanceof AzureError) return !group;
    const idle = reservations.flatMap((live) => {
        const [row, view] = [rowFor(live), group.views?.[nameOf(live.id).toLowerCase()]];
        const count = view ? view.currentCapacity - view.allocated.length : 0;
        return row && count > 0 ? [{ sku: row.sku, zone: live.zone, count }] : [];
    });
    if (idle.length > 0) found.push({ group, subscriptionId, reservations, idle });
    return true;
}

function sentences(state: BufferState, all: Found[]): string[] {
    const total = ({ idle }: Found): number => sum(idle.map(({ count }) => count));
    const found = all.toSorted((a, b) => total(b) - total(a) || idOf(a).localeCompare(idOf(b)));
    const rest = found.slice(MOST_LINES);
    const lines = found.slice(0, MOST_LINES).map((one) => {
        const idle = one.idle.map(({ sku, zone, count }) => `${count} of ${sku}${zone ? ` in zone ${zone}` : ""}`);
        return `This may buy twice: group \`${nameOf(idOf(one))}\` already holds ${idle.sort().join(", ")}, idle. ${advice(state, one)}`;
    });
    if (rest.length > 0) lines.push(`More such groups: ${rest.length}, with ${sum(rest.map(total))} idle.`);
    return lines;
}

function advice(state: BufferState, found: Found): string {
    const { group, subscriptionId, reservations } = found;
    const { owner, name, stack } = ownTags(group.tags);
    if (owner !== undefined && stack === stackId(state.bufferOwner))
        return `It belongs to buffer "${name}" of this stack. If this is that buffer renamed, give it an alias for the former name.`;
    if (owner !== undefined)
        return `It belongs to buffer "${name}" of another stack. Use that one, or have its level lowered.`;
    if (!sameName(group.type ?? "Targeted", "Targeted") || reservations.some(({ scheduled }) => scheduled))
        return "A buffer cannot adopt a group of its type. Use it directly, and lower the level here.";

    const place = { subscriptionId, shard: 0, regional: group.zones.length === 0 };
    const line = `\`adopt: ["${idOf(found)}"]\``;
    const own = state.groups.find((record) => keyText(record) === keyText(place));
    if (own?.exists || adoptedAt(unpack(state.placements), place))
        return `This buffer already has a group in its place. Lower the level here, and declare another buffer with ${line}.`;
    const strategy = own ? "" : ` and ${place.regional ? "set" : "remove"} \`zoneStrategy: "regional"\``;
    return `To count it toward the level, add ${line}${strategy}.`;
}

/** Azure changes an id's letter case from read to read. */
function idOf({ group, subscriptionId }: Found): string {
    const { resourceGroupName = "", group: name = "" } = parseId(group.id.toLowerCase()) ?? {};
    return groupId(subscriptionId, resourceGroupName, name);
}

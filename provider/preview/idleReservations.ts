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
import type { BufferState, Row } from "../state/state";

const MOST_LINES = 3;

interface Found {
    group: Group;
    subscriptionId: string;
    /** All of the group's, and those of them that are idle where the buffer buys. */
    reservations: Reservation[];
    idle: { sku: string; zone?: string; count: number }[];
}

/** Idle reservations that others hold where a plan buys the same size. */
export class IdleReservations {
    private readonly found: Found[] = [];
    private readonly buyers: Map<string, Row[]>;
    private searched = 0;

    /** @param buying The rows that will grow. */
    constructor(
        private readonly state: BufferState,
        buying: Row[],
    ) {
        this.buyers = groupBy(buying, (row) => row.subscriptionId);
    }

    /** One call for each subscription that buys and two for each group of others there, up to `most` of each. */
    async read(azure: Gateway, most: number): Promise<void> {
        const { state } = this;
        const own = new Set(state.groups.map(({ id }) => id.toLowerCase()));
        let room = most;
        const searches = [...this.buyers].slice(0, most).map(async ([subscriptionId, rows]) => {
            const listed = await visibleGroups(azure, subscriptionId, state.resourceGroupName);
            if (listed instanceof AzureError) return;
            const others = listed.filter(
                ({ id, location, tags }) =>
                    sameName(location, state.location) &&
                    !own.has(id.toLowerCase()) &&
                    ownTags(tags).owner !== ownerId(state.bufferOwner),
            );
            const reads = await Promise.all(
                others.map(({ id }) => Promise.resolve(room-- > 0 && this.readGroup(azure, id, rows))),
            );
            if (reads.every(Boolean)) this.searched++;
        });
        await Promise.all(searches);
    }

    private async readGroup(azure: Gateway, id: string, rows: Row[]): Promise<boolean> {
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
        if (idle.length > 0) this.found.push({ group, subscriptionId, reservations, idle });
        return true;
    }

    sentences(): string[] {
        const total = ({ idle }: Found): number => sum(idle.map(({ count }) => count));
        const found = this.found.toSorted((a, b) => total(b) - total(a) || idOf(a).localeCompare(idOf(b)));
        const rest = found.slice(MOST_LINES);
        const lines = found.slice(0, MOST_LINES).map((one) => {
            const idle = one.idle.map(({ sku, zone, count }) => `${count} of ${sku}${zone ? ` in zone ${zone}` : ""}`);
            return `This may buy twice: group \`${nameOf(idOf(one))}\` already holds ${idle.sort().join(", ")}, idle. ${this.advice(one)}`;
        });
        const unsearched = this.buyers.size - this.searched;
        return [
            ...lines,
            ...(rest.length > 0 ? [`More such groups: ${rest.length}, with ${sum(rest.map(total))} idle.`] : []),
            ...(unsearched > 0
                ? [
                      `Whether idle reservations already exist is unknown in ${unsearched} of ${this.buyers.size} subscriptions that buy.`,
                  ]
                : []),
        ];
    }

    private advice(found: Found): string {
        const { state } = this;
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
}

/** Azure changes an id's letter case from read to read. */
function idOf({ group, subscriptionId }: Found): string {
    const { resourceGroupName = "", group: name = "" } = parseId(group.id.toLowerCase()) ?? {};
    return groupId(subscriptionId, resourceGroupName, name);
}

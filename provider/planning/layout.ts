import { groupId } from "../azure/ids";
import type { ZoneMap } from "../azure/port";
import type { Declaration, Size } from "../declaration/declaration";
import { groupBy } from "./collections";
import { groupName, stemIn } from "./names";

/** A subscription that holds capacity, may use it, or both. */
export interface Member {
    subscriptionId: string;
    shard: number;
    zoneMap: ZoneMap;
    /**
     * For a holder: by size, the zones that offered it when it was first deployed. They stay fixed, because workloads
     * name them. A size is missing while Azure's list of sizes could not be read.
     */
    offered?: Record<string, string[]>;
    /** Its zone numbers in the regions of fallbacks. */
    zoneMaps?: Record<string, ZoneMap>;
    /** For a holder: as `offered`, by offering key. A fallback is missing while it is closed to the subscription. */
    fallbacks?: Record<string, string[]>;
}

export interface AdoptedGroup {
    id: string;
    subscriptionId: string;
    /** Empty for a regional group. */
    zones: string[];
}

/** A subscription that stays in a sharing profile although it is no member. */
export interface Retained {
    subscriptionId: string;
    shard: number;
    /** Its VMs are attached, or the group was shared with it before it was adopted. */
    why: "attached" | "adopted";
}

/** Who is where. It comes from the declaration and from reads, and never depends on the fill. */
export interface Layout {
    stem: string;
    members: Member[];
    /** Declared subscriptions that could not be read, each with Azure's error code. */
    skipped: Record<string, string>;
    retained: Retained[];
    adopted: AdoptedGroup[];
    /** From Azure's list of sizes. */
    skus: Record<string, { family: string; vcpus: number }>;
    /** The default weights of fallbacks, by their size and offering key. */
    weights?: Record<string, number>;
    /** Each team's subscriptions, separated by spaces. Of a management group, only those that matter to the buffer. */
    teams?: { name: string; subscriptions: string }[];
    /** Subscriptions that have come to be in several teams since those were deployed. */
    contested?: { subscriptionId: string; teams: string[] }[];
}

/** The layout as it is stored and shown in a preview: members that are alike share one entry. */
export interface PackedLayout extends Omit<Layout, "members"> {
    members: (Omit<Member, "subscriptionId"> & { subscriptions: string })[];
}

export function pack(layout: Layout): PackedLayout {
    const sorted = layout.members.toSorted((a, b) => (a.subscriptionId < b.subscriptionId ? -1 : 1));
    const inOrder = (map?: object): object | undefined => map && Object.fromEntries(Object.entries(map).sort());
    const alike = groupBy(sorted, ({ shard, zoneMap, offered, zoneMaps, fallbacks }) =>
        JSON.stringify({
            shard,
            zoneMap,
            offered: inOrder(offered),
            zoneMaps: inOrder(zoneMaps),
            fallbacks: inOrder(fallbacks),
        }),
    );
    const members = [...alike].map(([common, cohort]) => ({
        ...(JSON.parse(common) as Omit<Member, "subscriptionId">),
        subscriptions: cohort.map((member) => member.subscriptionId).join(" "),
    }));
    return { ...layout, members };
}

export function unpack(packed: PackedLayout): Layout {
    const members = packed.members.flatMap(({ subscriptions, ...common }) =>
        subscriptions.split(" ").map((subscriptionId) => ({ subscriptionId, ...common })),
    );
    return { ...packed, members };
}

/** All that may use the buffer, or will once they can be read. */
export function subscriptionsIn({ members, retained, skipped }: Layout): string[] {
    return [...[...members, ...retained].map(({ subscriptionId }) => subscriptionId), ...Object.keys(skipped)];
}

export function holders(declaration: Declaration, layout: Layout): Member[] {
    return layout.members.filter(
        (member) => declaration.placedIn || member.subscriptionId === declaration.subscriptionId,
    );
}

/** Under `sharedWith`, the members other than the hub. */
export function consumers(declaration: Declaration, layout: Layout): Member[] {
    return declaration.sharedWith ? layout.members.filter((m) => m.subscriptionId !== declaration.subscriptionId) : [];
}

export function isRegional(size: Size, holder: Member): boolean {
    return size.zoneStrategy === "regional" || Object.keys(holder.zoneMap).length === 0;
}

export function logicalZone(zone: string, zoneMap: ZoneMap): string | undefined {
    return zone in zoneMap ? zone : Object.keys(zoneMap).find((logical) => zoneMap[logical] === zone);
}

/** The zones that a size's own arguments name, with their weights. */
export function namedZones(size: Size): [string, number][] | undefined {
    return size.zoneWeights ? Object.entries(size.zoneWeights) : size.zones?.map((zone) => [zone, 1]);
}

/** A zonal size's zones in the holder's numbers, with their weights. Empty while they are not known. */
export function zonesOf(size: Size, holder: Member): { zone: string; weight: number }[] {
    const named = namedZones(size) ?? (holder.offered?.[size.sku] ?? []).map((zone): [string, number] => [zone, 1]);
    const weights = new Map(named.map(([name, weight]) => [logicalZone(name, holder.zoneMap), weight]));
    return Object.keys(holder.zoneMap).flatMap((zone) => {
        const weight = weights.get(zone);
        return weight === undefined ? [] : [{ zone, weight }];
    });
}

/** Where a group stands: each subscription, shard and region has at most one zonal and one regional group. */
export interface GroupKey {
    subscriptionId: string;
    shard: number;
    regional: boolean;
    /** Absent in the buffer's own region. */
    location?: string;
}

export function zoneMapIn(member: Member | undefined, location: string | undefined): ZoneMap {
    return (location ? member?.zoneMaps?.[location] : member?.zoneMap) ?? {};
}

export function adoptedAt(layout: Pick<Layout, "adopted">, place: GroupKey): AdoptedGroup | undefined {
    if (place.shard !== 0 || place.location) return undefined;
    return layout.adopted.find(
        (group) => group.subscriptionId === place.subscriptionId && (group.zones.length === 0) === place.regional,
    );
}

export function groupIdAt(declaration: Declaration, layout: Pick<Layout, "adopted" | "stem">, place: GroupKey): string {
    const location = place.location ?? declaration.location;
    const name = groupName({ ...place, stem: stemIn(layout.stem, location) }, location);
    return adoptedAt(layout, place)?.id ?? groupId(place.subscriptionId, declaration.resourceGroupName, name);
}

import pLimit from "p-limit";
import { describeFinalFault } from "../../provider/azure/errors";
import type { Gateway } from "../../provider/azure/gateway";
import { nameOf, subscriptionOf } from "../../provider/azure/ids";
import type { InspectionPort } from "../../provider/azure/inspection";
import { AzureError, type Group, type Reservation, type ZoneMap } from "../../provider/azure/port";
import type { GraphRows, ResourceGraphPort } from "../../provider/azure/resourceGraph";
import { suggest } from "../../provider/declaration/fields";
import { firstFew } from "../../provider/planning/collections";
import { ownTags, taggedZones } from "../../provider/planning/tags";
import type { Clock } from "../../provider/runtime/clock";
import { GraphReader } from "./graphReader";
import { subscriptionsIn, whyUnreadable, type Scope } from "./scope";

export interface ScanDeps {
    azure: Gateway;
    graph: ResourceGraphPort;
    inspection: InspectionPort;
    clock: Clock;
    onProgress?: (done: number, total: number) => void;
}

export interface Subscription {
    id: string;
    name: string;
    /** By region. */
    zoneMaps: Map<string, ZoneMap>;
}

export interface Unreadable {
    /** Of a subscription or a reservation group. */
    id: string;
    reason: string;
}

export interface ScannedGroup extends Group {
    /** With their views, where Azure sent them. */
    reservations: Reservation[];
    /** Of the subscription that holds it. Empty where that cannot be read. */
    zoneMap: ZoneMap;
    /** Otherwise it was read only because a scanned workload names it. */
    inScope: boolean;
}

export type Resources = { [Kind in "vms" | "uniformMembers" | "scaleSets" | "clusters"]: GraphRows[Kind][] };

/** What Azure said. It holds nothing of a subscription that could be read only in part. */
export interface Scan extends Resources {
    subscriptions: Map<string, Subscription>;
    unreadableSubscriptions: Unreadable[];
    groups: ScannedGroup[];
    unreadableGroups: Unreadable[];
}

/** It leaves room in the gateway for Resource Graph, whose quota sets the length of a scan. */
const SUBSCRIPTIONS_AT_ONCE = 20;
/** In the progress, a page of Resource Graph takes as long as so many subscriptions or groups. */
const PAGE_WEIGHT = 50;

const NOT_INDEXED = "Resource Graph does not show it. A new subscription or role can take a while to appear there.";

export async function scan(deps: ScanDeps, scope: Scope): Promise<Scan> {
    const { azure, inspection } = deps;
    const ids = await subscriptionsIn(azure, scope);
    const progress = { done: 0, total: ids.length };
    const advance = (done: number, more = 0): void => {
        progress.done += done;
        progress.total += more;
        deps.onProgress?.(progress.done, Math.max(progress.done, progress.total));
    };

    const reasons = new Map<string, string>();
    const zoneMaps = new Map<string, Subscription["zoneMaps"]>();
    const check = async (id: string): Promise<void> => {
        const maps = (await whyUnreadable(azure, inspection, id)) ?? (await readZoneMaps(azure, id));
        if (typeof maps === "string") reasons.set(id, maps);
        else zoneMaps.set(id, maps);
        advance(1);
    };
    const reader = new GraphReader(
        {
            ...deps,
            onPages: (read, expected) => advance(PAGE_WEIGHT * read, PAGE_WEIGHT * expected),
            onFailure(batch, error) {
                for (const id of batch) if (!reasons.has(id)) reasons.set(id, describeFinalFault(error));
            },
        },
        scope.locations,
    );
    const limit = pLimit(SUBSCRIPTIONS_AT_ONCE);
    const [vms, uniformMembers, scaleSets, clusters, listed, names] = await Promise.all([
        reader.all("vms", ids),
        reader.all("uniformMembers", ids),
        reader.all("scaleSets", ids),
        reader.all("clusters", ids),
        reader.all("groups", ids),
        reader.all("subscriptions", ids),
        Promise.all(ids.map((id) => limit(check, id))),
    ]);

    const subscriptions = new Map<string, Subscription>();
    for (const row of names) {
        const id = subscriptionOf(row.id);
        const maps = zoneMaps.get(id);
        if (maps && !reasons.has(id)) subscriptions.set(id, { id, name: row.name, zoneMaps: maps });
    }
    const unreadableSubscriptions = ids
        .filter((id) => !subscriptions.has(id))
        .map((id) => ({ id, reason: reasons.get(id) ?? NOT_INDEXED }));
    if (subscriptions.size === 0) {
        const all = firstFew(ids, 3);
        throw new Error(`No subscription could be read: ${all}. ${unreadableSubscriptions[0]?.reason}`);
    }
    requireKnownRegions(scope, subscriptions);

    const readable = <Row extends { id: string }>(rows: Row[]): Row[] =>
        rows.filter(({ id }) => subscriptions.has(subscriptionOf(id)));
    const resources: Resources = {
        vms: readable(vms),
        uniformMembers: readable(uniformMembers),
        scaleSets: readable(scaleSets),
        clusters: readable(clusters),
    };
    const naming = [...resources.vms, ...resources.scaleSets, ...resources.clusters.flatMap(({ pools }) => pools)];
    const groupIds = [...readable(listed).map(({ id }) => id), ...naming.flatMap(({ groupId }) => groupId ?? [])];
    const distinct = [...new Set(groupIds.map((id) => id.toLowerCase()))].sort();
    advance(0, distinct.length);
    const groups = await Promise.all(
        distinct.map((id) => readGroup(azure, subscriptions, id).finally(() => advance(1))),
    );
    return {
        ...{ ...resources, subscriptions, unreadableSubscriptions },
        groups: groups.filter((group) => group !== undefined && "reservations" in group),
        unreadableGroups: groups.filter((group) => group !== undefined && "reason" in group),
    };
}

/** The maps by region, or why they cannot be read. */
async function readZoneMaps(azure: Gateway, subscriptionId: string): Promise<Subscription["zoneMaps"] | string> {
    const locations = await azure.read((port, call) => port.listLocations(subscriptionId, call));
    if (locations instanceof AzureError) return describeFinalFault(locations);
    return new Map(locations.map(({ name, zoneMap }) => [name.toLowerCase(), zoneMap]));
}

/** Resource Graph answers for a misspelt region as for an empty one. */
function requireKnownRegions({ locations }: Scope, subscriptions: Map<string, Subscription>): void {
    const known = new Set([...subscriptions.values()].flatMap(({ zoneMaps }) => [...zoneMaps.keys()]));
    const unknown = locations.find((location) => !known.has(location));
    if (unknown) throw new Error(`--location names "${unknown}", which is no region. ${suggest(unknown, [...known])}`);
}

/** Resource Graph has no instance views, so counts come from Compute. Undefined for a group that was just deleted. */
async function readGroup(
    azure: Gateway,
    subscriptions: Map<string, Subscription>,
    id: string,
): Promise<ScannedGroup | Unreadable | undefined> {
    const holderId = subscriptionOf(id);
    const [group, listed] = await Promise.all([
        azure.find((port, call) => port.getGroup(id, call), holderId),
        azure.find((port, call) => port.listReservations(id, call), holderId),
    ]);
    if (!group || !listed) return undefined;
    if (group instanceof AzureError) return { id, reason: describeFinalFault(group) };
    if (listed instanceof AzureError) return { id, reason: describeFinalFault(listed) };
    const reservations = await Promise.all(
        listed.map(async (reservation) => {
            const view = group.views?.[nameOf(reservation.id).toLowerCase()];
            if (view) return { ...reservation, view };
            // The group's view can lack a reservation of zero.
            const own = await azure.read((port, call) => port.getReservation(reservation.id, call), holderId);
            return own instanceof AzureError ? reservation : own;
        }),
    );
    const location = group.location.toLowerCase();
    const maps = subscriptions.get(holderId)?.zoneMaps ?? (await readZoneMaps(azure, holderId));
    const zoneMap = (typeof maps === "string" ? undefined : maps.get(location)) ?? taggedZones(ownTags(group.tags));
    if (typeof maps === "string" && group.zones.some((zone) => !zoneMap[zone])) {
        return { id, reason: `The zone numbers of its subscription cannot be read. ${maps}` };
    }
    return { ...group, id, location, reservations, zoneMap, inScope: subscriptions.has(holderId) };
}

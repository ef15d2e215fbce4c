import { nameOf, parseId, sameName, subscriptionOf } from "../../provider/azure/ids";
import { LIMITS } from "../../provider/declaration/limits";
import * as values from "../../provider/declaration/values";
import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { ownTags } from "../../provider/planning/tags";
import type { FoundReservation } from "./reservations";
import type { Scan, ScannedGroup } from "./scan";
import { physicalZoneOf, poolKey, type PoolKey, type Workload } from "./workloads";

/** The buffers that would hold what is reserved today and cover what runs, and the group that each workload would name. */
export interface Proposal {
    buffers: ProposedBuffer[];
    attachments: Attachment[];
    notAdopted: { id: string; reason: string }[];
}

export interface ProposedBuffer {
    name: string;
    subscriptionId: string;
    location: string;
    resourceGroupName: string;
    adopt?: string;
    consumers: string[];
    /** By size and then by physical zone, which is null in a regional buffer. */
    levels: Map<string, Map<string | null, Level>>;
}

export interface Level {
    /** What is reserved today. */
    held: number;
    /** Running VMs once the workloads are attached, and the stopped ones for which an instance is idle today. */
    wanted: number;
}

export interface Attachment {
    workload: Workload;
    /** Absent for a group that the project does not adopt. */
    buffer?: string;
    /** Absent for a group that does not exist yet. */
    groupId?: string;
    /** Instances that take a place which is reserved and idle today. */
    onIdle: number;
}

/** A group that exists, or that a new buffer would create. */
interface Target extends Pick<ProposedBuffer, "subscriptionId" | "levels"> {
    group?: ScannedGroup;
    buffer?: ProposedBuffer;
}

const RESOURCE_GROUP = "capacity";

export function propose(scan: Scan, reservations: FoundReservation[], workloads: Workload[]): Proposal {
    const proposal: Proposal = { buffers: [], attachments: [], notAdopted: [] };
    const names = new Set<string>();
    const declare = (label: string, buffer: Omit<ProposedBuffer, "name">): ProposedBuffer => {
        const stem =
            label
                .toLowerCase()
                .match(/[a-z0-9]+/g)
                ?.join("-") ?? "capacity";
        let name = stem;
        for (let serial = 2; names.has(name); serial++) name = `${stem}-${serial}`;
        names.add(name);
        const declared = { name, ...buffer };
        proposal.buffers.push(declared);
        return declared;
    };

    // By subscription and region, the groups that a workload there may name.
    const reachable = new Map<string, Target[]>();
    const offer = (target: Target, subscriptionId: string, location: string): void => {
        const key = `${subscriptionId} ${location}`;
        reachable.set(key, [...(reachable.get(key) ?? []), target]);
    };
    const attached = groupBy(
        workloads.filter(({ groupId }) => groupId),
        (each) => `${each.groupId} ${poolKey(each)}`,
    );
    const byGroup = groupBy(reservations, ({ groupId }) => groupId);
    for (const group of scan.groups.filter(({ inScope }) => inScope)) {
        const { id, location } = group;
        const own = byGroup.get(id) ?? [];
        const subscriptionId = subscriptionOf(id);
        const target: Target = { subscriptionId, group, levels: new Map() };
        for (const each of own) {
            const stopped = sum((attached.get(`${id} ${poolKey(each)}`) ?? []).map((workload) => workload.stopped));
            const wanted = (each.used ?? each.reserved) + Math.min(stopped, each.idle ?? 0);
            Object.assign(levelOf(target, each), { held: each.reserved, wanted });
        }

        const reason = whyNotAdopted(group, own);
        if (reason) proposal.notAdopted.push({ id, reason });
        else {
            target.buffer = declare(nameOf(id), {
                ...{ subscriptionId, location, levels: target.levels, adopt: values.reservationGroupId.parse(id) },
                resourceGroupName: parseId(id)?.resourceGroupName ?? RESOURCE_GROUP,
                // A buffer keeps the consumers of an adopted group, also those that it does not declare.
                consumers: group.consumers.filter((consumer) => scan.subscriptions.has(consumer)).sort(),
            });
        }
        if (!isTargeted(group) || own.some(({ failed }) => failed)) continue;
        for (const user of new Set([subscriptionId, ...group.consumers])) offer(target, user, location);
    }

    const unattached = workloads.filter(({ groupId, ineligible, running }) => !groupId && !ineligible && running > 0);
    // A scale set names one group for all its zones. No group holds both zonal and regional reservations.
    const unitOf = ({ id, physicalZone }: Workload): string => `${id.toLowerCase()} ${physicalZone === null}`;
    for (const parts of groupBy(unattached.filter(isDeclarable), unitOf).values()) {
        const [{ subscriptionId, location, physicalZone }] = parts as [Workload];
        const targets = reachable.get(`${subscriptionId} ${location}`) ?? [];
        const needs = [...parts, ...parts.flatMap(emptyPartsOf).filter(isDeclarable)];
        let target = bestTarget(targets, needs, subscriptionId);
        if (!target) {
            const label = `${scan.subscriptions.get(subscriptionId)?.name} ${location} ${physicalZone ? "" : "regional"}`;
            const fresh = { subscriptionId, levels: new Map() };
            const buffer = declare(label, { ...fresh, location, resourceGroupName: RESOURCE_GROUP, consumers: [] });
            offer((target = { ...fresh, buffer }), subscriptionId, location);
        }
        for (const need of needs) levelOf(target, need);
        for (const workload of parts) {
            const onIdle = Math.min(workload.running, idleIn(target, workload));
            levelOf(target, workload).wanted += workload.running;
            proposal.attachments.push({ workload, buffer: target.buffer?.name, groupId: target.group?.id, onIdle });
        }
    }
    return proposal;
}

/** Once attached, a scale set can start an instance only in a zone where the group has a reservation, if only of 0. */
function emptyPartsOf(workload: Workload): Workload[] {
    if (workload.physicalZone === null) return [];
    return (workload.setZones ?? []).map((physicalZone) => ({ ...workload, physicalZone, running: 0 }));
}

/** Idle capacity comes first, since it is already paid for. Only the workload's own subscription buys more for it. */
function bestTarget(targets: Target[], parts: Workload[], subscriptionId: string): Target | undefined {
    const own = targets.filter((target) => target.buffer && target.subscriptionId === subscriptionId);
    const growable = own.filter((target) => canHold(target, parts));
    const fits = (target: Target, part: Workload): boolean =>
        Boolean(target.levels.get(part.sku)?.has(part.physicalZone)) && idleIn(target, part) >= part.running;
    return (
        [...own, ...targets].find((target) => parts.every((part) => fits(target, part))) ??
        growable.find((target) => parts.some((part) => part.running > 0 && idleIn(target, part) > 0)) ??
        growable[0]
    );
}

/** An adopted group grows only in the sizes that it has: somebody made it for those. */
function canHold({ group, levels }: Target, parts: PoolKey[]): boolean {
    if (group) {
        const zones = group.zones.length > 0 ? group.zones.map((zone) => physicalZoneOf(group.zoneMap, zone)) : [null];
        return parts.every(({ sku, physicalZone }) => levels.has(sku) && zones.includes(physicalZone));
    }
    const [anySize] = levels.values();
    const sizes = new Set([...levels.keys(), ...parts.map(({ sku }) => sku)]);
    return anySize?.has(null) === (parts[0]?.physicalZone === null) && sizes.size <= LIMITS.sizes;
}

function idleIn({ levels }: Target, { sku, physicalZone }: PoolKey): number {
    const { held = 0, wanted = 0 } = levels.get(sku)?.get(physicalZone) ?? {};
    return Math.max(0, held - wanted);
}

function levelOf({ levels }: Target, { sku, physicalZone }: PoolKey): Level {
    const zones = levels.get(sku) ?? new Map<string | null, Level>();
    const level = zones.get(physicalZone) ?? { held: 0, wanted: 0 };
    levels.set(sku, zones.set(physicalZone, level));
    return level;
}

function isDeclarable({ sku, physicalZone }: PoolKey): boolean {
    return values.sku.safeParse(sku).success && (physicalZone === null || values.zone.safeParse(physicalZone).success);
}

function isTargeted({ type = "Targeted" }: ScannedGroup): boolean {
    return sameName(type, "Targeted");
}

function whyNotAdopted(group: ScannedGroup, own: FoundReservation[]): string | undefined {
    const { owner, name } = ownTags(group.tags);
    if (owner !== undefined) return `The buffer "${name}" already manages it.`;
    if (!isTargeted(group)) return `Its type is ${group.type}, and a buffer manages only Targeted groups.`;
    if (group.reservations.some(({ scheduled }) => scheduled))
        return "It holds a Future reservation, which cannot be resized.";
    if (own.length === 0) return "It holds no reservation.";
    if (own.some(({ failed }) => failed)) return "It holds a Failed reservation. Set its count back first.";
    if (own.some(({ used }) => used === null)) return "Azure did not say what it holds. Run discover again.";
    if (new Set(own.map(({ sku }) => sku)).size > LIMITS.sizes) return `It holds more than ${LIMITS.sizes} sizes.`;
    const nameable = values.reservationGroupId.safeParse(group.id).success && own.every(isDeclarable);
    return nameable ? undefined : "A declaration cannot name it, or one of its sizes or zones.";
}

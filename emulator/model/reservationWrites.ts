import { groupIdOf, nameOf, sameName } from "../../provider/azure/ids";
import { AzureError, type NewReservation, type Tags } from "../../provider/azure/port";
import { randomGuid } from "../random";
import { Allocation, footprintOf, NO_FOOTPRINT } from "./allocation";
import { regionName } from "./catalogue";
import type { GroupSlot, GroupState, ReservationSlot, ReservationState, Schedule } from "./inventory";
import type { Model, Writer } from "./model";
import { checkedTags, requireName } from "./naming";
import type { Started } from "./operations";
import {
    allocationFailed,
    immutable,
    invalidParameter,
    noCapacityNow,
    notAllowed,
    notFound,
    parentNotFound,
} from "./refusals";
import { trueReservation } from "./truth";

export type ReservationBody = NewReservation & { schedule?: Schedule };

export interface ReservationChange {
    capacity?: number;
    tags?: Tags;
    /** Taken only where it names the size that the reservation has. */
    sku?: string;
}

/** The states that a write passes through. They are all decided when Azure accepts the request. */
interface WritePlan {
    during: ReservationState;
    after: ReservationState | undefined;
    error?: AzureError;
}

export function putReservation(model: Model, id: string, body: ReservationBody, writer: Writer): Started {
    const known = model.inventory.reservation(id);
    const existing = known?.history.current;
    if (existing) {
        if (existing.location !== regionName(body.location)) throw immutable("location");
        if (existing.zone !== body.zone) throw immutable("zones");
        return patchReservation(model, id, body, writer);
    }

    const { group, groupState } = parentOf(model, id);
    requireName(id, model.switches.longestName);
    requireCount(body.capacity);
    const during = newReservation(model, group, groupState, body);
    const error = refusalOf(model, group, during, writer);
    const failed: ReservationState | undefined =
        model.switches.failedCreate === "failed" ? { ...during, state: "Failed" } : undefined;
    if (during.zone === undefined) group.settledZone = during.physicalZone;
    const slot = known ?? model.inventory.addReservation(group, nameOf(id));
    return begin(model, slot, { during, after: error ? failed : granted(during), error }, writer);
}

export function patchReservation(model: Model, id: string, change: ReservationChange, writer: Writer): Started {
    const slot = model.inventory.reservation(id);
    if (!slot?.history.current) {
        parentOf(model, id);
        throw notFound(id);
    }
    const { sku, schedule, asked } = slot.history.current;
    const { capacity } = change;
    if (change.sku !== undefined && !sameName(change.sku, sku)) throw immutable("sku.name");
    if (capacity !== undefined) requireCount(capacity);
    if (schedule && (capacity ?? asked) !== asked) throw notAllowed("A scheduled reservation cannot be resized.");
    const ignoresTags = capacity !== undefined && model.switches.tagsWithCapacity === "ignored";
    const tags = change.tags && !ignoresTags ? checkedTags(change.tags) : undefined;
    model.operations.requireIdle(slot);

    const before = slot.history.current;
    const during: ReservationState = {
        ...before,
        asked: capacity ?? before.asked,
        tags: tags ?? before.tags,
        state: "Updating",
    };
    if (capacity === undefined) {
        const after = writer.failure ? before : { ...during, state: before.state };
        return begin(model, slot, { during, after, error: writer.failure }, writer);
    }
    if (before.state === "Failed" && capacity > before.held && !model.switches.failedAcceptsIncrease) {
        throw notAllowed(`The reservation '${nameOf(id)}' is in a failed state. Set its capacity back first.`);
    }
    const error = refusalOf(model, slot.group, during, writer);
    const failed: ReservationState =
        model.switches.refusal === "polled-intact" ? before : { ...during, state: "Failed" };
    return begin(model, slot, { during, after: error ? failed : granted(during), error }, writer);
}

/** Returns nothing where there is nothing to delete. */
export function deleteReservation(model: Model, id: string, writer: Writer): Started | undefined {
    model.inventory.resourceGroupOf(id);
    const slot = model.inventory.reservation(id);
    if (!slot?.history.current) return undefined;
    const { vms, schedule } = slot.history.current;
    if (vms.length > 0) {
        throw notAllowed(`The reservation '${nameOf(id)}' is still referenced by ${vms.length} virtual machine(s).`);
    }
    if (schedule?.end !== undefined && model.clock.now() < Date.parse(schedule.end)) {
        throw notAllowed("A Block reservation cannot be deleted before its end.");
    }
    model.operations.requireIdle(slot);
    const before = slot.history.current;
    const error = writer.failure;
    return begin(model, slot, { during: { ...before, state: "Deleting" }, after: error && before, error }, writer);
}

function parentOf(model: Model, id: string): { group: GroupSlot; groupState: GroupState } {
    model.inventory.resourceGroupOf(id);
    const group = model.inventory.group(groupIdOf(id));
    const groupState = group?.history.current;
    if (!groupState || groupState.state === "Deleting") throw parentNotFound(groupIdOf(id));
    return { group, groupState };
}

function requireCount(capacity: number): void {
    if (!Number.isInteger(capacity) || capacity < 0) throw invalidParameter(`sku.capacity cannot be ${capacity}.`);
}

function newReservation(
    model: Model,
    group: GroupSlot,
    { location, zones }: GroupState,
    { zone, ...body }: ReservationBody,
): ReservationState {
    const size = model.catalogue.size(body.sku);
    if (!size.reservable) {
        throw new AzureError(400, "NotSupported", `Capacity Reservation is not supported for VM size '${size.name}'.`);
    }
    if (regionName(body.location) !== location) {
        throw invalidParameter(`A reservation must have the location of its group, '${location}'.`);
    }
    if (zone === undefined ? zones.length > 0 : !zones.includes(zone)) {
        throw invalidParameter(
            `A reservation must name one of its group's zones, [${zones.join(", ")}], if it has any.`,
        );
    }
    if (group.reservations.some(({ history: { current } }) => current?.sku === size.name && current.zone === zone)) {
        throw notAllowed(`The group already has a reservation for VM size '${size.name}' in this zone.`);
    }
    group.subscription.requireOffered(location, size, zone);
    const physicalZone =
        zone === undefined
            ? (group.settledZone ?? model.hardware.roomiestZone(location, size.name))
            : group.subscription.physicalZone(location, zone);
    return {
        guid: randomGuid(model.random.names),
        location,
        sku: size.name,
        zone,
        physicalZone,
        asked: body.capacity,
        held: 0,
        state: "Creating",
        tags: checkedTags(body.tags),
        schedule: body.schedule && { ...body.schedule },
        createdAt: model.clock.now(),
        vms: [],
        allocation: new Allocation(location, size, model.hardware.stock(location, size.name, physicalZone)),
    };
}

/** Throws a refusal that comes at once, and returns one that comes by polling. A decrease meets neither. */
function refusalOf(model: Model, group: GroupSlot, request: ReservationState, writer: Writer): AzureError | undefined {
    const { allocation, location, zone } = request;
    if (request.asked <= request.held) return writer.failure;
    group.subscription.requireOffered(location, allocation.size, zone);
    const footprint = footprintOf(group.subscription, request.asked, request.vms);
    allocation.requireQuota(footprint);
    if (allocation.fits(footprint)) return writer.failure;
    if (model.switches.refusal === "immediate" || writer.by === "outsider") throw noCapacityNow(request.sku, location);
    return writer.failure ?? allocationFailed(zone !== undefined);
}

function granted(request: ReservationState): ReservationState {
    return { ...request, held: request.asked, state: "Succeeded" };
}

function begin(model: Model, slot: ReservationSlot, { during, after, error }: WritePlan, { by }: Writer): Started {
    const time = model.clock.now();
    const before = slot.history.current;
    const owner = slot.group.subscription;
    slot.claimed = after?.held ?? 0;
    slot.history.write(time, during);
    during.allocation.set(footprintOf(owner, Math.max(during.held, slot.claimed), during.vms));

    const finish = (end: number, canceled: boolean): void => {
        const outcome = canceled ? (before ?? granted({ ...during, asked: 0 })) : after;
        // VMs may have come and gone while the operation ran.
        const { vms } = slot.history.current ?? during;
        const provisionedAt = error || canceled ? during.provisionedAt : end;
        slot.claimed = 0;
        slot.history.follow(end, outcome && { ...outcome, vms, provisionedAt });
        during.allocation.set(outcome ? footprintOf(owner, outcome.held, vms) : NO_FOOTPRINT);
        if (!outcome) slot.group.lastReservationWentAt = end;
    };
    const operation = model.operations.start(slot, { resourceId: slot.id, location: during.location, error, finish });
    model.announce(() => ({
        resource: "reservation",
        id: slot.id,
        by,
        time,
        before: before && trueReservation(slot, before),
        after: after && trueReservation(slot, after),
        failure: error?.code,
    }));
    return { operation, created: !before };
}

import { AzureError, type NewGroup, type Tags } from "../../provider/azure/port";
import type { GroupSlot, GroupState, GroupType, ResourceGroup } from "./inventory";
import type { Model, Writer } from "./model";
import { checkedTags, requireName } from "./naming";
import type { Started } from "./operations";
import { cannotShare, immutable, invalidParameter, notAllowed, notFound } from "./refusals";
import { trueGroup } from "./truth";

const MAX_CONSUMERS = 100;

export type GroupBody = NewGroup & { type?: GroupType };

export interface GroupChange {
    tags?: Tags;
    consumers?: string[];
}

export function putResourceGroup(
    model: Model,
    id: string,
    body: { location: string; tags: Tags },
): { resourceGroup: ResourceGroup; created: boolean } {
    const location = model.catalogue.region(body.location).name;
    const tags = checkedTags(body.tags);
    const { resourceGroup, created } = model.inventory.ensureResourceGroup(id, location);
    if (resourceGroup.location !== location) {
        throw new AzureError(
            409,
            "InvalidResourceGroupLocation",
            `Invalid resource group location '${location}'. The Resource group already exists in location ` +
                `'${resourceGroup.location}'.`,
        );
    }
    resourceGroup.tags = tags;
    return { resourceGroup, created };
}

export function putGroup(model: Model, id: string, body: GroupBody, writer: Writer): Started {
    const { subscription } = model.inventory.resourceGroupOf(id);
    const location = model.catalogue.region(body.location).name;
    const known = model.inventory.group(id);
    const existing = known?.history.current;
    if (existing) {
        if (existing.location !== location) throw immutable("location");
        if (existing.zones.toSorted().join() !== body.zones.toSorted().join()) throw immutable("zones");
        if (body.type && body.type !== (existing.type ?? "Targeted")) throw immutable("reservationType");
        return patchGroup(model, id, body, writer);
    }

    requireName(id, Math.min(64, model.switches.longestName));
    for (const zone of body.zones) subscription.physicalZone(location, zone);
    const after: GroupState = {
        location,
        zones: [...body.zones],
        tags: checkedTags(body.tags),
        consumers: checkedConsumers(model, id, body.type, body.consumers, writer),
        type: body.type,
        state: "Succeeded",
    };
    const slot = known ?? model.inventory.addGroup(id);
    slot.settledZone = slot.lastReservationWentAt = undefined;
    return begin(model, slot, { ...after, consumers: [], state: "Creating" }, after, writer);
}

export function patchGroup(model: Model, id: string, change: GroupChange, writer: Writer): Started {
    model.inventory.resourceGroupOf(id);
    const slot = model.inventory.group(id);
    if (!slot?.history.current) throw notFound(id);
    const tags = change.tags && checkedTags(change.tags);
    const { type } = slot.history.current;
    const consumers = change.consumers && checkedConsumers(model, id, type, change.consumers, writer);
    model.operations.requireIdle(slot);

    const before = slot.history.current;
    // The sharing profile takes effect only when the operation ends.
    const during: GroupState = { ...before, tags: tags ?? before.tags, state: "Updating" };
    const after: GroupState = { ...during, consumers: consumers ?? before.consumers, state: "Succeeded" };
    return begin(model, slot, during, after, writer);
}

/** Returns nothing where there is nothing to delete. */
export function deleteGroup(model: Model, id: string, writer: Writer): Started | undefined {
    model.inventory.resourceGroupOf(id);
    const slot = model.inventory.group(id);
    if (!slot?.history.current) return undefined;
    const sinceEmptied = model.clock.now() - (slot.lastReservationWentAt ?? -Infinity);
    const lingering = writer.by === "client" && sinceEmptied < model.switches.groupDeleteLagMs;
    if (lingering || slot.reservations.some((reservation) => reservation.history.current)) {
        const message = `Can not delete resource '${id}' before nested resources are deleted.`;
        throw new AzureError(409, "CannotDeleteResource", message);
    }
    model.operations.requireIdle(slot);
    return begin(model, slot, { ...slot.history.current, state: "Deleting" }, undefined, writer);
}

function checkedConsumers(
    model: Model,
    id: string,
    type: GroupType | undefined,
    consumers: string[],
    writer: Writer,
): string[] {
    const subscriptions = new Set(consumers.map((consumer) => model.subscriptions.get(consumer)));
    if (subscriptions.size > MAX_CONSUMERS) {
        throw invalidParameter(`A group can be shared with ${MAX_CONSUMERS} subscriptions, not ${subscriptions.size}.`);
    }
    if (type === "Block" && subscriptions.size > 0) throw notAllowed("A Block reservation group cannot be shared.");
    // ARM checks every linked scope in the request, also those that the group is already shared with.
    for (const { id: consumer, shareable, state } of writer.by === "client" ? subscriptions : []) {
        if (!shareable || state === "forbidden" || state === "missing") throw cannotShare(id, consumer);
    }
    return [...subscriptions].map((subscription) => subscription.id);
}

function begin(
    model: Model,
    slot: GroupSlot,
    during: GroupState,
    intended: GroupState | undefined,
    { by, failure }: Writer,
): Started {
    const time = model.clock.now();
    const before = slot.history.current;
    const after = failure ? before : intended;
    slot.history.write(time, during);
    const operation = model.operations.start(slot, {
        resourceId: slot.id,
        location: during.location,
        error: failure,
        finish(end, canceled) {
            // A create that fails cannot take away a group that has been given reservations in the meantime.
            const occupied = !after && slot.reservations.some((reservation) => reservation.history.current);
            slot.history.follow(end, canceled || occupied ? { ...during, state: "Succeeded" } : after);
        },
    });
    model.announce(() => ({
        resource: "group",
        id: slot.id,
        by,
        time,
        before: before && trueGroup(slot, before),
        after: after && trueGroup(slot, after),
        failure: failure?.code,
    }));
    return { operation, created: !before };
}

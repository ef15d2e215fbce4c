import { groupIdOf, nameOf } from "../provider/azure/ids";
import { AzureError, type Location, type Price, type Sku, type Tags, type Usage } from "../provider/azure/port";
import type { Gate, CallContext } from "./gate/gate";
import type { Access, Admission, ArmCall, Channel } from "./gate/request";
import { computeBucket } from "./gate/throttle";
import { regionName } from "./model/catalogue";
import * as groups from "./model/groupWrites";
import type { ResourceGroup } from "./model/inventory";
import type { Descendant } from "./model/managementGroups";
import type { Model } from "./model/model";
import type { OperationRecord, Started } from "./model/operations";
import {
    seeGroup,
    seeGroups,
    seeReservation,
    seeReservations,
    type SeenGroup,
    type SeenReservation,
} from "./model/reads";
import { invalidParameter, parentNotFound, resourceGroupNotFound } from "./model/refusals";
import * as reservations from "./model/reservationWrites";
import { deleteResourceGroup } from "./model/resourceGroupDeletion";

const WRITES = [computeBucket("PutDeleteCapacityReservationSubscriptionMaximum", 120)];
const READS = [computeBucket("GetCapacityReservationSubscriptionMaximum", 270)];
const WIDE_READS = [computeBucket("HighCostCapacityReservationSubscriptionMaximum", 150)];
const USAGE_READS = [computeBucket("GetSubscriptionInfo3Min", 360)];
const POLLS = [
    { ...computeBucket("GetOperationResource", 45), perOperation: true },
    computeBucket("GetOperationSubscriptionMaximum", 15_000),
];

/** The values of `resourceIdsOnly`. */
export type GroupScope = "CreatedInSubscription" | "SharedWithSubscription" | "All";

/** An accepted write, and the resource as the reply shows it. */
export interface Written<Seen> extends Started {
    seen: Seen;
}

/**
 * ARM's calls as one caller makes them, one request each. The in-process port and the HTTP routes only translate to and
 * from these. A list is given whole, and they ask again for each page of it.
 */
export class Arm {
    readonly model: Model;

    constructor(
        readonly gate: Gate,
        private readonly channel: Channel,
    ) {
        this.model = gate.model;
    }

    listSubscriptions(): Promise<string[]> {
        return this.read("listSubscriptions", "/subscriptions", {}, () =>
            this.model.subscriptions
                .all()
                .flatMap(({ id, state }) => (state === "missing" || state === "forbidden" ? [] : id)),
        );
    }

    listLocations(subscriptionId: string): Promise<Location[]> {
        return this.read("listLocations", `/subscriptions/${subscriptionId}`, {}, () => {
            const subscription = this.model.subscriptions.get(subscriptionId);
            return this.model.catalogue.regions().map(({ name }) => ({ name, zoneMap: subscription.zoneMap(name) }));
        });
    }

    /** With no location, those of all regions. */
    listSkus(subscriptionId: string, location: string | undefined): Promise<[string, Sku][]> {
        return this.read("listSkus", `/subscriptions/${subscriptionId}`, {}, () => {
            const { catalogue, subscriptions } = this.model;
            const subscription = subscriptions.get(subscriptionId);
            return catalogue
                .regions()
                .filter(({ name }) => location === undefined || name === regionName(location))
                .flatMap(({ name }) =>
                    catalogue.sizes().map((size): [string, Sku] => [name, subscription.sku(name, size)]),
                );
        });
    }

    listUsages(subscriptionId: string, location: string): Promise<Usage[]> {
        const admission = { compute: true, location: regionName(location), buckets: USAGE_READS };
        return this.read("listUsages", `/subscriptions/${subscriptionId}`, admission, () =>
            this.model.subscriptions.get(subscriptionId).usages(location),
        );
    }

    listMembers(name: string): Promise<Descendant[]> {
        return this.read("listMembers", `/providers/Microsoft.Management/managementGroups/${name}`, {}, () =>
            this.model.managementGroups.descendants(name),
        );
    }

    listPrices(location: string, sku: string): Promise<Price[]> {
        return this.read("listPrices", `/prices/${location}/${sku}`, {}, () => this.model.prices.of(location, sku));
    }

    getEvictionRate(location: string, sku: string): Promise<string | undefined> {
        return this.read("getEvictionRate", "/providers/Microsoft.ResourceGraph/resources", {}, () =>
            this.model.evictionRates.of(location, sku),
        );
    }

    getResourceGroup(id: string): Promise<ResourceGroup> {
        return this.read("getResourceGroup", id, {}, () => this.model.inventory.resourceGroupOf(id));
    }

    putResourceGroup(
        id: string,
        body: { location: string; tags: Tags },
    ): Promise<{ resourceGroup: ResourceGroup; created: boolean }> {
        return this.change({ kind: "putResourceGroup", access: "write", id, body }, () =>
            this.recordCreation(id, groups.putResourceGroup(this.model, id, body)),
        );
    }

    deleteResourceGroup(id: string): Promise<void> {
        return this.change({ kind: "deleteResourceGroup", access: "delete", id }, () =>
            deleteResourceGroup(this.model, id),
        );
    }

    listGroups(resourceGroupId: string): Promise<SeenGroup[]> {
        const location = this.model.inventory.resourceGroups.get(resourceGroupId.toLowerCase())?.location;
        const admission = { compute: true, location, buckets: READS };
        return this.read("listGroups", resourceGroupId, admission, ({ moment }) =>
            seeGroups(this.model.inventory.resourceGroupOf(resourceGroupId).groups, moment),
        );
    }

    listGroupsOfSubscription(subscriptionId: string, scope: GroupScope): Promise<SeenGroup[]> {
        const admission = { compute: true, buckets: WIDE_READS };
        return this.read("listGroupsOfSubscription", `/subscriptions/${subscriptionId}`, admission, ({ moment }) => {
            const { id } = this.model.subscriptions.get(subscriptionId);
            return seeGroups([...this.model.inventory.groups.values()], moment).filter(({ slot, state }) =>
                slot.subscription.id === id
                    ? scope !== "SharedWithSubscription"
                    : scope !== "CreatedInSubscription" && state.consumers.includes(id),
            );
        });
    }

    getGroup(id: string): Promise<SeenGroup> {
        return this.read("getGroup", id, this.admission(id, "read"), ({ moment }) => seeGroup(this.model, id, moment));
    }

    putGroup(id: string, body: groups.GroupBody): Promise<Written<SeenGroup>> {
        const put = (writer: CallContext): Written<SeenGroup> => ({
            ...this.recordCreation(id, groups.putGroup(this.model, id, body, writer)),
            seen: seeGroup(this.model, id, "now"),
        });
        return this.write({ kind: "putGroup", access: "write", id, body }, put, body.location);
    }

    patchGroup(id: string, body: groups.GroupChange): Promise<Written<SeenGroup>> {
        return this.write({ kind: "patchGroup", access: "write", id, body }, (writer) => {
            const { emptyGroupPatch, tagWriteReply } = this.model.switches;
            const empty = body.tags || body.consumers ? undefined : emptyGroupPatch;
            if (empty === "rejected") throw invalidParameter("The request has no property to update.");
            const history = this.model.inventory.group(id)?.history;
            const lagging = empty === "stale-reply" && history?.at("before-last-write");
            const earlier = lagging || (body.tags && tagWriteReply === "earlier" && history?.current);
            const written = groups.patchGroup(this.model, id, empty === "clears-tags" ? { tags: {} } : body, writer);
            const seen = seeGroup(this.model, id, "now");
            return { ...written, seen: earlier ? { ...seen, state: { ...seen.state, tags: earlier.tags } } : seen };
        });
    }

    deleteGroup(id: string): Promise<Started | undefined> {
        return this.write({ kind: "deleteGroup", access: "delete", id }, (writer) =>
            groups.deleteGroup(this.model, id, writer),
        );
    }

    listReservations(groupId: string): Promise<SeenReservation[]> {
        return this.read("listReservations", groupId, this.admission(groupId, "read"), ({ moment }) =>
            seeReservations(this.model, groupId, moment),
        );
    }

    getReservation(id: string): Promise<SeenReservation> {
        return this.read("getReservation", id, this.admission(id, "read"), ({ moment }) =>
            seeReservation(this.model, id, moment),
        );
    }

    putReservation(id: string, body: reservations.ReservationBody): Promise<Written<SeenReservation>> {
        return this.write({ kind: "putReservation", access: "write", id, body }, (writer) => ({
            ...reservations.putReservation(this.model, id, body, writer),
            seen: seeReservation(this.model, id, "now"),
        }));
    }

    patchReservation(id: string, body: reservations.ReservationChange): Promise<Written<SeenReservation>> {
        return this.write({ kind: "patchReservation", access: "write", id, body }, (writer) => ({
            ...reservations.patchReservation(this.model, id, body, writer),
            seen: seeReservation(this.model, id, "now"),
        }));
    }

    deleteReservation(id: string): Promise<Started | undefined> {
        return this.write({ kind: "deleteReservation", access: "delete", id }, (writer) =>
            reservations.deleteReservation(this.model, id, writer),
        );
    }

    pollOperation(subscriptionId: string, name: string): Promise<OperationRecord> {
        const operation = this.model.operations.find(name);
        const id = operation?.resourceId ?? `/subscriptions/${subscriptionId}`;
        const admission = { compute: true, location: operation?.location, buckets: POLLS, operation };
        return this.read("pollOperation", id, admission, () => {
            if (operation && !this.model.switches.pollNotFound) return operation;
            throw new AzureError(404, "NotFound", `The operation '${name}' was not found.`);
        });
    }

    read<T>(kind: string, id: string, admission: Admission, serve: (callContext: CallContext) => T): Promise<T> {
        return this.gate.pass({ kind, access: "read", id }, admission, this.channel, serve);
    }

    /** A write outside Compute, and so outside its buckets. */
    change<T>(call: ArmCall, apply: (callContext: CallContext) => T): Promise<T> {
        return this.gate.pass(call, {}, this.channel, apply);
    }

    private write<T extends Started | undefined>(
        call: ArmCall,
        apply: (callContext: CallContext) => T,
        location?: string,
    ): Promise<T> {
        return this.gate.pass(call, this.admission(call.id, call.access, location), this.channel, (callContext) => {
            if (call.kind === "putGroup" || call.kind === "putReservation") this.requireParentShows(call.id);
            const written = apply(callContext);
            if (callContext.entry && written?.operation.error) callContext.entry.code = written.operation.error.code;
            return written;
        });
    }

    private recordCreation<T extends { created: boolean }>(id: string, result: T): T {
        if (result.created) this.model.hiddenParents.set(id.toLowerCase(), this.model.switches.writesBeforeParentShows);
        return result;
    }

    /** ARM copies a new resource between its regions after it has answered, and the next call may reach another one. */
    private requireParentShows(id: string): void {
        const isGroup = groupIdOf(id) === id;
        const parent = isGroup ? id.split("/", 5).join("/") : groupIdOf(id);
        const left = this.model.hiddenParents.get(parent.toLowerCase());
        if (!left) return;
        this.model.hiddenParents.set(parent.toLowerCase(), left - 1);
        throw isGroup ? resourceGroupNotFound(nameOf(parent)) : parentNotFound(parent);
    }

    private admission(id: string, access: Access, requested?: string): Admission {
        const { inventory } = this.model;
        const group = inventory.reservation(id)?.group ?? inventory.group(groupIdOf(id));
        const location = group?.history.current?.location ?? (requested && regionName(requested));
        return { compute: true, location, buckets: access === "read" ? READS : WRITES };
    }
}

/** The path that an operation is polled at. */
export function operationPath({ resourceId, location, name }: OperationRecord): string {
    return `${resourceId.split("/", 3).join("/")}/providers/Microsoft.Compute/locations/${location}/operations/${name}`;
}

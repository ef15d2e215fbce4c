import type { Machines } from "../../provider/azure/inspection";
import { AzureError } from "../../provider/azure/port";
import { groupBy } from "../../provider/planning/collections";
import { Allocation, footprintOf, NO_FOOTPRINT, type Attachment } from "./allocation";
import type { Size } from "./catalogue";
import type { ReservationSlot } from "./inventory";
import type { Model } from "./model";
import { allocationFailed, invalidParameter, notAllowed, notFound } from "./refusals";
import type { Subscription } from "./subscriptions";
import { isUniform, scaleSetIdOf, vmIdOf, type Workload } from "./workloads";

export interface VmRequest extends Workload {
    /** The group that the VMs name. Without one they are ordinary VMs, and need `location` and `subscriptionId`. */
    groupId?: string;
    /** Defaults to the group's. */
    subscriptionId?: string;
    /** Defaults to the group's. */
    location?: string;
    sku: string;
    /** In the numbers of the VMs' own subscription. */
    zone?: string;
    /** @default 1 */
    count?: number;
}

interface Placement {
    subscription: Subscription;
    location: string;
    size: Size;
    zone?: string;
    workload: Workload;
}

export interface Vm extends Placement {
    id: string;
    running: boolean;
    /** The VM's reservation, or its own allocation where it names no group. */
    home: ReservationSlot | Allocation;
}

/** A scale set has the settings of its first member. */
export interface ScaleSet {
    id: string;
    first: Vm;
    count: number;
    zones: string[];
}

/** Virtual machines, as far as reservations see them. What Azure would reject throws an `AzureError`. */
export class Vms {
    private deployed = 0;
    private readonly byId = new Map<string, Vm>();

    constructor(private readonly model: Model) {}

    /** Starts all of the VMs or none, and returns their ids. Past the reserved count they need free hardware. */
    deploy({ groupId, count = 1, ...request }: VmRequest): string[] {
        const { inventory, subscriptions, catalogue, operations } = this.model;
        operations.settle();
        const group = groupId === undefined ? undefined : inventory.group(groupId);
        if (groupId !== undefined && !group?.history.current) throw notFound(groupId);
        const subscriptionId = request.subscriptionId ?? group?.subscription.id;
        const location = request.location ?? group?.history.current?.location;
        if (subscriptionId === undefined || location === undefined) {
            throw invalidParameter("A VM needs a groupId, or a subscriptionId and a location.");
        }
        const placement: Placement = {
            subscription: subscriptions.get(subscriptionId),
            location: catalogue.region(location).name,
            size: catalogue.size(request.sku),
            zone: request.zone,
            workload: request,
        };
        placement.subscription.requireOffered(placement.location, placement.size, placement.zone);

        const ids = Array.from({ length: count }, () => vmIdOf(placement.subscription.id, request, ++this.deployed));
        if (groupId === undefined) this.deployUnreserved(placement, ids);
        else this.deployReserved(placement, ids, this.match(groupId, placement));
        if (request.power === "deallocated") this.deallocate(ids);
        return ids;
    }

    /** Points running zonal VMs at a group, which takes no restart. */
    attach(ids: string[], groupId: string): void {
        for (const vm of this.find(ids)) {
            if (!(vm.home instanceof Allocation)) throw notAllowed(`'${vm.id}' already names a group.`);
            if (vm.running && vm.zone === undefined) throw notAllowed("A regional VM must be deallocated first.");
            const slot = this.match(groupId, vm);
            vm.home.set(NO_FOOTPRINT);
            vm.home = slot;
            this.change(slot, (vms) => [...vms, attachmentOf(vm)], false);
        }
    }

    /** The VMs free their hardware and stay associated. */
    deallocate(ids: string[]): void {
        for (const vm of this.find(ids)) this.setRunning(vm, false);
    }

    /** Fails for a consumer that is no longer shared with, as it does in Azure. */
    start(ids: string[]): void {
        for (const vm of this.find(ids)) {
            if (!(vm.home instanceof Allocation)) this.match(vm.home.group.id, vm);
            this.setRunning(vm, true);
        }
    }

    delete(ids: string[]): void {
        const found = this.find(ids);
        const gone = new Set(found.map(({ id }) => id));
        for (const home of new Set(found.map((vm) => vm.home))) {
            if (home instanceof Allocation) home.set(NO_FOOTPRINT);
            else this.change(home, (vms) => vms.filter((vm) => !gone.has(vm.id)), false);
        }
        for (const id of gone) this.byId.delete(id.toLowerCase());
    }

    all(): Vm[] {
        return [...this.byId.values()];
    }

    /** As Compute lists them: without the members of Uniform scale sets. */
    in(subscriptionId: string): (Machines & { location: string; running: boolean })[] {
        const owner = this.model.subscriptions.get(subscriptionId);
        return this.all()
            .filter((vm) => vm.subscription === owner && !isUniform(vm.workload))
            .map((vm) => ({ ...machinesOf(vm), running: vm.running }));
    }

    uniformSetsIn(subscriptionId: string): (Machines & { location: string })[] {
        const owner = this.model.subscriptions.get(subscriptionId);
        const members = this.all().filter((vm) => vm.subscription === owner && isUniform(vm.workload));
        return scaleSetsOf(members).map(({ first, ...set }) => ({ ...machinesOf(first), ...set }));
    }

    private deployReserved(placement: Placement, ids: string[], home: ReservationSlot): void {
        const added = ids.map((id): Vm => ({ ...placement, id, running: true, home }));
        this.change(home, (vms) => [...vms, ...added.map(attachmentOf)], true);
        for (const vm of added) this.byId.set(vm.id.toLowerCase(), vm);
    }

    private deployUnreserved(placement: Placement, ids: string[]): void {
        const { subscription, location, size, zone } = placement;
        const { hardware } = this.model;
        const physicalZone =
            zone === undefined ? hardware.roomiestZone(location, size.name) : subscription.physicalZone(location, zone);
        const stock = hardware.stock(location, size.name, physicalZone);
        subscription.requireQuota(location, size, ids.length);
        if (stock.free < ids.length) throw allocationFailed(zone !== undefined, 409);
        for (const id of ids) {
            const home = new Allocation(location, size, stock);
            home.set(footprintOf(subscription, 1, []));
            this.byId.set(id.toLowerCase(), { ...placement, id, running: true, home });
        }
    }

    /** Azure does not translate zone numbers: the VM's own number must stand for the reservation's physical zone. */
    private match(groupId: string, { subscription, location, size, zone, workload }: Placement): ReservationSlot {
        const [feature] = workload.features ?? [];
        if (feature) throw notAllowed(`A VM with ${feature} cannot use a capacity reservation.`);
        const group = this.model.inventory.group(groupId);
        if (!group?.history.current) throw notFound(groupId);
        if (subscription !== group.subscription && !group.history.current.consumers.includes(subscription.id)) {
            const message = `The group '${groupId}' is not shared with subscription '${subscription.id}'.`;
            throw new AzureError(403, "LinkedAuthorizationFailed", message);
        }
        const physicalZone = zone === undefined ? undefined : subscription.physicalZone(location, zone);
        const slot = group.reservations.find(({ history: { current } }) => {
            if (current?.sku !== size.name || current.location !== location) return false;
            return physicalZone === (current.zone === undefined ? undefined : current.physicalZone);
        });
        const state = slot?.history.current?.state;
        if (!slot) throw notAllowed(`The group has no reservation for ${size.name} in ${physicalZone ?? location}.`);
        if (state === "Succeeded" || state === "Updating") return slot;
        throw notAllowed(`The reservation '${slot.id}' is not available: it is ${state}.`);
    }

    private setRunning(vm: Vm, running: boolean): void {
        if (vm.home instanceof Allocation) {
            const footprint = footprintOf(vm.subscription, running ? 1 : 0, []);
            vm.home.requireQuota(footprint);
            if (!vm.home.fits(footprint)) throw allocationFailed(vm.zone !== undefined, 409);
            vm.home.set(footprint);
        } else {
            this.change(
                vm.home,
                (vms) => vms.map((each) => (each.id === vm.id ? { ...each, running } : each)),
                running,
            );
        }
        vm.running = running;
    }

    private change(slot: ReservationSlot, edit: (vms: readonly Attachment[]) => Attachment[], starts: boolean): void {
        const state = slot.history.current;
        if (!state) throw notFound(slot.id);
        const vms = edit(state.vms);
        const footprint = footprintOf(slot.group.subscription, Math.max(state.held, slot.claimed), vms);
        if (starts) {
            state.allocation.requireQuota(footprint);
            if (!state.allocation.fits(footprint)) throw allocationFailed(state.zone !== undefined, 409);
        }
        state.allocation.set(footprint);
        slot.history.write(this.model.clock.now(), { ...state, vms });
    }

    private find(ids: string[]): Vm[] {
        this.model.operations.settle();
        return ids.map((id) => {
            const vm = this.byId.get(id.toLowerCase());
            if (!vm) throw notFound(id);
            return vm;
        });
    }
}

function attachmentOf({ id, subscription, running }: Vm): Attachment {
    return { id, subscription, running };
}

export function groupNamedBy({ home }: Vm): string | undefined {
    return home instanceof Allocation ? undefined : home.group.id;
}

export function scaleSetsOf(vms: Vm[]): ScaleSet[] {
    return [...groupBy(vms, (vm) => scaleSetIdOf(vm.subscription.id, vm.workload))].flatMap(([id, members]) => {
        const zones = [...new Set(members.flatMap((vm) => [vm.zone ?? [], vm.workload.scaleSet?.zones ?? []].flat()))];
        return id && members[0] ? [{ id, first: members[0], count: members.length, zones }] : [];
    });
}

function machinesOf(vm: Vm): Machines & { location: string } {
    const { id, size, zone, location, workload } = vm;
    const groupId = groupNamedBy(vm);
    return {
        ...{ id, location, sku: size.name, zones: zone === undefined ? [] : [zone], count: 1 },
        ...(workload.features?.[0] && { ineligible: workload.features[0] }),
        ...(groupId && { groupId }),
    };
}

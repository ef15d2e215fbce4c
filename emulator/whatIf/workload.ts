import { AzureError } from "../../provider/azure/port";
import { sum } from "../../provider/planning/apportion";
import { unpack } from "../../provider/planning/layout";
import { placementsOf } from "../../provider/planning/placements";
import type { Fallback } from "../../provider/planning/offerings";
import { fitting, rounded } from "../../provider/planning/rows";
import type { BufferState } from "../../provider/state/state";
import type { Emulator } from "../emulator";
import type { VmRequest } from "../model/vms";

/** Where a new VM may start. Past the reserved count it needs free hardware. */
type Where = "reserved" | "anywhere";

/** The VMs of one choice of a size that teams run on the buffer. They take turns over its subscriptions and zones. */
export class Workload {
    wanted = 0;
    private readonly vms: string[] = [];
    private where: Where = "anywhere";

    constructor(
        private readonly azure: Emulator,
        private readonly size: string,
        readonly choice: Fallback,
    ) {}

    reservations(home: string): ReturnType<Emulator["reservations"]> {
        const { sku, location = home } = this.choice;
        return this.azure.reservations({ sku }).filter((reservation) => reservation.location === location);
    }

    get running(): number {
        return this.vms.length;
    }

    /** Starts or deletes VMs until as many run as are wanted, or Azure will start none anywhere. */
    follow(state: BufferState, where: Where): void {
        this.where = where;
        this.azure.vms.delete(this.vms.splice(this.wanted));
        if (this.running === this.wanted) return;
        const places = this.places(state);
        // Each start costs the emulator time for all the VMs of the reservation, so whole rounds start together.
        for (let rounds = 1; this.running < this.wanted && places.length > 0;) {
            rounds = Math.min(rounds, Math.floor((this.wanted - this.running) / places.length));
            if (rounds > 1) rounds = this.startRounds(places, rounds) ? 2 * rounds : Math.floor(rounds / 2);
            else rounds = this.startSingly(places) ? 2 : 1;
        }
    }

    /** Starts that many VMs in each place, or none at all. */
    private startRounds(places: VmRequest[], count: number): boolean {
        const started: string[][] = [];
        for (let index = 0; index < places.length; index++) {
            const ids = this.start({ ...(places[(this.running + index) % places.length] as VmRequest), count });
            if (!ids) {
                this.azure.vms.delete(started.flat());
                return false;
            }
            started.push(ids);
        }
        for (let round = 0; round < count; round++) for (const ids of started) this.vms.push(ids[round] as string);
        return true;
    }

    /** One round. It ends at a place that refuses, which it takes out of the list. */
    private startSingly(places: VmRequest[]): boolean {
        for (let left = Math.min(places.length, this.wanted - this.running); left > 0; left--) {
            const turn = this.running % places.length;
            const ids = this.start(places[turn] as VmRequest);
            if (!ids) {
                places.splice(turn, 1);
                return false;
            }
            this.vms.push(...ids);
        }
        return true;
    }

    private start(request: VmRequest): string[] | undefined {
        if (this.where === "reserved" && this.freeAt(request) < (request.count ?? 1)) return undefined;
        try {
            return this.azure.vms.deploy(request);
        } catch (error) {
            if (!(error instanceof AzureError)) throw error;
            return undefined;
        }
    }

    private freeAt({ groupId, subscriptionId, sku, zone }: VmRequest): number {
        const { azure } = this;
        const found = azure
            .reservations({ groupId, sku })
            .find(
                ({ location, physicalZone }) =>
                    !zone || physicalZone === azure.subscription(subscriptionId!).physicalZone(location, zone),
            );
        return found ? found.held - found.allocated.length : 0;
    }

    private places(state: BufferState): VmRequest[] {
        return Object.entries(placementsOf(state, unpack(state.placements))).flatMap(([subscriptionId, { sizes }]) => {
            const { sku, location = state.location } = this.choice;
            const first = sizes[this.size];
            const placement =
                sku === this.size && location === state.location
                    ? first?.closed
                        ? undefined
                        : first
                    : first?.fallbacks?.find((fallback) => fallback.sku === sku && fallback.location === location);
            if (!placement || (state.sharedWith && subscriptionId === state.subscriptionId)) return [];
            const zones = placement.zones.length > 0 ? placement.zones : [undefined];
            return zones.map((zone) => ({ groupId: placement.groupId, subscriptionId, sku, zone }));
        });
    }
}

/**
 * Meets a demand in instances of the first choice, and gives what is left unmet. New VMs take free reserved places in
 * order of preference, and otherwise try the first choice. Running VMs do not move, and the last choice's stop first.
 */
export function followDemand(workloads: Workload[], wanted: number, state: BufferState): number {
    const lacking = (): number =>
        rounded(wanted - sum(workloads.map(({ running, choice }) => running * choice.weight)));
    const change = (workload: Workload, by: number, where: Where = "anywhere"): void => {
        workload.wanted = workload.running + by;
        workload.follow(state, where);
    };
    for (const workload of workloads.toReversed())
        change(workload, -Math.min(workload.running, fitting(-lacking(), workload.choice.weight)));
    for (const workload of workloads.length > 1 ? workloads : []) {
        const free = sum(
            workload.reservations(state.location).map(({ held, allocated }) => Math.max(0, held - allocated.length)),
        );
        change(workload, Math.max(0, Math.min(free, Math.ceil(lacking() / workload.choice.weight))), "reserved");
    }
    if (workloads[0]) change(workloads[0], Math.max(0, Math.ceil(lacking())));
    return Math.max(0, lacking());
}

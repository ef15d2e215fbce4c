import { z } from "zod";
import type { InspectionPort } from "../provider/azure/inspection";
import type { AzurePort } from "../provider/azure/port";
import { systemClock, type Clock } from "../provider/runtime/clock";
import type { CallLog } from "./gate/callLog";
import type { Faults } from "./gate/faults";
import { Gate, type BeforeCall } from "./gate/gate";
import type { Roles } from "./gate/roles";
import { inProcessPort } from "./inProcessPort";
import { inspectionOf } from "./inspection";
import type { Catalogue } from "./model/catalogue";
import type { EvictionRates } from "./model/evictionRates";
import type { Hardware } from "./model/hardware";
import type { ManagementGroups } from "./model/managementGroups";
import { Model } from "./model/model";
import { Outside } from "./model/outside";
import type { PriceList } from "./model/prices";
import type { QuotaService } from "./model/quotaService";
import { ScheduledEvents } from "./model/scheduledEvents";
import type { Subscription } from "./model/subscriptions";
import { trueGroup, trueReservation, type AppliedWrite, type TrueGroup, type TrueReservation } from "./model/truth";
import { Vms } from "./model/vms";
import { ResourceGraph } from "./resourceGraph/resourceGraph";
import { DEFAULT_SWITCHES, someSwitches, type Switches } from "./switches";

export interface EmulatorOptions extends Partial<Switches> {
    /** @default the system's */
    clock?: Clock;
    /** Decides names, letter case and which calls meet a fault that has a probability. @default 1 */
    seed?: number;
}

const FILTER_KEYS = ["groupId", "subscriptionId", "location", "sku", "zone"] as const;
export type ReservationFilter = Partial<Pick<TrueReservation, (typeof FILTER_KEYS)[number]>>;

/** One stateful model of ARM, with its controls. The HTTP routes and scenarios act on this. */
export class EmulatedAzure {
    /** Regions and sizes. */
    readonly catalogue: Catalogue;
    /** Free machines, by size and physical zone. */
    readonly capacity: Hardware;
    readonly managementGroups: ManagementGroups;
    readonly prices: PriceList;
    readonly evictionRates: EvictionRates;
    /** Quota requests and support cases. */
    readonly quotaService: QuotaService;
    /** @deprecated Use {@link quotaService}. */
    readonly quotaDesk: QuotaService;
    readonly vms: Vms;
    readonly resourceGraph: ResourceGraph;
    /** What the instance metadata service tells a drainer. */
    readonly scheduledEvents: ScheduledEvents;
    /** Writes by somebody else. */
    readonly outside: Outside;
    readonly faults: Faults;
    /** What the caller may do. */
    readonly roles: Roles;
    readonly calls: CallLog;
    private readonly model: Model;
    protected readonly gate: Gate;

    constructor({ clock = systemClock, seed = 1, ...switches }: EmulatorOptions = {}) {
        this.model = new Model(clock, { ...DEFAULT_SWITCHES }, seed);
        this.gate = new Gate(this.model);
        this.catalogue = this.model.catalogue;
        this.capacity = this.model.hardware;
        this.managementGroups = this.model.managementGroups;
        this.prices = this.model.prices;
        this.evictionRates = this.model.evictionRates;
        this.quotaService = this.quotaDesk = this.model.quotaService;
        this.vms = new Vms(this.model);
        this.resourceGraph = new ResourceGraph(this.gate, this.vms);
        this.scheduledEvents = new ScheduledEvents(clock);
        this.outside = new Outside(this.model);
        this.faults = this.gate.faults;
        this.roles = this.gate.roles;
        this.calls = this.gate.log;
        this.configure(switches);
    }

    get switches(): Readonly<Switches> {
        return this.model.switches;
    }

    /** Turns switches at any time. */
    configure(switches: Partial<Switches>): void {
        const parsed = someSwitches.safeParse(switches);
        if (!parsed.success) throw new TypeError(`Invalid emulator switches:\n${z.prettifyError(parsed.error)}`);
        const given = Object.entries<unknown>(parsed.data).filter(([, value]) => value !== undefined);
        Object.assign(this.model.switches, Object.fromEntries(given));
    }

    port(): AzurePort {
        return inProcessPort(this.gate);
    }

    inspection(): InspectionPort {
        return inspectionOf(this.gate, this.vms);
    }

    /** A subscription's state, quota, zone map and restrictions. */
    subscription(id: string): Subscription {
        return this.model.subscriptions.get(id);
    }

    /**
     * Runs before each call takes effect, and is awaited. A call whose caller has gone by then is not applied.
     * @returns A function that removes the hook.
     */
    beforeCall(hook: BeforeCall): () => void {
        this.gate.hooks.add(hook);
        return () => void this.gate.hooks.delete(hook);
    }

    /**
     * Runs as each write to a group or reservation is accepted. What it throws reaches the writer.
     * @returns A function that removes the observer.
     */
    onWrite(observer: (write: AppliedWrite) => void): () => void {
        this.model.observers.add(observer);
        return () => void this.model.observers.delete(observer);
    }

    group(id: string): TrueGroup | undefined {
        this.model.operations.settle();
        const slot = this.model.inventory.group(id);
        return slot?.history.current && trueGroup(slot, slot.history.current);
    }

    groups(): TrueGroup[] {
        return [...this.model.inventory.groups.keys()].flatMap((id) => this.group(id) ?? []);
    }

    reservation(id: string): TrueReservation | undefined {
        this.model.operations.settle();
        const slot = this.model.inventory.reservation(id);
        return slot?.history.current && trueReservation(slot, slot.history.current);
    }

    /** In the order that they were first created. */
    reservations(filter: ReservationFilter = {}): TrueReservation[] {
        const { inventory, operations } = this.model;
        operations.settle();
        const slots =
            filter.groupId === undefined
                ? [...inventory.reservations.values()]
                : (inventory.group(filter.groupId)?.reservations ?? []);
        const keys = FILTER_KEYS.filter((key) => filter[key] !== undefined);
        return slots
            .flatMap((slot) => (slot.history.current ? trueReservation(slot, slot.history.current) : []))
            .filter((found) => keys.every((key) => found[key]?.toLowerCase() === filter[key]?.toLowerCase()));
    }

    /** Instances held over all reservations that match. */
    held(filter: ReservationFilter = {}): number {
        return this.reservations(filter).reduce((sum, { held }) => sum + held, 0);
    }
}

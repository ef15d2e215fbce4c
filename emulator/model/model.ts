import type { AzureError } from "../../provider/azure/port";
import type { Clock, Random } from "../../provider/runtime/clock";
import { seededRandom } from "../random";
import type { Switches } from "../switches";
import { Catalogue } from "./catalogue";
import { EvictionRates } from "./evictionRates";
import { Hardware } from "./hardware";
import { Inventory } from "./inventory";
import { ManagementGroups } from "./managementGroups";
import { PriceList } from "./prices";
import { Operations } from "./operations";
import { QuotaService } from "./quotaService";
import { Subscriptions } from "./subscriptions";
import type { AppliedWrite } from "./truth";

/** Who writes, and whether the write's operation is made to fail. */
export interface Writer {
    by: AppliedWrite["by"];
    failure?: AzureError;
}

/** All the state of the emulated Azure. */
export class Model {
    readonly catalogue = new Catalogue();
    readonly prices = new PriceList(this.catalogue);
    readonly evictionRates = new EvictionRates(this.catalogue);
    readonly subscriptions: Subscriptions;
    readonly hardware: Hardware;
    readonly managementGroups: ManagementGroups;
    readonly inventory: Inventory;
    readonly operations: Operations;
    readonly quotaService = new QuotaService(this);
    /** By id in lower case, how many more writes in a new resource group or group are told that it does not exist. */
    readonly hiddenParents = new Map<string, number>();
    readonly observers = new Set<(write: AppliedWrite) => void>();
    /** Separate streams, so that turning a switch does not change which calls meet a fault. */
    readonly random: Record<"names" | "letterCase" | "faults", Random>;

    constructor(
        readonly clock: Clock,
        readonly switches: Switches,
        seed: number,
    ) {
        this.random = {
            names: seededRandom(seed, 1),
            letterCase: seededRandom(seed, 2),
            faults: seededRandom(seed, 3),
        };
        this.operations = new Operations(clock, switches, this.random.names);
        const settle = (): void => this.settle();
        this.subscriptions = new Subscriptions(this.catalogue, settle);
        this.hardware = new Hardware(this.catalogue, settle);
        this.managementGroups = new ManagementGroups(this.subscriptions);
        this.inventory = new Inventory(this.subscriptions);
    }

    /** Ends the operations and quota requests that are due. */
    settle(): void {
        this.operations.settle();
        this.quotaService.settle();
    }

    /** Takes a function, so that nothing is copied where nobody observes. */
    announce(describe: () => AppliedWrite): void {
        if (this.observers.size === 0) return;
        const write = describe();
        for (const observer of this.observers) observer(write);
    }
}

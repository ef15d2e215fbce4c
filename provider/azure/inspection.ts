import type { Permission } from "./actions";
import type { Call } from "./port";

/** What only `doctor` asks of Azure. All of it is reading, on the same terms as the provider's port. */
export interface InspectionPort {
    /** What the caller's roles grant at a subscription or resource group. Deny assignments are not in it. */
    listPermissions(scope: string, call: Call): Promise<Permission[]>;
    /** A resource provider's `registrationState`, such as `Registered`. */
    getRegistration(subscriptionId: string, namespace: string, call: Call): Promise<string>;
    /** The members of Flexible scale sets are among them. */
    listVms(subscriptionId: string, location: string, call: Call): Promise<Machines[]>;
    /** Ids of the VMs that occupy hardware, in all regions. */
    listAllocatedVms(subscriptionId: string, call: Call): Promise<string[]>;
    /** Uniform ones only, such as AKS node pools. */
    listScaleSets(subscriptionId: string, location: string, call: Call): Promise<Machines[]>;
}

/** A VM, or a scale set. */
export interface Machines {
    id: string;
    sku: string;
    /** In the numbers of its own subscription. */
    zones: string[];
    /** A scale set's count includes its deallocated instances. */
    count: number;
    /** The first setting that keeps it off a reservation. */
    ineligible?: "spot" | "availabilitySet" | "proximityPlacementGroup" | "dedicatedHost" | "ultraDisk";
    /** The reservation group that it names. */
    groupId?: string;
}

/**
 * What the product asks of Azure. A method is one request (a list: one per page), with no retry and no waiting, and
 * every failure is an {@link AzureError}. Ids, names and locations come back in whatever letter case Azure chose.
 * Subscription ids are the exception: bare GUIDs in lower case.
 */
export interface AzurePort {
    /** Those in which the identity has any role. */
    listSubscriptions(call: Call): Promise<string[]>;
    listLocations(subscriptionId: string, call: Call): Promise<Location[]>;
    /** Virtual machine sizes only. */
    listSkus(subscriptionId: string, location: string, call: Call): Promise<Sku[]>;
    listUsages(subscriptionId: string, location: string, call: Call): Promise<Usage[]>;
    /** The subscriptions under a management group, at any depth. */
    listMembers(managementGroup: string, call: Call): Promise<string[]>;
    /** Retail prices of one size. Empty where Azure lists none. It needs no sign-in. */
    listPrices(location: string, sku: string, call: Call): Promise<Price[]>;
    /** Resource Graph's band of Spot evictions in percent, such as `5-10` or `20+`. Undefined where it has none. */
    getEvictionRate(location: string, sku: string, call: Call): Promise<string | undefined>;

    /** Throws a 404 where it is missing. */
    getResourceGroup(id: string, call: Call): Promise<void>;
    putResourceGroup(id: string, body: { location: string; tags: Tags }, call: Call): Promise<void>;

    /** In the resource group or the subscription with this id. Without `views`, and `associated` is empty. */
    listGroups(scope: string, call: Call): Promise<Group[]>;
    /** With the instance view. */
    getGroup(id: string, call: Call): Promise<Group>;
    putGroup(id: string, body: NewGroup, call: Call): Promise<Accepted>;
    /** A field that is given replaces the whole set. */
    patchGroup(id: string, body: { tags?: Tags; consumers?: string[] }, call: Call): Promise<Accepted>;
    deleteGroup(id: string, call: Call): Promise<Accepted>;

    /** Without `view`. */
    listReservations(groupId: string, call: Call): Promise<Reservation[]>;
    /** With the instance view. */
    getReservation(id: string, call: Call): Promise<Reservation>;
    putReservation(id: string, body: NewReservation, call: Call): Promise<Accepted>;
    /** `capacity` is the absolute total, and `tags` replace the whole set. */
    patchReservation(id: string, body: { capacity?: number; tags?: Tags }, call: Call): Promise<Accepted>;
    deleteReservation(id: string, call: Call): Promise<Accepted>;

    /** A year of requests for a region's vCPU quotas, whoever made them, newest first. */
    listQuotaRequests(subscriptionId: string, location: string, call: Call): Promise<QuotaRequest[]>;
    /** `limit` is the new total. What becomes of the request shows in the list. */
    requestQuota(subscriptionId: string, ask: QuotaAsk, call: Call): Promise<void>;
    /** Throws a 404 where it is missing. */
    getSupportCase(subscriptionId: string, name: string, call: Call): Promise<SupportCase>;
    putSupportCase(subscriptionId: string, name: string, body: NewSupportCase, call: Call): Promise<Accepted>;

    pollOperation(operation: Operation, call: Call): Promise<OperationStatus>;
}

export interface Call {
    signal: AbortSignal;
    /** Told what is left in each Compute throttle bucket that a reply names, such as `GetOperationResource`. */
    onRemaining?: (policy: string, remaining: number) => void;
    /** Told how many more Resource Graph queries the identity may send, and how long it is until that resets. */
    onQueryQuota?: (remaining: number, resetsAfterMs: number) => void;
    /** Told Resource Manager's time, from the `Date` header of a reply that is known to be its own. */
    onTime?: (time: number) => void;
}

export type Tags = Record<string, string>;

/** Logical zone to physical zone, such as `"1"` to `"eastus-az3"`. Empty where the region has no zones. */
export type ZoneMap = Record<string, string>;

export interface Location {
    name: string;
    zoneMap: ZoneMap;
}

export interface Sku {
    name: string;
    family: string;
    vcpus: number;
    gpus: number;
    /** `CapacityReservationSupported`. Azure says false for some sizes that it does reserve. */
    reservable: boolean;
    /** The logical zones that list the size, restricted ones included. */
    zones: string[];
    restrictedZones: string[];
    /** The whole region is closed to this subscription. */
    restricted: boolean;
}

/** vCPU quota. `name` is a family, or `cores` for the region's total. */
export interface Usage {
    name: string;
    limit: number;
    used: number;
}

/** The name of the quota on all of a region's vCPUs. */
export const REGIONAL_QUOTA = "cores";

export interface QuotaAsk {
    location: string;
    /** As {@link Usage.name}. */
    name: string;
    limit: number;
}

export interface QuotaRequest extends Omit<QuotaAsk, "location"> {
    id: string;
    state: "pending" | "approved" | "denied";
    /** Why it was denied. */
    code?: string;
    submittedAt: number;
}

/** Whom Azure support answers. */
export interface Contact {
    firstName: string;
    lastName: string;
    email: string;
    /** ISO 3166-1 alpha-3. */
    country: string;
    /** A Windows time zone name. */
    timeZone: string;
    language: string;
}

export interface NewSupportCase extends QuotaAsk {
    contact: Contact;
    severity: "minimal" | "moderate" | "critical";
}

export interface SupportCase {
    /** What the portal and support's emails call it. */
    number: string;
    open: boolean;
}

/** A pay-as-you-go price. */
export interface Price {
    priority: "regular" | "spot";
    os: "linux" | "windows";
    /** US dollars, above 0. */
    hourly: number;
}

export interface NewGroup {
    location: string;
    /** Empty for a regional group. */
    zones: string[];
    tags: Tags;
    /** The sharing profile. */
    consumers: string[];
}

export interface Group extends NewGroup {
    id: string;
    /** `reservationType`: `Targeted`, `Block` or `Open`. Absent means `Targeted`. */
    type?: string;
    /** Ids of the VMs that name the group, deallocated ones too. An id that Azure hides is `""`. */
    associated: string[];
    /** By reservation name in lower case. A reservation with no entry has unknown use. */
    views?: Record<string, ReservationView>;
}

export interface NewReservation {
    location: string;
    sku: string;
    zone?: string;
    /** `sku.capacity`: what was last asked for, which is not always what is held. */
    capacity: number;
    tags: Tags;
}

export interface Reservation extends NewReservation {
    id: string;
    /** `Succeeded`, `Failed` and `Canceled` are final. Anything else means that an operation is running. */
    provisioningState: string;
    /** It has a `scheduleProfile`: a Block or Future reservation. */
    scheduled: boolean;
    /** As {@link Group.associated}. */
    associated: string[];
    /** Absent where Azure sent no `utilizationInfo.currentCapacity`. */
    view?: ReservationView;
}

export interface ReservationView {
    /** What is really held and billed. */
    currentCapacity: number;
    /** Ids of the VMs that occupy hardware. An id that Azure hides is `""`. */
    allocated: string[];
}

export interface Operation {
    /** Signed by Azure: replay it untouched. */
    url: string;
    /** The header it came from. `Location` is used only in the absence of `Azure-AsyncOperation`. */
    kind: "async" | "location";
}

/** A write that Azure took. With no operation it is finished. */
export interface Accepted {
    operation?: Operation;
    retryAfterMs?: number;
    /** The resource's tags, where the reply shows it. Unlike a read, the reply to a write does not lag. */
    tags?: Tags;
}

export type OperationStatus =
    | { state: "running"; retryAfterMs?: number }
    | { state: "succeeded" }
    /** Failed or canceled. The error's status is that of the poll's reply, usually 200. */
    | { state: "failed"; error: AzureError };

export class AzureError extends Error {
    override readonly name = "AzureError";

    /**
     * @param status The HTTP status, or 0 where no reply came: a write may then have been applied. A failure to sign
     * in is 401 with the code `SignInFailed`.
     * @param extra `detailCodes` are the codes under `details[]` and `innererror`.
     */
    constructor(
        readonly status: number,
        readonly code: string,
        message: string,
        readonly extra: { retryAfterMs?: number; detailCodes?: string[] } = {},
    ) {
        super(message);
    }
}

export type Access = "read" | "write" | "delete";

/** One request, in process or over HTTP. */
export interface ArmCall {
    /** The name of the port's method, such as `patchReservation`. */
    kind: string;
    access: Access;
    /** The resource. For a list it is the parent, and for a poll the resource that the operation is on. */
    id: string;
    /** As the port takes it, also for a request that came over HTTP. */
    body?: { capacity?: number; tags?: Record<string, string>; consumers?: string[]; limit?: number };
}

/** What the gate needs to know beyond what it shows to hooks and logs. */
export interface Admission {
    /** Whether it needs the Compute provider to be registered. */
    compute?: boolean;
    /** Compute's buckets are per subscription and region. */
    location?: string;
    buckets?: readonly Bucket[];
    /** For a bucket that each operation has of its own. */
    operation?: object;
}

export interface Bucket {
    name: string;
    size: number;
    refill: number;
    everyMs: number;
    /** ARM's buckets and Compute's report in different headers and refuse with different codes. */
    owner: "arm" | "compute";
    perOperation?: boolean;
}

/** The caller's end of a request. */
export interface Channel {
    signal: AbortSignal;
    onRemaining?: (policy: string, remaining: number) => void;
    /** Over HTTP the `Date` header stands for this. */
    onTime?: (time: number) => void;
    onQueryQuota?: (remaining: number, resetsAfterMs: number) => void;
    onArmRemaining?: (bucket: Bucket, remaining: number) => void;
}

/**
 * The log's stored format. Entries outlive the release that wrote them, so nothing here is borrowed from the
 * provider's types. A field may be added. One that changes its meaning needs a new version, and a reader for the old.
 */

export const LOG_VERSION = 1;

/** A change is dated by the tick that finds it, unless that could be late by more than this many milliseconds. */
export const DATING_TOLERANCE = 3_600_000;

interface Entry {
    v: typeof LOG_VERSION;
    /** With `atUtc` it names the entry, so that writing it twice leaves one. Letters, digits and hyphens. */
    id: string;
    atUtc: string;
}

interface BufferEntry extends Entry {
    /** The resource's name. */
    buffer: string;
    /** Tells buffers of one name apart, and stays the same through a rename. */
    instanceId: string;
}

/** One write to a reservation. */
export interface AttemptEntry extends BufferEntry {
    kind: "attempt";
    by: "tick" | "person";
    subscriptionId: string;
    shard: number;
    sku: string;
    /** Absent in the buffer's own region. */
    location?: string;
    /** In the holding subscription's numbers. Absent if regional. */
    zone?: string;
    /** `acquire`, `repair`, `release`, `create-empty` or `delete`. */
    action: string;
    from: number;
    to: number;
    /** `succeeded`, `unknown`, or the class of the refusal, such as `capacity` or `quota`. */
    outcome: string;
    detail?: string;
}

/** A whole buffer. It is written when a figure changes and at least daily, and holds until the next one. */
export interface ObservationEntry extends BufferEntry {
    kind: "observation";
    location: string;
    /** Empty once the buffer has left the stack. */
    sizes: SizeObservation[];
    /** For each quota and region, the subscription that has least of it left. */
    quota?: QuotaObservation[];
    /** The buffer's own tags. Empty if they are a secret. Release 0.1.0 wrote neither this nor `emulated`. */
    tags?: Record<string, string>;
    emulated?: boolean;
    /** The observation before this one is known to hold only until then, since a deployment or a delete followed. */
    previousUntilUtc?: string;
}

export interface SizeObservation {
    /** `SKU in REGION` outside the buffer's own region. */
    sku: string;
    /** Absent in the buffer's own region. */
    location?: string;
    /** On a fallback: how many instances of the first choice one of these stands for. */
    weight?: number;
    /** US dollars for one instance. Absent if unknown. */
    hourlyPrice?: number;
    zones: ZoneObservation[];
}

/** Sums over all subscriptions and shards, so that 9,000 rows take no more room than 9. */
export interface ZoneObservation {
    /** The physical zone where it is known, since subscriptions number zones differently. Absent if regional. */
    zone?: string;
    target: number;
    held: number;
    consumed: number;
    /** Held and unused. It is not `held - consumed`: one row's excess of VMs does not use another's reservation. */
    idle: number;
    /** The part of the target that is not held and is no shortfall, because another choice holds it or counts it. */
    covered?: number;
    /** Missing instances by cause: `capacity`, `quota`, `capped`, `paused`, `repairing`, `error` or `pending`. */
    short?: Record<string, number>;
    /** Rows whose use is unknown. They count toward neither `consumed` nor `idle`. */
    unknownRows?: number;
}

export interface QuotaObservation {
    /** A VM family, or the region's total. */
    name: string;
    /** Absent in the buffer's own region. */
    location?: string;
    subscriptionId: string;
    /** In vCPUs. */
    used: number;
    limit: number;
}

/** Who runs VMs on one size. It is written at most hourly and at least daily, and holds until the next one. */
export interface UsageEntry extends BufferEntry {
    kind: "usage";
    sku: string;
    /**
     * Reserved instances in use, by subscription id: the users of an overallocated row share what it holds. Under `""`
     * are those whose id Azure hides, and all beyond the 2,000 largest users.
     */
    consumers: Record<string, number>;
    /** Every team of the buffer, as in force then. A change of teams, members or shares is written at once. */
    teams?: TeamUsage[];
    /** With teams, on a fallback: the declared size, whose shares `teams` repeats. */
    fallbackFor?: string;
}

export interface TeamUsage {
    name: string;
    /** Those of `consumers` that were in the team. */
    subscriptions: string[];
    /** Their part of `consumers`, and that of any members beyond its 2,000. */
    used: number;
    /** In instances of the declared size, over it and all its fallbacks. */
    guaranteed?: number;
    max?: number;
}

export interface AlertEntry extends Entry {
    kind: "alert";
    alert: string;
    state: "firing" | "resolved";
    /** Absent if it is about the whole stack. */
    buffer?: string;
    message: string;
}

/** A tick that was not idle. */
export interface TickEntry extends Entry {
    kind: "tick";
    outcome: string;
    reason?: string;
}

/** Something that a reader of the log should know, such as a lock that was cleared or attempts that are missing. */
export interface NoteEntry extends Entry {
    kind: "note";
    buffer?: string;
    message: string;
}

export type LogEntry = AttemptEntry | ObservationEntry | UsageEntry | AlertEntry | TickEntry | NoteEntry;

export const ENTRY_KINDS = ["attempt", "observation", "usage", "alert", "tick", "note"] as const;

/** Sorts by time. */
export function entryKey({ atUtc, id }: LogEntry): string {
    return `${atUtc}_${id}`;
}

/** Undefined for a kind that a later release added. */
export function readEntry(stored: unknown): LogEntry | undefined {
    const entry = stored as LogEntry;
    if (entry.v > LOG_VERSION) {
        throw new Error(
            `The log has an entry of version ${entry.v}, and this release of pulumi-capacity-buffer reads up to ` +
                `version ${LOG_VERSION}. Upgrade the package.`,
        );
    }
    return ENTRY_KINDS.includes(entry.kind) ? entry : undefined;
}

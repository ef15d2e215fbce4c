import { z } from "zod";
import { DAY } from "../provider/runtime/clock";

export const milliseconds = z
    .number()
    .min(0)
    .max(366 * DAY);

/** One switch for each behaviour of Azure that is unconfirmed or that varies. */
export const switchesSchema = z.strictObject({
    /**
     * How a refusal for capacity arrives: as a 409, or as a failed operation that either undoes the request or leaves
     * the reservation `Failed` with `sku.capacity` at the refused value.
     */
    refusal: z.enum(["immediate", "polled-intact", "polled-failed"]),
    /** What a create leaves when its operation fails. */
    failedCreate: z.enum(["failed", "nothing"]),
    /** `currentCapacity` while a reservation is `Failed`. */
    failedCapacity: z.enum(["earlier", "zero", "absent"]),
    /** `currentCapacity` of a reservation of zero, over HTTP. */
    zeroCapacity: z.enum(["zero", "absent"]),
    /** So many writes in a resource group or a group that a client has just created are told that it does not exist. */
    writesBeforeParentShows: z.int().min(0).max(100),
    /** Whether a `Failed` reservation takes an increase before it has been set back. */
    failedAcceptsIncrease: z.boolean(),
    /** How long an operation runs. At 0 the write's own reply still says `Creating` or `Updating`. */
    operationMs: milliseconds,
    /** A write while an operation runs gets a 409, or cancels that operation. */
    concurrentWrite: z.enum(["conflict", "preempt"]),
    /** What becomes of the tags in a reservation's PATCH that also has a count. */
    tagsWithCapacity: z.enum(["applied", "ignored"]),
    /** A group's PATCH with no field changes nothing, gets a 400, removes the tags, or shows those before the last write. */
    emptyGroupPatch: z.enum(["accepted", "rejected", "clears-tags", "stale-reply"]),
    /** The tags in the reply to a PATCH of a group's tags: as they are now stored, or as they were before. */
    tagWriteReply: z.enum(["stored", "earlier"]),
    /** What a group's PUT with no sharing profile does to the one that it has, over HTTP. */
    putWithoutSharing: z.enum(["unshares", "keeps"]),
    /** The longest name of a reservation. That of a group is also at most 64 characters. */
    longestName: z.int().min(1).max(80),
    /** Compute's request buckets have this share of their recorded sizes. */
    bucketShare: z.number().min(0.1).max(1),
    /** Names inside ids come back in a letter case that changes from read to read. */
    scrambleCase: z.boolean(),
    /** Replies carry no instance view, even when asked for one. */
    missingInstanceView: z.boolean(),
    /** A consumer's VMs are listed without their ids. */
    hideConsumerVms: z.boolean(),
    /** Poll URLs answer 404. The operations still run. */
    pollNotFound: z.boolean(),
    /** Reads of groups and reservations serve the state of this long ago. */
    readLagMs: milliseconds,
    /** A new reservation is missing from its group's list for this long, though a direct GET finds it. */
    listLagMs: milliseconds,
    /** A group refuses deletion for this long after its last reservation went. */
    groupDeleteLagMs: milliseconds,
    /** What becomes of a quota request that is filed from now on. */
    quotaOutcome: z.enum(["approved", "denied"]),
    /** How long it stays in progress. */
    quotaDecisionMs: milliseconds,
    /** A new quota request is missing from the list for this long. */
    quotaListLagMs: milliseconds,
    /** Whether the support plan may open cases through the API. If not, the operation fails with `InvalidSupportPlan`. */
    supportPlan: z.boolean(),
    pageSize: z.int().min(1),
    /** The most rows in a page of Resource Graph. */
    graphPageSize: z.int().min(1).max(1000),
    /** A Resource Graph result with more rows is truncated to its first page. At 0 none is. */
    graphTruncatesOver: z.int().min(0),
    /** Over HTTP, a newer api-version for reservations is refused, as in a cloud that does not have it yet. */
    newestApiVersion: z.iso.date(),
    /** ARM's, Compute's and Resource Graph's request buckets run out. When off, replies report them as full. */
    throttle: z.boolean(),
    /** Turn it off for long simulations. */
    logCalls: z.boolean(),
});

export type Switches = z.infer<typeof switchesSchema>;

/** The defaults, none of which makes a test wait. */
export const DEFAULT_SWITCHES: Readonly<Switches> = {
    refusal: "polled-failed",
    failedCreate: "failed",
    failedCapacity: "earlier",
    zeroCapacity: "zero",
    writesBeforeParentShows: 0,
    failedAcceptsIncrease: false,
    operationMs: 0,
    concurrentWrite: "conflict",
    tagsWithCapacity: "applied",
    emptyGroupPatch: "accepted",
    tagWriteReply: "stored",
    putWithoutSharing: "unshares",
    longestName: 80,
    bucketShare: 1,
    scrambleCase: false,
    missingInstanceView: false,
    hideConsumerVms: false,
    pollNotFound: false,
    readLagMs: 0,
    listLagMs: 0,
    groupDeleteLagMs: 0,
    quotaOutcome: "approved",
    quotaDecisionMs: 0,
    quotaListLagMs: 0,
    supportPlan: true,
    pageSize: 100,
    graphPageSize: 1000,
    graphTruncatesOver: 0,
    newestApiVersion: "2026-04-01",
    throttle: false,
    logCalls: true,
};

/** The delays, limits and letter case that captured traffic and users' reports show. */
export const RECORDED_SWITCHES: Readonly<Partial<Switches>> = {
    operationMs: 150,
    groupDeleteLagMs: 5000,
    writesBeforeParentShows: 1,
    scrambleCase: true,
    throttle: true,
};

import { z } from "zod";
import { DAY } from "../provider/runtime/clock";

export const milliseconds = z
    .number()
    .min(0)
    .max(366 * DAY);

/** One switch for each behaviour of Azure that is unconfirmed or that varies. */
const switchesSchema = z.strictObject({
    /**
     * How a refusal for capacity arrives: as a 409, or as a failed operation that either undoes the request or leaves
     * the reservation `Failed` with `sku.capacity` at the refused value.
     */
    refusal: z.enum(["immediate", "polled-intact", "polled-failed"]).default("polled-failed"),
    /** What a create leaves when its operation fails. */
    failedCreate: z.enum(["failed", "nothing"]).default("failed"),
    /** `currentCapacity` while a reservation is `Failed`. */
    failedCapacity: z.enum(["earlier", "zero", "absent"]).default("earlier"),
    /** `currentCapacity` of a reservation of zero, over HTTP. */
    zeroCapacity: z.enum(["zero", "absent"]).default("zero"),
    /** So many writes in a resource group or a group that a client has just created are told that it does not exist. */
    writesBeforeParentShows: z.int().min(0).max(100).default(0),
    /** Whether a `Failed` reservation takes an increase before it has been set back. */
    failedAcceptsIncrease: z.boolean().default(false),
    /** How long an operation runs. At 0 the write's own reply still says `Creating` or `Updating`. */
    operationMs: milliseconds.default(0),
    /** A write while an operation runs gets a 409, or cancels that operation. */
    concurrentWrite: z.enum(["conflict", "preempt"]).default("conflict"),
    /** What becomes of the tags in a reservation's PATCH that also has a count. */
    tagsWithCapacity: z.enum(["applied", "ignored"]).default("applied"),
    /** A group's PATCH with no field changes nothing, gets a 400, removes the tags, or shows those before the last write. */
    emptyGroupPatch: z.enum(["accepted", "rejected", "clears-tags", "stale-reply"]).default("accepted"),
    /** The tags in the reply to a PATCH of a group's tags: as they are now stored, or as they were before. */
    tagWriteReply: z.enum(["stored", "earlier"]).default("stored"),
    /** What a group's PUT with no sharing profile does to the one that it has, over HTTP. */
    putWithoutSharing: z.enum(["unshares", "keeps"]).default("unshares"),
    /** The longest name of a reservation. That of a group is also at most 64 characters. */
    longestName: z.int().min(1).max(80).default(80),
    /** Compute's request buckets have this share of their recorded sizes. */
    bucketShare: z.number().min(0.1).max(1).default(1),
    /** Names inside ids come back in a letter case that changes from read to read. */
    scrambleCase: z.boolean().default(false),
    /** Replies carry no instance view, even when asked for one. */
    missingInstanceView: z.boolean().default(false),
    /** A consumer's VMs are listed without their ids. */
    hideConsumerVms: z.boolean().default(false),
    /** Poll URLs answer 404. The operations still run. */
    pollNotFound: z.boolean().default(false),
    /** Reads of groups and reservations serve the state of this long ago. */
    readLagMs: milliseconds.default(0),
    /** A new reservation is missing from its group's list for this long, though a direct GET finds it. */
    listLagMs: milliseconds.default(0),
    /** A group refuses deletion for this long after its last reservation went. */
    groupDeleteLagMs: milliseconds.default(0),
    /** What becomes of a quota request that is filed from now on. */
    quotaOutcome: z.enum(["approved", "denied"]).default("approved"),
    /** How long it stays in progress. */
    quotaDecisionMs: milliseconds.default(0),
    /** A new quota request is missing from the list for this long. */
    quotaListLagMs: milliseconds.default(0),
    /** Whether the support plan may open cases through the API. If not, the operation fails with `InvalidSupportPlan`. */
    supportPlan: z.boolean().default(true),
    pageSize: z.int().min(1).default(100),
    /** The most rows in a page of Resource Graph. */
    graphPageSize: z.int().min(1).max(1000).default(1000),
    /** A Resource Graph result with more rows is truncated to its first page. At 0 none is. */
    graphTruncatesOver: z.int().min(0).default(0),
    /** Over HTTP, a newer api-version for reservations is refused, as in a cloud that does not have it yet. */
    newestApiVersion: z.iso.date().default("2026-04-01"),
    /** ARM's, Compute's and Resource Graph's request buckets run out. When off, replies report them as full. */
    throttle: z.boolean().default(false),
    /** Turn it off for long simulations. */
    logCalls: z.boolean().default(true),
});

export type Switches = z.infer<typeof switchesSchema>;

/** The defaults, none of which makes a test wait. */
export const DEFAULT_SWITCHES: Readonly<Switches> = switchesSchema.parse({});

/** Only those that are given: `partial()` would fill in the defaults. */
export const someSwitches: z.ZodType<Partial<Switches>> = z.strictObject(
    Object.fromEntries(Object.entries(switchesSchema.shape).map(([name, value]) => [name, value.unwrap().optional()])),
);

/** The delays, limits and letter case that captured traffic and users' reports show. */
export const RECORDED_SWITCHES: Readonly<Partial<Switches>> = {
    operationMs: 150,
    groupDeleteLagMs: 5000,
    writesBeforeParentShows: 1,
    scrambleCase: true,
    throttle: true,
};

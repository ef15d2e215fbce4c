import { z } from "zod";
import { millis } from "./durations";
import { fields, hasUnknown, isRecord, type Together } from "./fields";
import { LIMITS, TAG_PREFIX } from "./limits";
import { quotaSchema } from "./quota";
import { sharesSchema, teamRules, teamsSchema } from "./teams";
import * as v from "./values";

const subscriptionSet = fields(v.subscriptionSetShape);

const timing = {
    blockSizes: v
        .list(v.count(1), "block sizes", 32, 1)
        .transform((blocks) => (hasUnknown(blocks) ? blocks : [...new Set(blocks)].sort((a, b) => b - a)))
        .optional(),
    timeBackoff: v.list(v.backoffStep, "durations", 32, 1).optional(),
    maxBackoff: v.duration.optional(),
    minInterval: v.duration.optional(),
    maxInterval: v.duration.optional(),
    growthFactor: v.number("a number from 1 to 100", (value) => value >= 1 && value <= 100).optional(),
    jitter: v.number("a fraction from 0 to 0.5", (value) => value <= 0.5).optional(),
};

export type GivenTiming = z.output<z.ZodObject<typeof timing>>;

const window = fields({ from: v.instant, until: v.instant, desiredCount: v.count() }, ({ valid, refuse }) => {
    if (valid.from && valid.until && Date.parse(valid.until) <= Date.parse(valid.from)) {
        refuse(["until"], "must be later than from.");
    }
});

const scaleDown = fields({
    floor: v.count(),
    reason: v.text("a sentence that tells reviewers why"),
    after: v.longDuration.optional(),
    maxPerHour: v.count(1).optional(),
    expires: v.instant.optional(),
});

const fallback = fields({
    sku: v.sku.optional(),
    location: v.location.optional(),
    weight: v.number("a number from 0.001 to 1000", (value) => value >= 0.001 && value <= 1000).optional(),
    hourlyPrice: v.positive.optional(),
});

const sizeShape = {
    sku: v.sku,
    desiredCount: v.count(),
    desiredCountBySubscription: v
        .map(v.subscriptionId, v.count(), "subscription id to level", LIMITS.subscriptions)
        .optional(),
    schedule: v.list(window, "windows", 100).optional(),
    bufferMode: v.oneOf("fixed-pool", "free-headroom").default("fixed-pool"),
    maxCount: v.count().optional(),
    minFree: v.count().optional(),
    shares: sharesSchema.optional(),
    zoneStrategy: v.oneOf("balanced", "weighted", "pinned", "regional").default("balanced"),
    zones: v.set(v.zone, "zones", 16, 1).optional(),
    zoneWeights: v.map(v.zone, v.positive, "zone to weight", 16).optional(),
    allowZoneRebalance: v.flag.default(false),
    familyQuotaWeight: v.positive.default(1),
    scaleDown: scaleDown.optional(),
    fallbacks: v.list(fallback, "fallbacks", LIMITS.fallbacksOfSize).optional(),
    fallbackAfter: v.duration.optional(),
    hourlyPrice: v.positive.optional(),
    ...timing,
};

export type GivenSize = z.output<z.ZodObject<typeof sizeShape>>;

function zoneRules({ valid, given, refuse }: Together<GivenSize>): void {
    const strategy = valid.zoneStrategy;
    if (strategy === undefined) return;
    if (strategy === "weighted" && (!given("zoneWeights") || Object.keys(valid.zoneWeights ?? [0]).length === 0)) {
        refuse(["zoneWeights"], 'is required with zoneStrategy "weighted": give, say, { "1": 2, "2": 1 }.');
    }
    if (strategy !== "weighted" && given("zoneWeights")) {
        refuse(["zoneWeights"], 'has no effect with this zoneStrategy. Set "weighted", or remove it.');
    }
    if (strategy === "pinned" && (!given("zones") || (valid.zones?.length ?? 1) !== 1)) {
        refuse(["zones"], 'must name exactly one zone with zoneStrategy "pinned", such as ["1"].');
    }
    if (strategy === "regional" && given("zones")) {
        refuse(["zones"], 'cannot be used with zoneStrategy "regional". Remove one of the two.');
    }
    if (valid.zones && valid.zoneWeights && valid.zones.join() !== Object.keys(valid.zoneWeights).sort().join()) {
        refuse(["zones"], "must name the same zones as zoneWeights. Remove it: the weights name the zones.");
    }
    if (valid.allowZoneRebalance && (strategy === "pinned" || strategy === "regional")) {
        refuse(["allowZoneRebalance"], "needs several zones, which this zoneStrategy has not. Remove it.");
    }
}

function intervalRule({ valid, refuse }: Together<GivenTiming>): void {
    if (valid.minInterval && valid.maxInterval && millis(valid.minInterval) > millis(valid.maxInterval)) {
        refuse(["minInterval"], "must not be longer than maxInterval.");
    }
}

const size = fields(
    sizeShape,
    (all) => {
        const { valid, given, refuse } = all;
        zoneRules(all);
        intervalRule(all);
        if (!given("maxCount") && valid.bufferMode === "free-headroom") {
            refuse(
                ["maxCount"],
                'is required with bufferMode "free-headroom", because the reservation grows with use.',
            );
        } else if (!given("maxCount") && valid.allowZoneRebalance) {
            refuse(["maxCount"], "is required with allowZoneRebalance, because the cover is held on top of the level.");
        }
        if (given("fallbackAfter") && !given("fallbacks"))
            refuse(["fallbackAfter"], "has no effect without fallbacks. Add some, or remove it.");
        valid.schedule?.forEach((later, index, windows) => {
            const clash = windows.findIndex(
                (other) =>
                    Date.parse(other.from) < Date.parse(later.until) &&
                    Date.parse(later.from) < Date.parse(other.until),
            );
            if (clash < index) refuse(["schedule", index], `overlaps schedule[${clash}]. Give each moment one level.`);
        });
    },
    (key) =>
        ARGUMENT_NAMES.includes(key) ? "belongs to the buffer, not to a size. Move it up, beside sizes." : undefined,
);

const tagName = v.scalar(`a tag name without < > % & \\ ? / that does not start with "${TAG_PREFIX}"`, (name) =>
    /^[^<>%&\\?/]{1,512}$/.test(name) && !name.toLowerCase().startsWith(TAG_PREFIX) ? name : undefined,
);

const bufferShape = {
    location: v.location,
    resourceGroupName: v.resourceGroupName,
    subscriptionId: v.subscriptionId.optional(),
    sharedWith: subscriptionSet.optional(),
    placedIn: subscriptionSet.optional(),
    teams: teamsSchema.optional(),
    sizes: v.list(size, "sizes", LIMITS.sizes),
    quota: quotaSchema.optional(),
    adopt: v.set(v.reservationGroupId, "group ids", 2 * LIMITS.subscriptions).optional(),
    paused: v.flag.default(false),
    allowDestroy: v.flag.default(false),
    cloud: v.oneOf("public", "usgovernment", "china").optional(),
    tags: v
        .map(tagName, v.text("text of up to 256 characters", /^.{0,256}$/s), "tag name to text", LIMITS.tags)
        .optional(),
    ...timing,
};

export type GivenBuffer = z.output<z.ZodObject<typeof bufferShape>>;

/** Rules between a size and the buffer. They read the sizes as given, so that one bad size hides no other fault. */
function sizeRules({ valid, given, raw, refuse }: Together<GivenBuffer>): void {
    if (!Array.isArray(raw.sizes) || raw.sizes.length > LIMITS.sizes) return;
    const seen = new Map<string, number>();
    raw.sizes.forEach((entry: unknown, index) => {
        if (!isRecord(entry)) return;
        const name = hasUnknown(entry.sku) ? undefined : v.sku.safeParse(entry.sku).data?.toLowerCase();
        if (name !== undefined && seen.has(name)) {
            refuse(["sizes", index, "sku"], `repeats sizes[${seen.get(name)}]. Give each size one entry.`);
        } else if (name !== undefined) seen.set(name, index);

        if (valid.placedIn?.managementGroups.length && (entry.maxCount ?? undefined) === undefined) {
            const why = "is required with placedIn.managementGroups, because each subscription that joins buys more.";
            refuse(["sizes", index, "maxCount"], why);
        }
        if (!isRecord(entry.desiredCountBySubscription)) return;
        const path = ["sizes", index, "desiredCountBySubscription"];
        if (!given("placedIn"))
            refuse(path, "needs placedIn: a shared pool has one level. Remove it, or use placedIn.");
        if (!valid.placedIn || valid.placedIn.managementGroups.length > 0) return;
        const known = new Set([...valid.placedIn.subscriptions, ...valid.placedIn.exclude]);
        const keys = Object.keys(entry.desiredCountBySubscription);
        for (const key of keys.length > LIMITS.subscriptions ? [] : keys) {
            const id = v.readSubscriptionId(key);
            if (id && !known.has(id)) refuse([...path, key], "is not in placedIn.subscriptions. Add it there.");
        }
    });
}

/** A group holds one reservation for each size and zone, so a size and region can serve only one level. */
function fallbackRules({ valid: { sizes, location }, refuse }: Together<GivenBuffer>): void {
    if (!sizes || !location) return;
    const seen = new Map(sizes.map(({ sku }, index) => [`${sku} ${location}`.toLowerCase(), `sizes[${index}]`]));
    sizes.forEach((size, index) =>
        size.fallbacks?.forEach((choice, rank) => {
            const key = `${choice.sku ?? size.sku} ${choice.location ?? location}`.toLowerCase();
            const path = ["sizes", index, "fallbacks", rank];
            if (seen.has(key)) refuse(path, `has the size and region of ${seen.get(key)}. Change its sku or location.`);
            else seen.set(key, `sizes[${index}].fallbacks[${rank}]`);
        }),
    );
    if (sizes.flatMap((size) => size.fallbacks ?? []).length > LIMITS.fallbacks)
        refuse(["sizes"], `have more than ${LIMITS.fallbacks} fallbacks in all. Split them over several buffers.`);
}

export const bufferSchema = fields(
    bufferShape,
    (all) => {
        const { given, refuse } = all;
        if (given("sharedWith") && given("placedIn")) {
            refuse(["placedIn"], "cannot be used with sharedWith. Declare a buffer for each way of distributing.");
        }
        intervalRule(all);
        sizeRules(all);
        fallbackRules(all);
        teamRules(all);
    },
    (key) => (Object.hasOwn(sizeShape, key) ? "belongs to a size. Move it into an entry of sizes." : undefined),
);

export const ARGUMENT_NAMES: string[] = Object.keys(bufferShape);

/** The arguments of a buffer that are stored on each of its sizes. */
export const TIMING_NAMES: string[] = Object.keys(timing);

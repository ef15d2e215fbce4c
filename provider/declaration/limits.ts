/** Larger declarations are refused. The levels of all sizes must fit in a group's tags, and the rows in one state. */
export const LIMITS = {
    sizes: 32,
    fallbacksOfSize: 8,
    /** Of all sizes together. A group's tags name those that it holds. */
    fallbacks: 16,
    subscriptions: 2000,
    teams: 100,
    rows: 10_000,
    count: 100_000,
    /** Of Azure's 50, the rest are left for the buffer's own tags and for those that Azure Policy adds. */
    tags: 30,
} as const;

/** Azure shares one group with at most this many subscriptions. */
export const CONSUMERS_PER_GROUP = 100;

export const TAG_PREFIX = "capacity-buffer:";

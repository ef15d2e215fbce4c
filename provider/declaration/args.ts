import type { Input } from "@pulumi/pulumi";

/** ISO 8601 (`"PT15M"`) or short (`"15m"`), down to seconds. */
export type Duration = string;

/** A set of subscriptions: the named ones and all under the management groups, less the excluded ones. */
export interface SubscriptionSetArgs {
    /** GUIDs or `/subscriptions/<id>`. */
    subscriptions?: Input<Input<string>[]>;
    /** Searched at any depth. The autopilot serves a subscription that joins, with no deployment. */
    managementGroups?: Input<Input<string>[]>;
    /** Left out. Naming a consumer here unshares it even while its VMs are attached. */
    exclude?: Input<Input<string>[]>;
}

/** How eagerly rows are looked at and bought. Set on the buffer for all its sizes, or on one size. */
export interface TimingArgs {
    /**
     * A fixed ladder of block sizes, each repeated while it fits and succeeds. Without it the whole shortfall is
     * tried first, and a row that stayed short opens with one instance.
     * @example [16, 8, 4, 2, 1]
     */
    blockSizes?: Input<Input<number>[]>;
    /**
     * Waits after runs that leave a row short. The last step repeats, and any gain goes back to the first.
     * `"0s"` means the next tick, or 15 minutes where a refusal has left a reservation that holds capacity `Failed`.
     * @default ["PT0S"]
     */
    timeBackoff?: Input<Input<Duration>[]>;
    /**
     * The longest wait. Faults that are not about capacity double their wait up to it.
     * @default "PT24H"
     */
    maxBackoff?: Input<Duration>;
    /**
     * Time between looks at a row that has just dropped.
     * @default "PT5M"
     */
    minInterval?: Input<Duration>;
    /**
     * Time between looks at a row that has long been healthy.
     * @default "PT4H", or "PT15M" with free headroom, `minFree` or `shares`
     */
    maxInterval?: Input<Duration>;
    /**
     * The interval grows by this factor after each healthy look.
     * @default 1.5
     */
    growthFactor?: Input<number>;
    /**
     * Every wait varies by up to this fraction, either way.
     * @default 0.1
     */
    jitter?: Input<number>;
}

/** An approval to give capacity back. Capacity that is given back may never be had again. */
export interface ScaleDownArgs {
    /** The size's total over all rows never falls below this, so an old approval cannot cover a deeper cut. */
    floor: Input<number>;
    /** Why, for reviewers. */
    reason: Input<string>;
    /** Release only what has been surplus for this long. */
    after?: Input<Duration>;
    /** The most instances to release in any hour. */
    maxPerHour?: Input<number>;
    /** An ISO 8601 date or time (UTC unless it has an offset) from which nothing more is released. */
    expires?: Input<string>;
}

/** Another level for a dated window. When the window ends, the extra is surplus. */
export interface ScheduleWindowArgs {
    /** An ISO 8601 date or time, UTC unless it has an offset. */
    from: Input<string>;
    /** The first moment after the window. */
    until: Input<string>;
    desiredCount: Input<number>;
}

/** Whom Azure support answers. It is stored as a Pulumi secret, and is never printed or logged. */
export interface SupportCaseArgs {
    firstName: Input<string>;
    lastName: Input<string>;
    email: Input<string>;
    /** @example "USA" */
    country: Input<string>;
    /**
     * A Windows time zone name, such as `"Pacific Standard Time"`.
     * @default "UTC"
     */
    timeZone?: Input<string>;
    /** @default "en-US" */
    language?: Input<string>;
    /** @default "minimal" */
    severity?: Input<"minimal" | "moderate" | "critical">;
}

/** Whether and how far to ask Azure for more vCPU quota. Purchases keep within the quota with or without it. */
export interface QuotaArgs {
    /**
     * Ask for a higher limit when use, counting what is still to be bought, passes {@link highWaterMark}.
     * @default false
     */
    autoRaise?: Input<boolean>;
    /**
     * A fraction of the limit.
     * @default 0.8
     */
    highWaterMark?: Input<number>;
    /** The highest limit to ask for, per family and subscription. Required with {@link autoRaise}. */
    maxVcpus?: Input<number>;
    /** Open a support case when a request is denied. Azure allows it on Professional Direct plans and above. */
    supportCase?: Input<SupportCaseArgs>;
}

/**
 * A team's part of one size, with fallbacks counted by weight. Azure gives a shared reservation to whoever comes
 * first, so a share is watched and not enforced.
 */
export interface ShareArgs {
    /**
     * The `guarantee-at-risk` alert fires when fewer instances are free than the guarantees still unused. A size's
     * guarantees must fit in its level, also in every window.
     */
    guaranteed?: Input<number>;
    /** The `team-over-max` alert fires when the team runs more VMs than this. */
    max?: Input<number>;
}

export interface SizeArgs extends TimingArgs {
    /** @example "Standard_L8as_v3" */
    sku: Input<string>;
    /**
     * Instances to hold: in the whole hub, or in each subscription under `placedIn`. Each one is billed at the VM's
     * rate, used or not. Lowering it releases nothing unless {@link scaleDown} allows it.
     * @example 48
     */
    desiredCount: Input<number>;
    /** Under `placedIn`, other levels for named subscriptions. {@link schedule} does not change these. */
    desiredCountBySubscription?: Input<Record<string, Input<number>>>;
    /** Windows must not overlap. */
    schedule?: Input<Input<ScheduleWindowArgs>[]>;
    /**
     * `"fixed-pool"` holds the level. `"free-headroom"` holds what is consumed plus the level.
     * @default "fixed-pool"
     */
    bufferMode?: Input<"fixed-pool" | "free-headroom">;
    /**
     * No purchase takes the size's total over all rows, surplus included, past this. Required with free headroom,
     * rebalancing and `placedIn.managementGroups`.
     * @default the declared total, in its highest window
     */
    maxCount?: Input<number>;
    /**
     * The `low-free` alert fires when fewer than this many of the size's instances, over all rows, are held and
     * unused. It buys nothing.
     * @example 4
     */
    minFree?: Input<number>;
    /**
     * By the name of one of the buffer's `teams`. It raises alerts, and neither buys anything nor stops a VM.
     * @example { payments: { guaranteed: 20, max: 30 } }
     */
    shares?: Input<Record<string, Input<ShareArgs>>>;
    /**
     * `"balanced"` spreads evenly (and is regional where the region has no zones), `"weighted"` follows
     * {@link zoneWeights}, `"pinned"` uses one zone, and `"regional"` names none.
     * @default "balanced"
     */
    zoneStrategy?: Input<"balanced" | "weighted" | "pinned" | "regional">;
    /**
     * Logical (`"1"`, in the holding subscription's numbers) or physical (`"eastus-az1"`) zones.
     * @default the zones that offered the size when it was first deployed
     */
    zones?: Input<Input<string | number>[]>;
    /** @example { "1": 2, "2": 1 } */
    zoneWeights?: Input<Record<string, Input<number>>>;
    /**
     * Buy a zone's shortfall in the other zones. The extra is surplus once that zone fills.
     * @default false
     */
    allowZoneRebalance?: Input<boolean>;
    /**
     * This size's share of scarce vCPU quota among the buffer's sizes.
     * @default 1
     */
    familyQuotaWeight?: Input<number>;
    /** Without it, nothing is ever released. */
    scaleDown?: Input<ScaleDownArgs>;
    /**
     * Up to 8 other sizes or regions, in order of preference, for what this size cannot get. The level, `maxCount`,
     * `scaleDown.floor` and headroom then count instances by their weights.
     * @example [{ sku: "Standard_NC48ads_A100_v4" }, { location: "eastus2" }]
     */
    fallbacks?: Input<Input<FallbackArgs>[]>;
    /** How long a shortfall lasts before the next choice is tried. Without it, that is in the same run. */
    fallbackAfter?: Input<Duration>;
    /** US dollars an instance-hour. Overrides the retail price in cost figures. */
    hourlyPrice?: Input<number>;
}

export interface FallbackArgs {
    /** @default the size's own */
    sku?: Input<string>;
    /** @default the buffer's */
    location?: Input<string>;
    /**
     * How many instances of the first choice one of these stands for. It may be a fraction.
     * @default the ratio of GPUs if the first choice has any, else of vCPUs
     */
    weight?: Input<number>;
    /** US dollars an instance-hour. Overrides the retail price in cost figures. */
    hourlyPrice?: Input<number>;
}

export interface CapacityBufferArgs extends TimingArgs {
    /**
     * Fixed once created.
     * @example "eastus"
     */
    location: Input<string>;
    /** Created where missing and never deleted. Fixed once created. */
    resourceGroupName: Input<string>;
    /**
     * The hub. Fixed once created.
     * @default azure-native's subscription
     */
    subscriptionId?: Input<string>;
    /** Hold the capacity in the hub and share it with these subscriptions. Not with {@link placedIn}. */
    sharedWith?: Input<SubscriptionSetArgs>;
    /** Hold the level in each of these subscriptions. Not with {@link sharedWith}. */
    placedIn?: Input<SubscriptionSetArgs>;
    /**
     * Whose use counts for which team. A subscription can be in one team only. A team gives no access to the capacity:
     * {@link sharedWith} and {@link placedIn} do.
     * @example { payments: { managementGroups: ["payments"] }, search: { subscriptions: [a, b] } }
     */
    teams?: Input<Record<string, Input<SubscriptionSetArgs>>>;
    /** One entry for each VM size. */
    sizes: Input<Input<SizeArgs>[]>;
    /** @example { autoRaise: true, maxVcpus: 1000 } */
    quota?: Input<QuotaArgs>;
    /** Ids of existing reservation groups to take over. Their reservations count toward the level. */
    adopt?: Input<Input<string>[]>;
    /**
     * Observe and repair, but neither buy nor release.
     * @default false
     */
    paused?: Input<boolean>;
    /**
     * A delete that would give up capacity is refused until a deployment has set this.
     * @default false
     */
    allowDestroy?: Input<boolean>;
    /** @default azure-native's environment, else "public" */
    cloud?: Input<"public" | "usgovernment" | "china">;
    /** For all that the buffer creates. */
    tags?: Input<Record<string, Input<string>>>;
}

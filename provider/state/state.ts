import type { FaultKind } from "../azure/errors";
import type { SignInSettings } from "../azure/signIn";
import type { Declaration } from "../declaration/declaration";
import type { Path } from "../declaration/secrets";
import type { PackedLayout, GroupKey } from "../planning/layout";
import type { Owner } from "../planning/names";
import { withoutUndefined } from "../json";
import type { Backoff } from "./backoff";
import type { QuotaRecord } from "./quotaRecord";

export { type Backoff, withoutUndefined };

/** What Pulumi stores for a buffer. Times are milliseconds since the epoch. */

export const BUFFER_TYPE = "pulumi-nodejs:dynamic/capacity-buffer:CapacityBuffer";

export const STATE_VERSION = 2;

/** From best to worst. */
export const STATUSES = [
    "healthy",
    "surplus",
    "paused",
    "capped",
    "short",
    "quota-blocked",
    "repairing",
    "error",
] as const;

export type RowStatus = (typeof STATUSES)[number];

export interface Fault {
    /** `unread`: nothing is known for sure, so nothing is written. `blocked`: only a person can clear it. */
    kind: FaultKind | "unread" | "blocked";
    message: string;
}

/** One reservation: subscription, shard, size and zone. */
export type Row = Readonly<RowFields>;

export type RowPlace = Pick<Row, "subscriptionId" | "shard" | "sku" | "zone" | "location">;

export type RowTarget = Pick<Row, "targetCount" | "cover" | "covered" | "growsTo" | "shortfallSince">;

/** Only `rowLife.ts` changes these. */
export interface RowFields {
    subscriptionId: string;
    shard: number;
    sku: string;
    zone?: string;
    physicalZone?: string;
    /** Absent in the buffer's own region. */
    location?: string;
    /** On a fallback: the size whose level it counts toward, and as how many instances of that size one of its own does. */
    fallbackFor?: string;
    weight?: number;
    /** Set once the reservation is known to exist. */
    reservationId?: string;
    /** Its part of the level in force. */
    share: number;
    /** The part of its target that stands in for starved zones, or for earlier choices. */
    cover?: number;
    /** The part of what it lacks that is no shortfall: fallbacks hold it, or the first choice's row counts it. */
    covered?: number;
    /** Where fallbacks hold part of its target: the count that it may grow to. */
    growsTo?: number;
    /** In a size with fallbacks: since when its subscription and shard have had a shortfall. */
    shortfallSince?: number;
    targetCount: number;
    /** What Azure held at the last good read. Absent if there never was one. */
    currentCount?: number;
    /** Absent while use is unknown. */
    consumedCount?: number;
    /** Running VMs by subscription, with `hidden` where Azure does not say. Absent if all are in the holding subscription. */
    consumers?: Record<string, number>;
    status: RowStatus;
    reason?: string;

    /** The declaration no longer has this row. It is tracked for as long as its reservation exists. */
    undeclared?: true;
    /** Why it has no group or zone yet. Nothing is written for it. */
    unplaced?: string;
    /** VMs name the reservation, so it cannot be deleted. Kept for undeclared rows only. */
    attached?: true;
    /** The reservation is `Failed`, or an operation on it has not finished. */
    condition?: "failed" | "running";
    /** Why the last read or write did not go through. */
    fault?: Fault;
    /** It ended a run short of hardware, so the next run opens with one instance. */
    starved?: true;
    /** While it has been short, a refusal left it `Failed` with capacity in it. Each try in its pool risks that again. */
    leftFailed?: true;
    /** The most that it may hold, while an operation runs or until it is read after a killed run. */
    atMost?: number;
    /** It held this count, or a write of it got no answer. For a while, a read that says less may be stale. */
    unproven?: { count: number; at: number };
    /** Its count fell, and no write of the buffer's accounts for that. Kept for the `capacity-lost` alert. */
    lost?: { from: number; to: number; at: number };
    /** The `at` tag of the last write that is known to have succeeded. A read with an older one is stale. */
    writtenAt?: number;
    /** When that write was made, at the latest. Set only where a wrong clock has put the tags in the future. */
    writeTime?: number;
    /** Since when the row has needed no more than each count: oldest and highest first. */
    spare?: { since: number; above: number }[];
    /** Its last good read by a tick or a deployment. A person's refresh leaves it alone, so that it shows no drift. */
    readAt?: number;
    /** Since when ticks and deployments have left it below its target. */
    shortSince?: number;
    nextCheck: number;
    intervalMs: number;
    backoff?: Backoff;
}

export interface GroupRecord extends GroupKey {
    id: string;
    exists: boolean;
    /** No declared row is in it. It is deleted once it is empty, unless it is `kept`. */
    undeclared?: true;
    /** It is adopted, carries the claim, or is still used by someone. */
    kept?: true;
    /** Its tags, its reservations' tags or its sharing profile are not as declared. */
    outdated?: true;
    /** Subscriptions in its profile that a person's deployment will remove. Release 0.1.0 stored only `true`. */
    overshared?: string[] | true;
    /** The latest write of its profile. The digest of the consumers is absent if the write was not seen to succeed. */
    shared?: { at: number; digest?: string };
    /** The `run` tag of the latest run that this state accounts for. */
    runTag?: number;
    /** The `run` tag of a killed run, once the search for groups that it may have left is done. */
    searchedRunTag?: number;
    /** Consumers that were taken out of the profile, because Azure no longer has them and refuses a list with them. */
    deletedConsumers?: string[];
    /** Reservations that the buffer has just deleted, and that reads may still show. `writeTag` is their last `at` tag. */
    deleted?: { name: string; writeTag: number; at: number }[];
    /** Consumers that are declared but not in the profile. */
    unshared?: string[];
    /** Reservations that the buffer neither created nor adopted. They are only reported. */
    foreign?: { name: string; sku: string; zone?: string; count: number }[];
    fault?: Fault;
    backoff?: Backoff;
}

/** A reservation that carries the buffer's owner tag where the buffer does not manage it. It is named, and never written. */
export interface Stranded {
    /** A reservation, or a group that could not be read. Such a group has no `sku` and no `count`. */
    id: string;
    location: string;
    sku?: string;
    count?: number;
    /** Dollars. Absent if the price is unknown. */
    monthlyCost?: number;
    /** The command that deletes the reservation, or shows the group. */
    command: string;
}

export interface Attempt extends RowPlace {
    at: number;
    action: "acquire" | "repair" | "release" | "create-empty" | "delete";
    from: number;
    to: number;
    /** `unknown`: no reply came, or the operation was still running at the deadline. */
    outcome: "succeeded" | "unknown" | FaultKind;
    detail?: string;
    /** A tick made it. */
    unattended?: true;
}

/** What a deployment changes, for policies and reviewers. It holds no live counts, which would break update plans. */
export interface Change {
    unattended: boolean;
    /** The buffer has no state yet. */
    created?: true;
    /** The arguments that differ from the last deployment. */
    changed?: string[];
    /** Every size of this deployment or the one before. */
    sizes: SizeChange[];
    /** In an unattended run, the arguments in which the checkout differs from the deployed declaration. */
    staleCheckout?: string[];
    /** Where the arguments are secret. Pulumi tells neither a provider nor a policy. */
    secrets?: Path[];
    /** Sizes, in lower case, whose `scaleDown.after` in a tick's checkout could mean months. */
    ambiguousWaits?: string[];
}

/** Levels are totals over all rows, outside any window. */
export interface SizeChange {
    sku: string;
    level: number;
    previousLevel: number;
    maxCount: number;
    previousMaxCount: number;
    /** Headroom, rebalancing or a management group could take the last deployment past its level, to its `maxCount`. */
    previousCouldGrow?: true;
    /** Where there is a schedule and a level moves: all of time, cut at the edges of the old and the new windows. */
    periods?: Period[];
    added?: true;
    removed?: true;
    /** The size's arguments that differ from the last deployment. */
    changed?: string[];
    /** `given`: `scaleDown` is new, has another reason, or allows more in any way. `kept`: it is as before, or stricter. */
    approval?: "given" | "kept";
    /** Of the approval that a given one replaces. */
    previousFloor?: number;
    /** Those of this deployment in order, and then those that it removes. Absent if there are none. */
    fallbacks?: FallbackChange[];
}

/** A weight is absent on the side that lacks the fallback, and while Azure's list of sizes has not given it. */
export interface FallbackChange {
    sku: string;
    location: string;
    weight?: number;
    previousWeight?: number;
    added?: true;
    removed?: true;
    /** It is newly preferred to a fallback that was deployed before. */
    promoted?: true;
}

export interface Period {
    from?: string;
    until?: string;
    level: number;
    previousLevel: number;
}

/** What `check` returns, and the engine stores as the resource's inputs. */
export interface BufferInputs extends Declaration {
    bufferOwner: Owner;
    signIn: SignInSettings;
    emulated: boolean;
    placements: PackedLayout;
    change: Change;
}

export type Deployed = Omit<BufferInputs, "change">;

/** Where the arguments are secret. A refresh is not given the inputs, which say so too. */
export interface Secrecy {
    paths: Path[];
    /** Where they were, until their values were replaced. */
    former?: Path[];
}

/** What the provider has learnt and done. */
export interface BufferRecord {
    stateVersion: number;
    instanceId: string;
    secrecy?: Secrecy;
    /** The deployment of a person that the groups' tags should name. */
    deployment: { revision: number; digest: string };
    /** The group that carries the claim. */
    claimedGroup?: string;
    /** Ids that a person added to `adopt`, for as long as another instance's claim may be left on the groups. */
    takingOver?: string[];
    /** The epoch of the latest `pending` tag that this state accounts for. */
    epoch: number;
    /** Why nothing may be bought or released. */
    halted?: { kind: "interrupted" | "claimed"; message: string };
    /** Declared tags, in lower case, that Azure stores with another value than it is sent. They are not compared. */
    overriddenTags?: string[];
    /** Tags that were once declared and may still be on something. */
    retiredTags?: string[];
    /** Sizes, in lower case, that release nothing until a person deploys: see {@link Change.ambiguousWaits}. */
    ambiguousWaits?: string[];
    /** When to look for new management-group members and for subscriptions that could not be read. */
    memberCheck?: { at: number; waitMs: number };
    /** Teams with a management group that the last member check could not read. */
    unreadTeams?: string[];
    /** When to look again for groups that the state does not track, and the subscriptions and regions that may have some. */
    search?: {
        at: number;
        waitMs: number;
        incomplete?: true;
        subscriptions?: string[];
        regions?: string[];
        /** Untracked groups with the buffer's tag that held nothing. */
        emptyGroups?: string[];
    };
    stranded?: Stranded[];
    /** The member check found something that the layout lacks. */
    layoutOutdated?: true;
    /** When a tick's refresh last compared its clock with Azure's, by Azure's. */
    azureTime?: number;
    /** Azure's time less that of the host of the last tick's refresh. Absent if that host's clock was right. */
    clockOffsetMs?: number;
    /** Decreases of the last hour, for `scaleDown.maxPerHour`. */
    releases: { sku: string; at: number; count: number }[];
    /** By size: the level that the targets were set for, and the ceiling on the total. */
    levels: Record<string, { level: number; maxCount: number }>;
    /** Dollars an hour, by offering key. Only a person's deployment sets them, so a refresh shows no drift. */
    retailPrices?: Record<string, number>;
    /** By quota key: the holding subscription, and any region but the buffer's own. */
    quotas?: Record<string, QuotaRecord>;
    groups: GroupRecord[];
    rows: Row[];
    /** The attempts of the latest run that wrote. */
    attempts: Attempt[];
    /** The attempts of earlier runs, until a tick has logged them. */
    earlierAttempts?: Attempt[];
    /** The number of attempts over the buffer's life. */
    attemptCount?: number;
    status: RowStatus;
    currentCount: number;
    shortfall: number;
    surplus: number;
    /** Absent if nothing is held on a fallback. */
    onFallback?: number;
}

/**
 * The outputs. The declaration stays at the top level, under its argument names, because that is how the engine
 * knows to keep an argument secret in the outputs.
 */
export type BufferState = Deployed & BufferRecord;

/** A row as programs see it. */
export interface BufferRow {
    subscriptionId: string;
    shard: number;
    sku: string;
    location: string;
    /** On a fallback: the size whose level it counts toward. */
    fallbackFor?: string;
    /** On a fallback: how many instances of that size one of its own stands for. */
    weight?: number;
    /** In the holding subscription's numbers. Absent if regional. */
    zone?: string;
    physicalZone?: string;
    reservationId?: string;
    targetCount: number;
    /** Held and billed. Absent if it could never be read. */
    currentCount?: number;
    /** Running VMs, which can be more than is held. Absent while unknown. */
    consumedCount?: number;
    /** Held less consumed: negative when overallocated. */
    availableCount?: number;
    status: RowStatus;
    reason?: string;
    nextCheckUtc: string;
    /** Absent when nothing holds a write back. */
    nextAttemptUtc?: string;
}

/** The stored fields that a {@link BufferRow} is made of. */
export type PublicRowFields = Pick<Row, (keyof Row & keyof BufferRow) | "nextCheck" | "backoff">;

export function publicRow(row: PublicRowFields & { location: string }): BufferRow {
    const { subscriptionId, shard, sku, zone, physicalZone, reservationId, targetCount, currentCount, consumedCount } =
        row;
    return withoutUndefined({
        ...{ subscriptionId, shard, sku, zone, physicalZone, reservationId, targetCount, currentCount, consumedCount },
        ...{ location: row.location, fallbackFor: row.fallbackFor, weight: row.weight },
        availableCount:
            currentCount === undefined || consumedCount === undefined ? undefined : currentCount - consumedCount,
        status: row.status,
        reason: row.reason,
        nextCheckUtc: new Date(row.nextCheck).toISOString(),
        nextAttemptUtc: row.backoff && new Date(row.backoff.until).toISOString(),
    });
}

import { isDeepStrictEqual } from "node:util";
import { findSize, type Size } from "../declaration/declaration";
import { HIDDEN } from "../declaration/secrets";
import { sum } from "../planning/apportion";
import { groupBy } from "../planning/collections";
import { hourlyPriceOf, monthlyCostOf, toCents, type Counts, type Peak } from "../planning/cost";
import { subscriptionsIn, unpack } from "../planning/layout";
import { offeringKey } from "../planning/offerings";
import { isApproved } from "../planning/surplus";
import type { BufferState, Deployed, Row } from "../state/state";
import { forecastOf, type Forecast, type WindowPlan } from "./forecast";
import { outcomesOf, type Outcome } from "./outcome";

/** What a deployment would buy, give back and cost. An absent figure is unknown. Money is US dollars a month. */

export interface SizePlan extends Partial<Omit<Outcome, "kept" | "moved">> {
    sku: string;
    /** The levels in force now, over all rows. */
    previousLevel: number;
    level: number;

    /** What the last deployment would acquire and release if nothing changed. */
    pendingAcquire?: number;
    pendingRelease?: number;
    /** The terms of an approval that is in force. */
    approval?: Omit<NonNullable<Size["scaleDown"]>, "reason"> & { reason?: string };
    hourlyPrice?: number;
    /** The cost of what is held afterwards. */
    monthlyCost?: number;
    /** What this change adds to the cost, and what the pending work adds. Together they lead from today's cost. */
    monthlyChange?: number;
    monthlyPending?: number;
    /** The cost of the level, less that of the previous level. It needs no read. */
    monthlyLevelChange?: number;
    /** The most that it can come to hold with no further deployment. Where `held` is unknown, surplus may add to it. */
    peak: Peak;
    /** The cost of that peak, and what this change adds to it. */
    peakMonthlyCost?: number;
    peakMonthlyChange?: number;
    windows: WindowPlan[];
}

/** From what cannot be undone to what only allows more. */
export const RISK_KINDS = [
    "delete",
    "release",
    "access",
    "approval",
    "allowDestroy",
    "quota",
    "adopt",
    "price",
    "unattended",
] as const;

export interface Risk {
    kind: (typeof RISK_KINDS)[number];
    sku?: string;
    message: string;
}

/** Subscriptions. `ids` is left out of a report where they are secret. */
export interface Members {
    count: number;
    ids?: string[];
}

export interface ArgumentChange {
    /** Such as `quota.maxVcpus`. */
    argument: string;
    /** For an argument of a size. */
    sku?: string;
    message: string;
}

export interface BufferPlan {
    name: string;
    /** `keep`: no argument changes. `unknown`: some are not known until `up`, and there are no figures. */
    action: "create" | "change" | "keep" | "delete" | "unknown";
    sizes: SizePlan[];
    joining?: Members;
    leaving?: Members;
    /** Why the deployment would fail, each with its remedy. */
    refusals: string[];
    risks: Risk[];
    /** What may not be meant, such as buying what is already reserved. */
    warnings: string[];
    /** The changed arguments that nothing else in the plan shows. */
    changes: ArgumentChange[];
    /** Quota that will not suffice, a sentence each. */
    quota: string[];
    notes: string[];
}

export function emptyPlan(name: string, action: BufferPlan["action"]): BufferPlan {
    return { name, action, sizes: [], refusals: [], risks: [], warnings: [], changes: [], quota: [], notes: [] };
}

/**
 * @param observed The new declaration, with what Azure holds.
 * @param isRead Whether all that is held of a size is known.
 */
export function sizePlans(
    olds: Deployed | undefined,
    observed: BufferState,
    now: number,
    isRead: (sku: string) => boolean = () => true,
    hides: (path: string[], sku: string) => boolean = () => true,
): { sizes: SizePlan[]; growing: [Row, number][] } {
    const former = olds ? declaredAs(observed, olds) : { ...observed, sizes: [] };
    const { state: deployed, outcomeOf, growing } = outcomesOf(observed, now);
    const { state: undisturbed, outcomeOf: unchanged } = outcomesOf(former, now);
    const names = [
        ...(olds?.sizes ?? []).map(({ sku }) => sku),
        ...observed.rows.map((row) => row.fallbackFor ?? row.sku),
        ...observed.sizes.map(({ sku }) => sku),
    ];
    const sizes = [...new Map(names.map((sku) => [sku.toLowerCase(), sku]))].map(([key, sku]): SizePlan => {
        const { level, kept, moved, ...after } = outcomeOf(key);
        const anyway = unchanged(key);
        const size = findSize(observed, sku);
        const prices = size || !olds ? observed : { ...observed, sizes: olds.sizes };
        const cost = (count: number): number | undefined => monthlyCostOf(prices, [{ sku, count }]);
        const costOf = (counts: Counts): number | undefined => monthlyCostOf(prices, netted(counts));
        const { reason: _maybeSecret, ...terms }: Size["scaleDown"] = size?.scaleDown ?? { floor: 0, reason: "" };
        const approval = size && isApproved(size, now) && !observed.paused ? terms : undefined;
        for (const term of ["after", "expires"] as const)
            if (terms[term] && hides(["scaleDown", term], sku)) terms[term] = HIDDEN;
        const forecast = (state: BufferState, { held, acquire, release }: typeof after): Forecast => {
            const declared = findSize(state, sku);
            const count = held + acquire - release;
            if (!declared) return { windows: [], peak: { count, monthlyCost: cost(count), cause: "held" } };
            // Both sides are at the new price, so that a lower `hourlyPrice` does not hide a higher peak.
            const priced = { ...declared, hourlyPrice: findSize(prices, sku)?.hourlyPrice };
            const sizes = state.sizes.map((one) => (one === declared ? priced : one));
            return forecastOf({ ...state, sizes }, priced, now, hides(["schedule"], sku));
        };
        const { windows, peak } = forecast(deployed, after);
        const declared = {
            ...{ sku, previousLevel: anyway.level, level, approval, hourlyPrice: hourlyPriceOf(prices, sku) },
            monthlyLevelChange: cost(level - anyway.level),
            peak,
            windows,
        };
        if (!isRead(sku)) {
            const fixed = size?.bufferMode !== "free-headroom";
            return { ...declared, target: fixed ? level : undefined, release: approval ? undefined : 0 };
        }
        const formerPeak = forecast(undisturbed, anyway).peak;
        return {
            ...declared,
            ...after,
            pendingAcquire: anyway.acquire,
            pendingRelease: anyway.release,
            monthlyCost: costOf(kept),
            monthlyChange: costOf([...moved, ...anyway.moved.map((row) => ({ ...row, count: -row.count }))]),
            monthlyPending: costOf(anyway.moved),
            peakMonthlyCost: peak.monthlyCost,
            peakMonthlyChange: costChange(formerPeak, peak),
        };
    });
    return { sizes, growing };
}

/** One count for each size and region, so that amounts which cancel out need no price. */
function netted(counts: Counts): Counts {
    const byOffering = [...groupBy(counts, offeringKey).values()];
    return byOffering.map((alike) => ({ ...alike[0]!, count: sum(alike.map(({ count }) => count)) }));
}

function costChange(from: Peak, to: Peak): number | undefined {
    if (from.monthlyCost === undefined || to.monthlyCost === undefined) return from.count === to.count ? 0 : undefined;
    return toCents(to.monthlyCost - from.monthlyCost);
}

/** The buffer as a tick would go on with it, which includes serving whoever has joined a management group. */
function declaredAs(observed: BufferState, olds: Deployed): BufferState {
    const { sizes, paused, sharedWith, placedIn } = olds;
    const [former, layout] = [olds.placements, observed.placements];
    const known = new Set(memberIds(olds));
    const joined = placedIn && isDeepStrictEqual(placedIn, observed.placedIn) ? layout.members : [];
    const members = joined.flatMap((cohort) => {
        const subscriptions = cohort.subscriptions.split(" ").filter((id) => !known.has(id));
        return subscriptions.length > 0 ? [{ ...cohort, subscriptions: subscriptions.join(" ") }] : [];
    });
    const placements = { ...former, members: [...former.members, ...members] };
    return { ...observed, sizes, paused, sharedWith, placedIn, placements };
}

function memberIds({ placements }: Deployed): string[] {
    return subscriptionsIn(unpack(placements));
}

/** The subscriptions that gain or lose the use of the buffer. */
export function membersMoving(olds: Deployed | undefined, news?: Deployed): Pick<BufferPlan, "joining" | "leaving"> {
    const users = (buffer?: Deployed): string[] =>
        buffer ? memberIds(buffer).filter((id) => buffer.placedIn ?? id !== buffer.subscriptionId) : [];
    const onlyIn = (these: string[], others: Set<string>): Members | undefined => {
        const ids = these.filter((id) => !others.has(id)).sort();
        return ids.length > 0 ? { count: ids.length, ids } : undefined;
    };
    const [before, after] = [users(olds), users(news)];
    return { joining: onlyIn(after, new Set(before)), leaving: onlyIn(before, new Set(after)) };
}

export const TOTALS = [
    "monthlyCost",
    "monthlyChange",
    "monthlyPending",
    "peakMonthlyCost",
    "peakMonthlyChange",
] as const;

/** Unknown if any part is. */
export function totalOf(plans: BufferPlan[], figure: (typeof TOTALS)[number]): number | undefined {
    const parts = plans.flatMap(({ action, sizes }) =>
        action === "unknown" ? [undefined] : sizes.map((size) => size[figure]),
    );
    return parts.every((part) => part !== undefined) ? toCents(sum(parts)) : undefined;
}

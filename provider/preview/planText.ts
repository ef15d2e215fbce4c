import { durationInWords } from "../declaration/durations";
import { sum } from "../planning/apportion";
import { firstFew } from "../planning/collections";
import { dollars, perMonth, type Peak } from "../planning/cost";
import { totalOf, TOTALS, type BufferPlan, type Members, type SizePlan } from "./bufferPlan";
import type { WindowPlan } from "./forecast";

/** A plan in words. Its length does not depend on the number of subscriptions. */

/** Of each kind, but for refusals and risks, which are never cut. */
const MOST_LINES = 10;

export const ACTIONS: Record<BufferPlan["action"], string> = {
    create: "new buffer",
    change: "changed",
    keep: "no argument changes",
    delete: "deleted",
    unknown: "not known until the update, because some arguments are not",
};

export function figure(count: number | undefined): string {
    return count === undefined ? "unknown" : String(count);
}

/** An unknown release is one that an approval allows. */
export function mayRelease(size: SizePlan): boolean {
    return size.release !== 0;
}

export function planLines(plan: BufferPlan): string[] {
    const weight = (size: SizePlan): number =>
        (mayRelease(size) ? 2 : 0) + (size.acquire !== 0 || size.level !== size.previousLevel ? 1 : 0);
    const sizes = plan.sizes.toSorted((a, b) => weight(b) - weight(a));
    const few = (lines: string[], what: string): string[] =>
        lines.length > MOST_LINES
            ? [...lines.slice(0, MOST_LINES), `And ${lines.length - MOST_LINES} more ${what}.`]
            : lines;
    const details = [
        ...plan.refusals.map((reason) => `REFUSED: ${reason}`),
        ...plan.risks.map(({ message }) => `RISK: ${message}`),
        ...plan.warnings.map((warning) => `Warning: ${warning}`),
        ...few(sizes.map(sizeLine), "sizes"),
        ...few(sizes.flatMap(laterLines), "windows and ceilings"),
        ...few(
            plan.changes.map(({ message }) => message),
            "changed arguments",
        ),
        ...remarks(plan),
    ];
    const cost = plan.action === "unknown" ? "" : ` ${costSentence([plan])}`;
    return [`${plan.name}: plan: ${ACTIONS[plan.action]}.${cost}`, ...details.map((line) => `${plan.name}:   ${line}`)];
}

/** The peak is left out only where it would repeat the cost and its change. */
export function costSentence(plans: BufferPlan[]): string {
    const [cost, change, pending, peak, peakChange] = TOTALS.map((figure) => totalOf(plans, figure));
    const known = (part: (size: SizePlan) => number | undefined): number =>
        sum(plans.flatMap(({ sizes }) => sizes.map((size) => part(size) ?? 0)));
    const [leastCost, leastPeak] = [known((size) => size.monthlyCost), known((size) => size.peak.monthlyCost)];
    const amount = (total: number | undefined, least: number): string =>
        total === undefined && least > 0 ? `unknown, but at least ${dollars(least)}` : dollars(total);

    const anyway = pending ? `, and ${dollars(pending, true)} that was pending anyway` : "";
    const now = `Monthly cost ${amount(cost, leastCost)} (this change ${dollars(change, true)}${anyway}).`;
    if (leastPeak - leastCost < 0.005 && (peakChange ?? change) === change) return now;
    return `${now} Peak monthly cost ${amount(peak, leastPeak)} (this change ${dollars(peakChange, true)}).`;
}

const GROWTH: Partial<Record<Peak["cause"], string>> = {
    headroom: "as VMs use its free headroom",
    rebalancing: "as it covers starved zones",
    moving: "as it moves back from a fallback",
    members: "as subscriptions join its management groups",
};

/** What a size goes on to cost with no further deployment. */
export function laterLines({ sku, peak, windows }: SizePlan): string[] {
    const growth = GROWTH[peak.cause];
    const ceiling = `${sku} can grow to its \`maxCount\` of ${peak.count} ${growth}: ${perMonth(peak.monthlyCost)}.`;
    return [...(growth ? [ceiling] : []), ...windows.map((window) => windowLine(sku, window))];
}

function windowLine(sku: string, window: WindowPlan): string {
    const { held, level, monthlyCost, totalCost, heldAfter, surplusAfter, monthlyCostAfter } = window;
    const holds = held === level ? `holds ${held}` : `has a level of ${level} and holds ${held}`;
    const cost =
        totalCost === undefined
            ? "at an unknown cost"
            : `${dollars(totalCost)} for the window, at ${perMonth(monthlyCost)}`;
    const kept = ` Afterwards it keeps ${heldAfter}, at ${perMonth(monthlyCostAfter)}, since no \`scaleDown\` releases the surplus of ${surplusAfter}.`;
    return `${sku} ${holds} from ${moment(window.from)} until ${moment(window.until)}: ${cost}.${surplusAfter > 0 ? kept : ""}`;
}

/** A stored time to the minute, or the date alone at midnight UTC. */
export function moment(time: string): string {
    return time.replace(/T00:00:00Z$/, "").replace(/T(\d\d:\d\d):[\d.]+Z$/, " $1 UTC");
}

function sizeLine(size: SizePlan): string {
    const { sku, level, previousLevel, acquire, release, surplus, lacking } = size;
    const anyway = (pending = 0, all = 0): string =>
        Math.min(pending, all) > 0 ? ` (${Math.min(pending, all)} pending anyway)` : "";
    const steps = [
        `holds ${figure(size.held)}`,
        `target ${figure(size.target)}`,
        acquire !== 0 && `acquire ${figure(acquire)}${anyway(size.pendingAcquire, acquire)}`,
        release !== 0 && `RELEASE ${figure(release)}${anyway(size.pendingRelease, release)}${paceOf(size)}`,
        surplus && `keep ${surplus} as surplus`,
        lacking && `stay ${lacking} short`,
    ];
    const levels = level === previousLevel ? "" : `level ${previousLevel} -> ${level}, `;
    return `${sku}: ${levels}${steps.filter(Boolean).join(", ")}. ${sizeCost(size)}.`;
}

function sizeCost({ hourlyPrice, monthlyCost, monthlyChange, monthlyLevelChange }: SizePlan): string {
    if (hourlyPrice === undefined) return "Price unknown";
    if (monthlyCost === undefined) return `The level's cost changes by ${dollars(monthlyLevelChange, true)} a month`;
    return `${dollars(monthlyCost)} a month${monthlyChange ? ` (${dollars(monthlyChange, true)})` : ""}`;
}

export function paceOf({ approval }: Pick<SizePlan, "approval">): string {
    const terms = [
        approval?.after && `once spare for ${durationInWords(approval.after)}`,
        approval?.maxPerHour && `at most ${approval.maxPerHour} an hour`,
    ].filter(Boolean);
    return terms.length > 0 ? ` ${terms.join(" and ")}` : "";
}

/** All but the figures of the sizes. */
export function remarks({ joining, leaving, quota, notes }: BufferPlan): string[] {
    const members = (verb: string, who?: Members): string[] =>
        who ? [`Subscriptions ${verb}: ${who.count}${who.ids ? ` (${firstFew(who.ids, 3)})` : ""}.`] : [];
    return [...members("removed", leaving), ...members("added", joining), ...quota, ...notes];
}

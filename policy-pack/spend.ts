import type { Policies } from "@pulumi/policy/policy";
import { z } from "zod";
import { findSize, type Size } from "../provider/declaration/declaration";
import { hasUnknown, isRecord } from "../provider/declaration/fields";
import { sum } from "../provider/planning/apportion";
import { firstFew } from "../provider/planning/collections";
import { dearestCostOf, dollars, growthOf, monthlyCostOf, peakOf, toCents } from "../provider/planning/cost";
import { unpack, type Layout } from "../provider/planning/layout";
import { declaredFallbacks } from "../provider/planning/offerings";
import { highestLevel, totalAt } from "../provider/planning/shares";
import { retailPrices } from "../provider/preview/prices";
import { processHost } from "../provider/runtime/processHost";
import { type BufferInputs, type BufferState, type SizeChange } from "../provider/state/state";
import { isBuffer, resourcePolicy, stackPolicy, withUnknowns } from "./define";
import { isSizeChanged, periodsAhead } from "./stamp";

/** The pack looks prices up itself. In the stamp, a price that moved would break a saved update plan. */

const config = {
    maxMonthly: z.number().min(0).optional().describe("The highest peak monthly cost, in US dollars."),
    retailOnly: z.boolean().default(false).describe("Ignore a size's own hourlyPrice."),
    requirePrices: z.boolean().default(false).describe("Refuse growth while a price is unknown."),
};

type Budget = z.output<z.ZodObject<typeof config>>;

/** Checked inputs, or the outputs that a stack policy sees of a buffer that does not change. */
type Buffer = Omit<BufferInputs, "change"> & Partial<Pick<BufferInputs, "change"> & Pick<BufferState, "retailPrices">>;

interface Resource {
    name: string;
    props: object;
}

/** One size. */
interface Item {
    sku: string;
    /** Absent where the price is unknown. */
    peakCost?: number;
    /** What this change adds to the peak, in instances and in dollars. */
    growth: number;
    costGrowth?: number;
    /** It may cost more for another reason: a person gave it another price, or the preview cannot tell what changed. */
    suspect: boolean;
}

/** The peak of a pool in the hub does not depend on who is where. */
const NO_LAYOUT: Layout = { stem: "", members: [], skipped: {}, retained: [], adopted: [], skus: {} };

/** Whether a preview knows all that the size's peak depends on. */
function isKnown({ placedIn, sharedWith, placements }: Buffer, size: Size): boolean {
    const { sku, desiredCount, desiredCountBySubscription, schedule, maxCount, bufferMode, allowZoneRebalance } = size;
    if (!isRecord(size) || hasUnknown([sku, maxCount, size.hourlyPrice, size.fallbacks])) return false;
    if (bufferMode === "free-headroom" || allowZoneRebalance === true) return true;
    const members = [placedIn && placements, placedIn, maxCount === undefined ? [] : sharedWith];
    return !hasUnknown([desiredCount, desiredCountBySubscription, schedule, bufferMode, allowZoneRebalance, members]);
}

function previousPeak(change: SizeChange, peakLevel: number): number {
    if (change.previousCouldGrow) return change.previousMaxCount;
    // The stamp has periods only where a level or `maxCount` moves.
    const isSame = !change.periods && change.level === change.previousLevel;
    const levels = isSame ? [peakLevel] : periodsAhead(change).map(({ previousLevel }) => previousLevel);
    return Math.min(change.previousMaxCount, Math.max(change.previousLevel, ...levels));
}

/** The sizes whose peak is known, and those that this change removes. */
function itemsOf(buffer: Buffer): Item[] {
    const now = Date.now();
    const layout = isRecord(buffer.placements) ? unpack(buffer.placements) : NO_LAYOUT;
    const stamps = isRecord(buffer.change) ? buffer.change.sizes : [];
    const costOf = (sku: string, count: number): number | undefined => monthlyCostOf(buffer, [{ sku, count }]);
    const declared = buffer.sizes.map((size): Item => {
        const { sku } = size;
        const { count, monthlyCost: peakCost } = peakOf(buffer, layout, size, now);
        const stamp = stamps.find((one) => one.sku === sku);
        const growth = stamp ? count - previousPeak(stamp, totalAt(buffer, layout, size, highestLevel(size, now))) : 0;
        const suspect = stamp ? growth <= 0 && mayBeRepriced(stamp) : hasUnknown(buffer.change);
        return { sku, peakCost, growth, costGrowth: dearestCostOf(buffer, layout, size, growth), suspect };
    });
    const removed = stamps
        .filter(({ removed }) => removed)
        .map((stamp): Item => {
            const growth = -previousPeak(stamp, 0);
            return { sku: stamp.sku, peakCost: 0, growth, costGrowth: costOf(stamp.sku, growth), suspect: false };
        });
    return [...declared, ...removed];
}

function mayBeRepriced(stamp: SizeChange): boolean {
    return hasUnknown(stamp.changed) || isSizeChanged(stamp, "hourlyPrice") || isSizeChanged(stamp, "fallbacks");
}

/** The buffer without the sizes whose peak a preview does not know, and the names of those. */
function knownPart({ name, props }: Resource): { buffer: Buffer; unknown: string[] } {
    const buffer = withUnknowns(props) as Buffer;
    if (!Array.isArray(buffer.sizes)) return { buffer: { ...buffer, sizes: [] }, unknown: [`the sizes of "${name}"`] };
    const sizes = buffer.sizes.filter((size) => isKnown(buffer, size));
    const unknown = buffer.sizes
        .filter((size) => !sizes.includes(size))
        .map(({ sku }) => `the peak of ${sku && !hasUnknown(sku) ? sku : "a size"} in "${name}"`);
    return { buffer: { ...buffer, sizes }, unknown };
}

async function withPrices(buffer: Buffer, { retailOnly }: Budget): Promise<Buffer> {
    const atRetail = <T extends object>(choice: T): T => (retailOnly ? { ...choice, hourlyPrice: undefined } : choice);
    const sizes = buffer.sizes.map((size) => ({ ...atRetail(size), fallbacks: size.fallbacks?.map(atRetail) }));
    const fallbacks = sizes
        .flatMap((size) => declaredFallbacks(buffer.location, size))
        .filter(({ hourlyPrice }) => !hourlyPrice);
    const skus = itemsOf(buffer)
        .map(({ sku }) => sku)
        .filter((sku) => findSize({ sizes }, sku)?.hourlyPrice === undefined);
    const canAsk = !hasUnknown([buffer.location, buffer.cloud, buffer.signIn]);
    const found = canAsk
        ? await retailPrices(processHost(new AbortController().signal), buffer, [...skus, ...fallbacks])
        : {};
    return { ...buffer, sizes, retailPrices: { ...(isRecord(buffer.retailPrices) && buffer.retailPrices), ...found } };
}

/** Only a change that may raise the peak is judged, at today's prices on both sides: a price rise blocks nothing. */
async function* overBudget(subject: string, resources: Resource[], budget: Budget): AsyncIterable<string> {
    const { maxMonthly, requirePrices } = budget;
    if (maxMonthly === undefined) return;
    const parts = resources.map(knownPart);
    const unknown = parts.flatMap((part) => part.unknown);
    const mayRise = ({ growth, suspect }: Item): boolean => growth > 0 || suspect;
    if (unknown.length === 0 && !parts.some(({ buffer }) => itemsOf(buffer).some(mayRise))) return;

    const items = (await Promise.all(parts.map(({ buffer }) => withPrices(buffer, budget)))).flatMap(itemsOf);
    const raises =
        unknown.length > 0 ||
        toCents(sum(items.map(({ costGrowth = 0 }) => costGrowth))) > 0 ||
        items.some((item) => (item.costGrowth === undefined ? mayRise(item) : item.suspect));
    if (!raises) return;
    const skus = [...new Set(items.filter(({ peakCost }) => peakCost === undefined).map(({ sku }) => sku))];
    const gaps = [...unknown, ...skus.map((sku) => `the price of ${sku}`)];
    const peak = toCents(sum(items.map(({ peakCost = 0 }) => peakCost)));
    if (peak > toCents(maxMonthly)) {
        const least = gaps.length > 0 ? "at least " : "";
        yield (
            `${subject} has a peak monthly cost of ${least}${dollars(peak)}, and the ceiling is ${dollars(maxMonthly)}. ` +
            (gaps.length > 0 ? `Not known, and not counted: ${firstFew(gaps)}. ` : "") +
            `Lower ${remedyFor(parts.map(({ buffer }) => buffer))}, or have the ceiling raised.`
        );
        return;
    }
    const gap = `${subject} cannot be held to its ceiling`;
    if (skus.length > 0) {
        const unpriced = `${gap}: the price of ${firstFew(skus)} is unknown. Set hourlyPrice, or try again.`;
        if (requirePrices) yield unpriced;
        else console.warn(`warning: ${unpriced}`);
    }
    if (unknown.length === 0) return;
    console.warn(`warning: ${gap} in a preview. Not known, and not counted: ${firstFew(unknown)}.`);
    // Reading an unknown value through Pulumi's view has it list the policy as one that could not run.
    for (const { props } of resources) JSON.stringify(props);
}

function remedyFor(buffers: Buffer[]): string {
    const grows = buffers.some((buffer) => buffer.sizes.some((size) => growthOf(buffer, size)));
    const levels = "desiredCount or a scheduled window";
    return grows ? `maxCount, which headroom, rebalancing or a management group can reach, or ${levels}` : levels;
}

/** Its messages name no argument that can be secret, so it need not wait for the stamp as `bufferPolicy` does. */
const bufferBudget = resourcePolicy(
    { name: "buffer-budget", description: "One buffer's peak monthly cost is no more than a ceiling.", config },
    isBuffer,
    (resource, budget) => overBudget(`Buffer "${resource.name}"`, [resource], budget),
);

const stackBudget = stackPolicy(
    { name: "stack-budget", description: "The peak monthly cost of all buffers is no more than a ceiling.", config },
    (resources, budget) => overBudget("The stack", resources.filter(isBuffer), budget),
);

export const spendPolicies: Policies = [bufferBudget, stackBudget];

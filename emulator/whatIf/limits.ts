import type { Failure, Size } from "../../provider/declaration/declaration";
import { sum } from "../../provider/planning/apportion";
import { vmsIn } from "../scenario";
import type { MarketShape } from "./offers";
import { choicesIn, type Question } from "./question";

/** A what-if within these ends in minutes at worst, in 512 MB of heap. */
export const LIMITS = {
    ticks: 120_000,
    /** In one trace. */
    samples: 110_000,
    offered: 1_000_000,
    lots: 200_000,
    vms: 20_000,
    starts: 1_000_000,
    /** A step is a tick or a point of demand. Each goes through all the rows and all the VMs. */
    rowSteps: 1_500_000,
    vmSteps: 150_000_000,
    /** How many calls a buffer makes depends on the market, so this one is counted during the run. */
    calls: 6_000_000,
} as const;

const USUAL_ZONES = 3;

/** The limits that the question exceeds before it is run. */
export function limitsPassed(question: Question): Failure[] {
    const { declaration, markets, demand, scenario, duration, period } = question;
    const zones = Math.max(USUAL_ZONES, ...(scenario.regions ?? []).map((region) => region.zones));
    const drawn = markets.flatMap(({ market }) => {
        const { lots, offered } = supplyOf(market, duration);
        const pools = (choicesIn(declaration).length * zones) / USUAL_ZONES;
        return { lots: lots * pools, offered: offered * pools };
    });
    const peak = ({ sku }: Size): number =>
        Math.max(0, ...demand.filter((point) => point.sku === sku).map(({ running }) => running));
    const lightest = ({ fallbacks = [] }: Size): number => Math.min(1, ...fallbacks.map(({ weight = 1 }) => weight));
    const vms = sum(declaration.sizes.map((size) => Math.ceil(peak(size) / lightest(size)))) + vmsIn(scenario);
    const hang = scenario.faults?.findIndex(({ effect }) => effect === "hang") ?? -1;
    const checks: [passed: boolean, property: string, reason: string][] = [
        [
            duration / period > LIMITS.ticks,
            "duration",
            `comes to more than ${LIMITS.ticks} ticks. Shorten it, or lengthen tick.`,
        ],
        [
            drawn.some(({ lots, offered }) => offered > LIMITS.offered || lots > LIMITS.lots),
            "market",
            `offers more than ${LIMITS.offered} instances or ${LIMITS.lots} lots in each zone. Use "ample", lengthen meanGap, or lower the counts of a trace.`,
        ],
        [
            vms > LIMITS.vms,
            "demand",
            `and scenario.vms come to ${vms} VMs, and the limit is ${LIMITS.vms}. Scale the levels and the demand down together.`,
        ],
        [
            vms <= LIMITS.vms && vms * stepsOf(question) > LIMITS.vmSteps,
            "demand",
            `comes to ${vms} VMs over ${stepsOf(question)} ticks and points, and the limit of their product is ${LIMITS.vmSteps}. Shorten duration, or lengthen tick.`,
        ],
        [
            startsIn(demand) > LIMITS.starts,
            "demand",
            `starts more than ${LIMITS.starts} VMs in all. Give it fewer or smaller rises.`,
        ],
        [
            hang >= 0,
            `scenario.faults[${hang}].effect`,
            'cannot be "hang" in a simulation, where nothing would release the call. Use "drop" or "lose-reply".',
        ],
    ];
    return checks.filter(([passed]) => passed).map(([, property, reason]) => ({ property, reason }));
}

/** @param rows The buffer's rows, and the reservations that the scenario starts with. */
export function rowLimitPassed(question: Question, rows: number): Failure | undefined {
    if (rows * stepsOf(question) <= LIMITS.rowSteps) return undefined;
    return {
        property: "buffer",
        reason: `comes to ${rows} rows over ${stepsOf(question)} ticks and points of demand, and the limit of their product is ${LIMITS.rowSteps}. Shorten duration, lengthen tick, or declare fewer subscriptions.`,
    };
}

/** What one pool's market offers in all, or about that where it is drawn. */
function supplyOf(market: MarketShape, duration: number): { lots: number; offered: number } {
    if ("dryFor" in market) return { lots: 0, offered: 0 };
    if ("steps" in market) {
        const rises = market.steps
            .map(([, count], n) => count - (market.steps[n - 1]?.[1] ?? 0))
            .filter((by) => by > 0);
        return { lots: rises.length, offered: sum(rises) };
    }
    const [gap, lot] =
        "meanGap" in market ? [market.meanGap, market.meanLot + 1] : [2 * market.meanSpell, market.count];
    const lots = Math.max(1, duration / gap);
    return { lots, offered: lots * lot };
}

function stepsOf({ duration, period, demand }: Question): number {
    return Math.ceil(duration / period) + demand.length;
}

function startsIn(demand: Question["demand"]): number {
    const before = new Map<string, number>();
    let starts = 0;
    for (const { sku, running } of demand) {
        starts += Math.max(0, running - (before.get(sku) ?? 0));
        before.set(sku, running);
    }
    return starts;
}

import type { Size } from "../declaration/declaration";
import { HIDDEN } from "../declaration/secrets";
import { heldCostOf, HOURS_PER_MONTH, peakOf, toCents, type Peak } from "../planning/cost";
import { demandsOf } from "../planning/demands";
import { unpack } from "../planning/layout";
import { held, weighted } from "../planning/rows";
import { totalAt } from "../planning/shares";
import { HOUR } from "../runtime/clock";
import type { BufferState } from "../state/state";
import { play } from "./outcome";

/** What the autopilot goes on to do with no further deployment. */

/** A scheduled window that is open or still to come. */
export interface WindowPlan {
    from: string;
    until: string;
    /** Over all rows. */
    level: number;
    /** While it is open. `maxCount` can make it less than the level, and surplus more. */
    held: number;
    /** Given back as it opens. */
    release: number;
    monthlyCost?: number;
    /** In dollars, for the hours that are left of it. */
    totalCost?: number;
    /** What is held once it has closed, and how much of that no approval gives back before the next. */
    heldAfter: number;
    surplusAfter: number;
    monthlyCostAfter?: number;
}

export interface Forecast {
    windows: WindowPlan[];
    /** Surplus is in it. */
    peak: Peak;
}

/** Plays each of a size's windows out in turn, on what the deployment leaves. */
export function forecastOf(deployed: BufferState, size: Size, now: number, hidesDates = false): Forecast {
    const layout = unpack(deployed.placements);
    const rows = demandsOf(deployed).find((demand) => demand.size.sku === size.sku)?.rows ?? [];
    let state: BufferState = { ...deployed, sizes: [size], rows };
    const holding = ({ rows }: BufferState, cause: Peak["cause"] = "held"): Peak => {
        return { count: weighted(rows, held), monthlyCost: heldCostOf(deployed, rows), cause };
    };

    const peaks = [holding(state)];
    const ahead = (size.schedule ?? []).filter(({ until }) => now < Date.parse(until));
    ahead.sort((a, b) => Date.parse(a.from) - Date.parse(b.from));
    const windows = ahead.map(({ from, until, desiredCount }, index): WindowPlan => {
        const [opens, closes] = [Math.max(now, Date.parse(from)), Date.parse(until)];
        const open = play(state, opens).state;
        const closed = play(open, closes).state;
        const [before, during, after] = [holding(state), holding(open, "schedule"), holding(closed, "schedule")];
        // What a window gives back as it opens is counted there, also where it opens as this one closes.
        const isFollowed = Date.parse(ahead[index + 1]?.from ?? "") === closes;
        state = isFollowed ? open : closed;
        peaks.push(during, after);
        const months = (closes - opens) / HOUR / HOURS_PER_MONTH;
        return {
            ...(hidesDates ? { from: HIDDEN, until: HIDDEN } : { from, until }),
            level: totalAt(deployed, layout, size, desiredCount),
            held: during.count,
            release: Math.max(0, before.count - during.count),
            monthlyCost: during.monthlyCost,
            totalCost: during.monthlyCost && toCents(during.monthlyCost * months),
            heldAfter: after.count,
            surplusAfter: isFollowed ? 0 : weighted(closed.rows, (row) => Math.max(0, held(row) - row.targetCount)),
            monthlyCostAfter: after.monthlyCost,
        };
    });
    // Only a deployment ends a pause.
    if (!deployed.paused) peaks.push(peakOf(deployed, layout, size, now));
    const height = ({ count, monthlyCost }: Peak): number => monthlyCost ?? count;
    // An unknown price of a fallback makes the peak unknown, however little is held now.
    const unpriced = size.fallbacks && peaks.findLast(({ monthlyCost }) => monthlyCost === undefined);
    return { windows, peak: unpriced ?? peaks.reduce((a, b) => (height(b) > height(a) ? b : a)) };
}

import { sum } from "../../provider/planning/apportion";
import { DAY, HOUR } from "../../provider/runtime/clock";
import type { UseHistory } from "./history";

/** Advice is meant to hold for this long. */
export const HORIZON = 30 * DAY;

const WEEK = 7 * DAY;
const MOST_WEEKS = 4;

/** A smaller rise, as a part of the peak, is left to the margin. */
const LEAST_GROWTH = 0.1;

/**
 * How far the peak would rise within {@link HORIZON}, if both the mean and the peak rose from each of the last weeks
 * to the next. Otherwise 0.
 */
export function growthOf({ use, hours, stepMs, peak }: UseHistory): number {
    const totals = Array.from(hours, (_, step) => sum(use.map((row) => row[step]!)));
    const length = Math.round(WEEK / stepMs);
    // The first reading comes a little after the window opens, which must not cost a whole week.
    const count = Math.min(MOST_WEEKS, Math.floor(totals.length / length + 0.05));
    const weeks = Array.from({ length: count }, (_, index) => {
        const end = totals.length - (count - 1 - index) * length;
        const [counts, known] = [
            totals.slice(Math.max(0, end - length), end),
            hours.slice(Math.max(0, end - length), end),
        ];
        return { mean: sum(counts) / counts.length, peak: Math.max(...counts), knownMs: sum([...known]) * HOUR };
    });
    const [first, last] = [weeks[0], weeks.at(-1)];
    if (!first || !last || count < 3 || weeks.some(({ knownMs }) => knownMs < WEEK / 2)) return 0;
    if (weeks.slice(1).some((week, index) => week.mean <= weeks[index]!.mean || week.peak <= weeks[index]!.peak))
        return 0;
    const growth = ((last.peak - first.peak) * HORIZON) / ((count - 1) * WEEK);
    return growth < LEAST_GROWTH * peak ? 0 : Math.ceil(growth);
}

import type { Size } from "../../provider/declaration/declaration";
import { millis } from "../../provider/declaration/durations";
import { sum } from "../../provider/planning/apportion";
import { isApproved } from "../../provider/planning/surplus";
import { HOUR } from "../../provider/runtime/clock";
import type { UseHistory } from "./history";
import type { SizeRows } from "./rows";

/** In instance-hours of the first choice. */
export interface Outcome {
    /** Held with no VM on it. */
    idleHours: number;
    /** VMs that ran with no reserved instance. */
    exposedHours: number;
}

/** Use is stored as 32-bit floats, and weights make fractions of it. */
export const ROUNDING = 0.01;

/**
 * What these arguments would give if the logged use came again. It errs on the careful side twice: an instance is
 * paid for from the moment that it is wanted, and covers a VM only once the assumed wait has passed.
 */
export function replay(size: Size, rows: SizeRows, history: UseHistory): Outcome {
    const { hours, use, period } = history;
    const shares = rows.sharesUnder(size);
    const scaleDown = isApproved(size, period.to) ? size.scaleDown : undefined;
    const keptMs = scaleDown ? millis(scaleDown.after ?? "PT0S") : Infinity;
    const follows = size.bufferMode === "free-headroom";
    const none = new Float32Array(hours.length);
    const counts = (index: number, used: Float32Array): Float32Array => {
        const least = scaleDown ? 0 : rows.rows[index]!.held;
        return used.map((count) => Math.max(least, shares[index]! + count));
    };
    const paidFor = use.map((used, index) => counts(index, follows ? highest(used, stepsIn(keptMs, history)) : none));

    // The floor and `maxCount` bind the total, and are shared out in proportion.
    const heldNow = sum(rows.rows.map(({ held }) => held));
    const ceiling = Math.max(size.maxCount ?? Infinity, scaleDown ? 0 : heldNow);
    const floor = Math.min(scaleDown?.floor ?? 0, heldNow);
    const totals = new Float64Array(hours.length);
    for (const row of paidFor) for (let step = 0; step < row.length; step++) totals[step]! += row[step]!;
    const scales = totals.map((all) => (all === 0 ? 1 : Math.min(ceiling, Math.max(floor, all)) / all));

    const outcome = { idleHours: 0, exposedHours: 0 };
    use.forEach((used, index) => {
        const paid = paidFor[index]!;
        const arrived = follows ? counts(index, followedUse(used, keptMs, history)) : paid;
        for (let step = 0; step < used.length; step++) {
            const exposed = used[step]! - Math.min(arrived[step]!, paid[step]!) * scales[step]!;
            outcome.idleHours += hours[step]! * Math.max(0, paid[step]! * scales[step]! - used[step]!);
            if (exposed > ROUNDING) outcome.exposedHours += hours[step]! * exposed;
        }
    });
    return outcome;
}

/**
 * For each step, the use that a row with free headroom has caught up with. A purchase arrives only if it is wanted for
 * the whole wait, and at the earliest one step after the reading that asked for it.
 * @param keptMs How long surplus is kept.
 */
export function followedUse(use: Float32Array, keptMs: number, history: UseHistory): Float32Array {
    const wait = stepsIn(history.refills.assumedWaitHours * HOUR, history);
    const wanted = highest(
        use.map((count) => -count),
        wait,
    ).map((count) => -count);
    const kept = highest(wanted, stepsIn(keptMs, history));
    return kept.map((_, step) => kept[Math.max(0, step - 1)]!);
}

function stepsIn(ms: number, { stepMs }: UseHistory): number {
    return Math.ceil(ms / stepMs);
}

/** For each step, the highest of its own value and those of so many steps before it. */
function highest(values: Float32Array, before: number): Float32Array {
    const result = new Float32Array(values.length);
    const falling = new Int32Array(values.length);
    for (let step = 0, first = 0, end = 0; step < values.length; step++) {
        while (end > first && values[falling[end - 1]!]! <= values[step]!) end--;
        falling[end++] = step;
        if (falling[first]! < step - before) first++;
        result[step] = values[falling[first]!]!;
    }
    return result;
}

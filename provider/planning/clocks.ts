import { DEFAULT_TIMING, type Timing } from "../declaration/declaration";
import { millis } from "../declaration/durations";
import type { RunContext } from "../protocol/runContext";
import { MINUTE } from "../runtime/clock";
import type { Backoff, Row } from "../state/state";

/** The present, and a draw in [0, 1) for jitter. Rows that share a draw come due together. */
export interface Moment {
    now: number;
    draw: number;
}

function after(waitMs: number, timing: Timing, { now, draw }: Moment): number {
    return now + Math.round(waitMs * (1 + timing.jitter * (2 * draw - 1)));
}

/** Takes the place of a step of 0 where a try at every tick would do harm, or could not succeed. */
const CAUTIOUS_WAIT = 15 * MINUTE;

function backoffStep(timing: Timing, index: number, cautious: boolean): number {
    const steps = timing.timeBackoff;
    const step = millis(steps[Math.min(index, steps.length - 1)] ?? timing.maxBackoff);
    return Math.min(millis(timing.maxBackoff), step === 0 && cautious ? CAUTIOUS_WAIT : step);
}

/**
 * @param runs Runs in a row that gained nothing, this one included. 0 after a gain.
 * @param cautious Whether a step of 0 means {@link CAUTIOUS_WAIT}.
 */
export function capacityBackoff(timing: Timing, runs: number, moment: Moment, cautious = false): Backoff {
    const waitMs = backoffStep(timing, Math.max(0, runs - 1), cautious);
    return { until: after(waitMs, timing, moment), waitMs, runs };
}

/** @param previous The backoff after the last fault of the same kind. */
export function faultBackoff(timing: Timing, previous: Backoff | undefined, moment: Moment, retryAfterMs = 0): Backoff {
    const waitMs = Math.min(millis(timing.maxBackoff), 2 * (previous?.waitMs ?? 0) || backoffStep(timing, 0, true));
    const runs = (previous?.runs ?? 0) + 1;
    if (retryAfterMs > waitMs / 2) return { until: moment.now + retryAfterMs, waitMs, runs, exact: true };
    return { until: after(waitMs, timing, moment), waitMs, runs };
}

/** The next read: soon for a row in trouble, and ever later for a calm one. */
export function nextCheckOf(
    row: Row,
    timing: Timing,
    calm: boolean,
    moment: Moment,
): Pick<Row, "intervalMs" | "nextCheck"> {
    const grown = calm ? Math.min(millis(timing.maxInterval), row.intervalMs * timing.growthFactor) : 0;
    const intervalMs = Math.round(Math.max(millis(timing.minInterval), grown));
    return { intervalMs, nextCheck: after(intervalMs, timing, moment) };
}

/**
 * Whether this is the tick nearest to the end of a wait, so that jitter never costs a whole tick. A wait of under half
 * a period is over by the next tick anyway, and is kept to the letter.
 */
export function reached(end: number, waitMs: number, now: number, { periodMs }: RunContext): boolean {
    return now >= end - (waitMs < periodMs / 2 ? 0 : Math.min(periodMs, waitMs) / 2);
}

/** Whether the row is read at every tick, however close ticks are. A longer `minInterval` than the default is obeyed. */
export function isTriedAtEveryTick({ backoff, intervalMs }: Row): boolean {
    return backoff?.waitMs === 0 && intervalMs <= millis(DEFAULT_TIMING.minInterval);
}

/** A person's run and a forced tick do not wait. */
export function mayAttempt({ backoff }: { backoff?: Backoff }, now: number, run: RunContext): boolean {
    if (!backoff || run.forced || !run.unattended) return true;
    // With no wait, a clock that is a little behind the last run's must not cost a tick.
    if (backoff.waitMs === 0 && !backoff.exact) return true;
    return reached(backoff.until, backoff.exact ? 0 : backoff.waitMs, now, run);
}

import { isDeepStrictEqual } from "node:util";
import type { Size } from "../../provider/declaration/declaration";
import { sum } from "../../provider/planning/apportion";
import { HOURS_PER_MONTH, hourlyPriceOf, toCents } from "../../provider/planning/cost";
import { held, weighted } from "../../provider/planning/rows";
import { maxCountOf, totalAt } from "../../provider/planning/shares";
import { HOUR } from "../../provider/runtime/clock";
import { withoutUndefined } from "../../provider/state/state";
import { ADVISED_ARGUMENTS, type Changes, type Figures, type Option, type SizeAdvice } from "./advice";
import { growthOf, HORIZON } from "./growth";
import type { UseHistory } from "./history";
import { windowsAhead } from "./levels";
import { notesOn, tooLittleHistory } from "./notes";
import { type Evidence, expectedPeaks, fixedLevel, headrooms } from "./proposals";
import { type Outcome, replay } from "./replay";
import type { SizeRows } from "./rows";

/** Less would miss a weekly peak. */
export const LEAST_DAYS = 7;

/** With a larger part of the period missing from the log, nothing is given back. */
const MOST_MISSING = 0.2;

/** Headroom depends on future purchases, so it must cut the fixed level's idle hours by this much. */
const HEADROOM_ADVANTAGE = 0.25;

/** A declaration that covers the use stays, unless a change cuts the idle instances by this part of what is held. */
const LEAST_SAVING = 0.1;

/** Replays the declaration and the proposals on one size's history, and chooses among them. */
export function recommend(buffer: string, rows: SizeRows, history: UseHistory | undefined, now: number): SizeAdvice {
    const { state, size, layout } = rows;
    const hours = sum([...(history?.hours ?? [])]);
    const missingHours = history
        ? Math.max(0, (now - history.period.from) / HOUR - hours - history.scheduled.hours)
        : 0;
    const about = {
        ...{ buffer, sku: size.sku, location: state.location, emulated: state.emulated },
        history: {
            fromUtc: history && new Date(history.period.from).toISOString(),
            untilUtc: new Date(now).toISOString(),
            days: tenths(hours / 24),
            missingDays: tenths(missingHours / 24),
        },
    };
    if (!history || about.history.days < LEAST_DAYS)
        return {
            ...about,
            verdict: "too-little-history",
            notes: [tooLittleHistory(about.history, history, LEAST_DAYS)],
        };

    const isPatchy = missingHours > MOST_MISSING * (hours + missingHours);
    const window = windowsAhead(size, now).find(
        ({ from, desiredCount }) =>
            now < Date.parse(from) && Date.parse(from) < now + HORIZON && desiredCount > size.desiredCount,
    );
    const evidence = { rows, history, growth: growthOf(history), mayRelease: !isPatchy && !window };
    const hourlyPrice = priceOf(rows, history);
    const figuresOf = ({ idleHours, exposedHours }: Outcome): Figures => ({
        ...{ idleHours: tenths(idleHours), exposedHours: tenths(exposedHours), meanIdle: tenths(idleHours / hours) },
        monthlyIdleCost: hourlyPrice && toCents((hourlyPrice * idleHours * HOURS_PER_MONTH) / hours),
    });
    const optionOf = (name: Option["name"], proposed: Size): Option => ({
        ...{ name, bufferMode: proposed.bufferMode, level: totalAt(state, layout, proposed) },
        ...figuresOf(replay(proposed, rows, history)),
        changes: changesBetween(size, proposed),
    });

    const declared = optionOf("declared", size);
    // A window's level means something else in the other mode.
    const mayUse = (mode: Size["bufferMode"]): boolean =>
        mode === size.bufferMode || windowsAhead(size, now).length === 0;
    const isUsed = history.peak > 0;
    const fixed = isUsed && mayUse("fixed-pool") ? optionOf("fixed", fixedLevel(evidence)) : undefined;
    const [headroom] = (isUsed && mayUse("free-headroom") && history.refills.count > 0 ? headrooms(evidence) : [])
        .map((proposed) => optionOf("headroom", proposed))
        .sort((a, b) => a.exposedHours - b.exposedHours || a.idleHours - b.idleHours);
    const chosen = choose({ declared, fixed, headroom }, evidence);

    const refills = history.refills;
    return withoutUndefined({
        ...about,
        verdict: chosen === declared ? "keep" : "change",
        ...{ peak: tenths(history.peak), hourlyPrice, logged: figuresOf(history.logged) },
        refills: {
            ...refills,
            longestWaitHours: tenths(refills.longestWaitHours),
            assumedWaitHours: tenths(refills.assumedWaitHours),
        },
        options: [declared, fixed, headroom].filter((option) => option !== undefined),
        recommended: chosen.name,
        monthlySaving: hourlyPrice && toCents((declared.monthlyIdleCost ?? 0) - (chosen.monthlyIdleCost ?? 0)),
        changes: chosen.changes,
        notes: notesOn({ ...evidence, ...about.history, declared, chosen, hourlyPrice, isPatchy, window }),
    });
}

function choose(options: { declared: Option; fixed?: Option; headroom?: Option }, evidence: Evidence): Option {
    const { declared, fixed, headroom } = options;
    const { rows, history } = evidence;
    const follows = declared.bufferMode === "free-headroom";
    // Where a full row hid the peak, it hid the rises too.
    const mayFollow = follows || !history.fullAtPeak.includes(true);
    const advantage = ({ meanIdle, level }: Option): number =>
        follows ? 0 : Math.max(HEADROOM_ADVANTAGE * meanIdle, LEAST_SAVING * level, 1);
    const isBetter = (one: Option, other: Option): boolean =>
        one.exposedHours <= other.exposedHours && one.meanIdle <= other.meanIdle - advantage(other);
    const best = headroom && (!fixed || (mayFollow && isBetter(headroom, fixed))) ? headroom : fixed;
    if (!best || Object.keys(best.changes).length === 0) return declared;

    const most = follows ? maxCountOf(rows.state, rows.layout, rows.size) : declared.level;
    const isOutgrown = evidence.growth > 0 && most < sum(expectedPeaks(evidence));
    const saved = declared.meanIdle - best.meanIdle;
    const isWorthIt = saved >= Math.max(1, LEAST_SAVING * weighted(rows.stored, held));
    return declared.exposedHours > 0 || isOutgrown || isWorthIt ? best : declared;
}

/** For one weighted instance, over the choices as they are held now. */
function priceOf({ state, size, stored }: SizeRows, history: UseHistory): number | undefined {
    const first = hourlyPriceOf(state, size.sku) ?? history.hourlyPrice;
    const holding = stored.filter(held);
    if (!holding.some(({ fallbackFor }) => fallbackFor)) return first;
    const costs = holding.map(
        (row) => held(row) * ((row.fallbackFor ? hourlyPriceOf(state, row.sku, row.location) : first) ?? NaN),
    );
    return sum(costs) / weighted(holding, held) || undefined;
}

function changesBetween(declared: Size, proposed: Size): Changes {
    const changed = ADVISED_ARGUMENTS.filter((name) => !isDeepStrictEqual(declared[name], proposed[name]));
    return Object.fromEntries(changed.map((name) => [name, proposed[name] ?? null]));
}

function tenths(value: number): number {
    return Math.round(value * 10) / 10;
}

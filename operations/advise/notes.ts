import { millis } from "../../provider/declaration/durations";
import { sum } from "../../provider/planning/apportion";
import { counted, firstFew, groupBy } from "../../provider/planning/collections";
import { HOUR } from "../../provider/runtime/clock";
import type { Note, Option, SizeAdvice } from "./advice";
import { peakOf, type UseHistory } from "./history";
import { levelsCovering, type Window, windowsAhead } from "./levels";
import { type Evidence, expectedPeaks, isUnobserved, whole } from "./proposals";
import { isScarce } from "./refills";

/** What a reader must know to judge the advice. */

interface Findings extends Evidence, Pick<SizeAdvice["history"], "days" | "missingDays"> {
    declared: Option;
    chosen: Option;
    hourlyPrice?: number;
    /** Too much of the period is missing. */
    isPatchy: boolean;
    /** A higher level that is about to start. */
    window?: Window;
}

type Messages = Record<string, string | false | null | undefined>;

const DAYS_FOR_MONTHLY_PEAK = 28;

export function tooLittleHistory(
    { days }: SizeAdvice["history"],
    history: UseHistory | undefined,
    least: number,
): Note {
    const had = !history
        ? "The log has no reading of this size in the period."
        : `The log has ${counted(days, "day")} of use${history.scheduled.hours > 0 ? " outside schedule windows" : ""}.`;
    return {
        code: "too-little-history",
        message: `${had} Advice needs ${least} days, to see a whole week. Keep the autopilot running, or give an earlier --since.`,
    };
}

export function notesOn(findings: Findings): Note[] {
    const messages = { ...onRisk(findings), ...onUse(findings), ...onSchedule(findings), ...onLog(findings) };
    return Object.entries(messages).flatMap(([code, message]) => (message ? [{ code, message }] : []));
}

function onRisk({ history: { refills, peak }, chosen, declared, rows }: Findings): Messages {
    const { changes } = chosen;
    const isLower = chosen.bufferMode === declared.bufferMode && chosen.level < declared.level;
    const givesBack = changes.scaleDown ?? (isLower && changes.scaleDown !== null && rows.size.scaleDown);
    const wait = `${refills.stillShort ? "at least " : ""}${counted(Math.max(1, Math.round(refills.longestWaitHours)), "hour")}`;
    return {
        "gives-back":
            givesBack &&
            "Capacity that is given back may not be had again. Keep what a failover or a planned launch needs: the log does not show it.",
        moves:
            chosen.name === "fixed" &&
            Boolean(changes.scaleDown) &&
            (changes.maxCount ?? 0) > chosen.level &&
            "Some rows grow while others shrink. The buffer buys first, so maxCount is above the level.",
        scarce:
            isScarce(refills) &&
            `A zone ${refills.stillShort ? "is short, and one has been" : "was short"} for ${wait}. ` +
                "The options are replayed as if their levels were filled. Expect that to take as long, or add fallbacks.",
        "no-refill":
            refills.count === 0 &&
            peak > 0 &&
            "No purchase succeeded in this period, so the time that a refill takes is unknown, and no headroom is proposed.",
        paused: rows.state.paused && "The buffer is paused, so it buys and releases nothing until that is removed.",
    };
}

function onUse(findings: Findings): Messages {
    const { rows, history, growth, chosen } = findings;
    const { peak, logged, period } = history;
    if (peak === 0) {
        return {
            unused: "Nothing ran on this size. If it is not held for a failover, retire it: set desiredCount to 0, with a scaleDown whose floor is 0.",
        };
    }
    const levels = levelsCovering(expectedPeaks({ history, growth: 0 }), rows, period.to);
    const unobserved = levels.filter((level) => level.declared > 0 && isUnobserved(level, findings));
    const zones = [...groupBy(rows.rows.keys(), (index) => rows.rows[index]!.zone)].map(
        ([zone, indexes]) => `${zone}: ${whole(sum(indexes.map((index) => peakOf(history.use[index]!))))}`,
    );
    return {
        "hidden-use":
            history.fullAtPeak.includes(true) &&
            `A reservation was full at its peak, and one was full for ${counted(Math.ceil(logged.fullHours), "hour")} in all. ` +
                "VMs that Azure refused, or that went elsewhere, are not in the log, so the real peak may be higher. " +
                (chosen.name === "declared"
                    ? "Raise the level if teams were turned away."
                    : "Run advise again after a week at the new level."),
        growing: growth > 0 && `Use rose every week. The proposals allow for ${growth} more within 30 days.`,
        "uneven-zones":
            chosen.changes.zoneWeights &&
            `The zones peaked unevenly (${firstFew(zones)}), so the level is split to match. Keep the present split if a zone must be able to take over for another.`,
        unobserved:
            unobserved.length > 0 &&
            `Nothing ran, or use cannot be read, in ${firstFew(unobserved.map(({ subscriptionId = "some rows" }) => subscriptionId))}. No level is lowered there.`,
    };
}

function onSchedule({ rows: { size }, history: { scheduled, period }, window, chosen }: Findings): Messages {
    const ahead = windowsAhead(size, period.to);
    // Its dates may be a secret.
    const nameOf = (one: Window): string => `schedule[${size.schedule?.indexOf(one)}]`;
    const level = chosen.changes.desiredCount ?? 0;
    const overtaken = ahead.find(({ desiredCount }) => desiredCount >= size.desiredCount && desiredCount < level);
    return {
        "past-window":
            scheduled.hours > 0 &&
            `${counted(Math.ceil(scheduled.hours), "hour")} in schedule windows are left out. Use peaked at ${whole(scheduled.peak)} there, ` +
                `and ${counted(whole(scheduled.exposedHours), "VM-hour")} had no reserved instance.`,
        "window-ahead":
            ahead.length > 0 &&
            (window
                ? `${nameOf(window)} raises the level within 30 days, so nothing is given back, and bufferMode stays.`
                : "A schedule window is open or to come, so bufferMode stays."),
        "window-too-low":
            overtaken &&
            `${nameOf(overtaken)} has a level of ${overtaken.desiredCount}, below the advised ${level}. Raise it too.`,
    };
}

function onLog({ rows, history, days, missingDays, isPatchy, hourlyPrice }: Findings): Messages {
    const intervalHours = millis(rows.size.maxInterval) / HOUR;
    const group = rows.state.placedIn ? "subscription" : "shard";
    return {
        gaps:
            missingDays > 0 &&
            `The log lacks the use of ${counted(missingDays, "day")}, which may have had a higher peak.` +
                (isPatchy ? " That is too much to give anything back." : ""),
        "short-history":
            days + missingDays < DAYS_FOR_MONTHLY_PEAK - 1 &&
            "The history is under four weeks, and may lack a monthly peak.",
        "rare-readings":
            intervalHours > 1 &&
            `Use is read as rarely as every ${counted(Math.round(intervalHours), "hour")}, so a shorter peak may be missing. Set maxInterval: "15m" to see those.`,
        estimated:
            history.isEstimate &&
            `Each ${group}'s use is estimated from hourly samples and the zones' totals. VMs beyond what was held are shared among the fullest ${group}s.`,
        "unknown-price":
            hourlyPrice === undefined &&
            "The price is unknown. Set hourlyPrice on the size and its fallbacks to see the cost.",
    };
}

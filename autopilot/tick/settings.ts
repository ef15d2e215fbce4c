import { parseDuration } from "../../provider/declaration/durations";
import type { Thresholds } from "../alerts/conditions";
import { parseSchedule, SCHEDULE_VARIABLE } from "./schedule";

export interface Settings extends Thresholds {
    /**
     * Milliseconds between ticks. A row is served by the tick nearest to the time it falls due.
     * @default the period of `BUFFER_SCHEDULE`, or 5 minutes
     */
    periodMs?: number;
}

/**
 * The given settings, with the missing ones from the environment.
 * @param warn Told of a variable that cannot be used. Its default applies, since a typing error must not stop top-ups.
 */
export function settingsFrom(given: Settings, env: NodeJS.ProcessEnv, warn: (message: string) => void): Settings {
    function variable<T>(name: string, wanted: string, parse: (text: string) => T | undefined): T | undefined {
        const text = env[name]?.trim();
        const value = text ? parse(text) : undefined;
        if (text && value === undefined) warn(`${name} is ignored, because it is not ${wanted}.`);
        return value;
    }
    return {
        periodMs: given.periodMs ?? periodOf(env[SCHEDULE_VARIABLE]?.trim(), warn),
        shortAfterMs:
            given.shortAfterMs ?? variable("CAPACITY_BUFFER_SHORT_AFTER", "a duration such as 6h", durationIn),
        idleBudget:
            given.idleBudget ??
            variable("CAPACITY_BUFFER_IDLE_BUDGET", "dollars a month, such as 5000", (text) =>
                /^\$?\d+(,\d{3})*(\.\d+)?$/.test(text) ? Number(text.replace(/[$,]/g, "")) : undefined,
            ),
    };
}

/** Milliseconds, or undefined for anything but a duration of 0 or more. */
export function durationIn(text: string): number | undefined {
    const ms = text.trim() === "0" ? 0 : parseDuration(text.trim());
    return ms !== undefined && ms >= 0 ? ms : undefined;
}

function periodOf(schedule: string | undefined, warn: (message: string) => void): number | undefined {
    try {
        return schedule ? parseSchedule(schedule).periodMs : undefined;
    } catch (error) {
        warn(`${(error as Error).message} Ticks are taken to be 5 minutes apart.`);
        return undefined;
    }
}

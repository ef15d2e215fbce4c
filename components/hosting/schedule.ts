import { CronPattern } from "croner";
import { z } from "zod";

export interface JobSchedule {
    /** Six fields, for `BUFFER_SCHEDULE`. */
    ncrontab: string;
    /** Five fields, for Container Apps. */
    cron: string;
    longestGapMinutes: number;
}

const DAY_MINUTES = 24 * 60;

/** NCRONTAB has no names such as `@hourly`, and no `L`, `H`, `#` or `?`. */
const PLAIN = /^([\d*,/-]+ ){4,5}[\d*,/-]+$/;

/** A schedule that a Container Apps job can run, and whose missed ticks an alert can detect. */
export const SCHEDULE = z
    .unknown()
    .optional()
    .transform((given = "0 */5 * * * *", context): JobSchedule => {
        const refuse = (reason: string): never => {
            context.addIssue({ code: "custom", message: reason });
            return z.NEVER;
        };
        const text = typeof given === "string" ? given.trim().replace(/\s+/g, " ") : "";
        const parsed = parse(text);
        if (!parsed)
            return refuse('is not an NCRONTAB expression. Give one such as "0 */5 * * * *", as a plain string.');
        const { second, minute, hour, day, month, dayOfWeek } = parsed;
        if (valuesOf(second).join() !== "0") {
            return refuse("has seconds, and a Container Apps job starts on a whole minute. Make the first field 0.");
        }
        if (![...day, ...month, ...dayOfWeek].every(Boolean)) {
            return refuse(
                "leaves out whole days, which the alert would take for a stop. Make the last three fields *.",
            );
        }
        if (!PLAIN.test(text))
            return refuse("has names or signs that Container Apps does not read. Use digits and * , - / only.");

        const starts = valuesOf(hour).flatMap((h) => valuesOf(minute).map((m) => 60 * h + m));
        const gaps = starts.map((start, index) => (starts[index + 1] ?? DAY_MINUTES + (starts[0] ?? 0)) - start);
        const cron = text.split(" ").slice(-5).join(" ");
        return { ncrontab: `0 ${cron}`, cron, longestGapMinutes: Math.max(...gaps) };
    });

/** A parsed field has a flag for each value that it could take. */
function valuesOf(flags: number[]): number[] {
    return flags.flatMap((flag, value) => (flag ? value : []));
}

function parse(text: string): CronPattern | undefined {
    try {
        // NCRONTAB takes a step such as 5/15.
        return new CronPattern(text, undefined, { sloppyRanges: true });
    } catch {
        return undefined;
    }
}

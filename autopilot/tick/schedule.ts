import { Cron } from "croner";

export const SCHEDULE_VARIABLE = "BUFFER_SCHEDULE";

export const DEFAULT_SCHEDULE = "0 */5 * * * *";

export interface Schedule {
    /** The first time after this one. */
    next(after: number): number;
    /** The shortest gap between two ticks, so that no row is served a long gap early. */
    periodMs: number;
}

/** NCRONTAB, in UTC: six fields with seconds first, or five without. */
export function parseSchedule(text: string, now = Date.now()): Schedule {
    const refuse = (problem: string): never => {
        throw new Error(
            `The schedule "${text}" (--schedule or ${SCHEDULE_VARIABLE}) ${problem}. Give second, minute, hour, day, ` +
                `month and weekday, such as "${DEFAULT_SCHEDULE}".`,
        );
    };
    // An env file leaves the quotes on, and NCRONTAB also takes the names of days and months in full.
    const fields = text
        .replace(/["']/g, "")
        .replace(/([a-z]{3})[a-z]+/gi, "$1")
        .trim()
        .split(/\s+/);
    if (fields.length !== 5 && fields.length !== 6) refuse("does not have five or six fields");
    let cron: Cron;
    let coming: number[];
    try {
        // Unlike cron, NCRONTAB wants both the day and the weekday to match, and takes a step such as 5/15.
        cron = new Cron(fields.join(" "), { utcOffset: 0, domAndDow: true, sloppyRanges: true });
        coming = cron.nextRuns(12, new Date(now)).map(Number);
    } catch (error) {
        return refuse(`is not valid: ${(error as Error).message.replace(/^CronPattern: |\.$/g, "")}`);
    }
    if (coming.length < 2) refuse("never comes");
    return {
        next: (after) => Number(cron.nextRun(new Date(after))),
        periodMs: Math.min(...coming.slice(1).map((time, index) => time - coming[index]!)),
    };
}

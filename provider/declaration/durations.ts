import { Duration, type DurationLikeObject } from "luxon";
import { cached } from "../cached";

const UNITS: [RegExp, DurationLikeObject][] = [
    [/^(milliseconds?|msecs?|ms)$/i, { milliseconds: 1 }],
    [/^(seconds?|secs?|s)$/i, { seconds: 1 }],
    [/^(minutes?|mins?|m)$/i, { minutes: 1 }],
    [/^(hours?|hrs?|h)$/i, { hours: 1 }],
    [/^(days?|d)$/i, { days: 1 }],
    [/^(weeks?|w)$/i, { weeks: 1 }],
    [/^(years?|yrs?|y)$/i, { days: 365.25 }],
];

/** Milliseconds, or undefined for text that is no duration. ISO 8601's months and years have no fixed length. */
export function parseDuration(text: string): number | undefined {
    const iso = Duration.fromISO(text.toUpperCase());
    if (iso.isValid) return iso.months || iso.years || !/\d/.test(text) ? undefined : iso.toMillis();
    const [, amount, name = ""] = /^(-?\d{0,20}\.?\d{1,20}) *([a-z]+)$/i.exec(text) ?? [];
    const unit = UNITS.find(([names]) => names.test(name))?.[1];
    return unit && Number(amount) * Duration.fromObject(unit).toMillis();
}

/** Many tools read `6M` as six months, and `6m` as six minutes. */
export function couldMeanMonths(value: unknown): boolean {
    return typeof value === "string" && /^(\d*\.)?\d+ *M$/.test(value.trim());
}

/** The one spelling that is stored, so that respelling a duration is no change. */
export function formatDuration(milliseconds: number): string {
    return Duration.fromMillis(milliseconds).shiftTo("hours", "minutes", "seconds").toISO();
}

/** Such as "1 day, 12 hours". What is no duration, such as the stand-in for a secret, stays as it is. */
export function durationInWords(stored: string): string {
    const duration = Duration.fromISO(stored, { locale: "en" });
    if (!duration.isValid) return stored;
    return duration.shiftTo("days", "hours", "minutes", "seconds").toHuman({ showZeros: false });
}

const parsed = new Map<string, number>();

/** The length of a duration from a validated declaration. */
export function millis(duration: string): number {
    return cached(parsed, duration, () => Duration.fromISO(duration).toMillis());
}

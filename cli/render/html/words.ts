import { Duration } from "luxon";
import type { Total } from "../../../operations/report/charges";
import type { Figures } from "../../../operations/report/figures";
import type { Span } from "../../../operations/report/timeline";

/** How the page spells figures. It is the same in every locale and time zone. */

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const DOLLARS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const PERCENT = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 1 });

export const UNKNOWN = "unknown";

export function count(value: number | undefined): string {
    return value === undefined ? UNKNOWN : (value < 10 ? SMALL : WHOLE).format(value);
}

export function cost({ hours, cents, unpricedHours }: Total): string {
    if (unpricedHours === 0) return DOLLARS.format(cents / 100);
    return unpricedHours === hours ? UNKNOWN : `at least ${DOLLARS.format(cents / 100)}`;
}

export function percent(part: number, whole: number): string {
    if (whole === 0) return "–";
    // A share that is not exactly 0 or 100 percent is never rounded to it.
    if (part > 0 && part / whole < 0.001) return "<0.1%";
    return part < whole && part / whole > 0.999 ? ">99.9%" : PERCENT.format(part / whole);
}

export function minute(time: number): string {
    return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}

/** A duration in its two largest units. */
export function lengthOf({ from, to }: Span): string {
    const seconds = Math.max(1, Math.round((to - from) / 1000));
    const parts = Duration.fromObject({ seconds }).shiftTo("days", "hours", "minutes", "seconds").toObject();
    const largest = Object.entries(parts).filter(([, value]) => value > 0);
    return Duration.fromObject(Object.fromEntries(largest.slice(0, 2)), { locale: "en-US" }).toHuman();
}

/** A buffer's name, with its stack's where the report has several. */
export function bufferName(
    { stacks }: Pick<Figures, "stacks">,
    { stack, name }: { stack: string; name: string },
): string {
    return stacks.length > 1 ? `${stack}: ${name}` : name;
}

export function zoneName(zone: string | undefined): string {
    return !zone ? "regional" : /^\d+$/.test(zone) ? `zone ${zone}` : zone;
}

const CAUSES = new Map([
    ["capacity", "Azure had no capacity"],
    ["quota", "Not enough vCPU quota"],
    ["capped", "At the declared ceiling (maxCount)"],
    ["paused", "Buying was paused"],
    ["repairing", "A reservation was being repaired"],
    ["error", "An error"],
    ["pending", "Not yet topped up"],
]);

export function causeName(cause: string): string {
    return CAUSES.get(cause) ?? cause;
}

import { Info } from "luxon";
import * as v from "../../provider/declaration/values";

/** Dates with a time of day, as spreadsheets and monitoring tools spell them. */

export type DateOrder = "monthFirst" | "dayFirst";

const MONTHS = Info.months("long", { locale: "en-US" }).map((name) => name.toLowerCase());
const DATE = /^(\w{1,9}?)[-/. ]+(\w{1,9}?)[-/., ]+(\d{1,4})(?:[, T]+(\d\d?)(:[\d:.]+)\s*(?:([AP])M)?(.*))?$/i;

/** Whether the text is a date such as 01/02/2027, which needs an order to be read. */
export function needsOrder(text: string): boolean {
    return /^\d\d?[-/.] ?\d\d?[-/.] ?\d\d/.test(text);
}

/** In milliseconds. Undefined if the text is no date. */
export function dateIn(text: string, order: DateOrder): number | undefined {
    const iso = isoOf(text, order) ?? text;
    const date = /^\d{4}-/.test(iso) ? v.instant.safeParse(iso).data : undefined;
    return date === undefined ? undefined : Date.parse(date);
}

function isoOf(text: string, order: DateOrder): string | undefined {
    const [, first, second = "", third = "", hour, minutes, half, offset] = DATE.exec(text) ?? [];
    if (first === undefined || (half && Number(hour) > 12)) return undefined;
    const isMonthFirst = /\D/.test(first) || (!/\D/.test(second) && order === "monthFirst");
    const [year, month, day] = /^\d{4}$/.test(first)
        ? [first, second, third]
        : [third.length === 2 ? `20${third}` : third, ...(isMonthFirst ? [first, second] : [second, first])];
    const named = MONTHS.findIndex((name) => month!.length >= 3 && name.startsWith(month!.toLowerCase())) + 1;
    const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
    const two = (part: unknown): string => String(part).padStart(2, "0");
    return `${year}-${two(named || month)}-${two(day)}${hour ? ` ${two(hours)}${minutes}${offset}` : ""}`;
}

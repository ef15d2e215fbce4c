import { DateTime } from "luxon";
import { DAY } from "../../../provider/runtime/clock";

/** A date as a file spells it. It has both times if it can be read in either order, and they may be the same. */
export interface SpeltDate {
    text: string;
    row: number;
    monthFirst?: number;
    dayFirst?: number;
}

const ORDERS = ["monthFirst", "dayFirst"] as const;
export type DateOrder = (typeof ORDERS)[number];

const LONGEST_PERIOD = 31 * DAY;

const UTC = { zone: "utc", locale: "en-US" };
const TIME_OF_DAY = /[\sT]+\d{1,2}:\d\d.*$/i;
const EITHER_ORDER = /^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)$/;
const ONE_ORDER = [
    "yyyy M d",
    ...["d MMM", "d MMMM", "MMM d", "MMMM d"].flatMap((day) => [`${day} yyyy`, `${day} yy`]),
];

/** A spreadsheet counts days from this one, and shows the count in a cell that has lost its format. */
const SPREADSHEET_EPOCH = Date.UTC(1899, 11, 30);

/** Undefined if the text is no date. */
export function spell(text: string, row: number): SpeltDate | undefined {
    const day = text.replace(TIME_OF_DAY, "");
    const [, first, second, year] = (EITHER_ORDER.exec(day) ?? []).map(Number);
    const at = (month?: number, day?: number): number | undefined =>
        year === undefined
            ? timeOf(text)
            : millis(DateTime.fromObject({ year: year < 100 ? 2000 + year : year, month, day }, UTC));
    const [monthFirst, dayFirst] = [at(first, second), at(second, first)];
    return (monthFirst ?? dayFirst) === undefined ? undefined : { text, row, monthFirst, dayFirst };
}

function timeOf(text: string): number | undefined {
    if (/^[4-6]\d{4}(?:[.,]0+)?$/.test(text)) return SPREADSHEET_EPOCH + parseInt(text) * DAY;
    const iso = /^\d{4}-?\d\d-?\d\d/.test(text) ? millis(DateTime.fromISO(text.replace(" ", "T"), UTC)) : undefined;
    const words = text.replace(TIME_OF_DAY, "").replace(/[\s,./-]+/g, " ");
    return iso ?? ONE_ORDER.map((format) => millis(DateTime.fromFormat(words, format, UTC))).find(Boolean);
}

function millis(time: DateTime): number | undefined {
    return time.isValid ? time.toMillis() : undefined;
}

/**
 * The order of one file's dates. Any day after the 12th shows it, and so do the billing periods that the dates are in.
 * Without either, dates with slashes are taken as Azure writes them, and `assumedFor` is the first of those.
 */
export function orderOf(dates: SpeltDate[], periodEnds: SpeltDate[]): { order: DateOrder; assumedFor?: SpeltDate } {
    const monthFirst = dates.find((date) => date.dayFirst === undefined);
    const dayFirst = dates.find((date) => date.monthFirst === undefined);
    const remedy = "Save dates as YYYY-MM-DD, or use the file as Azure wrote it.";
    if (monthFirst && dayFirst) {
        throw new Error(
            `The date "${monthFirst.text}" in row ${monthFirst.row} has the month first, and "${dayFirst.text}" ` +
                `in row ${dayFirst.row} has the day first. ${remedy}`,
        );
    }
    if (monthFirst || dayFirst) return { order: dayFirst ? "dayFirst" : "monthFirst" };
    const open = dates.filter((date) => date.monthFirst !== date.dayFirst);
    const ends = periodEnds.flatMap((end) => [end.monthFirst, end.dayFirst]).filter((end) => end !== undefined);
    const inPeriod = (time = NaN): boolean => ends.some((end) => time <= end && time >= end - LONGEST_PERIOD);
    const [order, other] = ORDERS.filter((order) => open.every((date) => inPeriod(date[order])));
    if (order && !other) return { order };

    const respelt = open.find(({ text }) => !text.includes("/"));
    if (respelt) {
        throw new Error(
            `The date "${respelt.text}" in row ${respelt.row} could have the day or the month first. ${remedy}`,
        );
    }
    return { order: "monthFirst", assumedFor: open[0] };
}

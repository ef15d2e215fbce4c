import { parse } from "csv-parse/sync";
import { isDeepStrictEqual } from "node:util";
import { parseDuration } from "../../provider/declaration/durations";
import { DAY, HOUR, MINUTE, SECOND } from "../../provider/runtime/clock";
import { LIMITS } from "./limits";
import type { Trace } from "./offers";
import { dateIn, type DateOrder, needsOrder } from "./traceDates";

/** Reads a CSV of times and counts, as spreadsheets and monitoring tools save it. */

interface Line {
    record: string[];
    info: { lines: number };
}

interface Columns {
    /** One column, or those of the date and the time of day. */
    time: number[];
    count: number;
    /** What a plain number in the time column counts, where its heading says. */
    unitMs?: number;
}

interface Sample {
    line: number;
    at: number;
    /** `at` is a date, and not a time since the start. */
    isDate: boolean;
    count: number;
}

const UNITS: [RegExp, number][] = [
    [/\b(ms|milliseconds?)\b/, 1],
    [/\b(s|secs?|seconds?)\b/, SECOND],
    [/\b(mins?|minutes?)\b/, MINUTE],
    [/\b(h|hrs?|hours?)\b/, HOUR],
    [/\bdays?\b/, DAY],
];

/** A larger plain number is a Unix time: in seconds, or from a thousand times this on in milliseconds. */
const LEAST_UNIX_TIME = 1e9;

/** Throws an error that names the line and the remedy. */
export function readTrace(text: string): Trace {
    const { lines, delimiter } = linesOf(text);
    const first = lines[0]?.record ?? [];
    const hasHeading = first.every((cell) => !/^[-+]?\d|^P(T?\d)/i.test(cell));
    const data = hasHeading ? lines.slice(1) : lines;
    if (data.length === 0) throw new Error("It has no samples. Give a time and a count on each line.");
    if (data.length > LIMITS.samples)
        throw new Error(
            `It has more than the limit of ${LIMITS.samples} samples. Keep only those that change the count.`,
        );
    if (!hasHeading && first.slice(2).some(Boolean))
        throw new Error('It has more than two columns. Add a heading that names "time" and "count".');
    const columns = hasHeading ? columnsIn(first) : { time: [0], count: 1 };
    // A comma in a count that has no quotes would otherwise cut it short.
    const long = data.find(({ record }) => record.slice(first.length).some(Boolean));
    if (long)
        throw new Error(
            `Line ${long.info.lines} has more cells than the heading or the first line. Quote or remove the extra separator.`,
        );
    const samplesIn = (order: DateOrder): Sample[] => data.map((line) => sampleIn(line, columns, order, delimiter));
    const open = data.filter((line) => needsOrder(timeCell(line, columns)));
    // A day after the 12th shows the order. On a single day it makes no difference.
    const fits = (order: DateOrder): number => open.filter((line) => dateIn(timeCell(line, columns), order)).length;
    const lead = fits("monthFirst") - fits("dayFirst");
    const trace = traceOf(samplesIn(lead < 0 ? "dayFirst" : "monthFirst"));
    if (open.length > 0 && lead === 0 && !isDeepStrictEqual(trace, traceOf(samplesIn("dayFirst"))))
        throw new Error(
            `The date in line ${open[0]!.info.lines} could have the day or the month first. Save dates as YYYY-MM-DD.`,
        );
    return trace;
}

function linesOf(text: string): { lines: Line[]; delimiter: string } {
    // Excel writes and obeys a first line such as `sep=;`.
    const body = text.replace(/^\ufeff?"?sep=.*/i, "");
    const firstLine = /^[^#\r\n]*[^#\s].*/m.exec(body)?.[0] ?? "";
    // Where another sign separates the cells, a comma may be part of a number.
    const delimiter = ["\t", ";"].find((sign) => firstLine.includes(sign)) ?? ",";
    const lines = parse(body, {
        delimiter,
        record_delimiter: ["\r\n", "\n", "\r"],
        ...{ bom: true, trim: true, info: true, comment: "#", comment_no_infix: true, relax_column_count: true },
        ...{ skip_empty_lines: true, skip_records_with_empty_values: true, to: LIMITS.samples + 2 },
    }) as unknown as Line[];
    return { lines, delimiter };
}

function columnsIn(heading: string[]): Columns {
    const names = heading.map((name) => name.toLowerCase().replace(/_/g, " "));
    const named = (pattern: RegExp, except = -1): number[] =>
        names.flatMap((name, index) => (index !== except && pattern.test(name) ? index : []));
    const isPair = named(/./).length === 2;
    const times = named(/time|date|\b(at|after|utc|offset|elapsed|seconds?|minutes?|hours?|days?)\b/);
    const dateAndTime = [...named(/^date\b/), ...named(/^time\b/)];
    const isSplit = !isPair && times.length === 2 && dateAndTime.length === 2;
    const time = times.length === 1 || isSplit ? times[0] : isPair ? 0 : undefined;
    const counts = named(isPair ? /./ : /\b(count|free|available|capacity|instances|value)\b/, time);
    if (time === undefined || counts.length !== 1)
        throw new Error(
            'Its heading must name one column "time" and one "count", with a comma, semicolon or tab between.',
        );
    return {
        time: isSplit ? dateAndTime : [time],
        count: counts[0]!,
        unitMs: UNITS.find(([pattern]) => pattern.test(names[time] ?? ""))?.[1],
    };
}

function timeCell({ record }: Line, { time }: Columns): string {
    return time.map((index) => record[index]).join(" ");
}

function sampleIn(from: Line, columns: Columns, order: DateOrder, delimiter: string): Sample {
    const [line, time, count = ""] = [from.info.lines, timeCell(from, columns), from.record[columns.count]];
    const refuse = (what: string, value: string, remedy: string): never => {
        throw new Error(`Line ${line} has the ${what} ${JSON.stringify(value.slice(0, 40))}. ${remedy}`);
    };
    const twoWays = "That could be thousands or a decimal. Save it with no separator of thousands, or fewer decimals.";
    // Semicolons go with a decimal comma.
    if (delimiter !== ";" && /^[1-9]\d{0,2},\d{3}$/.test(time)) refuse("time", time, twoWays);
    if (/^[1-9]\d{0,2}\.000$/.test(count)) refuse("count", count, twoWays);
    return {
        line,
        ...(timeIn(time, columns.unitMs, order) ??
            refuse(
                "time",
                time,
                /^[\d.,]+$/.test(time)
                    ? 'Name its unit in the heading, such as "minutes", or in each line, such as "5m". A spreadsheet\'s dates count "days".'
                    : 'Give a date such as "2027-01-31 06:00", a Unix time, or the time since the start, such as "90m".',
            )),
        count: countIn(count) ?? refuse("count", count, "Give a whole number from 0 up."),
    };
}

function timeIn(text: string, unitMs: number | undefined, order: DateOrder): Pick<Sample, "at" | "isDate"> | undefined {
    if (/^\d{1,15}([.,]\d+)?$/.test(text)) {
        const number = Number(text.replace(",", "."));
        if (number >= LEAST_UNIX_TIME && (unitMs !== 1 || number >= 1000 * LEAST_UNIX_TIME))
            return { at: number < 1000 * LEAST_UNIX_TIME ? number * SECOND : number, isDate: true };
        return unitMs === undefined && number > 0 ? undefined : { at: number * (unitMs ?? 0), isDate: false };
    }
    const date = dateIn(text, order);
    const at = date ?? parseDuration(text);
    return at === undefined ? undefined : { at, isDate: date !== undefined };
}

function countIn(text: string): number | undefined {
    const whole = text.replace(/\.0+$|,0{1,2}$/, "");
    const digits = /^[1-9]\d{0,2}([,'\s]\d{3})+$/.test(whole) ? whole.replace(/\D/g, "") : whole;
    return /^\d{1,15}$/.test(digits) ? Number(digits) : undefined;
}

function traceOf(samples: Sample[]): Trace {
    const other = samples.find(({ isDate }) => isDate !== samples[0]!.isDate);
    if (other) throw new Error(`Line ${other.line} mixes dates with times since the start. Use one kind of time.`);
    samples.sort((a, b) => a.at - b.at);
    const clash = samples.findIndex(({ at, count }, n) => at === samples[n - 1]?.at && count !== samples[n - 1]?.count);
    if (clash >= 0) {
        throw new Error(
            `Lines ${samples[clash - 1]!.line} and ${samples[clash]!.line} have the same time and different counts. ` +
                "Give each size and zone a file of its own.",
        );
    }
    const start = samples[0]!.at;
    const end = samples.at(-1)!.at;
    const lastGap = end - (samples.findLast(({ at }) => at < end)?.at ?? end);
    const changes = samples.filter(({ count }, n) => count !== samples[n - 1]?.count);
    return { steps: changes.map(({ at, count }) => [at - start, count]), length: end - start + lastGap };
}

import { parse } from "csv-parse/sync";
import { parseDuration } from "../../provider/declaration/durations";
import * as v from "../../provider/declaration/values";
import { DAY, HOUR, MINUTE, SECOND } from "../../provider/runtime/clock";
import { LIMITS } from "./limits";
import type { Trace } from "./offers";

/** Reads a CSV of times and counts, as spreadsheets and monitoring tools save it. */

interface Line {
    record: string[];
    info: { lines: number };
}

interface Columns {
    time: number;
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
    const lines = linesOf(text);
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
    const columns = hasHeading ? columnsIn(first) : { time: 0, count: 1 };
    // A comma in a count that has no quotes would otherwise cut it short.
    const long = data.find(({ record }) => record.slice(first.length).some(Boolean));
    if (long)
        throw new Error(
            `Line ${long.info.lines} has more cells than the heading or the first line. Quote or remove the extra separator.`,
        );
    const samples = data.map((line) => sampleIn(line, columns));
    const other = samples.find(({ isDate }) => isDate !== samples[0]!.isDate);
    if (other) throw new Error(`Line ${other.line} mixes dates with times since the start. Use one kind of time.`);
    return traceOf(samples.sort((a, b) => a.at - b.at));
}

function linesOf(text: string): Line[] {
    // Excel writes and obeys a first line such as `sep=;`.
    const body = text.replace(/^\ufeff?"?sep=.*/i, "");
    const firstLine = /^[^#\r\n]*[^#\s].*/m.exec(body)?.[0] ?? "";
    return parse(body, {
        // Where another sign separates the cells, a comma may be part of a number.
        delimiter: ["\t", ";"].find((sign) => firstLine.includes(sign)) ?? ",",
        record_delimiter: ["\r\n", "\n", "\r"],
        ...{ bom: true, trim: true, info: true, comment: "#", comment_no_infix: true, relax_column_count: true },
        ...{ skip_empty_lines: true, skip_records_with_empty_values: true, to: LIMITS.samples + 2 },
    }) as unknown as Line[];
}

function columnsIn(heading: string[]): Columns {
    const names = heading.map((name) => name.toLowerCase().replace(/_/g, " "));
    const named = (pattern: RegExp, except = -1): number[] =>
        names.flatMap((name, index) => (index !== except && pattern.test(name) ? index : []));
    const isPair = named(/./).length === 2;
    const times = named(/time|date|\b(at|after|utc|offset|elapsed|seconds?|minutes?|hours?|days?)\b/);
    const time = times.length === 1 ? times[0] : isPair ? 0 : undefined;
    const counts = named(isPair ? /./ : /\b(count|free|available|capacity|instances|value)\b/, time);
    if (time === undefined || counts.length !== 1)
        throw new Error(
            'Its heading must name one column "time" and one "count", with a comma, semicolon or tab between.',
        );
    return { time, count: counts[0]!, unitMs: UNITS.find(([pattern]) => pattern.test(names[time] ?? ""))?.[1] };
}

function sampleIn({ record, info: { lines: line } }: Line, columns: Columns): Sample {
    const [time = "", count = ""] = [record[columns.time], record[columns.count]];
    const refuse = (what: string, value: string, remedy: string): never => {
        throw new Error(`Line ${line} has the ${what} ${JSON.stringify(value.slice(0, 40))}. ${remedy}`);
    };
    return {
        line,
        ...(timeIn(time, columns.unitMs) ??
            refuse(
                "time",
                time,
                /^[\d.,]+$/.test(time)
                    ? 'Name its unit in the heading, such as "minutes", or in each line, such as "5m".'
                    : 'Give a date such as "2027-01-31 06:00", a Unix time, or the time since the start, such as "90m".',
            )),
        count: countIn(count) ?? refuse("count", count, "Give a whole number from 0 up."),
    };
}

function timeIn(text: string, unitMs: number | undefined): Pick<Sample, "at" | "isDate"> | undefined {
    if (/^\d{1,15}([.,]\d+)?$/.test(text)) {
        const number = Number(text.replace(",", "."));
        if (number >= LEAST_UNIX_TIME && (unitMs !== 1 || number >= 1000 * LEAST_UNIX_TIME))
            return { at: number < 1000 * LEAST_UNIX_TIME ? number * SECOND : number, isDate: true };
        return unitMs === undefined && number > 0 ? undefined : { at: number * (unitMs ?? 0), isDate: false };
    }
    // The day and the month of 01/02/2027 could be either way round, so the year must come first.
    const iso = text.replace(
        /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?)(?=:))?/,
        (_, year: string, month: string, day: string, hour?: string) =>
            `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}${hour ? ` ${hour.padStart(2, "0")}` : ""}`,
    );
    const date = /^\d{4}-/.test(iso) ? v.instant.safeParse(iso).data : undefined;
    const at = date === undefined ? parseDuration(text) : Date.parse(date);
    return at === undefined ? undefined : { at, isDate: date !== undefined };
}

function countIn(text: string): number | undefined {
    const whole = text.replace(/\.0+$|,0{1,2}$/, "");
    const digits = /^[1-9]\d{0,2}([,'\s]\d{3})+$/.test(whole) ? whole.replace(/\D/g, "") : whole;
    return /^\d{1,15}$/.test(digits) ? Number(digits) : undefined;
}

function traceOf(samples: Sample[]): Trace {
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

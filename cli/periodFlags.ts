import { DateTime } from "luxon";
import type { Span } from "../operations/report/timeline";
import { timeFlag } from "./commands/log";

export interface PeriodFlags {
    since?: string;
    until?: string;
    month?: string;
}

/** After every separator has become a space. A year has four digits, so that `03/04` is never guessed at. */
const MONTH_FORMATS = ["yyyy M", "yyyyMM", "M yyyy", "MMMM yyyy", "MMM yyyy", "yyyy MMMM", "yyyy MMM"];

/** It ends no later than now: what has not happened yet costs nothing so far. */
export function windowOf({ since, until, month }: PeriodFlags, now: number): Span {
    if (month !== undefined) return monthFlag(month, now);
    const to = Math.min(now, until === undefined ? now : timeFlag("--until", until, now));
    const from = since === undefined ? timeFlag("--since", "30d", to) : timeFlag("--since", since, now);
    if (from >= to) throw new Error(`--since must be before ${to < now ? "--until" : "now"}, and is "${since}".`);
    return { from, to };
}

function monthFlag(text: string, now: number): Span {
    const current = DateTime.fromMillis(now, { zone: "utc" }).startOf("month");
    const words = text.replace(/[-/.,\s]+/g, " ").trim();
    const start = /^last( month)?$/i.test(words)
        ? current.minus({ months: 1 })
        : MONTH_FORMATS.map((format) => DateTime.fromFormat(words, format, { zone: "utc", locale: "en-US" })).find(
              ({ isValid }) => isValid,
          );
    if (!start) throw new Error(`--month must be a year and a month such as 2030-01, or "last", and is "${text}".`);
    if (start.toMillis() >= now) {
        throw new Error(`--month is "${text}", which has not begun. In UTC it is now ${current.toFormat("yyyy-MM")}.`);
    }
    return { from: start.toMillis(), to: Math.min(now, start.plus({ months: 1 }).toMillis()) };
}

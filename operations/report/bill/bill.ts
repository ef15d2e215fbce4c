import { sum } from "../../../provider/planning/apportion";
import { counted, firstFew, groupBy } from "../../../provider/planning/collections";
import { DAY } from "../../../provider/runtime/clock";
import { upsert } from "../account";
import type { Span } from "../timeline";
import { countOnce, type Overlap } from "./overlap";
import { dayOf, type Exports, type FileSummary } from "./readExports";
import type { Subject } from "./rowTable";

/** Billed amounts in one currency. */
export interface Amounts {
    currency: string;
    idleCost: number;
    idleHours: number;
    usedCost: number;
    usedHours: number;
}

export interface BilledReservation extends Amounts {
    /** Its ARM id, or its GUID if no idle row gives the id. */
    id: string;
    sku?: string;
    location?: string;
}

/** What Azure billed for capacity reservations. */
export interface Bill {
    files: FileSummary[];
    /** The days that have a row of any kind, with consecutive ones joined. */
    spans: Span[];
    /** One for each reservation and currency: by currency, and then the highest idle cost first. */
    reservations: BilledReservation[];
    /** What a reader should know about the figures. */
    notes: string[];
}

const NOTHING = { idleCost: 0, idleHours: 0, usedCost: 0, usedHours: 0 };

/** @param window The days that it touches are counted, and no others. */
export function billOf(exports: Exports, window: Span = { from: 0, to: Infinity }): Bill {
    const { files, reservationIds } = exports;
    const wanted = (time: number): boolean => dayOf(time) + DAY > window.from && dayOf(time) < window.to;
    const reservations = new Map<string, BilledReservation>();
    const lines = new Map<Subject, BilledReservation>();
    const lineOf = ({ reservation, currency, sku, location }: Subject): BilledReservation => {
        const id = reservationIds.get(reservation.toLowerCase()) ?? reservation;
        return upsert(reservations, `${currency} ${id}`.toLowerCase(), () => {
            return { id, sku, location, currency, ...NOTHING };
        });
    };

    let freeHours = 0;
    const overlap = countOnce(exports, wanted, ({ subject, hours, cost }) => {
        const line = upsert(lines, subject, () => lineOf(subject));
        line[subject.kind === "idle" ? "idleCost" : "usedCost"] += cost;
        line[subject.kind === "idle" ? "idleHours" : "usedHours"] += hours;
        if (cost === 0) freeHours += hours;
    });
    for (const same of groupBy(reservations.values(), ({ currency }) => currency).values()) {
        roundToTotal(same, "idleCost");
        roundToTotal(same, "usedCost");
    }
    const days = [...new Set(files.flatMap(({ days }) => days))].sort((a, b) => a - b);
    const billedDays = days.filter(wanted);
    if (days.length > 0 && billedDays.length === 0)
        throw new Error(`The cost exports have no row in the period asked for. They cover ${daysIn(spansOf(days))}.`);
    const absentDays = window.from > 0 ? Math.ceil((window.to - dayOf(window.from)) / DAY) - billedDays.length : 0;
    return {
        files,
        spans: spansOf(billedDays),
        reservations: [...reservations.values()].sort(
            (a, b) =>
                a.currency.localeCompare(b.currency, "en") ||
                b.idleCost - a.idleCost ||
                b.usedCost - a.usedCost ||
                a.id.localeCompare(b.id, "en"),
        ),
        notes: [
            ...(absentDays > 0 ? [`The files have no row for ${counted(absentDays, "day")} of the period.`] : []),
            ...notesOn(files, overlap, freeHours),
        ],
    };
}

/** Rounds to cents that add up to the rounded total. The lines nearest to half a cent take the difference. */
function roundToTotal(lines: Amounts[], figure: "idleCost" | "usedCost"): void {
    const parts = lines.map((line) => ({ line, exact: 100 * line[figure], cents: Math.round(100 * line[figure]) }));
    const missing = Math.round(sum(parts.map(({ exact }) => exact))) - sum(parts.map(({ cents }) => cents));
    const step = Math.sign(missing);
    parts.sort((a, b) => step * (b.exact - b.cents - (a.exact - a.cents)));
    for (const [index, { line, cents }] of parts.entries())
        line[figure] = (cents + (index < Math.abs(missing) ? step : 0)) / 100;
}

/** From the bill's first day to its last, or to `end`. Undefined if it has no day before that. */
export function periodOf({ spans }: Bill, end: number): Span | undefined {
    const [first, last] = [spans[0], spans.at(-1)];
    return first && last && first.from < end ? { from: first.from, to: Math.min(end, last.to) } : undefined;
}

/** One sum for each currency. */
export function totalsOf(lines: Amounts[]): Amounts[] {
    return [...groupBy(lines, ({ currency }) => currency)].map(([currency, same]) => {
        const of = (figure: Exclude<keyof Amounts, "currency">): number => sum(same.map((line) => line[figure]));
        return {
            currency,
            ...{ idleCost: of("idleCost"), idleHours: of("idleHours") },
            ...{ usedCost: of("usedCost"), usedHours: of("usedHours") },
        };
    });
}

/** The bill's sums. Files with no reservation in them give 0 in their own currency. */
export function currencyTotalsOf({ reservations, files }: Bill): Amounts[] {
    const nothing = files.flatMap(({ currency }) => (currency ? [{ currency, ...NOTHING }] : []));
    return totalsOf(reservations.length > 0 ? reservations : nothing);
}

/** An export may have been set up without the columns that show use, or hours. */
export function knownIn({ files }: Bill): { use: boolean; hours: boolean } {
    return { use: files.every(({ showsUse }) => showsUse), hours: files.every(({ showsHours }) => showsHours) };
}

export function isoDay(time: number): string {
    return new Date(time).toISOString().slice(0, 10);
}

/** Such as "2027-03-01 to 2027-03-31, 2027-05-01". */
export function daysIn(spans: Span[]): string {
    return firstFew(spans.map(({ from, to }) => [...new Set([from, to - DAY])].map(isoDay).join(" to ")));
}

function spansOf(days: number[]): Span[] {
    const spans: Span[] = [];
    for (const day of days) {
        const last = spans.at(-1);
        if (last?.to === day) last.to += DAY;
        else spans.push({ from: day, to: day + DAY });
    }
    return spans;
}

function notesOn(files: FileSummary[], { repeated, replaced, added }: Overlap, freeHours: number): string[] {
    const about = (those: FileSummary[], note: string): string | false =>
        those.length > 0 && `${firstFew(those.map(({ path }) => path))}: ${note}`;
    const assumed = files.filter(({ assumedDate }) => assumedDate);
    return [
        about(
            files.filter(({ rows }) => rows === 0),
            "no rows below the header.",
        ),
        about(
            files.filter(({ showsUse }) => !showsUse),
            "no AdditionalInfo or x_SkuDetails column, so the cost of reservations in use is unknown.",
        ),
        about(
            assumed,
            `dates such as ${assumed[0]?.assumedDate} were read with the month first, as Azure writes them.`,
        ),
        repeated > 0 && `Left out: ${counted(repeated, "row")} that another file has too.`,
        replaced > 0 && `Left out: ${counted(replaced, "row")} that a later run of the export has with other figures.`,
        added > 0 &&
            `In ${counted(added, "case")}, two files have different rows for one resource and day, and both are counted. ` +
                "That is right for parts of one export. If they are two runs of it, name only the later one.",
        freeHours > 0 &&
            `Billed at 0: ${counted(Math.ceil(freeHours), "VM hour")}. An actual cost export shows hours under a ` +
                "reserved instance or a savings plan that way. The amortized export has their cost.",
    ].filter((note) => note !== false);
}

import { nameOf, parseId } from "../../provider/azure/ids";
import { counted } from "../../provider/planning/collections";
import { sum } from "../../provider/planning/apportion";
import { toCents } from "../../provider/planning/cost";
import { type BilledReservation, currencyTotalsOf, daysIn, knownIn, totalsOf } from "../../operations/report/bill/bill";
import {
    type BillReport,
    type BufferComparison,
    idleDifference,
    isIdentified,
} from "../../operations/report/bill/comparison";
import type { Total } from "../../operations/report/charges";
import { count, UNKNOWN } from "./html/words";
import type { Section, Table, View } from "./view";

const CENTS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** What the terminal and the page say about the bill. A table has at most `mostLines` lines. */
export function billView(report: BillReport, mostLines = Infinity): View {
    const { comparison, reservations, notes } = report;
    const sections = comparison
        ? [comparisonSection(report, comparison.buffers), unownedSection(report, comparison.unowned)]
        : [reservationsSection(report, "Billed, by reservation", reservations.filter(isIdentified))];
    const unidentified = totalsOf(reservations.filter((line) => !isIdentified(line))).map(
        ({ usedCost, currency }) =>
            `Billed use of ${money(usedCost, currency)} is in the total and in no line: ` +
            "the files give only a GUID for a reservation that was never idle.",
    );
    return {
        headline: headlineOf(report),
        sections: [...sections, { title: "About these figures", notes: [...unidentified, ...notes] }]
            .filter(({ table, notes }: Section) => table || notes.length > 0)
            .map((section) => shortened(section, mostLines)),
    };
}

function headlineOf(report: BillReport): string {
    const { files, spans, reservations } = report;
    const read = `${counted(sum(files.map(({ rows }) => rows)), "row")} in ${counted(files.length, "file")}`;
    const source = spans.length > 0 ? `${daysIn(spans)} (UTC), from ${read}.` : `Read ${read}.`;
    if (reservations.length === 0) return `Nothing was billed for capacity reservations.\n${source}`;
    const totals = currencyTotalsOf(report).map(({ currency, idleCost, usedCost }) => {
        const used = knownIn(report).use ? money(usedCost, currency) : UNKNOWN;
        return `Billed for capacity reservations: ${money(idleCost, currency)} idle, ${used} in use.`;
    });
    return [...totals, source].join("\n");
}

function comparisonSection(report: BillReport, buffers: BufferComparison[]): Section {
    const known = knownIn(report);
    const someUseUnplaced = !report.reservations.every(isIdentified);
    const severalStacks = new Set(buffers.map(({ stack }) => stack)).size > 1;
    const rows = buffers.map((line) => {
        const { idle, used, complete } = line.estimated;
        const billed = (figure: "idleCost" | "usedCost", prefix = ""): string =>
            line.billed.map((amounts) => prefix + money(amounts[figure], amounts.currency)).join(" and ") || "no rows";
        const difference = idleDifference(line);
        return [
            `${severalStacks ? `${line.stack}: ` : ""}${line.buffer}${line.emulated ? " (emulated)" : ""}`,
            ...[billed("idleCost"), estimate(idle, complete)],
            difference === undefined ? "–" : `${difference > 0 ? "+" : ""}${money(difference, "USD")}`,
            ...[known.use ? billed("usedCost", someUseUnplaced ? "at least " : "") : UNKNOWN, estimate(used, complete)],
        ];
    });
    const figures = ["Idle, billed", "Idle, estimated", "Billed less estimated", "In use, billed", "In use, estimated"];
    const notes = [
        buffers.some(({ estimated }) => !estimated.complete) &&
            "The log lacks some hours of these days, or their use. An estimate leaves those out.",
        buffers.some(({ billed }) => billed.some(({ currency }) => currency !== "USD")) &&
            "Estimates are in US dollars, and are not converted.",
        buffers.some(({ billed }) => billed.length === 0) &&
            "A buffer has no rows if it was never idle, or if the files do not cover its subscriptions.",
    ];
    return {
        title: "Billed and estimated, by buffer, over the same days",
        table: tableOf(["Buffer"], figures, rows),
        notes: notes.filter((note) => note !== false),
    };
}

function unownedSection(report: BillReport, unowned: BilledReservation[]): Section {
    const totals = totalsOf(unowned).map(({ idleCost, currency }) => money(idleCost, currency));
    return {
        ...reservationsSection(report, "Billed for reservations that no buffer of these stacks owns", unowned),
        notes: [totals.length > 0 ? `Billed while idle, in all: ${totals.join(" and ")}.` : "None."],
    };
}

function reservationsSection(report: BillReport, title: string, lines: BilledReservation[]): Section {
    const known = knownIn(report);
    const rows = lines.map(({ id, sku = UNKNOWN, location = UNKNOWN, currency, ...amounts }) => {
        const parts = parseId(id);
        return [
            parts?.reservation
                ? `${parts.group}/${parts.reservation}\n${parts.subscriptionId}/${parts.resourceGroupName}`
                : nameOf(id),
            `${sku}\n${location}`,
            count(known.hours ? amounts.idleHours : undefined),
            money(amounts.idleCost, currency),
            known.use ? money(amounts.usedCost, currency) : UNKNOWN,
        ];
    });
    const figures = ["Idle hours, billed", "Idle, billed", "In use, billed"];
    return { title, table: tableOf(["Reservation", "Size"], figures, rows), notes: [] };
}

function tableOf(names: string[], figures: string[], rows: string[][]): Table | undefined {
    const columns = [...names.map((title) => ({ title })), ...figures.map((title) => ({ title, numeric: true }))];
    return rows.length > 0 ? { columns, rows } : undefined;
}

function shortened(section: Section, mostLines: number): Section {
    const { table, notes } = section;
    if (!table || table.rows.length <= mostLines) return section;
    return {
        ...section,
        table: { ...table, rows: table.rows.slice(0, mostLines) },
        notes: [`Add --json for the other ${count(table.rows.length - mostLines)}.`, ...notes],
    };
}

function estimate({ hours, cents, unpricedHours }: Total, complete: boolean): string {
    if (complete && unpricedHours === 0) return money(cents / 100, "USD");
    return unpricedHours === hours ? UNKNOWN : `at least ${money(cents / 100, "USD")}`;
}

function money(amount: number, currency: string): string {
    return `${CENTS.format(toCents(amount) || 0)} ${currency}`;
}

import { hash } from "node:crypto";
import { stat } from "node:fs/promises";
import { sum } from "../../../provider/planning/apportion";
import { counted } from "../../../provider/planning/collections";
import { DAY } from "../../../provider/runtime/clock";
import { upsert } from "../account";
import type { Column } from "./columns";
import { orderOf, spell, type SpeltDate } from "./dates";
import { exportFilesAt, type Header, withExportFile } from "./exportFile";
import { NumberReader } from "./numbers";
import { type FileDate, RowTable, type Subject } from "./rowTable";

export interface FileSummary {
    path: string;
    /** All of them, whether or not they concern a reservation. */
    rows: number;
    /** The start of each day that has a row, in order. */
    days: number[];
    /** That of its first row. */
    currency?: string;
    showsUse: boolean;
    showsHours: boolean;
    /** A date that was read with the month first, though nothing in the file shows the order. */
    assumedDate?: string;
}

/** What a set of cost exports says about capacity reservations. A row that is in two files is here twice. */
export interface Exports {
    files: FileSummary[];
    table: RowTable;
    subjects: Map<string, Subject>;
    /** ARM ids by GUID, as idle rows pair them. */
    reservationIds: Map<string, string>;
}

export async function readExports(
    filesOrFolders: string[],
    onProgress: (done: number, total: number) => void = () => undefined,
): Promise<Exports> {
    const paths = (await Promise.all(filesOrFolders.map(exportFilesAt))).flat();
    // A file that cannot be opened is reported when its turn comes.
    const sizes = await Promise.all(paths.map(async (path) => (await stat(path).catch(() => undefined))?.size ?? 0));
    const total = sum(sizes);
    const exports: Exports = { files: [], table: new RowTable(), subjects: new Map(), reservationIds: new Map() };
    for (const [index, path] of paths.entries()) {
        const before = sum(sizes.slice(0, index));
        const onBytes = (read: number): void => onProgress(before + read, Math.max(total, before + read));
        const summary = await withExportFile(path, onBytes, async ({ header, read }) => {
            const reader = new RecordReader(exports, header);
            await read((cells, row) => reader.add(cells, row));
            return reader.finish();
        });
        exports.files.push({ path, ...summary });
    }
    return exports;
}

const RESERVATION = /\/providers\/Microsoft\.Compute\/capacityReservationGroups\//i;

/** `AdditionalInfo` is JSON. Nearly all rows are of no interest, and a search is much quicker than parsing it. */
const detail = (name: string): RegExp => new RegExp(`"${name}"\\s*:\\s*"([^"]+)"`, "i");
const [GUID, SIZE, VM] = [detail("VMCapacityReservationId"), detail("ServiceType"), detail("VMName")];

/** How many records may wait for a number that shows the file's decimal mark. */
const LOOKAHEAD = 1000;

/** Turns the records of one file into rows of the table. */
class RecordReader {
    private readonly numbers: NumberReader;
    private readonly dates = new Map<string, FileDate & SpeltDate>();
    private readonly periodEnds = new Map<string, SpeltDate | undefined>();
    private readonly file: number;
    private waiting?: [cells: string[], row: number][] = [];
    private rows = 0;
    private currency?: string;

    constructor(
        private readonly exports: Exports,
        private readonly header: Header,
    ) {
        this.numbers = new NumberReader(header.delimiter === ",");
        this.file = exports.files.length;
    }

    add(cells: string[], row: number): void {
        if (!this.waiting) return this.take(cells, row);
        this.waiting.push([cells, row]);
        for (const column of ["cost", "price", "quantity"] as const) this.numbers.learn(this.cell(cells, column));
        if (this.numbers.decided || this.waiting.length === LOOKAHEAD) this.takeWaiting();
    }

    finish(): Omit<FileSummary, "path"> {
        this.takeWaiting();
        const dates = [...this.dates.values()];
        const periodEnds = [...this.periodEnds.values()].filter((end) => end !== undefined);
        const { order, assumedFor } = orderOf(dates, periodEnds);
        for (const date of dates) date.time = date[order] as number;
        const { details, reservation, quantity } = this.header.columns;
        return {
            rows: this.rows,
            days: [...new Set(dates.map(({ time }) => dayOf(time)))].sort((a, b) => a - b),
            currency: this.currency,
            showsUse: (details ?? reservation) !== undefined,
            showsHours: quantity !== undefined,
            assumedDate: assumedFor?.text,
        };
    }

    private takeWaiting(): void {
        for (const [cells, row] of this.waiting ?? []) this.take(cells, row);
        this.waiting = undefined;
    }

    private take(cells: string[], row: number): void {
        const { titles, delimiter } = this.header;
        if (cells.length !== titles.length) {
            if (cells.every((cell) => cell.trim() === "")) return;
            throw new Error(
                `Row ${row} has ${counted(cells.length, "cell")}, and the header has ${titles.length}. ` +
                    `It begins "${cells.join(delimiter).slice(0, 40)}". ` +
                    "The file is cut short, a value with a separator in it has lost its quotes, or the line ends change.",
            );
        }
        const resource = this.cell(cells, "resource");
        const date = this.dateIn(cells, row);
        if (!date) {
            // An empty row, a total, or the header of a part that was appended.
            if (!resource.includes("/")) return;
            throw this.refusal(cells, row, "date", "which is not a date. Save dates as YYYY-MM-DD");
        }
        this.rows++;
        this.currency ??= this.cell(cells, "currency").toUpperCase() || undefined;
        const periodEnd = this.cell(cells, "periodEnd");
        upsert(this.periodEnds, periodEnd, () => spell(periodEnd, row));

        const details = this.cell(cells, "details");
        const named = GUID.exec(details)?.[1] ?? this.cell(cells, "reservation").replace(/^null$/i, "");
        const isReservation = RESERVATION.test(resource);
        if (!isReservation && named === "") return;
        if (isReservation && named !== "") this.exports.reservationIds.set(named.toLowerCase(), resource);

        const kind = isReservation || /^unused$/i.test(this.cell(cells, "reservationStatus")) ? "idle" : "used";
        const reservation = isReservation ? resource : named;
        const currency = this.cell(cells, "currency").toUpperCase();
        if (!/^[A-Z]{3}$/.test(currency)) throw this.refusal(cells, row, "currency", "which is not a code such as USD");
        const key = `${kind} ${currency} ${reservation}`.toLowerCase();
        const subject = upsert(this.exports.subjects, key, (): Subject => {
            const location = this.cell(cells, "location").toLowerCase().replaceAll(" ", "") || undefined;
            return { kind, reservation, currency, sku: SIZE.exec(details)?.[1], location };
        });
        const identity = hashOf(`${key} ${resource} ${VM.exec(details)?.[1]}`.toLowerCase());
        const cost = this.numberIn(cells, row, "cost");
        this.exports.table.add({ subject, date, identity, hours: this.hoursIn(cells, row), cost });
    }

    private dateIn(cells: string[], row: number): FileDate | undefined {
        const text = this.cell(cells, "date");
        if (text !== "" && !this.dates.has(text)) {
            const spelt = spell(text, row);
            if (spelt) this.dates.set(text, { ...spelt, file: this.file, time: NaN });
        }
        return this.dates.get(text);
    }

    /** A refund or a correction has no quantity. Some agreements count in units of "10 Hours" or "100 Hours". */
    private hoursIn(cells: string[], row: number): number {
        if (/^(null)?$/i.test(this.cell(cells, "quantity"))) return 0;
        return this.numberIn(cells, row, "quantity") * (parseInt(this.cell(cells, "unit")) || 1);
    }

    private numberIn(cells: string[], row: number, column: Column): number {
        const value = this.numbers.read(this.cell(cells, column));
        if (typeof value === "string") throw this.refusal(cells, row, column, value);
        return value;
    }

    private cell(cells: string[], column: Column): string {
        const position = this.header.columns[column];
        return position === undefined ? "" : (cells[position] ?? "").trim();
    }

    private refusal(cells: string[], row: number, column: Column, problem: string): Error {
        const title = this.header.titles[this.header.columns[column] as number];
        return new Error(`In row ${row}, ${title} is "${this.cell(cells, column).slice(0, 60)}", ${problem}.`);
    }
}

export function dayOf(time: number): number {
    return Math.floor(time / DAY) * DAY;
}

/** 52 bits, which a number holds exactly. */
function hashOf(text: string): number {
    return parseInt(hash("sha256", text).slice(0, 13), 16);
}

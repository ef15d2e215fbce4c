import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { type Columns, columnsIn, missingFrom } from "./columns";

export interface Header {
    titles: string[];
    columns: Columns;
    delimiter: string;
    /** As a spreadsheet numbers it. */
    row: number;
}

export interface ExportFile {
    header: Header;
    /** Calls `onRecord` for each record below the header. None is kept. */
    read: (onRecord: (cells: string[], row: number) => void) => Promise<void>;
}

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN = { records: 30, bytes: 2 ** 16 };

/** Each read waits for another thread, which is slow on a busy machine. */
const READ_BYTES = 2 ** 18;

const LONGEST_ROW_MB = 1;
const LINE_ENDS = ["\r\n", "\n", "\r"];
const LINE_END = new RegExp(LINE_ENDS.join("|"), "g");

const CSV: Options = { bom: true, relax_quotes: true, relax_column_count: true };

/** How other files that Azure or a spreadsheet writes begin. */
const OTHER_FORMATS = {
    PAR1: "It is a Parquet file. Export it as CSV, plain or with gzip.",
    "PK\x03\x04": "It is a workbook or a zip file. Unpack it, or save it as CSV.",
    "{": "It is JSON, such as an export's manifest. Name the export's .csv or .csv.gz files.",
};

const GZIP = "\x1f\x8b";

/** The file itself, or a folder's exports at any depth: Azure writes each run's parts to a folder of their own. */
export async function exportFilesAt(path: string): Promise<string[]> {
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
    const names = (await readdir(path, { recursive: true })).filter((name) => /\.csv(\.gz)?$/i.test(name));
    if (names.length === 0) throw new Error(`The folder ${path} has no cost export: no .csv or .csv.gz file.`);
    return names.sort().map((name) => join(path, name));
}

/** Opens a CSV file, plain or gzipped, and finds its header. It is read once, so it may be a pipe. */
export async function withExportFile<T>(
    path: string,
    onBytes: (read: number) => void,
    work: (file: ExportFile) => Promise<T>,
): Promise<T> {
    const source = createReadStream(path, { highWaterMark: READ_BYTES });
    try {
        const stored = await peek(source);
        const { head, chunks } = startsWith(stored.head, GZIP) ? await peek(gunzipped(stored.chunks)) : stored;
        const header = headerIn(head);
        const read: ExportFile["read"] = (onRecord) =>
            readRecords(chunks, optionsFor(head, header), onRecord, () => onBytes(source.bytesRead));
        return await work({ header, read });
    } catch (cause) {
        throw new Error(`Cannot read the cost export ${path}. ${explain(cause as Error)}`, { cause });
    } finally {
        source.destroy();
    }
}

/** Each option costs the parser a tenth or more of its speed, so a file gets only those that its start shows a need for. */
function optionsFor(head: Buffer, { delimiter, row }: Header): Options {
    const text = head.toString("latin1").replaceAll("\0", "");
    const lineEnds = new Set(text.replace(/\r$/, "").match(LINE_END));
    const titles = text.split(LINE_END)[row - 1] ?? "";
    return {
        ...{ ...CSV, delimiter, from_line: row },
        record_delimiter: lineEnds.size > 1 ? LINE_ENDS : undefined,
        trim: titles.includes(`${delimiter} `) || titles.includes(` ${delimiter}`),
    };
}

async function readRecords(
    chunks: AsyncIterable<Buffer>,
    options: Options,
    onRecord: (cells: string[], row: number) => void,
    onChunk: () => void,
): Promise<void> {
    const headerRow = options.from_line as number;
    let row = headerRow - 1;
    let bytesInRow = 0;
    async function* watched(): AsyncIterable<Buffer> {
        for await (const chunk of chunks) {
            // A quote that is never closed would otherwise take the rest of the file into memory.
            if ((bytesInRow += chunk.length) > LONGEST_ROW_MB * 2 ** 20) {
                throw new Error(
                    `Row ${row + 1} is longer than ${LONGEST_ROW_MB} MB. A quote is not closed, or the line ends change there.`,
                );
            }
            yield chunk;
            onChunk();
        }
    }
    const write = (cells: string[], _: unknown, done: (error?: Error) => void): void => {
        bytesInRow = 0;
        try {
            if (++row > headerRow) onRecord(cells, row);
        } catch (error) {
            return done(error as Error);
        }
        done();
    };
    await pipeline(watched, parse(options), new Writable({ objectMode: true, write }));
}

/** The first bytes of a stream, and the whole stream with them. */
async function peek(stream: AsyncIterable<Buffer>): Promise<{ head: Buffer; chunks: AsyncIterable<Buffer> }> {
    const iterator = stream[Symbol.asyncIterator]();
    let head = Buffer.alloc(0);
    while (head.length < HEADER_WITHIN.bytes) {
        const next = await iterator.next();
        if (next.done) break;
        head = Buffer.concat([head, next.value]);
    }
    async function* chunks(): AsyncIterable<Buffer> {
        yield head;
        yield* { [Symbol.asyncIterator]: () => iterator };
    }
    return { head, chunks: chunks() };
}

function gunzipped(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const gunzip = createGunzip();
    return Readable.from(chunks, { objectMode: false })
        .on("error", (error) => gunzip.destroy(error))
        .pipe(gunzip);
}

function startsWith(bytes: Buffer, start: string): boolean {
    return bytes.toString("latin1", 0, start.length) === start;
}

/** A spreadsheet may have changed the separator, and a person may have put a title above the header. */
function headerIn(head: Buffer): Header {
    if (head.length === 0) throw new Error("It is empty. Download it again.");
    const other = Object.entries(OTHER_FORMATS).find(([start]) => startsWith(head, start));
    if (other) throw new Error(other[1]);

    let best: Header | undefined;
    const missingIn = (header?: Header): string[] => missingFrom(header?.columns ?? {});
    for (const delimiter of DELIMITERS) {
        const on_record = (titles: string[], { lines }: { lines: number }): string[] => {
            const header = { titles, columns: columnsIn(titles), delimiter, row: lines };
            if (missingIn(header).length < missingIn(best).length) best = header;
            return titles;
        };
        const lenient = { trim: true, record_delimiter: LINE_ENDS, skip_records_with_error: true };
        parseAll(head, { ...CSV, ...lenient, delimiter, to: HEADER_WITHIN.records, on_record });
        if (best && missingIn(best).length === 0) return best;
    }
    const problem = best
        ? `Its header, in row ${best.row}, has no column ${missingIn(best).join(", and no column ")}.`
        : `None of its first ${HEADER_WITHIN.records} rows is a header with columns such as Date, ResourceId and Cost.`;
    throw new Error(`${problem} Export "Cost and usage details" with all columns, as CSV in UTF-8.`);
}

function explain(error: Error & { code?: string }): string {
    if (error.code === "ENOENT") return "There is no such file.";
    if (error.code?.startsWith("Z_"))
        return `Its gzip data is cut short or damaged (${error.message}). Download it again.`;
    if (error instanceof CsvError) return `It is cut short, or a quote is out of place. ${error.message}.`;
    return error.message;
}

import { type Bill, billOf, periodOf } from "../../operations/report/bill/bill";
import { type BillReport, compare } from "../../operations/report/bill/comparison";
import { billJson } from "../../operations/report/bill/json";
import { readExports } from "../../operations/report/bill/readExports";
import { IDLE_ALLOCATIONS, type IdleAllocation } from "../../operations/report/charges";
import { renderCsv } from "../../operations/report/csv";
import { type Figures, figuresOf } from "../../operations/report/figures";
import { documentOf } from "../../operations/report/json";
import { openStackLogs } from "../../operations/report/stackLogs";
import type { Span } from "../../operations/report/timeline";
import { type PeriodFlags, windowOf } from "../periodFlags";
import { billView } from "../render/billView";
import { renderBillPage } from "../render/html/bill";
import { renderPage } from "../render/html/page";
import { save } from "../render/html/save";
import { unallocatedIdle } from "../render/html/spend";
import { withProgress } from "../render/progress";
import { renderText } from "../render/table";
import { stacksFlag } from "../stackFlag";

export interface ReportFlags extends PeriodFlags {
    /** Each is a list of `NAME` or `NAME=FOLDER`, with commas between. */
    stack?: string[];
    costExport?: string[];
    cwd?: string;
    store?: string;
    out?: string;
    csv?: boolean;
    json?: boolean;
    allocateIdle?: string;
}

type Format = "html" | "csv" | "json";

const LINES_IN_TERMINAL = 25;

export async function report(flags: ReportFlags): Promise<void> {
    const now = Date.now();
    const format = formatOf(flags);
    const window = windowOf(flags, now);
    const allocateIdle = allocationFlag(flags.allocateIdle);
    const hasStart = (flags.since ?? flags.month) !== undefined;
    const asked = hasStart ? window : { from: 0, to: flags.until === undefined ? Infinity : window.to };
    const { costExport: paths } = flags;
    // A CI job may set CAPACITY_BUFFER_STACK to nothing.
    if (paths && !flags.stack?.join("").trim()) return reportBillAlone(flags, paths, asked);
    if (!flags.stack) throw new Error("Name a stack with --stack or CAPACITY_BUFFER_STACK, or give a --cost-export.");

    const addresses = stacksFlag(flags.stack, flags.cwd).map((address) => ({ ...address, store: flags.store }));
    const bill = paths && (await readBill(paths, asked));
    const billed = bill && !hasStart ? periodOf(bill, window.to) : undefined;
    const logs = await openStackLogs(addresses, (billed ?? window).from, now);
    const startAskedFor = hasStart || billed !== undefined;
    const figures = await figuresOf(logs, { window: billed ?? window, startAskedFor, allocateIdle });
    const warning = unallocatedIdle(figures);
    if (warning) console.error(`warning: ${warning}`);

    const compared = bill && (await compare(bill, logs, now));
    const { out = format === "json" ? "-" : `capacity-report.${format}` } = flags;
    await deliver(reportText(figures, format, compared), out, compared);
}

async function reportBillAlone(flags: ReportFlags, paths: string[], window: Span): Promise<void> {
    const format = formatOf(flags);
    if (format === "csv" || flags.allocateIdle !== undefined) {
        const what = format === "csv" ? "The CSV" : "--allocate-idle";
        throw new Error(`${what} is for chargeback, which needs a --stack. For the bill alone, use --json.`);
    }
    const bill = await readBill(paths, window);
    if (format === "json") await deliver(jsonText(billJson(bill)), flags.out ?? "-", bill);
    else if (flags.out === undefined) printBill(bill);
    else await deliver(renderBillPage(bill), flags.out, bill);
}

async function readBill(paths: string[], window: Span): Promise<Bill> {
    return withProgress("Reading cost exports", async (onProgress) =>
        billOf(await readExports(paths, onProgress), window),
    );
}

/** The bill is also printed, unless the report itself goes to standard output. */
async function deliver(text: string, out: string, bill: BillReport | undefined): Promise<void> {
    if (out === "-") return void process.stdout.write(text);
    if (bill) printBill(bill);
    await save("--out", out, text);
}

function printBill(bill: BillReport): void {
    console.log(renderText(billView(bill, LINES_IN_TERMINAL)));
}

export function reportText(figures: Figures, format: Format, bill?: BillReport): string {
    if (format === "json") return jsonText({ ...documentOf(figures), ...(bill && billJson(bill)) });
    return format === "csv" ? renderCsv(figures) : renderPage(figures, bill);
}

function jsonText(document: object): string {
    return `${JSON.stringify(document, undefined, 2)}\n`;
}

export function formatOf({ csv, json, out = "" }: Pick<ReportFlags, "csv" | "json" | "out">): Format {
    if (csv || json) return csv ? "csv" : "json";
    return /\.csv$/i.test(out) ? "csv" : /\.json$/i.test(out) ? "json" : "html";
}

function allocationFlag(text: string | undefined): IdleAllocation | undefined {
    if (text === undefined) return undefined;
    const allocation = IDLE_ALLOCATIONS.find((name) => name === text.trim().toLowerCase());
    if (!allocation) throw new Error(`--allocate-idle must be ${IDLE_ALLOCATIONS.join(" or ")}, and is "${text}".`);
    return allocation;
}

import { IDLE_ALLOCATIONS, type IdleAllocation } from "../../operations/report/charges";
import { renderCsv } from "../../operations/report/csv";
import { type Figures, figuresOf } from "../../operations/report/figures";
import { documentOf } from "../../operations/report/json";
import { openStackLogs } from "../../operations/report/stackLogs";
import { type PeriodFlags, windowOf } from "../periodFlags";
import { renderPage } from "../render/html/page";
import { save } from "../render/html/save";
import { unallocatedIdle } from "../render/html/spend";
import { stacksFlag } from "../stackFlag";

export interface ReportFlags extends PeriodFlags {
    /** Each is a list of `NAME` or `NAME=FOLDER`, with commas between. */
    stack: string[];
    cwd?: string;
    store?: string;
    out?: string;
    csv?: boolean;
    json?: boolean;
    allocateIdle?: string;
}

type Format = "html" | "csv" | "json";

export async function report(flags: ReportFlags): Promise<void> {
    const format = formatOf(flags);
    const figures = await estimate(flags, Date.now());
    const warning = unallocatedIdle(figures);
    if (warning) console.error(`warning: ${warning}`);

    const text = reportText(figures, format);
    const { out = format === "json" ? "-" : `capacity-report.${format}` } = flags;
    if (out === "-") process.stdout.write(text);
    else await save("--out", out, text);
}

async function estimate(flags: ReportFlags, now: number): Promise<Figures> {
    const window = windowOf(flags, now);
    const allocateIdle = allocationFlag(flags.allocateIdle);
    const addresses = stacksFlag(flags.stack, flags.cwd).map((address) => ({ ...address, store: flags.store }));
    const startAskedFor = (flags.since ?? flags.month) !== undefined;
    return figuresOf(await openStackLogs(addresses, window.from, now), { window, startAskedFor, allocateIdle });
}

export function reportText(figures: Figures, format: Format): string {
    if (format === "json") return `${JSON.stringify(documentOf(figures), undefined, 2)}\n`;
    return format === "csv" ? renderCsv(figures) : renderPage(figures);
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

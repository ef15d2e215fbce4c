import { CORE_SCHEMA, load } from "js-yaml";
import { dirname, resolve } from "node:path";
import type { Trace } from "../../emulator/whatIf/offers";
import type { Question } from "../../emulator/whatIf/question";
import { readQuestion, traceFilesIn } from "../../emulator/whatIf/readQuestion";
import { readTrace } from "../../emulator/whatIf/trace";
import { whatIf, type Answer } from "../../emulator/whatIf/whatIf";
import { readInputFile } from "../inputFile";
import { renderPage } from "../render/html/page";
import { save } from "../render/html/save";
import { whatIfWithFigures } from "../../operations/report/simulated";
import { renderText } from "../render/table";
import type { View } from "../render/view";

export interface SimulateFlags {
    seed: number;
    json?: boolean;
    report?: string;
}

/** Room for a year of samples that are 5 minutes apart. */
const TRACE_MEGABYTES = 8;

export async function simulate(file: string, { seed, json, report }: SimulateFlags): Promise<void> {
    const question = await questionIn(file);
    const print = (answer: Answer): void =>
        console.log(json ? JSON.stringify(answer, null, 2) : renderText(answerView(answer)));
    if (report === undefined) return print(await whatIf(question, seed));

    const [answer, figures] = await whatIfWithFigures(question, seed);
    print(answer);
    await save("--report", report, renderPage(figures));
}

async function questionIn(file: string): Promise<Question> {
    try {
        // The core schema leaves dates as they were typed.
        const document = load(await readInputFile(file), { schema: CORE_SCHEMA });
        const traces = new Map<string, Trace>();
        for (const name of traceFilesIn(document)) traces.set(name, await traceIn(resolve(dirname(file), name)));
        return readQuestion(document, traces);
    } catch (cause) {
        throw new Error(`${file} cannot be simulated:\n${(cause as Error).message}`, { cause });
    }
}

async function traceIn(file: string): Promise<Trace> {
    try {
        return readTrace(await readInputFile(file, TRACE_MEGABYTES));
    } catch (cause) {
        throw new Error(`The trace ${file} cannot be used. ${(cause as Error).message}`, { cause });
    }
}

function answerView({ seed, fill, writes, ticks, sizes }: Answer): View {
    const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
    const dollars = (value: number | undefined): string => (value === undefined ? "unknown" : `$${whole(value)}`);
    const figures = ["Held at the end", "Held hours", "Idle hours", "Unmet VM hours", "Cost", "Idle cost"];
    const table = {
        columns: [{ title: "Size" }, ...figures.map((title) => ({ title, numeric: true }))],
        rows: sizes.map((size) => [
            size.fallbackFor
                ? `  ${size.sku} in ${size.location} (weight ${Number(size.weight?.toFixed(3))})`
                : size.sku,
            ...[size.held, size.heldHours, size.idleHours, size.unmetHours].map(whole),
            ...[size.cost, size.idleCost].map(dollars),
        ]),
    };
    const notes = [
        `Writes to reservations: ${writes.all}, of which Azure refused ${writes.refused}.`,
        `Ticks: ${ticks.updated} updated, ${ticks.checked} checked, ${ticks.idle} idle.`,
        ...(sizes.some(({ cost }) => cost === undefined) ? ["Give a size an hourlyPrice to see its cost."] : []),
    ];
    const result =
        fill === 1 && sizes.every(({ heldHours }) => heldHours === 0)
            ? "Nothing was held: the market offered nothing that was wanted"
            : `Fill: ${(100 * fill).toFixed(1)}% of what the market made possible`;
    return {
        headline: `Emulated, with seed ${seed}. ${result}.`,
        sections: [{ title: "By size", table, notes }],
    };
}

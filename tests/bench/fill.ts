import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { withProgress } from "../../cli/render/progress";
import { MARKETS } from "../../emulator/whatIf/offers";
import { sum } from "../../provider/planning/apportion";
import type { MarketName, Outcome } from "./trial";
import { CADENCES, defaultsAt, type Job, ONE_ROW, SHARED_POOL, THREE_CHOICES, wholeQuantityAt } from "./trials";
import { atLeast, atMost, type Verdict } from "./verdict";

const ALL = Object.keys(MARKETS) as MarketName[];
const SCARCE = ALL.filter((market) => market !== "ample");
const IN_SMALL_LOTS: MarketName[] = ["trickle", "bursts"];
const WITH_CHOICES: MarketName[] = ["bursts", "flicker"];

/** A run in `flicker` takes a twentieth of the ticks, and one missed spell can cost it hours. */
const FLICKER_SEEDS = 20;

const DEFAULTS = defaultsAt(CADENCES[0]);

/** A trial's outcomes in one market, by seed. */
type Results = (trial: string, market: MarketName) => Outcome[];

/** Every buyer in every market, on the same seeds. */
export async function fill(seeds: number): Promise<Verdict[]> {
    const jobsOf = (trials: string[], markets: MarketName[], count: number): Job[] =>
        trials.flatMap((trial) =>
            markets.flatMap((market) =>
                Array.from({ length: market === "flicker" ? FLICKER_SEEDS * count : count }, (_, index): Job => [
                    trial,
                    market,
                    index + 1,
                ]),
            ),
        );
    const results = await runAll([
        ...jobsOf(Object.keys(SHARED_POOL), IN_SMALL_LOTS, 1),
        ...jobsOf(Object.keys(ONE_ROW), ALL, seeds),
        ...jobsOf([THREE_CHOICES], WITH_CHOICES, seeds),
    ]);
    console.log(`\n${seeds} seeds a market, and ${FLICKER_SEEDS * seeds} in flicker.`);
    return [...compareBuyers(results), ...countRefusals(results), ...compareChoices(results)];
}

/** The product's ticks take nearly all of the time, so each core gets a process. */
async function runAll(jobs: Job[]): Promise<Results> {
    const outcomes = new Map<string, Outcome[]>(jobs.map(([trial, market]) => [`${trial} ${market}`, []]));
    const waiting = jobs.values();
    let done = 0;
    await withProgress("Measuring", (onProgress) =>
        Promise.all(
            Array.from({ length: availableParallelism() }, async () => {
                const worker = fork(require.resolve("./trials"));
                const ended = new AbortController();
                worker.on("exit", () => ended.abort("A trial failed."));
                for (const [trial, market, seed] of waiting) {
                    worker.send([trial, market, seed]);
                    const [outcome] = await once(worker, "message", { signal: ended.signal });
                    outcomes.get(`${trial} ${market}`)![seed - 1] = outcome;
                    onProgress(++done, jobs.length);
                }
                worker.disconnect();
            }),
        ),
    );
    return (trial, market) => outcomes.get(`${trial} ${market}`)!;
}

const total = (runs: Outcome[], figure: keyof Outcome) => sum(runs.map((run) => run[figure]));
const mean = (runs: Outcome[], figure: keyof Outcome) => total(runs, figure) / runs.length;
const fillOf = (runs: Outcome[]) => total(runs, "held") / total(runs, "possible");
const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

/** Two standard errors of a ratio of sums. */
function marginOf(runs: Outcome[]): number {
    const fill = fillOf(runs);
    return (
        (2 * Math.sqrt(sum(runs.map(({ held, possible }) => (held - fill * possible) ** 2)))) / total(runs, "possible")
    );
}

/** In Markdown, as docs/internals/performance.md has it. */
function printTable(
    title: string,
    trials: string[],
    markets: MarketName[],
    cell: (trial: string, market: MarketName) => string,
) {
    const lines = [
        [title, ...markets.map((market) => `\`${market}\``)],
        ["---", ...markets.map(() => "--:")],
        ...trials.map((trial) => [trial, ...markets.map((market) => cell(trial, market))]),
    ];
    console.log(`\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
}

function printHoursToFull(results: Results, trials: string[], markets: MarketName[]) {
    printTable("Mean hours until full", trials, markets, (...key) => mean(results(...key), "hoursToFull").toFixed(1));
}

function compareBuyers(results: Results): Verdict[] {
    printTable("Fill (refused writes in a mean run)", Object.keys(ONE_ROW), ALL, (...key) => {
        const margin = key[0] === DEFAULTS ? ` ± ${(100 * marginOf(results(...key))).toFixed(1)}` : "";
        return `${percent(fillOf(results(...key)))}${margin} (${Math.round(mean(results(...key), "refused"))})`;
    });
    printHoursToFull(
        results,
        CADENCES.flatMap((minutes) => [defaultsAt(minutes), wholeQuantityAt(minutes)]),
        SCARCE,
    );

    const pairs = CADENCES.flatMap((minutes) =>
        ALL.flatMap((market) =>
            results(defaultsAt(minutes), market).map((ours, seed) => [
                ours,
                results(wholeQuantityAt(minutes), market)[seed],
            ]),
        ),
    );
    // Tick by tick: the script's write takes no time, and the product waits for each of its own to end.
    const behind = (isBehind: (ours: Outcome, theirs: Outcome) => boolean) =>
        pairs.filter(([ours, theirs]) => isBehind(ours, theirs)).length;
    return [
        ...ALL.map((market) =>
            atLeast(`Fill in ${market}`, fillOf(results(DEFAULTS, market)), market === "flicker" ? 0.98 : 0.99),
        ),
        atMost(
            "Runs behind the whole quantity in fill",
            behind((ours, theirs) => ours.heldByTick < theirs.heldByTick),
            0,
        ),
        atMost(
            "Runs behind the whole quantity in time to full",
            behind((ours, theirs) => ours.shortTicks > theirs.shortTicks),
            0,
        ),
    ];
}

function countRefusals(results: Results): Verdict[] {
    const worst = (trial: string, markets: MarketName[]) => {
        const rates = markets.map(
            (market) => total(results(trial, market), "refusedInTicks") / total(results(trial, market), "shortTicks"),
        );
        return Math.max(...rates);
    };
    return [
        atMost("Refused writes a starved tick, one row", worst(DEFAULTS, SCARCE), 1.5),
        ...Object.keys(SHARED_POOL).map((trial) =>
            atMost(`Refused writes a starved tick, ${trial}`, worst(trial, IN_SMALL_LOTS), 1.5),
        ),
    ];
}

function compareChoices(results: Results): Verdict[] {
    printHoursToFull(results, [DEFAULTS, THREE_CHOICES], WITH_CHOICES);
    const hours = (trial: string, market: MarketName) => mean(results(trial, market), "hoursToFull");
    const runs = WITH_CHOICES.flatMap((market) => results(THREE_CHOICES, market));
    return [
        ...WITH_CHOICES.map((market) =>
            atMost(
                `Time to full in ${market}, three choices over one`,
                hours(THREE_CHOICES, market) / hours(DEFAULTS, market),
                1,
            ),
        ),
        atMost("Most held beyond the level, with three choices", Math.max(...runs.map(({ excess }) => excess)), 0),
    ];
}

import { setMaxListeners } from "node:events";
import type { Sample } from "../../autopilot/metrics/samples";
import type { MetricsServer } from "../../autopilot/metrics/server";
import type { LogLine } from "../../autopilot/tick/recorder";
import { repeat, tickInChild } from "../../autopilot/tick/run";
import { DEFAULT_SCHEDULE, parseSchedule, SCHEDULE_VARIABLE } from "../../autopilot/tick/schedule";
import { printLine } from "../../autopilot/tick/tick";
import { systemClock } from "../../provider/runtime/clock";
import { timeLimitFlag } from "../durationFlag";
import { stopSignal } from "../signals";
import { stacksFlag } from "../stackFlag";

export interface RunFlags {
    /** Each is a list of `NAME` or `NAME=FOLDER`, with commas between. */
    stack: string[];
    cwd?: string;
    store?: string;
    schedule?: string;
    timeLimit: string;
    metricsPort?: number;
    metricsHost?: string;
}

export async function run(flags: RunFlags): Promise<void> {
    const text = flags.schedule?.trim() || DEFAULT_SCHEDULE;
    const schedule = parseSchedule(text);
    const timeLimitMs = timeLimitFlag(flags.timeLimit);
    const stacks = stacksFlag(flags.stack, flags.cwd);
    const metrics = await metricsServer(flags);
    const stop = stopSignal();
    setMaxListeners(0, stop);

    const names = stacks.map(({ stack }) => stack);
    printLine({ event: "run", state: "started", schedule: text, stacks: names, metrics: metrics?.url });
    const env = { [SCHEDULE_VARIABLE]: text, CAPACITY_BUFFER_STORE: flags.store ?? process.env.CAPACITY_BUFFER_STORE };
    await Promise.all(
        stacks.map(({ stack, cwd = "." }) => {
            const args = [...process.execArgv, process.argv[1]!, "tick", "--quiet", `--stack=${stack}`, `--cwd=${cwd}`];
            args.push(`--time-limit=${flags.timeLimit}`);
            if (metrics) args.push("--print-samples");
            const log = (line: LogLine): void =>
                line.samples ? metrics?.publish(`${stack}=${cwd}`, line.samples as Sample[]) : printLine(line);
            return repeat(schedule, systemClock, stop, () => tickInChild({ stack, args, env, timeLimitMs }, stop, log));
        }),
    ).finally(() => metrics?.close());
    printLine({ event: "run", state: "stopped" });
}

async function metricsServer({ metricsPort, metricsHost }: RunFlags): Promise<MetricsServer | undefined> {
    if (metricsPort === undefined) {
        if (metricsHost !== undefined) throw new Error("--metrics-host needs --metrics-port.");
        return undefined;
    }
    return (await import("../../autopilot/metrics/server.js")).serveMetrics(metricsPort, metricsHost);
}

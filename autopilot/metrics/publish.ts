/* eslint-disable @typescript-eslint/no-require-imports -- Most ticks deliver no metrics, and the libraries are slow to load. */
import writeFileAtomic from "write-file-atomic";
import { snapshotOf } from "../../provider/state/snapshot";
import type { StackIdentity } from "../pulumi/project";
import type { Cycle, TickDeps } from "../tick/cycle";
import { saveLastTick } from "./lastTick";
import { samplesOf } from "./samples";
import { type MetricsSettings, PUSHGATEWAY_VARIABLE } from "./settings";
import { warnIfFails } from "../tick/recorder";

export interface PublishDeps extends Pick<TickDeps, "stack" | "store" | "clock" | "log" | "read"> {
    identify(): Promise<StackIdentity>;
}

/** Records that a tick ended, and delivers its metrics. It does not reject, and one destination's fault stops no other. */
export async function publishTick(tick: Cycle, deps: PublishDeps, settings: MetricsSettings): Promise<void> {
    const trying = (purpose: string, work: () => unknown): Promise<void> => warnIfFails(deps, purpose, work);
    const lastTick = { at: deps.clock.now(), outcome: tick.outcome };
    await trying("record the tick's time", () => saveLastTick(deps.store, lastTick));

    const { metricsFile, onMetrics } = settings;
    const pushgateway = (settings.pushgateway ?? process.env[PUSHGATEWAY_VARIABLE])?.trim();
    if (!metricsFile && !pushgateway && !onMetrics) return;
    // The earlier figures stay, and grow old. With none, Prometheus would resolve every alert on them.
    if (!tick.stack && tick.outcome === "failed") return;

    await trying("update the metrics", async () => {
        // A tick that finds the lease taken has not read the state.
        const [identity, { buffers }] = [await deps.identify(), tick.stack ?? (await deps.read())];
        const samples = samplesOf({ identity, buffers: buffers.map(snapshotOf), alerts: tick.alerts, lastTick });
        await trying("hand over the metrics", () => onMetrics?.(samples));
        if (!metricsFile && !pushgateway) return;

        const text = await (require("./exposition") as typeof import("./exposition")).exposition(samples);
        // The collector may read at any moment, so the file is replaced by a rename.
        if (metricsFile) await trying(`write the metrics to ${metricsFile}`, () => writeFileAtomic(metricsFile, text));
        if (!pushgateway) return;
        const { push } = require("./pushgateway") as typeof import("./pushgateway");
        await trying("push the metrics", () => push(pushgateway, identity, text));
    });
}

import { isFuture, SECOND, systemClock } from "../../provider/runtime/clock";
import { TICK } from "../../provider/protocol/runContext";
import { snapshotOf } from "../../provider/state/snapshot";
import type { Alert } from "../alerts/alerts";
import { type ReceiverSettings, receiversFrom } from "../alerts/receivers";
import { publishTick } from "../metrics/publish";
import type { MetricsSettings } from "../metrics/settings";
import { openBackendFiles } from "../pulumi/backendFiles";
import { clipped, type LogLine } from "./recorder";
import { type Cycle, cycle, type TickDeps, type TickOutcome } from "./cycle";
import { pruneHistory } from "../pulumi/history";
import { identify } from "../pulumi/project";
import { type BufferReport, reportOn } from "./report";
import { type Settings, settingsFrom } from "./settings";
import { readStack, readUpdates } from "../pulumi/stackState";
import { openStoreWithHistory, type StoreAddress } from "../store";
import { DEFAULT_TIME_LIMIT_MS, withTimeLimit } from "./timeLimit";

export interface TickOptions extends StoreAddress, Settings, ReceiverSettings, MetricsSettings {
    /**
     * Look at every row and try every shortfall, whatever their clocks say.
     * @default false
     */
    force?: boolean;
    /** Ends the tick early: no other Pulumi operation starts, and a running one gets 15 seconds. */
    signal?: AbortSignal;
    /**
     * The tick is then ended as by `signal`, and fails.
     * @default 30 minutes
     */
    timeLimitMs?: number;
    /**
     * Receives each alert and warning, and last the tick's outcome.
     * @default one line of JSON on standard error
     */
    log?: (line: LogLine) => void;
}

export interface TickResult {
    stack: string;
    outcome: TickOutcome;
    /** Set for `busy` and `failed`. */
    reason?: string;
    /** Every buffer of the stack, as the tick left it. None if it did not get to read them. */
    buffers: BufferReport[];
    /** The alerts that are firing. */
    alerts: Alert[];
}

export function printLine(line: LogLine): void {
    console.error(JSON.stringify({ atUtc: new Date(Date.now()).toISOString(), ...line }));
}

/**
 * One unattended cycle: bring the stack's due buffers toward the declaration that a person last deployed.
 * It does not reject: a fault is the outcome `failed`.
 */
export async function tick(options: TickOptions): Promise<TickResult> {
    const { stack: name, log = printLine, timeLimitMs = DEFAULT_TIME_LIMIT_MS } = options;
    const startedAt = Date.now();
    const ended = await withTimeLimit(timeLimitMs, options.signal, (signal) =>
        runCycle({ ...options, log, signal }),
    ).catch((error: Error): Cycle => ({ outcome: "failed", reason: error.message, alerts: [] }));
    const { outcome, reason, stack, alerts, clockOffsetMs = 0 } = ended;
    // The offset comes from a header in whole seconds, and each provider measures its own.
    const since = clockOffsetMs === 0 ? startedAt : startedAt + clockOffsetMs - 2 * SECOND;
    const buffers = (stack?.buffers ?? []).map(snapshotOf).map((buffer) => {
        const attempts = buffer.attempts.filter(({ at }) => !isFuture(at, Date.now() + clockOffsetMs));
        return reportOn({ ...buffer, attempts }, since);
    });
    const total = (count: "currentCount" | "shortfall"): number | undefined =>
        stack && buffers.reduce((sum, buffer) => sum + buffer[count], 0);
    log({
        ...{ event: "tick", stack: name, outcome, reason: reason && clipped(reason) },
        ...{ held: total("currentCount"), shortfall: total("shortfall") },
        ...{ alerts: alerts.length, durationMs: Date.now() - startedAt },
    });
    return { stack: name, outcome, reason, buffers, alerts };
}

async function runCycle(options: TickOptions & Required<Pick<TickOptions, "log">>): Promise<Cycle> {
    const { stack, log, force = false } = options;
    const warn = (message: string): void => log({ event: "warning", stack, message });
    const settings = settingsFrom(options, process.env, warn);
    const { periodMs = TICK.periodMs } = settings;
    const { store, carryOver } = await openStoreWithHistory({ warn, ...options });
    const deps: TickDeps = {
        ...{ stack, store, log, clock: systemClock },
        project: (await identify(options)).project,
        receivers: receiversFrom(options, process.env, warn),
        sleep: (ms) => systemClock.sleep(ms, options.signal),
        read: () => readStack(options),
        carryLogsOver: ({ buffers }) => carryOver(buffers),
        readUpdates: () => readUpdates(options),
        // Loaded only now: most ticks are idle, and this takes longer than all of such a tick.
        openEngine: async (rest) =>
            (await import("../pulumi/engine.js")).openEngine(options, { ...rest, store, stop: options.signal }),
        async prune(after, now) {
            const files = await openBackendFiles(options);
            return files && pruneHistory(files, await identify(options), after, now);
        },
    };
    const result = await cycle(deps, { ...TICK, forced: force, periodMs }, settings);
    await publishTick(result, { ...deps, identify: () => identify(options) }, options);
    return result;
}

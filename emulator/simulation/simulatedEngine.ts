import type { Engine, EngineFailure, EngineOptions } from "../../autopilot/pulumi/engine";
import { type Launch, type Lock, saveLaunches, tookLock, unfinishedLaunches } from "../../autopilot/pulumi/locks";
import type { Clock } from "../../provider/runtime/clock";
import type { RunContext } from "../../provider/protocol/runContext";

/** What a tick's engine needs of a simulated stack. */
export interface Backend {
    /** The lock that a killed process left. */
    lock?: Lock;
    /** Runs one Pulumi operation under this lock, and gives what it threw. `atEnd` comes before a kill takes effect. */
    run(
        operation: "refresh" | "up",
        context: RunContext,
        lock: Lock,
        atEnd: () => Promise<void>,
    ): Promise<Error | undefined>;
}

export const SIMULATED_HOST = "simulation";

/** In the place of the Automation API: it records its launches, and clears only a lock that one of them took. */
export async function openSimulatedEngine(backend: Backend, clock: Clock, options: EngineOptions): Promise<Engine> {
    const { run, lease, store } = options;
    const launches = await unfinishedLaunches(store);

    async function operate(operation: "refresh" | "up"): Promise<EngineFailure | undefined> {
        const { lock } = backend;
        if (lock) {
            const reason = `The stack is locked by pid ${lock.pid}. If that process has ended, run \`pulumi cancel\`.`;
            return { outcome: "busy", reason, lockedSince: lock.at };
        }
        const at = clock.now();
        const holder = { host: SIMULATED_HOST, pid: launches.length + 2 };
        const launch: Launch = { ...holder, tick: lease.id, startedUtc: new Date(at).toISOString() };
        await saveLaunches(store, [...launches, launch]);
        // The lease's own timer runs on real time, so here it is renewed when the operation ends or is killed.
        const error = await backend.run(operation, run, { ...holder, path: "", at }, () => lease.renew());
        if (error) return { outcome: "failed", reason: `pulumi ${operation} failed: ${error.message}` };
        launches.length = 0;
        await saveLaunches(store, launches);
        return undefined;
    }

    return {
        async refresh() {
            const { lock } = backend;
            if (lock && launches.some((launch) => tookLock(launch, lock))) {
                backend.lock = undefined;
                options.note("The lock of a killed tick was cleared.");
            }
            return operate("refresh");
        },
        up: async () => ({ failure: await operate("up"), missing: [] }),
        close: async () => undefined,
    };
}

import { setMaxListeners } from "node:events";
import { ENDPOINT_VARIABLE, type Cloud } from "../azure/endpoint";
import { Gateway } from "../azure/gateway";
import type { AzurePort } from "../azure/port";
import type { SignInSettings } from "../azure/signIn";
import { CorrectedClock, describeSkew, MOST_SKEW, type Clock, type Random } from "./clock";
import { resetWrongTimes } from "../planning/wrongTimes";
import type { ReconcileDeps } from "../reconcile/run";
import type { RunContext } from "../protocol/runContext";
import { withoutUndefined, type BufferInputs, type BufferState } from "../state/state";

/** All that the provider's methods take from the process they run in. A simulation supplies its own. */
export interface Host {
    clock: CorrectedClock;
    random: Random;
    /** Aborts when nobody is left to record the result. Nothing is sent after that. */
    signal: AbortSignal;
    context: RunContext;
    /** Azure calls go to a local emulator. */
    emulated: boolean;
    log: { info(message: string): void; warn(message: string): void };
    connect(target: { cloud: Cloud; signIn: SignInSettings }): AzurePort;
    /** What the environment and azure-native's config say. */
    defaults(signIn: SignInSettings): { cloud: Cloud; subscriptionId?: string };
    /** The Azure CLI's current subscription, which is asked for last. */
    cliSubscription(): Promise<string | undefined>;
}

/** A message meant for users. Provider logs show under the stack, so it names the buffer. */
export class BufferError extends Error {
    override readonly name = "BufferError";

    constructor(buffer: string, message: string) {
        super(`${buffer}: ${message}`);
        // Pulumi prints the stack of whatever a provider throws.
        this.stack = "";
    }
}

type Target = Pick<BufferInputs, "cloud" | "signIn">;

/**
 * Gives `work` its way to Azure, and stops whatever it leaves running. If the first reply shows that the clock is wrong,
 * `work` is stopped before it has written anything, and starts again on Azure's time.
 * `onClockChecked` calls back when a reply has shown that `clock` agrees with Azure's, before that reply is used.
 */
export async function withAzure<T>(
    host: Host,
    target: Target,
    work: (deps: ReconcileDeps, onClockChecked: (callback: () => void) => void) => Promise<T>,
    deadlineMs = host.context.deadlineMs,
): Promise<T> {
    const { random, context } = host;
    for (let mayRestart = true; ; mayRestart = false) {
        // A separate clock, so that the time does not jump when another buffer's run corrects the host's clock.
        const clock = new CorrectedClock(host.clock.host, host.clock.offsetMs);
        const done = new AbortController();
        const stop = (): void => done.abort(host.signal.reason);
        let onChecked: (() => void) | undefined;
        const onTime = (time: number): void => {
            if (agrees(clock, time)) return onChecked?.();
            if (!mayRestart) return;
            correctClock(host, time);
            done.abort(WRONG_CLOCK);
        };
        host.signal.throwIfAborted();
        host.signal.addEventListener("abort", stop);
        // Every request and every wait listens to it.
        setMaxListeners(0, done.signal);
        try {
            const port = host.connect({ cloud: target.cloud, signIn: target.signIn });
            const azure = new Gateway(port, clock, done.signal, clock.now() + deadlineMs, onTime);
            const result = await work({ clock, random, context, azure }, (then) => (onChecked = then));
            if (done.signal.reason !== WRONG_CLOCK) return result;
        } catch (error) {
            if (done.signal.reason !== WRONG_CLOCK) throw error;
        } finally {
            host.signal.removeEventListener("abort", stop);
            done.abort("finished");
        }
    }
}

const WRONG_CLOCK = new Error("The host's clock is wrong.");

function agrees(clock: Clock, azureTime: number): boolean {
    return Math.abs(azureTime - clock.now()) <= MOST_SKEW;
}

function correctClock({ clock, log }: Host, azureTime: number): void {
    if (agrees(clock, azureTime)) return;
    clock.offsetMs = agrees(clock.host, azureTime) ? 0 : azureTime - clock.host.now();
    if (clock.offsetMs !== 0) log.warn(describeSkew(clock.offsetMs));
}

/** {@link withAzure} for work on a buffer's state. Each start gets its own copy, in which wrong times are reset. */
export async function withState<T>(
    host: Host,
    stored: BufferState,
    work: (deps: ReconcileDeps, state: BufferState, clockChecked: () => boolean) => Promise<T>,
): Promise<T> {
    requireSameSide(host, stored);
    return withAzure(host, stored, (deps, onClockChecked) => {
        const state = withoutUndefined(stored);
        let checked = false;
        onClockChecked(() => {
            checked = true;
            resetWrongTimes(state, deps.clock.now());
        });
        return work(deps, state, () => checked);
    });
}

/** For reads that only inform. Whatever `work` has not done in time is given up. */
export async function briefly(
    host: Host,
    target: Target,
    ms: number,
    work: (surroundings: ReconcileDeps) => Promise<unknown>,
): Promise<void> {
    const context = { ...host.context, deadlineMs: ms };
    await withAzure(host, target, (deps) => Promise.race([work({ ...deps, context }), deps.azure.pause(ms)]), 2 * ms);
}

/** A trial must never buy real capacity, and real state must never follow an emulator. */
export function requireSameSide(host: Host, stored: Pick<BufferInputs, "emulated" | "bufferOwner">): void {
    if (stored.emulated === host.emulated) return;
    throw new BufferError(
        stored.bufferOwner.name,
        stored.emulated
            ? `it was created on the emulator, and this run would reach real Azure. Set ${ENDPOINT_VARIABLE}, or use another stack.`
            : `it was created in real Azure, and ${ENDPOINT_VARIABLE} names an emulator. Unset it, or use another stack.`,
    );
}

import { SECOND, systemClock } from "../../provider/runtime/clock";
import { TICK } from "../../provider/protocol/runContext";
import { type LogLine, TickRecorder } from "../tick/recorder";
import { describeHolder, Lease } from "./lease";
import { unfinishedLaunches } from "../pulumi/locks";
import { setAsideDamaged } from "../store/setAside";
import { readSnapshots, readStack } from "../pulumi/stackState";
import { openStore, type Store, type StoreAddress } from "../store";

export interface LeaseOptions extends StoreAddress {
    /** How long to wait for whoever has the lease. */
    waitMs: number;
    /** Receives the reason for a wait, and warnings that do not stop the work. */
    tell: (message: string) => void;
}

/** Runs a deployment between two ticks. Ticks are `busy` until it ends. Nothing here ever interrupts it. */
export async function withLease<T>(options: LeaseOptions, work: () => Promise<T>): Promise<T> {
    const { stack, tell } = options;
    const store = await openStore({ warn: tell, ...options });
    const lease = await waitForLease(store, options);
    await setAsideDamaged(store, lease, tell);
    const log = ({ message }: LogLine): void => tell(String(message));
    const recorder = await TickRecorder.open({ stack, store, clock: systemClock, log });
    // Log before the work, because a destroy deletes the attempts, and after it, so that `log` shows them at once.
    const record = (): Promise<void> =>
        recorder.trying(
            "bring the log up to date",
            async () => lease.held && recorder.record(await readSnapshots(options)),
        );
    try {
        await recorder.trying("look for a killed tick's lock", () => recover(store, lease, options));
        await record();
        return await work();
    } finally {
        await record();
        if (lease.held) await recorder.close();
        await recorder.trying("release the lease, which will expire", () => lease.release());
    }
}

async function waitForLease(store: Store, { waitMs, tell }: LeaseOptions): Promise<Lease> {
    const deadline = Date.now() + waitMs;
    for (let told = ""; ; await systemClock.sleep(SECOND)) {
        const taken = await Lease.take(store, "deployment", systemClock);
        if (taken instanceof Lease) return taken;
        if (Date.now() >= deadline) throw new Error(`${describeHolder(taken)} Nothing was run. Try a longer --wait.`);
        if (told !== taken.id) tell(`${describeHolder(taken)} Waiting.`);
        told = taken.id;
    }
}

async function recover(store: Store, lease: Lease, options: LeaseOptions): Promise<void> {
    if ((await unfinishedLaunches(store)).length === 0) return;
    const deployed = await readStack(options);
    // With no target, a refresh would take in the whole stack.
    if (deployed.buffers.length === 0) return;
    const { openEngine } = await import("../pulumi/engine.js");
    const run = { ...TICK, readAll: true };
    const engine = await openEngine(options, { run, deployed, lease, store, note: options.tell });
    await engine.refresh(deployed.buffers).finally(() => engine.close());
}

import { ConcurrentUpdateError, LocalWorkspace, Stack } from "@pulumi/pulumi/automation";
import type { ChildProcess } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type DeployedEntry, STORED_OPTIONS } from "../../provider/protocol/deployedFile";
import { declarationIn } from "../../provider/state/inputs";
import { groupBy } from "../../provider/planning/collections";
import { AS_DEPLOYED, type RunContext } from "../../provider/protocol/runContext";
import { runVariableOf } from "../../provider/protocol/runVariable";
import { replacedAt } from "../../provider/declaration/secrets";
import { snapshotOf } from "../../provider/state/snapshot";
import { SECRET_VARIABLES } from "../alerts/receivers";
import { type Refusal, refusalsIn } from "./drift";
import { dryRun } from "./preview";
import { endPulumi, watchingLaunches } from "./launch";
import type { Lease } from "../lease/lease";
import { type Launch, locksIn, saveLaunches, tickMessage, unfinishedLaunches } from "./locks";
import { LeaseGuard } from "../lease/leaseGuard";
import { clearDeadLock } from "./recovery";
import { type DeployedBuffer, lastSaved, type StackAddress, type StackState } from "./stackState";
import type { Store } from "../store";
import { stopReason } from "../tick/timeLimit";

/** Why an operation did not go through. `busy`: someone else holds the stack's lock. */
export interface EngineFailure {
    outcome: "busy" | "failed";
    reason: string;
    /** When that lock was taken, if Pulumi says. */
    lockedSince?: number;
}

/** Pulumi operations on the named buffers and on nothing else. */
export interface Engine {
    /** First clears the lock of a killed tick, if that lock blocks the refresh. */
    refresh(buffers: DeployedBuffer[]): Promise<EngineFailure | undefined>;
    /** `savedAt`: of the state that the buffers are from. `missing`: those that the program no longer declares. */
    up(buffers: DeployedBuffer[], savedAt?: string): Promise<{ failure?: EngineFailure; missing: string[] }>;
    close(): Promise<void>;
}

export interface EngineOptions {
    run: RunContext;
    deployed: StackState;
    lease: Lease;
    store: Store;
    stop?: AbortSignal;
    /** Adds a note to the log. */
    note(message: string): void;
}

export async function openEngine(address: StackAddress, options: EngineOptions): Promise<Engine> {
    const { lease, store, stop } = options;
    const folder = await mkdtemp(join(tmpdir(), "capacity-buffer-tick-"));
    const guard = new LeaseGuard(folder, lease, stop);
    const deployedFile = join(folder, "deployed.json");
    const run = { ...options.run, permit: guard.permit, deployedFile };
    let launches: Launch[];
    let stack: Stack;
    const close = async (): Promise<void> => {
        guard.close();
        await rm(folder, { recursive: true, force: true });
    };
    try {
        await writeDeployed(deployedFile, options.deployed.buffers);
        stack = await selectStack(address, run);
        launches = await unfinishedLaunches(store);
    } catch (error) {
        await close();
        throw error;
    }

    let saved = Promise.resolve();
    const remember = (next: Launch[]): void => {
        launches = next;
        // Without the record a lock would be left to a person, which is safe. So the operation goes on.
        saved = saved.then(() => (lease.held ? saveLaunches(store, next) : undefined)).catch(() => undefined);
    };
    const onLaunch = (child: ChildProcess): void => {
        const startedUtc = new Date().toISOString();
        remember([...launches, { tick: lease.id, host: hostname(), pid: child.pid!, startedUtc }]);
        const interrupt = (): void => endPulumi(child);
        guard.revoked.addEventListener("abort", interrupt);
        child.once("exit", () => guard.revoked.removeEventListener("abort", interrupt));
    };

    function interruption(): EngineFailure | undefined {
        if (stop?.aborted) return { outcome: "failed", reason: stopReason(stop) };
        if (!lease.held || guard.revoked.aborted) return { outcome: "failed", reason: "The tick lost its lease." };
        return undefined;
    }

    /** The buffers for which an `up` would delete something from the state, or change options or secrecy there. */
    async function refusalsAmong(targets: string[]): Promise<Refusal[]> {
        if (targets.length === 0 || interruption()) return [];
        const env = environmentOf({ ...run, dryRun: true });
        const preview = await dryRun(address, targets, env, join(folder, "events.jsonl"), guard.revoked);
        if (interruption()) return [];
        const refusals = refusalsIn(preview, targets);
        const rest = targets.filter((target) => !refusals.some(({ urn }) => urn === target));
        // A preview stops at its first error, so it has not shown all that the others would change.
        return preview.failed ? [...refusals, ...(await refusalsAmong(rest))] : refusals;
    }

    async function operate(operation: "refresh" | "up", buffers: DeployedBuffer[]): Promise<EngineFailure | undefined> {
        if (interruption()) return interruption();
        const before = launches;
        const printed = { stdout: "", stderr: "" };
        try {
            await watchingLaunches(lease.id, onLaunch, (): Promise<unknown> =>
                stack[operation]({
                    target: buffers.map(({ urn }) => urn),
                    message: tickMessage(lease.id),
                    color: "never",
                    showSecrets: false,
                    continueOnError: true,
                    onOutput: (text) => (printed.stdout += text),
                    onError: (text) => (printed.stderr += text),
                }),
            );
            remember([]);
            return undefined;
        } catch (error) {
            const reason = explain(printed) || (error as Error).message;
            if (guard.revoked.aborted) return { outcome: "failed", reason: String(guard.revoked.reason) };
            if (!(error instanceof ConcurrentUpdateError)) {
                return { outcome: "failed", reason: `pulumi ${operation} failed: ${reason}` };
            }
            remember(before);
            const times = locksIn(reason).map(({ at }) => at);
            return { outcome: "busy", reason, lockedSince: times.length > 0 ? Math.min(...times) : undefined };
        } finally {
            await saved;
        }
    }

    return {
        close,
        async refresh(buffers) {
            const failure = await operate("refresh", buffers);
            if (failure?.outcome !== "busy" || !lease.held) return failure;
            if (!(await clearDeadLock(address, failure.reason, launches))) return failure;
            options.note("The lock of a killed tick was cleared. That tick's last writes may be missing from the log.");
            return operate("refresh", buffers);
        },
        async up(buffers, savedAt) {
            // A person may have deployed between the tick's first read and its refresh.
            const latest = new Map([...options.deployed.buffers, ...buffers].map((buffer) => [buffer.urn, buffer]));
            await writeDeployed(deployedFile, [...latest.values()]);
            const refusals = await refusalsAmong(buffers.map(({ urn }) => urn));
            const safe = buffers.filter((buffer) => !refusals.some(({ urn }) => urn === buffer.urn));
            // A preview holds no lock, and the `up` would undo the options of a deployment that came meanwhile.
            if (safe.length > 0 && (await lastSaved(address)) !== savedAt)
                return { failure: { outcome: "busy", reason: "The stack was updated during the tick." }, missing: [] };
            const failure = safe.length > 0 ? await operate("up", safe) : interruption();

            const missing = refusals.filter((refusal) => refusal.missing).map(({ urn }) => urn);
            if (refusals.length === 0 || failure?.outcome === "busy") return { failure, missing };
            const reasons = [...groupBy(refusals, ({ reason }) => reason)].map(([reason, alike]) => {
                const names = alike.map(({ urn }) => snapshotOf(latest.get(urn)!).name);
                return `${names.sort().join(", ")}: ${withoutPasswords(reason)}`;
            });
            const reason = [failure?.reason, ...reasons].filter(Boolean).join("\n");
            return { failure: { outcome: "failed", reason }, missing };
        },
    };
}

/** Secrets are never written to a file. */
async function writeDeployed(file: string, buffers: DeployedBuffer[]): Promise<void> {
    const entries = buffers.map(({ urn, state, options = {}, secretInputs = [], secrets = [] }): DeployedEntry => {
        const declaration = declarationIn(state);
        // `additionalSecretOutputs` makes a whole argument secret in the outputs, and not in the inputs.
        const whole = secrets.filter(
            (name) => options.additionalSecretOutputs?.includes(name) || !secretInputs.some(([key]) => key === name),
        );
        const withheld = [...secretInputs, ...whole.map((name) => [name])].filter(([key = ""]) => key in declaration);
        const kept = Object.entries(options).filter(([key]) => (STORED_OPTIONS as string[]).includes(key));
        return {
            ...{ urn, secretInputs, options: Object.fromEntries(kept) },
            declaration: replacedAt(declaration, withheld, () => AS_DEPLOYED),
        };
    });
    await writeFile(file, JSON.stringify(entries));
}

function environmentOf(run: RunContext): Record<string, string> {
    return {
        ...runVariableOf(run),
        ...Object.fromEntries(SECRET_VARIABLES.map((name) => [name, ""])),
        PULUMI_SKIP_UPDATE_CHECK: "true",
        // The history has the same copy of the state, and also records who made it.
        PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    };
}

export async function selectStack({ stack, cwd = "." }: StackAddress, run: RunContext): Promise<Stack> {
    const workspace = await LocalWorkspace.create({ workDir: resolve(cwd), envVars: environmentOf(run) });
    // Selecting would change the stack that a person's next `pulumi up` in this folder goes to. Nothing needs it:
    // every operation names its stack.
    workspace.selectStack = () => Promise.resolve();
    return Stack.select(stack, workspace);
}

/** The part of Pulumi's output that says what went wrong. The API's own message repeats all of it, twice. */
function explain({ stdout, stderr }: { stdout: string; stderr: string }): string {
    const diagnostics = /^Diagnostics:\n([^]*?)(?=^\S|(?![^]))/m.exec(stdout)?.[1] ?? "";
    const text = [diagnostics.trim(), stderr.replace(/^error: /, "").trim()].filter(Boolean).join("\n");
    return withoutPasswords(text);
}

/** A lock is named by the backend's URL, which can hold a password. */
function withoutPasswords(text: string): string {
    return text.replace(/:\/\/[^\s/@]+:[^\s/@]+@/g, "://");
}

import { cycle, type Cycle } from "../../autopilot/tick/cycle";
import type { Lock } from "../../autopilot/pulumi/locks";
import type { StackState, StackUpdate } from "../../autopilot/pulumi/stackState";
import { overwrite, type Store } from "../../autopilot/store/store";
import { type Clock, CorrectedClock, type Random } from "../../provider/runtime/clock";
import type { Failure } from "../../provider/declaration/declaration";
import * as lifecycle from "../../provider/lifecycle";
import { findPlacement } from "../../provider/functions/findPlacement";
import { unpack } from "../../provider/planning/layout";
import type { Owner } from "../../provider/planning/names";
import { placementsOf, type Placement, type Placements } from "../../provider/planning/placements";
import type { BufferPlan } from "../../provider/preview/bufferPlan";
import { contextOf, PERSON, TICK, type RunContext } from "../../provider/protocol/runContext";
import { BUFFER_TYPE, withoutUndefined, type BufferInputs, type BufferState } from "../../provider/state/state";
import type { Emulator } from "../emulator";
import { seededRandom } from "../random";
import type { VirtualClock } from "../virtualClock";
import { MemoryStore } from "./memoryStore";
import { type Backend, openSimulatedEngine, SIMULATED_HOST } from "./simulatedEngine";

/** The subscription that a simulated stack takes when a buffer names none. */
export const DEFAULT_HUB = "00000000-0000-4000-8000-000000000001";

/** A buffer's arguments, as a program would give them. */
export type Arguments = Record<string, unknown>;

export interface SimulatedStackOptions {
    /** @default buffer "storage" of stack "dev" */
    owner?: Partial<Owner>;
    /** For jitter and instance ids. @default 1 */
    seed?: number;
    /** Receives all that the provider prints. */
    log?: (line: string) => void;
}

/** `check` refused the arguments. */
export class Refused extends Error {
    constructor(readonly failures: Failure[]) {
        super(failures.map(({ property, reason }) => `${property} ${reason}`).join("\n"));
    }
}

/** The operation's process was killed. The stack keeps what it had before the provider method that was running. */
export class Crashed extends Error {}

/**
 * One buffer's stack, with the part of the Pulumi engine that calls a provider and stores its answers. It runs the
 * product's own lifecycle on the in-process emulator. Each operation drives the virtual clock until it has ended.
 */
export class SimulatedStack {
    owner: Owner;
    /** What the backend holds. Absent before the first deployment and after a destroy. */
    stored?: { inputs: BufferInputs; state: BufferState };
    /** The program in the checkout, which a tick runs. `up` sets it. */
    checkout: Arguments = {};
    /** The context of the running operation. */
    context?: RunContext;
    /** What `check` gave the operation that is running. */
    checked?: BufferInputs;
    /** The autopilot's lease, alert state and log. */
    store: Store = new MemoryStore();
    /** How far the host's clock is ahead of Azure's. */
    clockErrorMs = 0;
    /** What the last Pulumi operation of a tick threw, if it did. */
    tickError?: Error;
    /** Receives each line that the provider prints, and each of a tick's warnings and alerts. */
    onMessage?: (message: string, source: "provider" | "warning" | "alert") => void;
    private readonly random: Random;
    private readonly backend: Backend = {
        run: async (operation, context, lock, atEnd) => {
            const work = (host: lifecycle.Host): Promise<unknown> =>
                operation === "up" ? this.deploy(host) : this.read(host);
            await this.operate(context, work, lock).catch((error: Error) => (this.tickError = error));
            await atEnd();
            this.tickKilled = this.engineKilled;
            return this.tickError;
        },
    };
    /** The create or update that the engine has begun and not ended. */
    private pending?: "creating" | "updating";
    /** The newest of a person's updates that failed. A killed engine leaves no entry in the history. */
    private failedUpdates: StackUpdate[] = [];
    private operations = 0;
    private process?: AbortController;
    private engineKilled = false;
    private tickKilled = false;

    constructor(
        readonly azure: Emulator,
        readonly clock: VirtualClock,
        private readonly options: SimulatedStackOptions = {},
    ) {
        const where = { organization: "organization", project: "capacity", stack: "dev" };
        this.owner = { ...where, parents: [], name: "storage", ...options.owner };
        this.random = seededRandom(options.seed ?? 1, 7);
    }

    get state(): BufferState {
        return this.deployed().state;
    }

    /** Whether a killed engine's lock is on the stack. */
    get locked(): boolean {
        return this.backend.lock !== undefined;
    }

    /**
     * Kills the operation that is running, such as from `azure.beforeCall`. It rejects with {@link Crashed}.
     * @param what `all` leaves the engine's lock, its pending operation and a tick's lease. `provider` leaves none.
     */
    crash(what: "all" | "provider" = "all"): void {
        this.engineKilled ||= this.process !== undefined && what === "all";
        this.process?.abort(new Crashed("The process was killed."));
    }

    /** `pulumi cancel`. A person's operation starts with it. */
    cancel(): void {
        this.backend.lock = undefined;
    }

    /** The engine also has the plan printed in an `up`. Here only a preview does, so that its reads meet no `up`'s faults. */
    preview(
        args = this.checkout,
        context: Partial<RunContext> = {},
    ): Promise<{ inputs: BufferInputs; changes: boolean; plan?: BufferPlan }> {
        return this.operate(contextOf(context), async (host) => {
            const inputs = await this.check(host, args);
            const plan = await lifecycle.showPlan(host, this.stored?.inputs, inputs);
            return { inputs, plan, changes: !this.stored || (await lifecycle.diff(host, this.stored.state, inputs)) };
        });
    }

    /** What `check` makes of the arguments, with no plan. */
    inputsFor(args: Arguments): Promise<BufferInputs> {
        return this.operate(PERSON, (host) => this.check(host, args));
    }

    up(args = this.checkout, context: Partial<RunContext> = {}): Promise<"created" | "updated" | "unchanged"> {
        this.checkout = args;
        return this.operate(contextOf(context), (host) => this.deploy(host));
    }

    refresh(context: Partial<RunContext> = {}): Promise<void> {
        return this.operate(contextOf(context), (host) => this.read(host));
    }

    /** {@link cycle}, once what a killed process left has been cleared away. It rejects if the tick fails. */
    async tick(context: Partial<RunContext> = {}): Promise<"idle" | "checked" | "updated"> {
        this.cancel();
        await overwrite(this.store, "lease", undefined);
        const { outcome, reason } = await this.cycle(context);
        if (outcome === "failed" || outcome === "busy") throw this.tickError ?? new Error(reason);
        return outcome;
    }

    /** The autopilot's own cycle, with its lease, log and alerts. It rejects with {@link Crashed} if it is killed. */
    async cycle(context: Partial<RunContext> = {}): Promise<Cycle> {
        this.tickError = undefined;
        this.tickKilled = false;
        // A function cannot be killed. So it runs on, and nothing that it does from then on has an effect.
        const store = writableWhile(this.store, () => !this.tickKilled);
        const ended = await cycle(
            {
                ...{ stack: this.owner.stack, store, clock: this.hostClock },
                log: ({ event, message, state }) => {
                    if (this.tickKilled || state === "resolved") return;
                    this.onMessage?.(String(message), event === "alert" ? "alert" : "warning");
                },
                sleep: (ms) => this.clock.advance(ms),
                read: async () => this.exported(),
                readUpdates: async () => this.failedUpdates,
                openEngine: (options) => openSimulatedEngine(this.backend, this.hostClock, { ...options, store }),
                prune: async () => undefined,
            },
            contextOf({ ...TICK, kind: undefined, ...context }),
            {},
        );
        if (this.tickKilled) throw new Crashed("The process was killed.");
        return ended;
    }

    destroy(): Promise<void> {
        return this.operate(PERSON, async (host) => {
            await lifecycle.remove(host, this.state);
            host.signal.throwIfAborted();
            this.stored = undefined;
        });
    }

    /** What the resource's `placements` output holds. */
    get placements(): Placements {
        return placementsOf(this.state, unpack(this.state.placements));
    }

    /** As an application's program would call it. It uses nothing of this stack's state. */
    getPlacement(args: Arguments): Promise<Placement> {
        return this.operate(PERSON, (host) => findPlacement(host, {}, args));
    }

    private get hostClock(): Clock {
        const { clock, clockErrorMs } = this;
        if (clockErrorMs === 0) return clock;
        return { now: () => clock.now() + clockErrorMs, sleep: (ms, signal) => clock.sleep(ms, signal) };
    }

    private deployed(): NonNullable<SimulatedStack["stored"]> {
        if (!this.stored) throw new Error("The stack holds no buffer.");
        return this.stored;
    }

    private exported(): StackState {
        const { stored, pending, owner } = this;
        const urn = `urn:pulumi:${owner.stack}::${owner.project}::${BUFFER_TYPE}::${owner.name}`;
        return {
            buffers: stored ? [{ urn, state: stored.state, change: stored.inputs.change }] : [],
            outputs: [],
            savedAt: String(this.operations),
            pending: pending ? [{ urn, type: pending }] : [],
        };
    }

    private async check(host: lifecycle.Host, args: Arguments): Promise<BufferInputs> {
        const given = withoutUndefined({ ...args, bufferOwner: this.owner, signIn: {} });
        const checked = await lifecycle.check(host, this.stored && withoutUndefined(this.stored.inputs), given);
        if ("failures" in checked) throw new Refused(checked.failures);
        return (this.checked = checked.inputs);
    }

    private async deploy(host: lifecycle.Host): Promise<"created" | "updated" | "unchanged"> {
        const inputs = await this.check(host, this.checkout);
        const before = this.stored?.state;
        if (before && !(await lifecycle.diff(host, before, inputs))) {
            this.save(host, inputs, before);
            return "unchanged";
        }
        this.pending = before ? "updating" : "creating";
        try {
            const state = await (before ? lifecycle.update(host, before, inputs) : lifecycle.create(host, inputs));
            this.save(host, inputs, state);
        } catch (error) {
            if (error instanceof lifecycle.Unfinished) this.save(host, inputs, error.state);
            throw error;
        }
        return before ? "updated" : "created";
    }

    private async read(host: lifecycle.Host): Promise<void> {
        this.save(host, this.deployed().inputs, await lifecycle.read(host, this.state));
    }

    private save(host: lifecycle.Host, inputs: BufferInputs, state: BufferState): void {
        host.signal.throwIfAborted();
        this.stored = { inputs, state };
    }

    /** @param lock Given by a tick's engine. */
    private async operate<T>(context: RunContext, work: (host: lifecycle.Host) => Promise<T>, lock?: Lock): Promise<T> {
        const { signal } = (this.process = new AbortController());
        const log = (line: string): void => {
            if (signal.aborted) return;
            this.options.log?.(line);
            this.onMessage?.(line, "provider");
        };
        this.context = context;
        this.engineKilled = false;
        this.backend.lock = lock ?? { path: "", host: SIMULATED_HOST, pid: 1, at: this.hostClock.now() };
        const host: lifecycle.Host = {
            ...{ clock: new CorrectedClock(this.hostClock), random: this.random, signal, context, emulated: true },
            log: { info: log, warn: (message) => log(`warning: ${message}`) },
            connect: () => this.azure.port(),
            defaults: () => ({ cloud: "public", subscriptionId: DEFAULT_HUB }),
            cliSubscription: async () => undefined,
        };
        try {
            return await this.clock.run(work(host));
        } catch (error) {
            if (this.pending && !this.engineKilled && !context.unattended) {
                const update = { id: String(this.operations), interrupted: true, endedAt: this.hostClock.now() };
                this.failedUpdates = [update, ...this.failedUpdates].slice(0, 20);
            }
            signal.throwIfAborted();
            throw error;
        } finally {
            this.operations++;
            this.process = this.context = this.checked = undefined;
            if (!this.engineKilled) this.backend.lock = this.pending = undefined;
        }
    }
}

/** The store as one process sees it. */
function writableWhile(store: Store, alive: () => boolean): Store {
    const dead = (): Promise<never> => Promise.reject(new Crashed("The process was killed."));
    return {
        get: (name) => store.get(name),
        entries: (range) => store.entries(range),
        put: (name, value, version) => (alive() ? store.put(name, value, version) : dead()),
        remove: (name, version) => (alive() ? store.remove(name, version) : dead()),
        append: (entries) => (alive() ? store.append(entries) : dead()),
        dropDaysBefore: (time) => (alive() ? store.dropDaysBefore(time) : dead()),
    };
}

import type { Alert } from "../../autopilot/alerts/alerts";
import { DAY, HOUR, MINUTE, SECOND } from "../../provider/runtime/clock";
import { Crashed } from "../../emulator/simulation/simulatedStack";
import { Checker } from "./checker";
import { edited, isSameDeclaration, randomDeclaration, type Declared } from "./declarations";
import { fallbackEvents } from "./fallbacks";
import { FaultInjector } from "./faultInjector";
import * as incidents from "./incidents";
import { FAULT_KINDS, type FaultKind } from "./kinds";
import { deleteNamed, followAlerts } from "./operator";
import { Oracle, type Breach, type Operation, type OperationKind } from "./oracle";
import { checkOutcome, gapToDeclared, isHindered, needsAdopt } from "./outcome";
import { CHANGES, CONDITIONS, ConcurrentWriter, label, makeAmple, startVms } from "./outsiders";
import { checkStranded } from "./stranded";
import { randomWorld, type World } from "./world";

export interface Tally {
    simulatedMs: number;
    ticks: number;
    writes: number;
    crashes: number;
    faults: number;
}

export interface SeedResult extends Tally {
    seed: number;
    breach?: Breach;
    /** All that happened. */
    steps: string[];
}

const STEPS = 80;
/** The longest backoff, the longest interval, and time for the slowest approved release. */
const CONVERGES_WITHIN = 7 * DAY;

/** Makes a world from the seed, puts a buffer through a random history in it, and then lets it converge. */
export async function runSeed(seed: number, kinds: readonly FaultKind[] = FAULT_KINDS): Promise<SeedResult> {
    const world = randomWorld(seed, kinds);
    return { seed, steps: world.steps, ...(await new History(world, kinds).run()) };
}

export class History {
    readonly oracle: Oracle;
    readonly injector: FaultInjector;
    /** The program as the person has it. */
    program: Declared;
    /** All that the latest run printed. */
    output = "";
    /** Those that were firing after the latest tick. */
    private alerts: Alert[] = [];
    private readonly checker: Checker;
    private readonly concurrentWriter: ConcurrentWriter;
    /** When a killed run left each of these reservations `Failed`. */
    private readonly failedByKill = new Map<string, number>();
    private ticks = 0;
    private nextTick: number;
    /** No run starts before this, because reads could still hide what another writer did. */
    private hiddenUntil: number;
    private faultsStopped = false;

    constructor(
        readonly world: World,
        private readonly kinds: readonly FaultKind[],
    ) {
        world.stack.onMessage = (message) => (this.output += `${message}\n`);
        this.oracle = new Oracle(world);
        this.injector = new FaultInjector(world, (call, fault) => this.checker.onStrike(call, fault), kinds);
        this.concurrentWriter = new ConcurrentWriter(world);
        this.checker = new Checker(this.oracle);
        this.program = randomDeclaration(world);
        this.nextTick = world.clock.now() + world.periodMs;
        this.hiddenUntil = world.clock.now() + 2 * MINUTE;
    }

    async run(): Promise<Tally & { breach?: Breach }> {
        const { world, oracle, injector } = this;
        const { clock, rng } = world;
        const start = clock.now();
        injector.change();
        // Each history has a mix of its own, so that rare meetings of events are common in some.
        const mix = [...this.events(), ...rng.some(this.events(), 0.3).flatMap((event) => [event, event, event])];
        const pauses = rng.pick([
            [0, 0, MINUTE, 20 * MINUTE, 3 * HOUR],
            [0, 0, 0, MINUTE, world.periodMs],
        ]);
        if (this.kinds.includes("moved-first-up") && this.happens(0.15)) await incidents.firstUpElsewhere(this);
        for (let step = 0; step < STEPS && !oracle.breach; step++) {
            await (oracle.deployed || rng.chance(0.5) ? rng.pick(mix)?.() : this.deploy(this.program));
            await this.pass(rng.chance(0.04) ? world.periodMs * rng.between(20, 200) : (rng.pick(pauses) ?? 0));
        }
        if (!oracle.breach) await this.converge();
        const { faults, crashes } = injector;
        const { writes } = this.checker;
        return { simulatedMs: clock.now() - start, ticks: this.ticks, writes, crashes, faults, breach: oracle.breach };
    }

    private events(): (() => unknown)[] {
        const { world } = this;
        const { rng, stack, lagMs } = world;
        const happen = (did: string | false | undefined, hiddenMs: number): void => {
            if (did) world.log(did);
            this.hide(hiddenMs);
        };
        const edit = (): Promise<void> => this.deploy((this.program = edited(world, this.program)));
        const rarely = (): unknown =>
            rng.pick<() => unknown>([
                () => (stack.checkout = edited(world, this.program)),
                () => this.operate("preview", ({ declared }) => stack.preview(declared), edited(world, this.program)),
                () => stack.stored && this.operate("refresh", () => stack.refresh()),
                () => stack.stored && rng.chance(0.5) && this.destroy(),
                () => rng.chance(0.1) && this.forgetStack("the stack's state is lost"),
            ])();
        const ofKind: Partial<Record<FaultKind, () => unknown>> = {
            "immediate-rerun": () => this.happens(0.5) && incidents.rerunAfterKill(this),
            "foreign-404": () => this.happens(0.3) && this.behindProxy(),
            "wrong-clock": () => this.happens(0.3) && incidents.tickOnWrongClock(this),
            "long-retry-after": () =>
                this.happens(0.3) && this.injector.throttleOnceForAYear(rng.pick(["write", "write", "read"] as const)),
            "empty-store": () => this.happens(0.1) && incidents.emptyStoreFiles(this),
            "dropped-subscription": () => this.happens(0.3) && incidents.dropSubscriptionAfterKill(this),
        };
        const own = this.kinds.flatMap((kind) => ofKind[kind] ?? []);
        return [
            ...(this.kinds.length === 1 ? [...own, ...own, ...own] : own),
            ...fallbackEvents(this),
            () => followAlerts(this, this.alerts),
            ...[edit, edit, edit, rarely, rarely],
            ...CONDITIONS.map((event) => () => happen(event(world), 0)),
            ...CHANGES.map((event) => () => happen(event(world), lagMs)),
            // A release reads twice, five seconds apart, which is all that it allows for a list of VMs that lags.
            () => happen(startVms(world), lagMs - 4 * SECOND),
            () => this.injector.change(),
            () => this.deploy(this.program),
            () => this.tick(rng.chance(0.5)),
        ];
    }

    /** A kind of fault that has been picked alone takes every chance. */
    private happens(probability: number): boolean {
        return this.world.rng.chance(this.kinds.length === 1 ? 1 : probability);
    }

    private hide(ms: number): void {
        this.hiddenUntil = Math.max(this.hiddenUntil, this.world.clock.now() + ms);
    }

    /** Unless reruns are immediate, the next run waits until reads show all that the last one wrote. */
    private afterUnsavedWrites(): void {
        const { azure, lagMs } = this.world;
        if (!this.kinds.includes("immediate-rerun")) this.hide(lagMs + azure.switches.operationMs);
    }

    private async behindProxy(): Promise<void> {
        const { rng, stack, periodMs } = this.world;
        this.injector.startProxy();
        await this.pass(rng.between(0, 4) * periodMs);
        if (stack.stored)
            await rng.pick([() => this.tick(true), () => this.deploy(this.program), () => this.destroy()])();
        this.injector.change();
    }

    forgetStack(why: string): void {
        this.world.log(why);
        this.world.stack.stored = undefined;
        this.oracle.forgetStack();
        this.alerts = [];
        this.afterUnsavedWrites();
    }

    async deploy(declared: Declared): Promise<void> {
        const { world, oracle } = this;
        const { azure, stack, rng } = world;
        const deadline = !this.faultsStopped && rng.chance(0.1) ? { deadlineMs: 2 * MINUTE } : {};
        if (!stack.stored) declared.adopt &&= declared.adopt.filter((id) => azure.group(id));
        const shown = JSON.stringify(declared, (_, value: unknown) =>
            Array.isArray(value) && value.length > 9 ? value.length : value,
        );
        world.log(`declare ${shown} ${JSON.stringify(deadline)}`);
        const up = (operation: Operation): Promise<unknown> => {
            operation.hurried = "deadlineMs" in deadline;
            return stack.up(declared, deadline);
        };
        const { error, changedCounts, hindered, startedAt } = await this.operate("up", up, declared);
        const adopt = error && needsAdopt(error);
        if (!error) {
            oracle.deployed = structuredClone(declared);
            oracle.interrupted = undefined;
            if (!hindered && !("deadlineMs" in deadline))
                checkStranded(oracle, this.output, "the output of up", startedAt);
        } else if (error instanceof Crashed && !isSameDeclaration(declared, oracle.deployed)) {
            oracle.interrupted = changedCounts ? "half-way" : (oracle.interrupted ?? "early");
        } else if (adopt && !declared.adopt?.includes(adopt)) {
            // Reads can still show a group that was just destroyed, and the message says to run again then.
            if (!azure.group(adopt)) this.hide(MINUTE);
            await this.adopt([adopt]);
        }
        if (!(error instanceof Crashed) || this.faultsStopped) return;
        // Otherwise the lock stays, until the next deployment or an alert.
        if (rng.chance(0.9)) stack.cancel();
        if (rng.chance(0.3)) await (rng.chance(0.5) ? this.deploy(this.program) : this.tick(rng.chance(0.5)));
    }

    adopt(ids: string[]): Promise<void> {
        return this.deploy((this.program = { ...this.program, adopt: [...(this.program.adopt ?? []), ...ids] }));
    }

    private async destroy(): Promise<void> {
        const { azure, rng, stack, lagMs } = this.world;
        if (rng.chance(0.7)) {
            azure.vms.delete(azure.reservations().flatMap(({ associated }) => associated));
            this.world.log("all VMs are deleted");
            this.hide(lagMs);
        }
        const { error, hindered, startedAt } = await this.operate("destroy", () => stack.destroy());
        // A delete that fails saves nothing, so the next run knows as little as after a crash.
        if (error) return this.afterUnsavedWrites();
        if (!hindered && !this.output.includes("Its groups are left in Azure"))
            checkStranded(this.oracle, this.output, "the output of destroy", startedAt);
        deleteNamed(this, this.output);
        this.forgetStack("destroyed");
    }

    async tick(forced = false): Promise<void> {
        const { oracle, world } = this;
        const { stack, periodMs } = world;
        if (!stack.stored) return;
        this.ticks++;
        const wrongClock = stack.clockErrorMs !== 0;
        await this.operate("tick", async (operation) => {
            const { outcome, reason, alerts } = await stack.cycle({ periodMs, forced }).catch((error: Error) => {
                if (error instanceof Crashed) throw error;
                // As `tick` does.
                this.output += `${error.message}\n`;
                return { outcome: "skipped", reason: error.message, alerts: this.alerts };
            });
            this.alerts = alerts;
            if (stack.tickError instanceof Crashed) throw stack.tickError;
            if (outcome === "failed" && !stack.locked && !wrongClock) throw stack.tickError ?? new Error(reason);
            if (["idle", "checked", "updated"].includes(outcome) && !wrongClock && !stack.locked) {
                const failed = this.leftFailed(operation);
                if (failed) oracle.recordBreach("healing", `${label(failed)} is still Failed after a tick.`);
            }
            return outcome;
        });
    }

    /** A reservation that a killed run left `Failed`, and that this tick had every chance to repair. */
    private leftFailed(operation: Operation): string | undefined {
        const { azure, stack, lagMs } = this.world;
        for (const [id, at] of this.failedByKill) {
            const reservation = azure.reservation(id);
            if (reservation?.state !== "Failed") this.failedByKill.delete(id);
            else if (
                at + lagMs + azure.switches.operationMs + azure.switches.listLagMs < operation.startedAt &&
                !isHindered(this.world, operation) &&
                stack.state.halted?.kind !== "claimed" &&
                stack.state.rows.some(({ reservationId }) => reservationId?.toLowerCase() === id)
            )
                return reservation.id;
        }
        return undefined;
    }

    async pass(ms: number): Promise<void> {
        const { clock, periodMs } = this.world;
        const end = clock.now() + ms;
        while (this.nextTick <= end && !this.oracle.breach) {
            if (this.nextTick > clock.now()) await clock.advance(this.nextTick - clock.now());
            await this.tick();
            while (this.nextTick <= clock.now()) this.nextTick += periodMs;
        }
        if (end > clock.now()) await clock.advance(end - clock.now());
    }

    private async operate(
        kind: OperationKind,
        run: (operation: Operation) => Promise<unknown>,
        declared?: Declared,
    ): Promise<{ error?: Error; changedCounts: boolean; hindered: boolean; startedAt: number }> {
        const { world, oracle } = this;
        const { clock, rng } = world;
        if (this.hiddenUntil > clock.now()) await clock.advance(this.hiddenUntil - clock.now());
        const operation = oracle.begin(kind, declared);
        this.injector.beforeOperation();
        this.concurrentWriter.beforeOperation(
            !this.faultsStopped && (kind === "up" ? rng.chance(0.5) : kind === "tick" && rng.chance(0.02)),
        );
        this.output = "";
        let error: Error | undefined;
        const result = await run(operation).catch((thrown: Error) => (error = thrown).message);
        if (result !== "idle" && result !== "checked")
            world.log(`${kind} ended: ${typeof result === "string" ? result : "done"}`);
        if (error instanceof Crashed) {
            for (const id of operation.failed.keys()) this.failedByKill.set(id, clock.now());
            this.afterUnsavedWrites();
        } else checkOutcome(oracle, operation, error);
        oracle.end();
        // The run after a crash has most to find out, so it often meets new trouble.
        if (error instanceof Crashed && operation.changedCounts && rng.chance(0.5)) this.injector.change();
        const { changedCounts, startedAt } = operation;
        return { error, changedCounts, startedAt, hindered: isHindered(world, operation) };
    }

    /** A day of ticks, after which the operator does what the alerts ask for. */
    private async attendedDay(): Promise<void> {
        await this.pass(DAY);
        await followAlerts(this, this.alerts);
    }

    /** Ticks must get there, with no help but what an alert asks for. */
    private async converge(): Promise<void> {
        const { world, oracle, checker } = this;
        world.log("the faults stop, and capacity is ample");
        this.faultsStopped = true;
        this.injector.clear();
        makeAmple(world);
        if (!oracle.deployed) await this.deploy(this.program);
        // By the end every schedule window has closed, and the longest backoff has passed.
        for (let days = 0; days < 2; days++) await this.attendedDay();
        await this.pass(HOUR);
        if (this.kinds.includes("dead-consumer")) await incidents.replaceConsumerBesideDeadOne(this);
        await incidents.goOnWithoutOneSubscription(this);
        if (this.kinds.includes("long-retry-after")) await incidents.throttleTopUpForAYear(this);
        for (let waited = 0; waited < CONVERGES_WITHIN && !oracle.breach && gapToDeclared(oracle); waited += DAY)
            await this.attendedDay();
        const gap = gapToDeclared(oracle);
        if (gap) return oracle.recordBreach("convergence", `In the end ${gap}.`);

        await this.pass(3 * DAY);
        const { writes } = checker;
        await this.pass(DAY);
        if (checker.writes > writes) oracle.recordBreach("convergence", "It goes on writing.");
        checkStranded(oracle, this.alerts.map(({ message }) => message).join("\n"), "an alert", world.clock.now());
    }
}

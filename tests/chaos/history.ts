import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { LEASE_MS } from "../../autopilot/lease/lease";
import { seededRandom } from "../../emulator/random";
import { HOUR, MINUTE, SECOND } from "../../provider/runtime/clock";
import { Checker } from "../faults/checker";
import { isSameDeclaration, type Declared } from "../faults/declarations";
import { type Breach, Oracle, type OperationKind } from "../faults/oracle";
import { deleteNamed } from "../faults/operator";
import { checkOutcome, gapToDeclared, needsAdopt } from "../faults/outcome";
import { Rng } from "../faults/rng";
import { checkStranded, untracked } from "../faults/stranded";
import { FAR, SKUS } from "../faults/world";
import { edited, firstDeclaration, moved } from "./declarations";
import { Kill, type KillPlan, randomKill } from "./kill";
import type { Command, Ended } from "./realStack";
import { sharedClock } from "./sharedClock";
import { type ChaosWorld, LOCATIONS, randomWorld } from "./world";

export interface SeedResult {
    seed: number;
    breach?: Breach;
    steps: string[];
    /** Those that hit a running process. */
    kills: { command: string; signal: string; target: string }[];
    runs: number;
    writes: number;
}

/** How long the next command takes to reach Azure. */
const START_MS = 2 * SECOND;
/** A command can end before the call that its signal waits for, but not this often. */
const STEPS_PER_KILL = 6;
/** Forced ticks, an hour apart, in which the level must be reached once the kills have stopped. */
const TICKS_TO_CONVERGE = 3;

/** Puts one stack through a history with this many kills, and then lets it converge. */
export async function runSeed(
    seed: number,
    kills: number,
    nodeModules: string,
    stop: AbortSignal,
): Promise<SeedResult> {
    const folder = await mkdtemp(join(tmpdir(), "capacity-buffer-chaos-"));
    // Pulumi dates its locks by the real time, which must not get ahead of this clock.
    const clockFile = { file: join(folder, "clock"), start: Date.now() + 20 * MINUTE };
    await writeFile(clockFile.file, "");
    const world = randomWorld(seed, sharedClock(clockFile), stop);
    try {
        await world.stack.open(nodeModules, clockFile);
        return { seed, steps: world.steps, ...(await new History(world, seed).run(kills)) };
    } finally {
        await world.stack.close();
        await rm(folder, { recursive: true });
    }
}

class History {
    private readonly oracle: Oracle;
    private readonly checker: Checker;
    private readonly kills: SeedResult["kills"] = [];
    private runs = 0;
    /** The program as the person has it. */
    private program: Declared;
    /** The latest command, if a signal cut it short. */
    private killed?: Command;

    constructor(
        private readonly world: ChaosWorld,
        private readonly seed: number,
    ) {
        this.oracle = new Oracle(world);
        this.checker = new Checker(this.oracle);
        this.program = firstDeclaration(world);
    }

    async run(kills: number) {
        const { world, oracle } = this;
        for (let step = 0; this.kills.length < kills && !oracle.breach; step++) {
            if (step > STEPS_PER_KILL * (kills + 1)) throw new Error(`Too few signals hit:\n${world.steps.join("\n")}`);
            // Each step has a stream of its own, so that a race that ends differently in a replay changes little.
            const rng = (world.rng = new Rng(seededRandom(this.seed, 100 + step)));
            // Lots that are smaller than most shortfalls make a row grow in several writes.
            this.setFree(rng.pick([0, 3, 7, 7, 13, 13, 23]));
            const command = this.nextCommand();
            const spared = this.killed && rng.chance(world.stack.stored ? 0.15 : 0.4);
            await this.operate(command, spared ? undefined : randomKill(rng, command.startsWith("tick")));
        }
        if (!oracle.breach) await this.converge();
        return { breach: oracle.breach, kills: this.kills, runs: this.runs, writes: this.checker.writes };
    }

    private setFree(count: number): void {
        const { azure, log } = this.world;
        for (const location of LOCATIONS) azure.capacity.set({ location, sku: SKUS[0] }, count);
        if (this.world.fallbackRng) for (const sku of SKUS) azure.capacity.set({ location: FAR, sku }, count);
        log(`${count} are free in each zone`);
    }

    private nextCommand(): Command {
        const { rng, stack, clock } = this.world;
        const tick = () => rng.pick(["tick --force", "tick --force", "tick"] as const);
        const edit = (): Command => {
            this.program = edited(this.world, this.program);
            return "up";
        };
        const undoEdit = (): Command => {
            this.program = structuredClone(this.oracle.deployed);
            return "up";
        };
        if (this.killed === "destroy" && stack.stored) return "destroy";
        if (!stack.stored) {
            if (this.killed && rng.chance(0.25)) this.program = moved(this.world, this.program);
            return this.killed && rng.chance(0.3) ? edit() : "up";
        }
        if (this.killed && this.oracle.interrupted === "half-way" && rng.chance(0.3)) return undoEdit();
        if (this.killed && this.oracle.deployed.allowDestroy && rng.chance(0.2)) return "destroy";
        if (this.killed) return rng.pick<() => Command>([() => "up", () => "up", edit, edit, tick, tick])();
        clock.advance(rng.pick([0, 0, 2 * MINUTE, HOUR]));
        if (this.oracle.deployed?.allowDestroy && rng.chance(0.2)) return "destroy";
        return stack.state.shortfall > 0 && rng.chance(0.6) ? tick() : edit();
    }

    /** Runs a command as an impatient person would: again as soon as its message allows. */
    private async operate(command: Command, plan?: KillPlan): Promise<Ended> {
        const { stack, clock, log } = this.world;
        const name = command === "up" && !stack.stored ? "first up" : command.split(" ")[0];
        let ended = await this.judged(command, plan);
        if (isLeased(ended)) {
            log("the lease expires");
            clock.advance(LEASE_MS);
            ended = await this.judged(command, plan);
        }
        if (isLocked(ended)) {
            log("pulumi cancel");
            await stack.cancel();
            ended = await this.judged(command, plan);
        }
        // A first `up` that died after it had claimed its groups looks like a stack whose state was lost.
        const adopt = command === "up" && !ended.ok && !ended.hit && needsAdopt(new Error(ended.output));
        if (adopt) {
            this.program = { ...this.program, adopt: [adopt] };
            ended = await this.judged(command, plan);
        }
        if (isLocked(ended) || isLeased(ended))
            this.oracle.recordBreach("convergence", `It stays locked: ${ended.output}`);
        this.killed = ended.hit ? command : undefined;
        if (ended.hit) this.kills.push({ command: name, signal: plan.signal, target: plan.target });
        return ended;
    }

    private async judged(command: Command, plan?: KillPlan): Promise<Ended> {
        const { world, oracle } = this;
        const { stack, clock, log } = world;
        const kind = command.split(" ")[0] as OperationKind;
        const declared = kind === "up" ? this.program : undefined;
        if (declared) await stack.declare(declared);
        log(declared ? `up ${JSON.stringify(declared)}` : command);
        clock.advance(START_MS);
        const before = stack.stored?.inputs;
        const operation = oracle.begin(kind, declared);
        const ended = await stack.run(command, plan && ((pid) => new Kill(world, plan, pid)));
        this.runs++;
        world.azure.throwIfAHookFailed();
        log(`${kind} ended: ${summaryOf(ended)}`);
        if (ended.stuck.length > 0) oracle.recordBreach(7, `These did not end: ${ended.stuck.join(", ")}`);
        if (!ended.hit && !isLocked(ended) && !isLeased(ended))
            checkOutcome(oracle, operation, ended.ok ? undefined : new Error(ended.output));
        oracle.end();

        // After one SIGINT the engine records the step that was running, and then fails.
        if (declared && (ended.ok || !isDeepStrictEqual(before, stack.stored?.inputs))) {
            oracle.deployed = structuredClone(declared);
            oracle.interrupted = undefined;
            if (ended.ok) checkStranded(oracle, ended.output, "the output of up", operation.startedAt);
        } else if (declared && ended.hit && !isSameDeclaration(declared, oracle.deployed)) {
            oracle.interrupted = operation.changedCounts ? "half-way" : (oracle.interrupted ?? "early");
        } else if (kind === "destroy" && !stack.stored) {
            checkStranded(oracle, ended.output, "the output of destroy", operation.startedAt);
            if (untracked(oracle).length > 0) {
                deleteNamed({ oracle, world }, ended.output);
                // That was another writer, whose deletes no run can know of until reads show them.
                clock.advance(world.lagMs);
            }
            oracle.forgetStack();
            this.program = { ...this.program, adopt: undefined };
        }
        return ended;
    }

    /** Ticks alone must get there, unless a person's command was killed. */
    private async converge(): Promise<void> {
        const { world, oracle } = this;
        world.log("the kills stop");
        this.setFree(1000);
        if (this.killed === "destroy" && world.stack.stored) await this.operate("destroy");
        await this.operate(!oracle.deployed || oracle.interrupted ? "up" : "tick --force");
        for (let ticks = 0; ticks < TICKS_TO_CONVERGE && !oracle.breach && gapToDeclared(oracle); ticks++) {
            world.clock.advance(HOUR);
            await this.operate("tick --force");
        }
        const gap = gapToDeclared(oracle);
        if (gap) oracle.recordBreach("convergence", `In the end ${gap}.`);
        if (oracle.breach || untracked(oracle).length === 0) return;
        world.clock.advance(HOUR);
        const readAt = world.clock.now();
        const { stdout } = await this.operate("tick --force");
        checkStranded(oracle, JSON.stringify(JSON.parse(stdout).alerts), "an alert", readAt);
    }
}

/** A tick that ran repeats the lock's message when it resolves the alert. */
const wasStopped = ({ hit, stdout }: Ended) => !hit && !/"outcome": "(idle|checked|updated)"/.test(stdout);
const isLocked = (ended: Ended) => wasStopped(ended) && /currently locked[^]*pulumi cancel/.test(ended.output);
const isLeased = (ended: Ended) => wasStopped(ended) && ended.output.includes("has held the stack's lease");

function summaryOf(ended: Ended): string {
    if (isLocked(ended)) return "locked";
    return /"outcome": "(\w+)"/.exec(ended.stdout)?.[1] ?? (ended.ok ? "done" : "failed");
}

import { sameName } from "../../provider/azure/ids";
import { HOUR } from "../../provider/runtime/clock";
import { hourlyPriceOf } from "../../provider/planning/cost";
import { demandsOf } from "../../provider/planning/demands";
import { unpack } from "../../provider/planning/layout";
import { sharesOf } from "../../provider/planning/shares";
import { ownTarget, rounded, weighted } from "../../provider/planning/rows";
import type { BufferState } from "../../provider/state/state";
import { Emulator } from "../emulator";
import { seededRandom } from "../random";
import { applyScenario } from "../scenario";
import { VirtualClock } from "../virtualClock";
import { Refused, SimulatedStack } from "../simulation/simulatedStack";
import { LIMITS, rowLimitPassed } from "./limits";
import { drawOffers } from "./offers";
import { choicesIn, type Question } from "./question";
import { Region } from "./region";
import { usefulCounts, WeightedLevel } from "./weightedLevel";
import { followDemand, Workload } from "./workload";

/** One choice, in its own instances. */
export interface SizeAnswer {
    sku: string;
    /** These three are set only on a fallback. */
    location?: string;
    fallbackFor?: string;
    weight?: number;
    /** The count at the end of the run. */
    held: number;
    heldHours: number;
    /** Held, with no VM on it. */
    idleHours: number;
    /** VMs that demand wanted and Azure could not start on any choice. They are counted on the first. */
    unmetHours: number;
    /** US dollars. Absent where the size has no `hourlyPrice`: the emulator's prices are not Azure's. */
    cost?: number;
    idleCost?: number;
}

export interface Answer {
    seed: number;
    /** Instance-hours held toward the targets, over those of a buyer who takes each instance the moment it appears. */
    fill: number;
    /** Writes to reservations, repairs included. */
    writes: { all: number; refused: number };
    ticks: Record<"idle" | "checked" | "updated", number>;
    sizes: SizeAnswer[];
}

/**
 * Deploys the buffer and ticks it through the question's market and demand, with the product's own code.
 * @param observe Given the state after the deployment and after each tick that read Azure.
 */
export async function whatIf(
    question: Question,
    seed: number,
    observe: (state: BufferState, at: number) => void = () => undefined,
): Promise<Answer> {
    const { start, duration, period } = question;
    const end = start + duration;
    await requireFewRows(question, seed);
    const clock = new VirtualClock(start);
    const azure = emulatorFor(question, clock, seed);
    const region = regionFor(question, azure, clock, seed);
    const stack = new SimulatedStack(azure, clock, { seed, owner: { name: "buffer" } });
    let calls = 0;
    azure.beforeCall(() => {
        if (++calls <= LIMITS.calls) return;
        throw new Error(
            `The buffer made more than the limit of ${LIMITS.calls} calls. Shorten duration, or lower its levels.`,
        );
    });
    await stack.up(question.buffer);
    const home = stack.state.location;
    const demands = demandsOf(stack.state).map(({ size, offerings }) => ({
        sku: size.sku,
        wanted: 0,
        level: offerings.length > 1 ? new WeightedLevel(offerings, home) : undefined,
        tallies: offerings.map(({ sku, location, weight }, rank) => ({
            workload: new Workload(azure, size.sku, { sku, location, weight }),
            answer: {
                sku,
                ...(rank > 0 && { location: location ?? home, fallbackFor: size.sku, weight }),
                ...{ held: 0, heldHours: 0, idleHours: 0, unmetHours: 0 },
            },
        })),
    }));
    const recordRun = (began: number): void => {
        const current = demandsOf(stack.state);
        const wanted = current.flatMap(usefulCounts).map(([row, count]) => ({
            sku: row.sku,
            location: row.location ?? home,
            physicalZone: row.physicalZone ?? azure.reservation(row.reservationId ?? "")?.physicalZone,
            count,
        }));
        region.recordTargets(began, wanted);
        current.forEach(({ rows }, index) => demands[index]?.level?.recordTarget(began, weighted(rows, ownTarget)));
        observe(stack.state, clock.now());
    };
    recordRun(start);

    const ticks = { idle: 0, checked: 0, updated: 0 };
    const points = question.demand.map((point) => ({ ...point, at: start + point.after }));
    for (let now = start, nextTick = start + period; now < end;) {
        await clock.advance(Math.max(0, now - clock.now()));
        if (now === nextTick) {
            const outcome = await stack.tick({ periodMs: period });
            ticks[outcome]++;
            if (outcome !== "idle") recordRun(now);
            nextTick += period;
        }
        for (let point = points[0]; point && point.at <= now; points.shift(), point = points[0]) {
            for (const demand of demands) if (sameName(demand.sku, point.sku)) demand.wanted = point.running;
        }
        region.catchUp();
        const next = Math.min(end, nextTick, points[0]?.at ?? end);
        const hours = (next - now) / HOUR;
        for (const { wanted, tallies } of demands) {
            const unmet = followDemand(
                tallies.map(({ workload }) => workload),
                wanted,
                stack.state,
            );
            for (const { workload, answer } of tallies) {
                const reservations = workload.reservations(home);
                answer.held = reservations.reduce((sum, { held }) => sum + held, 0);
                answer.heldHours += hours * answer.held;
                for (const { held, allocated } of reservations)
                    answer.idleHours += hours * Math.max(0, held - allocated.length);
                if (!answer.fallbackFor) answer.unmetHours += hours * unmet;
            }
        }
        now = next;
    }

    const { held, possible } = region.fill(
        end,
        demands.flatMap(({ level }) => level ?? []),
    );
    const sizes = demands
        .flatMap(({ tallies }) => tallies)
        .map(({ answer, workload: { choice } }) => {
            for (const key of ["heldHours", "idleHours", "unmetHours"] as const) answer[key] = rounded(answer[key]);
            const price = hourlyPriceOf({ sizes: stack.state.sizes, location: home }, choice.sku, choice.location);
            return price === undefined
                ? answer
                : { ...answer, cost: price * answer.heldHours, idleCost: price * answer.idleHours };
        });
    return { seed, fill: possible === 0 ? 1 : held / possible, writes: region.writes, ticks, sizes };
}

/** Rows follow from management groups and zones. They are counted on an emulator of their own, to use up no fault. */
async function requireFewRows(question: Question, seed: number): Promise<void> {
    const clock = new VirtualClock(question.start);
    const azure = emulatorFor({ ...question, scenario: { ...question.scenario, faults: [] } }, clock, seed);
    const inputs = await new SimulatedStack(azure, clock, { seed, owner: { name: "buffer" } }).inputsFor(
        question.buffer,
    );
    const rows = sharesOf(inputs, unpack(inputs.placements)).length + azure.reservations().length;
    const failure = rowLimitPassed(question, rows);
    if (failure) throw new Refused([failure]);
}

/** A region or a size that the emulator does not know is made up, so that any declaration can be tried as it is. */
function emulatorFor({ declaration, scenario }: Question, clock: VirtualClock, seed: number): Emulator {
    const azure = new Emulator({ clock, seed, logCalls: false });
    const { catalogue } = azure;
    if (!catalogue.hasRegion(declaration.location)) catalogue.addRegion(declaration.location, 3);
    for (const { sku, location } of choicesIn(declaration)) {
        if (!catalogue.hasRegion(location)) catalogue.addRegion(location, 3);
        if (catalogue.sizes().some(({ name, reservable }) => reservable && sameName(name, sku))) continue;
        catalogue.addSize({ name: sku, family: sku, vcpus: Number(/\d+/.exec(sku)?.[0] ?? 0) || 1 });
    }
    applyScenario(azure, scenario);
    return azure;
}

function regionFor(question: Question, azure: Emulator, clock: VirtualClock, seed: number): Region {
    const { declaration, markets, start, duration } = question;
    const pools = choicesIn(declaration).flatMap(({ sku, location }) => {
        const { zones } = azure.catalogue.region(location);
        return (zones.length > 0 ? zones : [undefined]).map((zone) => ({ location, sku, zone }));
    });
    for (const { zone, location } of markets) {
        const there = pools.filter((pool) => pool.location === (location ?? pool.location));
        if (zone === undefined || there.some((pool) => pool.zone === zone)) continue;
        const zones = [...new Set(there.flatMap((pool) => pool.zone ?? []))].join(", ");
        const regions = [...new Set(there.map((pool) => pool.location))].join(" with ");
        throw new Error(`markets names zone "${zone}", and ${regions} has: ${zones || "none"}.`);
    }
    const supply = pools.flatMap((pool, index) => {
        const entry = markets.findLast(
            ({ sku = pool.sku, location = pool.location, zone = pool.zone }) =>
                sameName(sku, pool.sku) && location === pool.location && zone === pool.zone,
        );
        const random = seededRandom(seed, 10 + index);
        return entry ? { pool, offers: drawOffers(entry.market, start, start + duration, random) } : [];
    });
    return new Region(azure, clock, supply);
}

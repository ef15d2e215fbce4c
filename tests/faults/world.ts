import { groupId, reservationId } from "../../provider/azure/ids";
import { AzureError } from "../../provider/azure/port";
import { HOUR, MINUTE, SECOND } from "../../provider/runtime/clock";
import { Emulator } from "../../emulator/emulator";
import { seededRandom } from "../../emulator/random";
import { VirtualClock } from "../../emulator/virtualClock";
import { DEFAULT_HUB, SimulatedStack } from "../../emulator/simulation/simulatedStack";
import type { FaultKind } from "./kinds";
import { Rng } from "./rng";

export const HUB = DEFAULT_HUB;
export const RESOURCE_GROUP = "capacity";
export const MANAGEMENT_GROUP = "teams";
/** Two of them share a quota family. */
export const SKUS = ["Standard_L8as_v3", "Standard_L16as_v3", "Standard_D4s_v5"] as const;
/** The region of fallbacks. It has three zones. */
export const FAR = "eastus2";
/** No buffer declares it, so a reservation of it is always somebody else's. */
export const STRANGERS_SKU = "Standard_F8s_v2";
export const STRANGERS_TAG = "cost-centre";
/** No buffer names it, so only somebody else shares a group with it. */
export const STRANGER = subscription(999);

/** The oldest state that a read of a group or a reservation may show. */
export const LONGEST_LAG = 60 * SECOND;

/** One seed's Azure, with one stack in it. */
export interface World {
    rng: Rng;
    /** Only in a world with fallbacks. It is a stream of its own, so that other worlds draw nothing for them. */
    fallbackRng?: Rng;
    clock: VirtualClock;
    azure: Emulator;
    stack: SimulatedStack;
    location: string;
    /** Logical zones. Empty in a region that has none. */
    zones: string[];
    /** The subscriptions that come and go, besides the hub. */
    teams: string[];
    /** Enough further consumers for a second shard, or none. */
    crowd: string[];
    /** Who is under the management group now, and who has ever been. */
    members: Set<string>;
    everMembers: Set<string>;
    /** A group that was made by hand, and that the buffer may adopt. */
    handMade: string;
    /** How old a read may be here. */
    lagMs: number;
    periodMs: number;
    /** All that has happened, for a failure to print. */
    steps: string[];
    log: (line: string) => void;
}

export function subscription(n: number): string {
    return `00000000-0000-4000-8000-1${String(n).padStart(11, "0")}`;
}

export function randomWorld(seed: number, kinds: readonly FaultKind[] = []): World {
    const rng = new Rng(seededRandom(seed, 11));
    const clock = new VirtualClock();
    const steps: string[] = [];
    const log = (line: string): void => void steps.push(`${new Date(clock.now()).toISOString().slice(5, 23)} ${line}`);
    const lagMs = rng.pick([0, 0, 3 * SECOND, 30 * SECOND, LONGEST_LAG]);
    const azure = new Emulator({
        ...{ clock, seed, logCalls: false },
        refusal: rng.pick(["immediate", "polled-intact", "polled-failed", "polled-failed"]),
        failedCreate: rng.pick(["failed", "nothing"]),
        failedCapacity: rng.pick(["earlier", "zero", "absent"]),
        failedAcceptsIncrease: rng.chance(0.5),
        operationMs: rng.pick([0, 0, 150, 3 * SECOND, 40 * SECOND]),
        concurrentWrite: rng.pick(["conflict", "preempt"]),
        scrambleCase: rng.chance(0.5),
        hideConsumerVms: rng.chance(0.3),
        pollNotFound: rng.chance(0.1),
        readLagMs: rng.pick([0, lagMs]),
        listLagMs: rng.pick([0, 0, 30 * SECOND, 2 * MINUTE]),
        groupDeleteLagMs: rng.pick([0, 5 * SECOND]),
        pageSize: rng.pick([100, 100, 4]),
        throttle: rng.chance(0.5),
    });
    const location = rng.chance(0.9) ? "eastus" : "westus";
    const physical = azure.catalogue.region(location).zones;
    const teams = [1, 2, 3].map(subscription);
    for (const id of rng.some([HUB, ...teams], 0.7)) {
        const zoneMap = Object.fromEntries(rng.shuffled(physical).map((zone, index) => [index + 1, zone]));
        azure.subscription(id).setZoneMap(location, zoneMap);
    }
    // Ticks cost the same in any world, so few worlds can have the default 5 minutes.
    const shortestPeriod = [5 * MINUTE, 15 * MINUTE][seed % 7] ?? HOUR;
    const world: World = {
        ...{ rng, clock, azure, location, teams, lagMs, steps, log },
        stack: new SimulatedStack(azure, clock, { seed }),
        zones: physical.map((_, index) => String(index + 1)),
        crowd: rng.chance(0.1) ? Array.from({ length: rng.pick([99, 130]) }, (_, n) => subscription(100 + n)) : [],
        members: new Set(),
        everMembers: new Set(),
        handMade: groupId(HUB, "legacy", "hand-made"),
        periodMs: rng.pick([shortestPeriod, HOUR, HOUR, 3 * HOUR, 6 * HOUR]),
    };
    if (kinds.includes("fallbacks") && (kinds.length <= 3 || seed % 5 === 4)) {
        world.fallbackRng = new Rng(seededRandom(seed, 12));
    }
    setMembers(world, rng.some(teams));
    makeByHand(world, world.handMade, rng.chance(0.8) ? world.zones : []);
    makeByHand(world, groupId(HUB, RESOURCE_GROUP, "bystander"), world.zones);
    log(`world ${JSON.stringify({ location, lagMs, periodMs: world.periodMs, ...azure.switches })}`);
    return world;
}

export function setMembers({ azure, members, everMembers }: World, now: string[]): void {
    members.clear();
    for (const id of now) for (const set of [members, everMembers]) set.add(id);
    azure.managementGroups.set("nested", { subscriptions: now.slice(1) });
    azure.managementGroups.set(MANAGEMENT_GROUP, { subscriptions: now.slice(0, 1), groups: ["nested"] });
}

function makeByHand({ azure, rng, location }: World, id: string, zones: string[]): void {
    const tags = { [STRANGERS_TAG]: "42" };
    azure.outside.createGroup(id, { location, zones, tags, consumers: rng.some([STRANGER]) });
    for (const sku of rng.some([...SKUS, STRANGERS_SKU])) {
        const reservation = { sku, zone: rng.pick(zones), capacity: rng.between(0, 8), tags };
        azure.outside.createReservation(reservationId(id, `old-${sku}`), reservation);
    }
}

/** Does what Azure may well refuse, such as starting a VM with no hardware free. Says whether it was done. */
export function ifAllowed(action: () => unknown): boolean {
    try {
        action();
        return true;
    } catch (error) {
        if (error instanceof AzureError) return false;
        throw error;
    }
}

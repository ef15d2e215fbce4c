import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { toCents } from "../../provider/planning/cost";
import { costOf, type FoundReservation } from "./reservations";
import type { SizeLookup } from "./sizes";
import { poolKey, type IneligibleReason, type PoolKey, type Workload } from "./workloads";

/** One size in one physical zone. In the figures, null stands for unknown. */
export interface Pool extends PoolKey {
    /** The sum of the next three. */
    running: number;
    covered: number;
    uncovered: number;
    ineligible: number;
    reserved: number;
    idle: number | null;
    idleMonthlyCost: number | null;
    /** Deallocated VMs, which are not part of `running`. */
    stopped: number;
    /** Of `stopped`, those that name a reservation with an idle instance for them. */
    stoppedCovered: number;
    /** Of `uncovered`, those that name a reservation which is too small. */
    overallocated: number;
    /** Of `uncovered`, those that name a group and were not seen on a working reservation in it. */
    unverified: number;
    ineligibleReasons: Partial<Record<IneligibleReason, number>>;
    /** Of one instance. */
    monthlyPrice: number | null;
}

export type Totals = Pick<
    Pool,
    "running" | "covered" | "uncovered" | "ineligible" | "stopped" | "reserved" | "idle" | "idleMonthlyCost"
>;

/**
 * @param held Those in the scanned subscriptions.
 * @param elsewhere Those that other subscriptions share with them. They cover VMs, and are not counted as reserved.
 */
export function poolsOf(
    workloads: Workload[],
    held: FoundReservation[],
    elsewhere: FoundReservation[],
    sizeOf: SizeLookup,
): Pool[] {
    const usable = new Map([...held, ...elsewhere].map((each) => [`${each.groupId} ${poolKey(each)}`, each]));
    const [running, holding] = [groupBy(workloads, poolKey), groupBy(held, poolKey)];
    const keys = new Map([...held, ...workloads].map((each): [string, PoolKey] => [poolKey(each), each]));
    return [...keys]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, { location, sku, physicalZone }]) => {
            const [members = [], reservations = []] = [running.get(key), holding.get(key)];
            const attached = groupBy(members, ({ groupId }) => groupId);
            attached.delete(undefined);
            const covers = [...attached].map(([groupId, own]) => coverOf(own, usable.get(`${groupId} ${key}`)));
            const total = (figure: keyof Cover): number => sum(covers.map((cover) => cover[figure]));
            const ineligibleReasons = runningByReason(members);
            const ineligible = sum(Object.values(ineligibleReasons));
            const idle = sumIfKnown(reservations.map(({ idle }) => idle));
            const { monthlyPrice } = sizeOf(location, sku);
            return {
                ...{ location, sku, physicalZone, running: count(members, "running"), covered: total("covered") },
                uncovered: count(members, "running") - total("covered") - ineligible,
                ineligible,
                reserved: sum(reservations.map(({ reserved }) => reserved)),
                idle,
                idleMonthlyCost: costOf(idle, monthlyPrice),
                stopped: count(members, "stopped"),
                stoppedCovered: total("stoppedCovered"),
                overallocated: total("overallocated"),
                unverified: total("unverified"),
                ineligibleReasons,
                monthlyPrice: costOf(1, monthlyPrice),
            };
        });
}

type Cover = Pick<Pool, "covered" | "stoppedCovered" | "overallocated" | "unverified">;

/**
 * For the workloads that name one reservation. Azure does not say which VMs are over the count, so where subscriptions
 * outside the scan use it too, the excess is put down to the scanned ones.
 */
function coverOf(workloads: Workload[], reservation: FoundReservation | undefined): Cover {
    const running = count(workloads, "running");
    const none: Cover = { covered: 0, stoppedCovered: 0, overallocated: 0, unverified: 0 };

    if (!reservation || reservation.failed || reservation.used === null) return { ...none, unverified: running };
    const { used, reserved, idle } = reservation;
    const allocated = Math.min(running, used);
    const overallocated = Math.min(allocated, Math.max(0, used - reserved));
    return {
        covered: allocated - overallocated,
        stoppedCovered: Math.min(count(workloads, "stopped"), idle ?? 0),
        overallocated,
        unverified: running - allocated,
    };
}

function count(workloads: Workload[], state: "running" | "stopped"): number {
    return sum(workloads.map((workload) => workload[state]));
}

export function runningByReason(workloads: Workload[]): Pool["ineligibleReasons"] {
    const counts: Pool["ineligibleReasons"] = {};
    for (const { ineligible, running } of workloads) {
        if (ineligible && running > 0) counts[ineligible] = (counts[ineligible] ?? 0) + running;
    }
    return counts;
}

export function totalsOf(pools: Pool[]): Totals {
    const total = (figure: Exclude<keyof Totals, `idle${string}`>): number => sum(pools.map((pool) => pool[figure]));
    return {
        running: total("running"),
        covered: total("covered"),
        uncovered: total("uncovered"),
        ineligible: total("ineligible"),
        stopped: total("stopped"),
        reserved: total("reserved"),
        idle: sumIfKnown(pools.map(({ idle }) => idle)),
        idleMonthlyCost: sumIfKnown(pools.map(({ idleMonthlyCost }) => idleMonthlyCost)),
    };
}

function sumIfKnown(figures: (number | null)[]): number | null {
    return figures.every((figure) => figure !== null) ? toCents(sum(figures)) : null;
}

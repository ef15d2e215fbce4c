import { groupIdOf, nameOf } from "../../provider/azure/ids";
import { sum } from "../../provider/planning/apportion";
import { counted, firstFew, groupBy } from "../../provider/planning/collections";
import { dollars } from "../../provider/planning/cost";
import type { Discovery, Finding } from "./discovery";
import { runningByReason, type Pool } from "./pools";
import type { Attachment } from "./proposal";
import { costOf } from "./reservations";
import type { SizeLookup } from "./sizes";
import { INELIGIBLE, poolKey, type IneligibleReason, type PoolKey } from "./workloads";

const EXAMPLES = 3;

/** What could not be read comes first, since it qualifies the rest. Those are in order of urgency, and doubts about single counts come last. */
export function findingsOf(
    found: Omit<Discovery, "findings">,
    attachments: Attachment[],
    sizeOf: SizeLookup,
): Finding[] {
    const { pools, totals, reservations, workloads, unreadableSubscriptions, unreadableGroups } = found;
    const findings: Finding[] = [];
    const note = (kind: Finding["kind"], count: number, message: (count: number) => string): void => {
        if (count > 0) findings.push({ kind, message: message(count) });
    };
    const total = (figure: (pool: Pool) => number): number => sum(pools.map(figure));
    const largest = (figure: (pool: Pool) => number): string => {
        const some = byWeight(pools, figure).filter((pool) => figure(pool) > 0);
        return firstFew(
            some.map((pool) => `${figure(pool)} x ${poolName(pool)}`),
            EXAMPLES,
        );
    };

    for (const [noun, names] of [
        ["subscription", unreadableSubscriptions.map(({ id }) => id)],
        ["reservation group", unreadableGroups.map(({ id }) => nameOf(id))],
    ] as const) {
        note(
            "incomplete",
            names.length,
            (count) =>
                `Not read, and left out of every figure: ${counted(count, noun)} (${firstFew(names, EXAMPLES)}).`,
        );
    }
    const failed = reservations.filter((reservation) => reservation.failed);
    note(
        "failed",
        failed.length,
        (count) =>
            `No VM can start on ${counted(count, "Failed reservation")}: ${firstFew(
                failed.map(({ id }) => shortName(id)),
                EXAMPLES,
            )}. Set the count back to what is held.`,
    );
    note("paid-twice", sum(attachments.map(({ onIdle }) => onIdle)), (count) => {
        const costs = attachments.map(({ workload, onIdle }) =>
            costOf(onIdle, sizeOf(workload.location, workload.sku).monthlyPrice),
        );
        const byPool = groupBy(attachments, ({ workload }) => poolKey(workload));
        const places = largest((pool) => sum((byPool.get(poolKey(pool)) ?? []).map(({ onIdle }) => onIdle)));
        return `Paid for twice: ${counted(count, "uncovered VM")} could use reserved capacity that is idle today. Attaching saves ${monthly(costs)}: ${places}.`;
    });
    note(
        "uncovered",
        totals.uncovered,
        (count) =>
            `Uncovered: ${count} of ${counted(totals.running, "running VM")} may not get hardware back after a deallocation or a redeployment. Most at stake: ${largest(({ uncovered }) => uncovered)}.`,
    );
    note(
        "overallocated",
        total(({ overallocated }) => overallocated),
        (count) =>
            `Attached, and still uncovered: ${counted(count, "VM")} beyond what the reservation holds. Raising it costs nothing while they run: ${largest(({ overallocated }) => overallocated)}.`,
    );
    note("idle", sum(reservations.map(({ idle }) => idle ?? 0)), (count) => {
        const costs = reservations.filter(({ idle }) => idle).map(({ idleMonthlyCost }) => idleMonthlyCost);
        const places = largest(({ idle }) => idle ?? 0);
        const waiting = total(({ stoppedCovered }) => stoppedCovered);
        const kept = waiting > 0 ? ` Stopped VMs that are attached would use ${waiting}.` : "";
        return `Idle: ${counted(count, "reserved instance")}, for ${monthly(costs)}${places && `: ${places}`}.${kept}`;
    });
    const exposed = ({ stopped, stoppedCovered }: Pool): number => stopped - stoppedCovered;
    note(
        "stopped",
        total(exposed),
        (count) =>
            `Stopped: ${counted(count, "deallocated VM")} would need free capacity to start: ${largest(exposed)}.`,
    );
    note("ineligible", totals.ineligible, (count) => {
        const reasons = Object.entries(runningByReason(workloads)).sort(([, a], [, b]) => b - a);
        const parts = reasons.map(([reason, vms]) => `${INELIGIBLE[reason as IneligibleReason]} (${vms})`);
        return `Ineligible: ${counted(count, "running VM")} cannot use a reservation, because of ${parts.join(", ")}.`;
    });

    const unlisted = reservations.filter(({ used }) => used === null);
    note(
        "incomplete",
        unlisted.length,
        (count) =>
            `Azure does not list the VMs on ${counted(count, "reservation")}, so what is idle there is unknown: ` +
            `${firstFew(
                unlisted.map(({ id }) => shortName(id)),
                EXAMPLES,
            )}. An Open group never does, and may cover VMs that count as uncovered.`,
    );
    note(
        "incomplete",
        total(({ unverified }) => unverified),
        (count) => `Counted as uncovered: ${counted(count, "VM")} that the named reservation was not seen to cover.`,
    );
    note(
        "incomplete",
        sum(workloads.map(({ powerUnknown }) => powerUnknown)),
        (count) => `Counted as running: ${counted(count, "VM")} with no power state in Resource Graph.`,
    );
    return findings;
}

/** The pools where a figure is worth most come first. One with no price is ranked by its count, after those. */
export function byWeight(pools: Pool[], figure: (pool: Pool) => number): Pool[] {
    const weight = (pool: Pool): number => figure(pool) * (pool.monthlyPrice ?? 0);
    return pools.toSorted((a, b) => weight(b) - weight(a) || figure(b) - figure(a));
}

/** A sum of monthly costs, of which some may be unknown. */
export function monthly(costs: (number | null)[]): string {
    const known = sum(costs.map((cost) => cost ?? 0));
    if (!costs.includes(null)) return `${dollars(known)} a month`;
    return known > 0 ? `at least ${dollars(known)} a month` : "an unknown amount";
}

function poolName({ sku, location, physicalZone }: PoolKey): string {
    return `${sku} in ${physicalZone ?? location}`;
}

function shortName(reservationId: string): string {
    return `${nameOf(groupIdOf(reservationId))}/${nameOf(reservationId)}`;
}

import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import type { Account, Hours, Labels } from "./account";
import type { BufferCostHistory } from "./costHistory";

export type ChargeKind = "used" | "used-by-unknown" | "use-unread" | "idle";

export const IDLE_ALLOCATIONS = ["usage", "guarantee"] as const;
export type IdleAllocation = (typeof IDLE_ALLOCATIONS)[number];

interface Part {
    kind: ChargeKind;
    subscriptionId?: string;
    team?: string;
    /** On idle hours that are charged to a user or a team. */
    allocatedBy?: IdleAllocation;
    hours: number;
}

/** One line of the chargeback. Every other figure is a sum of these, so that all agree to the cent. */
export interface Charge extends Part, Labels {
    buffer: BufferCostHistory;
    account: Account;
    /** Both are absent where the price is unknown. */
    hourlyPrice?: number;
    cents?: number;
}

export interface Total {
    hours: number;
    /** Of the hours that have a price. */
    cents: number;
    unpricedHours: number;
}

/** Less than this is left over from floating-point sums. */
const NO_HOURS = 1e-7;

const hasHours = ({ hours }: Part): boolean => hours > NO_HOURS;

export function chargesOf(buffer: BufferCostHistory, allocateIdle?: IdleAllocation): Charge[] {
    return [...buffer.accounts.values()].flatMap((account) => {
        const all = [...account.byTerms.values()];
        const users = allocateIdle === "usage" ? perUser(all.flatMap(usedParts)) : [];
        const idleParts = (held: Hours): Part[] =>
            allocateIdle === "guarantee" ? idleByGuarantee(held) : idleByUsage(held, users);

        return [...groupBy(all, ({ hourlyPrice }) => hourlyPrice)].flatMap(([hourlyPrice, atPrice]) => {
            const nextCents = runningRounder();
            return atPrice.flatMap((held) => {
                const exact = ({ hours }: Pick<Part, "hours">): number => 100 * (hourlyPrice ?? 0) * hours;
                const line = (part: Part, cents: number): Charge => ({
                    ...{ buffer, account, ...part, ...held.labels, hourlyPrice },
                    cents: hourlyPrice === undefined ? undefined : cents,
                });
                const unread: Part = { kind: "use-unread", hours: held.unread };
                const notIdle = [...usedParts(held), unread].filter(hasHours);
                const lines = notIdle.map((part) => line(part, nextCents(exact(part))));

                // The idle cost is rounded before it is shared out, so that no way of sharing it changes a total.
                const idleCents = nextCents(exact({ hours: held.idle }));
                const shares = idleParts(held).filter(hasHours);
                const idleHours = sum(shares.map(({ hours }) => hours));
                const nextShare = runningRounder();
                return [...lines, ...shares.map((part) => line(part, nextShare((idleCents * part.hours) / idleHours)))];
            });
        });
    });
}

function usedParts({ used, hidden }: Hours): Part[] {
    const parts = [...used].flatMap(([team, bySubscription]) =>
        [...bySubscription].map(([id, hours]): Part => {
            return id === ""
                ? { kind: "used-by-unknown", team, hours }
                : { kind: "used", subscriptionId: id, team, hours };
        }),
    );
    parts.sort(({ subscriptionId: a = "" }, { subscriptionId: b = "" }) => Number(a > b) - Number(a < b));
    return [...parts, { kind: "used-by-unknown" as const, hours: hidden }].filter(hasHours);
}

function perUser(parts: Part[]): Part[] {
    return [...groupBy(parts, ({ subscriptionId, team }) => JSON.stringify([subscriptionId, team])).values()].map(
        (alike) => ({ ...alike[0]!, hours: sum(alike.map(({ hours }) => hours)) }),
    );
}

/** @param users Of the size over the whole period: nobody uses it in the hours when it is most idle. */
function idleByUsage({ idle }: Hours, users: Part[]): Part[] {
    if (users.length === 0) return [{ kind: "idle", hours: idle }];
    const used = sum(users.map(({ hours }) => hours));
    return users.map((user) => ({ ...user, kind: "idle", allocatedBy: "usage", hours: (idle * user.hours) / used }));
}

function idleByGuarantee({ idle, idleByGuarantee: byTeam }: Hours): Part[] {
    const parts = [...byTeam].map(([team, hours]): Part => ({ kind: "idle", team, allocatedBy: "guarantee", hours }));
    return [...parts, { kind: "idle", hours: idle - sum([...byTeam.values()]) }];
}

/** Rounds the running total and not each amount, so that thousands of lines still add up to it. */
function runningRounder(): (amount: number) => number {
    let total = 0;
    return (amount) => {
        const before = Math.round(total);
        total += amount;
        return Math.round(total) - before;
    };
}

export function ofKind(charges: Charge[], ...kinds: ChargeKind[]): Charge[] {
    return charges.filter(({ kind }) => kinds.includes(kind));
}

/** Idle hours that are charged to nobody. */
export function isUnallocated({ kind, allocatedBy }: Charge): boolean {
    return kind === "idle" && allocatedBy === undefined;
}

/** Whether the line belongs to a subscription that is not known, as opposed to none. */
export function hasUnknownUser({ kind, subscriptionId, allocatedBy }: Charge): boolean {
    return subscriptionId === undefined && (kind !== "idle" || allocatedBy === "usage");
}

export function totalOf(charges: Charge[]): Total {
    return {
        hours: sum(charges.map(({ hours }) => hours)),
        cents: sum(charges.map(({ cents }) => cents ?? 0)),
        unpricedHours: sum(charges.map(({ cents, hours }) => (cents === undefined ? hours : 0))),
    };
}

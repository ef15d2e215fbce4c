import { groupBy } from "../../../provider/planning/collections";
import { hidingSecretNames } from "../../../provider/state/secretNames";
import type { BufferSnapshot } from "../../../provider/state/snapshot";
import { ofKind, type Total, totalOf } from "../charges";
import { type Figures, figuresOf } from "../figures";
import { entriesFor, type OpenStackLog } from "../stackLogs";
import { type Amounts, type Bill, type BilledReservation, totalsOf } from "./bill";
import { ownersAmong } from "./owners";

/** In US dollars, from the log. */
export interface Estimate {
    idle: Total;
    used: Total;
    /** The log has every hour of the days, and says of each whether it was used. */
    complete: boolean;
}

export interface BufferComparison {
    stack: string;
    buffer: string;
    emulated: boolean;
    /** One for each currency. Empty if the files have no row for the buffer. */
    billed: Amounts[];
    estimated: Estimate;
}

export interface BillReport extends Bill {
    /** Absent if no stack was named. */
    comparison?: { buffers: BufferComparison[]; unowned: BilledReservation[] };
}

/** Sets each buffer's part of the bill beside its estimate for the bill's days. */
export async function compare(bill: Bill, logs: OpenStackLog[], now: number): Promise<BillReport> {
    const stored = logs.flatMap((log) => log.stored);
    const ownerOf = ownersAmong(stored);
    const owned = groupBy(bill.reservations.filter(isIdentified), ({ id }) => ownerOf(id)?.state.instanceId);

    const periods: Figures[] = [];
    for (const { from, to } of bill.spans.filter(({ from }) => from < now)) {
        const fromThen = logs.map((log) => ({ ...log, entries: entriesFor(log.store, from) }));
        periods.push(await figuresOf(fromThen, { window: { from, to: Math.min(to, now) }, startAskedFor: true }));
    }
    const buffers = logs.flatMap(({ stack, snapshots }) =>
        snapshots.map((snapshot) => ({
            ...{ stack, buffer: snapshot.name, emulated: snapshot.emulated },
            billed: totalsOf(owned.get(snapshot.instanceId) ?? []),
            estimated: estimateOf(stack, snapshot, periods),
        })),
    );
    return hidingSecretNames(stored)({ ...bill, comparison: { buffers, unowned: owned.get(undefined) ?? [] } });
}

/** A VM's row names its reservation by a GUID, and only an idle row says which reservation that is. */
export function isIdentified({ id }: BilledReservation): boolean {
    return id.includes("/");
}

/** Billed less estimated idle cost, where both are in dollars and nothing is missing from either. */
export function idleDifference({ billed, estimated: { idle, complete } }: BufferComparison): number | undefined {
    const [only, other] = billed;
    if (only?.currency !== "USD" || other || !complete || idle.unpricedHours > 0) return undefined;
    return (Math.round(100 * only.idleCost) - idle.cents) / 100;
}

function estimateOf(stack: string, { instanceId, name }: BufferSnapshot, periods: Figures[]): Estimate {
    const charges = periods.flatMap(({ charges }) => charges).filter(({ buffer }) => buffer.instanceId === instanceId);
    const hasGap = ({ gaps, buffers }: Figures): boolean => {
        // It may have been renamed or moved since.
        const then = buffers.find((buffer) => buffer.instanceId === instanceId) ?? { stack, name };
        return gaps.some((gap) => gap.stack === then.stack && (gap.buffer ?? then.name) === then.name);
    };
    return {
        idle: totalOf(ofKind(charges, "idle")),
        used: totalOf(ofKind(charges, "used", "used-by-unknown")),
        complete: periods.length > 0 && !periods.some(hasGap) && ofKind(charges, "use-unread").length === 0,
    };
}

import { groupBy } from "../../provider/planning/collections";
import { type Charge, type ChargeKind, type IdleAllocation, isUnallocated, ofKind, totalOf } from "./charges";
import { emulationIn, type Figures, type Gap, locationOf } from "./figures";
import type { Span } from "./timeline";

/** US dollars. A cost is null if none of its hours has a price. */
interface Costs {
    totalCost: number | null;
    usedCost: number | null;
    idleCost: number | null;
    /** Held while its use could not be read. */
    unreadCost: number | null;
    instanceHours: number;
    /** Those of `instanceHours` that no cost includes. */
    unpricedHours: number;
    /** False if there is a gap or an hour with no price: the costs are then lower bounds. */
    complete: boolean;
}

interface UtcSpan {
    fromUtc: string;
    toUtc: string;
}

interface Line {
    stack: string;
    buffer: string;
    location: string | null;
    sku: string;
    line: ChargeKind;
    subscriptionId: string | null;
    team: string | null;
    allocatedBy: IdleAllocation | null;
    instanceHours: number;
    hourlyPrice: number | null;
    cost: number | null;
    emulated: boolean | null;
    tags: Record<string, string>;
}

export interface ReportDocument extends UtcSpan {
    emulated: boolean | null;
    estimated: Costs & {
        currency: "USD";
        allocateIdle: IdleAllocation | null;
        /** The part of `idleCost` that is charged to nobody. */
        unallocatedIdleCost: number | null;
        stacks: (Costs & { stack: string })[];
        buffers: (Costs & { stack: string; buffer: string })[];
        /** What belongs to no team is under null. Empty if no line has a team. */
        teams: (Costs & { team: string | null })[];
        lines: Line[];
        gaps: (UtcSpan & { stack: string; buffer: string | null })[];
    };
}

/** What `report --json` prints. */
export function documentOf(figures: Figures): ReportDocument {
    const { charges, gaps } = figures;
    const byStack = groupBy(charges, ({ buffer }) => buffer.stack);
    const byBuffer = groupBy(charges, ({ buffer }) => buffer);
    const byTeam = charges.some(({ team }) => team !== undefined) ? groupBy(charges, ({ team }) => team ?? null) : [];
    const gapsIn = (stack: string): Gap[] => gaps.filter((gap) => gap.stack === stack);
    return {
        ...inUtc(figures.period),
        emulated: figures.emulated ?? null,
        estimated: {
            currency: "USD",
            ...costsOf(charges, gaps),
            allocateIdle: figures.allocateIdle ?? null,
            unallocatedIdleCost: dollarsOf(charges.filter(isUnallocated), charges, gaps),
            stacks: figures.stacks.map((stack) => ({ stack, ...costsOf(byStack.get(stack) ?? [], gapsIn(stack)) })),
            buffers: [...byBuffer].map(([{ stack, name }, part]) => {
                const own = gapsIn(stack).filter(({ buffer = name }) => buffer === name);
                return { stack, buffer: name, ...costsOf(part, own) };
            }),
            teams: [...byTeam].map(([team, part]) => ({ team, ...costsOf(part, gaps) })),
            lines: charges.map((charge) => lineOf(charge, figures)),
            gaps: gaps.map((gap) => ({ stack: gap.stack, buffer: gap.buffer ?? null, ...inUtc(gap) })),
        },
    };
}

function costsOf(charges: Charge[], gaps: Gap[]): Costs {
    const { hours, unpricedHours } = totalOf(charges);
    return {
        totalCost: dollarsOf(charges, charges, gaps),
        usedCost: dollarsOf(ofKind(charges, "used", "used-by-unknown"), charges, gaps),
        idleCost: dollarsOf(ofKind(charges, "idle"), charges, gaps),
        unreadCost: dollarsOf(ofKind(charges, "use-unread"), charges, gaps),
        instanceHours: roundedHours(hours),
        unpricedHours: roundedHours(unpricedHours),
        complete: gaps.length === 0 && unpricedHours === 0,
    };
}

function dollarsOf(part: Charge[], whole: Charge[], gaps: Gap[]): number | null {
    const unknown = part.length > 0 ? part.every(({ cents }) => cents === undefined) : !whole.length && gaps.length > 0;
    return unknown ? null : totalOf(part).cents / 100;
}

function lineOf(charge: Charge, figures: Figures): Line {
    const { buffer, account, cents } = charge;
    return {
        stack: buffer.stack,
        buffer: buffer.name,
        location: locationOf(charge) ?? null,
        sku: account.sku,
        line: charge.kind,
        subscriptionId: charge.subscriptionId ?? null,
        team: charge.team ?? null,
        allocatedBy: charge.allocatedBy ?? null,
        instanceHours: roundedHours(charge.hours),
        hourlyPrice: charge.hourlyPrice ?? null,
        cost: cents === undefined ? null : cents / 100,
        emulated: emulationIn(figures, buffer.stack, charge) ?? null,
        tags: charge.tags,
    };
}

export function roundedHours(hours: number): number {
    return Number(hours.toFixed(6));
}

export function inUtc({ from, to }: Span): UtcSpan {
    return { fromUtc: new Date(from).toISOString(), toUtc: new Date(to).toISOString() };
}

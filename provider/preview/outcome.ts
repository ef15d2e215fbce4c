import { groupBy } from "../planning/collections";
import type { Counts } from "../planning/cost";
import { demandKey } from "../planning/demands";
import { purposesOf } from "../planning/goals";
import { unpack } from "../planning/layout";
import { plan, type Plan } from "../planning/plan";
import { declaredRows, held, missing, weighted } from "../planning/rows";
import type { BufferState, Row } from "../state/state";

/** Where one size ends up, if Azure grants all that is asked and an approval runs its course. */
export interface Outcome {
    /** In force now, over all rows. */
    level: number;
    held: number;
    target: number;
    acquire: number;
    release: number;
    /** Held above the target at the end. */
    surplus: number;
    /** Missing at the end: `maxCount` leaves no room, the buffer is paused, or a row cannot be written. */
    lacking: number;
    /** Running VMs, and what is left for more at the end. */
    inUse: number;
    free: number;
    /** By row, the instances that it holds at the end, and what it has gained or lost. The rest is weighted. */
    kept: Counts;
    moved: Counts;
}

/** A release can make room under `maxCount` for a purchase, and that one allow another release. */
const SINGLE_ROUNDS = 5;

/** Carries out plan after plan on paper. Gives the buffer as it ends, and what each of its rows held at first. */
export function play(observed: BufferState, now: number): { state: BufferState; start: Map<Row, number> } {
    const sizes = observed.sizes.map((size) => ({
        ...size,
        scaleDown: size.scaleDown && { ...size.scaleDown, after: undefined, maxPerHour: undefined },
    }));
    let state: BufferState = { ...observed, sizes, halted: undefined };
    state = { ...state, ...declaredRows(state, unpack(state.placements), now) };
    const start = state.rows.map(held);
    const carryOut = (step: (next: Plan) => Map<Row, number>): string[] => {
        const next = plan(state, now);
        const counts = step(next);
        const rows = state.rows.map((row) => {
            const moved = counts.has(row) && { currentCount: counts.get(row) };
            // A fall is doubted for minutes only. After that its room under `maxCount` is used.
            return { ...row, ...next.targets.get(row), ...moved, unproven: undefined, spare: undefined };
        });
        state = { ...state, rows };
        return [...counts.keys()].map(demandKey);
    };
    const buy = (): string[] => purposesOf(state).flatMap((why) => carryOut((next) => next.purchases(why)));
    const release = (): string[] => carryOut((next) => next.releases());
    carryOut(() => new Map());
    for (let round = 1; !state.paused; round++) {
        const [bought, released] = [buy(), release()];
        if (bought.length + released.length === 0) break;
        if (round !== SINGLE_ROUNDS) continue;
        // A move with room for one instance takes a run for each. It ends where one with room for all would.
        const moving = new Set(released.filter((sku) => bought.includes(sku)));
        const { levels } = state;
        state = { ...state, levels: withRoomForSurplus(state, moving) };
        buy();
        state = { ...state, levels };
    }
    return {
        state: { ...state, sizes: observed.sizes },
        start: new Map(state.rows.map((row, index) => [row, start[index] ?? 0])),
    };
}

function withRoomForSurplus({ levels, rows }: BufferState, skus: Set<string>): BufferState["levels"] {
    const idleSurplus = (row: Row): number =>
        Math.max(0, held(row) - Math.max(row.targetCount, row.consumedCount ?? 0));
    const bySize = groupBy(rows, demandKey);
    return Object.fromEntries(
        Object.entries(levels).map(([sku, { level, maxCount }]) => {
            const key = sku.toLowerCase();
            const room = skus.has(key) ? weighted(bySize.get(key) ?? [], idleSurplus) : 0;
            return [sku, { level, maxCount: maxCount + room }];
        }),
    );
}

/** The buffer as it ends, the outcome of a size in lower case, and the rows that grow with what each held at first. */
export function outcomesOf(
    observed: BufferState,
    now: number,
): { state: BufferState; outcomeOf: (sku: string) => Outcome; growing: [Row, number][] } {
    const { state, start } = play(observed, now);
    const bySize = groupBy(state.rows, demandKey);
    const outcomeOf = (sku: string): Outcome => {
        const rows = bySize.get(sku) ?? [];
        const total = (count: (row: Row, was: number) => number): number =>
            weighted(rows, (row) => Math.max(0, count(row, start.get(row) ?? 0)));
        return {
            level: total((row) => row.share),
            held: total((_, was) => was),
            target: total((row) => row.targetCount - (row.covered ?? 0)),
            acquire: total((row, was) => held(row) - was),
            release: total((row, was) => was - held(row)),
            surplus: total((row) => held(row) - row.targetCount),
            lacking: total(missing),
            inUse: total((row) => row.consumedCount ?? 0),
            free: total((row) => held(row) - (row.consumedCount ?? 0)),
            kept: rows.map((row) => ({ ...row, count: held(row) })),
            moved: rows.map((row) => ({ ...row, count: held(row) - (start.get(row) ?? 0) })),
        };
    };

    return { state, outcomeOf, growing: [...start].filter(([row, was]) => held(row) > was) };
}

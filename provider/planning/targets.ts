import { sizeOf } from "../declaration/declaration";
import type { BufferState, Row, RowTarget } from "../state/state";
import { apportion, fillLowestFirst, sum } from "./apportion";
import { groupBy } from "./collections";
import { demandsOf } from "./demands";
import { coverByFallbacks, type Cover } from "./fallbackCover";
import { groupKeyOf, held, ownTarget } from "./rows";

/** Every row's target, from its share, its use and its neighbours. In the order of the rows. */
export function targetsFor(state: BufferState, now: number, turnsTaken = 0): Map<Row, RowTarget> {
    const own = new Map<Row, number>();
    const covers = new Map<Row, Cover>();
    const ownOf = (row: Row): number => own.get(row) ?? row.share;
    for (const demand of demandsOf(state)) {
        const { size } = demand;
        const declared = demand.rows.filter((row) => !row.undeclared);
        for (const row of size.bufferMode === "free-headroom" ? declared : []) {
            // Unknown use is not zero: the last one counts until the row is read again.
            const { share, consumedCount } = row;
            own.set(row, consumedCount === undefined ? Math.max(share, ownTarget(row)) : share + consumedCount);
        }
        const firstChoice = size.allowZoneRebalance ? declared.filter((row) => !row.fallbackFor) : [];
        for (const zones of groupBy(firstChoice, groupKeyOf).values())
            for (const [row, cover] of coverForStarvedZones(zones, ownOf)) covers.set(row, { cover });
        if (demand.offerings.length === 1) continue;
        const targets = { own: ownOf, zoneCover: (row: Row): number => covers.get(row)?.cover ?? 0, turnsTaken };
        for (const [row, cover] of coverByFallbacks(state, demand, targets, now)) covers.set(row, cover);
    }
    const targetOf = (row: Row): RowTarget => {
        const { cover = 0, covered, growsTo, shortfallSince } = covers.get(row) ?? {};
        const targetCount = ownOf(row) + cover;
        return { targetCount, cover: cover || undefined, covered: covered || undefined, growsTo, shortfallSince };
    };
    return new Map(state.rows.map((row) => [row, targetOf(row)]));
}

/** The most that the row's latest read calls for. A headroom's target may rest on an earlier use. */
export function mostForUse(state: BufferState, row: Row): number {
    if (sizeOf(state, row)?.bufferMode !== "free-headroom") return Infinity;
    return row.share + (row.consumedCount ?? 0) + (row.cover ?? 0);
}

/** Spreads what the starved zones of one group lack over its other zones. What those already hold counts first. */
function coverForStarvedZones(rows: Row[], target: (row: Row) => number): [Row, number][] {
    const lacking = rows.filter((row) => row.starved && held(row) < target(row));
    const others = rows.filter((row) => !lacking.includes(row));
    const lack = sum(lacking.map((row) => target(row) - held(row)));
    if (lack === 0) return [];
    const kept = fillLowestFirst(
        lack,
        others.map((row) => ({ height: 0, wants: Math.max(0, held(row) - target(row)) })),
    );
    const canBuy = (row: Row): boolean => !row.starved && !row.fault;
    const weights = others.map((row) => (canBuy(row) || !others.some(canBuy) ? 1 : 0));
    const added = apportion(lack - sum(kept), weights);
    return others.map((row, index) => [row, (kept[index] ?? 0) + (added[index] ?? 0)]);
}

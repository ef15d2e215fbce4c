import { millis } from "../declaration/durations";
import { MINUTE } from "../runtime/clock";
import type { BufferState, Row } from "../state/state";
import { apportion, fillLowestFirst, sum } from "./apportion";
import { groupBy } from "./collections";
import { shardKey, type Demand } from "./demands";
import { Gaps } from "./gaps";
import { digest } from "./names";
import { isQuotaBlocked } from "./quotaLimits";
import { fitting, held, rounded, weighted } from "./rows";
import { mayGiveBack } from "./surplus";

/** What a size's fallbacks hold and buy for what its first choice lacks. Each subscription and shard stands alone. */

export type Cover = Pick<Row, "cover" | "covered" | "growsTo" | "shortfallSince">;

interface Targets {
    own: (row: Row) => number;
    /** The part of a first choice's target that stands in for its starved zones. */
    zoneCover: (row: Row) => number;
    /** How many turns the starved zones have had in this run. */
    turnsTaken: number;
}

/** Rows of one fallback, and the first choice's rows that they stand in for. */
interface Backing {
    /** 1 for the first fallback. */
    rank: number;
    weight: number;
    rows: Row[];
    backed: Row[];
}

/** One size in one subscription and shard. */
interface Shard extends Targets {
    first: Row[];
    backings: Backing[];
    /** The weighted count that `maxCount` leaves for it, besides what the other shards lack. */
    room: number;
    isExhausted: (row: Row) => boolean;
    /** Whether an idle instance of this weight would be released once a better choice has replaced it. */
    isReplaceable: (weight: number) => boolean;
}

interface Counted {
    gaps: Gaps;
    /** How many of each fallback row's instances are needed. */
    kept: Map<Row, number>;
}

/** Where every zone is starved and too few instances are missing to try them all, they take turns. */
const TURN = 5 * MINUTE;

export function coverByFallbacks(state: BufferState, demand: Demand, targets: Targets, now: number): [Row, Cover][] {
    const ranks = new Map(demand.offerings.flatMap(({ rows }, rank) => rows.map((row) => [row, rank] as const)));
    const declared = [...ranks.keys()].filter((row) => !row.undeclared);
    const total = weighted(demand.rows, held);
    const common = {
        ...targets,
        room: demand.ceiling - total,
        isExhausted: (row: Row) => isExhausted(state, row),
        isReplaceable: (weight: number) => mayGiveBack(state, demand.size, { total, weight }, now),
    };
    const afterMs = demand.size.fallbackAfter ? millis(demand.size.fallbackAfter) : 0;
    const shards = [...groupBy(declared, shardKey).values()].map((rows) => {
        const byRank = groupBy(rows, (row) => ranks.get(row) ?? 0);
        const first = byRank.get(0) ?? [];
        const backings = [...byRank].flatMap(([rank, ofRank]) => (rank > 0 ? backingsOf(rank, ofRank, first) : []));
        const shard = { ...common, first, backings };
        return { shard, counted: countHeld(shard, Infinity) };
    });
    const spare = Math.max(0, common.room - sum(shards.map(({ counted }) => counted.gaps.total)));
    return shards.flatMap(({ shard, counted }) =>
        coverShard({ ...shard, room: Math.min(shard.room, counted.gaps.total + spare) }, counted, afterMs, now),
    );
}

/** The next choice need not wait for this row. */
function isExhausted(state: BufferState, row: Row): boolean {
    const kinds = row.fallbackFor
        ? ["quota", "unsupported", "blocked", "rejected", "permission"]
        : ["quota", "unsupported"];
    return Boolean(row.starved ?? row.unplaced) || kinds.includes(row.fault?.kind ?? "") || isQuotaBlocked(state, row);
}

/** In the buffer's region a fallback's row backs the row in its own zone. Elsewhere its rows back them all. */
function backingsOf(rank: number, rows: Row[], first: Row[]): Backing[] {
    const weight = rows[0]?.weight ?? 1;
    if (rows[0]?.location || first.some((row) => row.unplaced)) return [{ rank, weight, rows, backed: first }];
    return rows.map((row) => ({ rank, weight, rows: [row], backed: first.filter(({ zone }) => zone === row.zone) }));
}

function coverShard(shard: Shard, { gaps, kept }: Counted, afterMs: number, now: number): [Row, Cover][] {
    const { first, backings, own, zoneCover } = shard;
    const shortfallSince =
        gaps.total > 0 ? (first.find((row) => row.shortfallSince)?.shortfallSince ?? now) : undefined;

    const { growsTo, waiting } = growFirstChoice(shard);
    const covers = first.map((row): [Row, Cover] => {
        const covered = rounded(Math.max(0, own(row) + zoneCover(row) - held(row) - gaps.of([row])));
        return [row, { cover: zoneCover(row), covered, growsTo: growsTo.get(row), shortfallSince }];
    });
    [...groupBy(backings, ({ rank }) => rank)].forEach(([rank, ofRank], index) => {
        const isItsTurn = shortfallSince === undefined || now >= shortfallSince + (index + 1) * afterMs;
        const added = isItsTurn ? growFallback(shard, rank, waiting, now) : undefined;
        for (const row of ofRank.flatMap(({ rows }) => rows)) {
            const cover = (kept.get(row) ?? 0) + (added?.get(row) ?? 0);
            // The gap is the first choice's shortfall, and must not count a second time here.
            covers.push([row, { cover, covered: Math.max(0, cover - spareIn(shard, row)), shortfallSince }]);
        }
    });
    return covers;
}

/** What a fallback's row holds for the level. Under free-headroom that is what no VM uses. */
function spareIn({ own }: Shard, row: Row): number {
    return Math.max(0, held(row) - own(row));
}

/**
 * The gaps that a choice of this rank may buy for, and how many of each fallback row's instances are needed. Those in
 * use count first, since they stay in any case. The idle ones of a worse choice do not count if they can be replaced.
 */
function countHeld(shard: Shard, buyer: number): Counted {
    const { backings, own, isReplaceable } = shard;
    const kept = new Map<Row, number>();
    const spare = (row: Row): number => spareIn(shard, row);
    const inUse = (row: Row): number => Math.min(spare(row), Math.max(0, (row.consumedCount ?? Infinity) - own(row)));
    const counted = ({ rank, weight }: Backing): typeof spare =>
        rank <= buyer || !isReplaceable(weight) ? spare : inUse;
    const notYetKept = (row: Row, countOf: typeof spare): number => countOf(row) - (kept.get(row) ?? 0);
    // What can count for any zone must not take the place of what counts for one zone alone.
    const heldInZone = (row: Row): number => {
        const inZone = backings.filter(({ backed }) => backed.length === 1 && backed[0] === row);
        return sum(inZone.flatMap((each) => each.rows.map((one) => each.weight * notYetKept(one, counted(each)))));
    };

    const gaps = firstChoiceGaps(shard, heldInZone);
    const keep = ({ rows, backed, weight }: Backing, countOf: typeof spare): void => {
        const takers = rows.map((row) => ({ height: 0, wants: notYetKept(row, countOf) }));
        const counts = fillLowestFirst(gaps.toKeep(backed, weight), takers);
        rows.forEach((row, index) => kept.set(row, (kept.get(row) ?? 0) + (counts[index] ?? 0)));
        gaps.fill(backed, sum(counts) * weight, heldInZone);
    };
    for (const backing of backings) keep(backing, inUse);
    for (const backing of backings) keep(backing, counted(backing));
    return { gaps, kept };
}

/** What the first choice's other zones hold for a starved one counts before any fallback. */
function firstChoiceGaps({ first, own, zoneCover, isExhausted }: Shard, heldInZone: (row: Row) => number): Gaps {
    const exhaustedFirst = first.toSorted((a, b) => Number(isExhausted(b)) - Number(isExhausted(a)));
    const gaps = new Gaps(exhaustedFirst.map((row) => [row, Math.max(0, own(row) - held(row))]));
    const cover = sum(first.map((row) => Math.max(0, Math.min(zoneCover(row), held(row) - own(row)))));
    gaps.fill(first, cover, heldInZone);
    return gaps;
}

/** How far each row of the first choice may grow, and the rows for which it may still get something. */
function growFirstChoice(shard: Shard): { growsTo: Map<Row, number>; waiting: Set<Row> } {
    const { first, backings, own, zoneCover, isExhausted } = shard;
    const { gaps } = countHeld(shard, 0);
    const growsTo = new Map<Row, number>();
    const waiting = new Set<Row>();
    // Gaps can be fractions, and rounding each one up would pass the level.
    let leftForOwn = Math.ceil(gaps.total);
    // Cover is for the starved zones' gaps, since the other zones fill their own.
    const ownGaps = first.map((row) => (row.starved ? 0 : Math.ceil(gaps.of([row]))));
    let leftForCover = Math.max(0, leftForOwn - sum(ownGaps));
    for (const row of first.toSorted((a, b) => Number(isExhausted(a)) - Number(isExhausted(b)))) {
        const forItself = Math.min(Math.ceil(gaps.of([row])), leftForOwn);
        leftForOwn -= forItself;
        const reached = held(row) + forItself;
        const mayCover = reached >= own(row) ? Math.max(0, own(row) + zoneCover(row) - reached) : 0;
        const forOthers = Math.min(mayCover, leftForCover);
        leftForCover -= forOthers;
        growsTo.set(row, row.unplaced && backings.length > 0 ? 0 : reached + forOthers);
        if (!isExhausted(row)) for (const other of forOthers > 0 ? first : [row]) waiting.add(other);
    }
    return { growsTo, waiting };
}

/** What one fallback's rows are to buy. It leaves out the rows in `waiting`, and adds those that it may yet serve. */
function growFallback(shard: Shard, rank: number, waiting: Set<Row>, now: number): Map<Row, number> {
    const { gaps } = countHeld(shard, rank);
    const canBuy = ({ rows }: Backing): boolean => !rows.every(shard.isExhausted);
    const added = new Map<Row, number>();
    // A heavy instance also counts for other zones, so one that cannot be had must not keep those from buying.
    const ofRank = shard.backings.filter((backing) => backing.rank === rank);
    const turn = turnAt(now) + shard.turnsTaken;
    const start = ofRank.some(canBuy) ? 0 : turn % ofRank.length;
    const backings = [...ofRank.slice(start), ...ofRank.slice(0, start)];
    for (const backing of backings.sort((a, b) => Number(canBuy(b)) - Number(canBuy(a)))) {
        const { weight, rows, backed } = backing;
        const served = backed.filter((row) => !waiting.has(row));
        const count = Math.min(gaps.toBuy(served, weight), fitting(shard.room, weight));
        gaps.fill(served, count * weight);
        const weights = rows.map((row) => Number(!canBuy(backing) || !shard.isExhausted(row)));
        const counts = apportion(count, weights, canBuy(backing) ? 0 : turn);
        rows.forEach((row, index) => added.set(row, counts[index] ?? 0));
        if (count > 0 && canBuy(backing)) for (const row of served) waiting.add(row);
    }
    return added;
}

/** In no fixed order, or ticks that are three turns apart would always meet the same zone. */
function turnAt(now: number): number {
    return parseInt(digest(Math.floor(now / TURN), 6), 16);
}

import type { Row } from "../state/state";
import { sum } from "./apportion";
import { covering, rounded } from "./rows";

/** By row of a first choice, the weighted count that nothing holds. */
export class Gaps {
    private readonly open: Map<Row, number>;
    /** The same, but for what heavy instances in other zones have left over. */
    private readonly direct: Map<Row, number>;

    /** @param gaps In the order in which they are filled. */
    constructor(gaps: [Row, number][]) {
        this.open = new Map(gaps);
        this.direct = new Map(gaps);
    }

    get total(): number {
        return rounded(sum([...this.open.values()]));
    }

    of(rows: Row[]): number {
        return sumOf(this.open, rows);
    }

    toBuy(rows: Row[], weight: number): number {
        return covering(this.of(rows), weight);
    }

    /** An instance that is held for these rows still counts where another zone's leftover has filled their gap. */
    toKeep(rows: Row[], weight: number): number {
        return covering(Math.min(sumOf(this.direct, rows), this.total), weight);
    }

    /**
     * Fills these rows' gaps first. What is left over counts for the others, so the total is exact.
     * @param later The part of a row's gap that something else can fill, and that is therefore filled last.
     */
    fill(rows: Row[], amount: number, later?: (row: Row) => number): void {
        const all = [...this.open.keys()];
        const named = all.filter((row) => rows.includes(row));
        take(this.direct, named, take(this.direct, named, amount, later));
        take(this.open, [...named, ...all], take(this.open, named, amount, later));
    }
}

function sumOf(gaps: Map<Row, number>, rows: Row[]): number {
    return rounded(sum(rows.map((row) => gaps.get(row) ?? 0)));
}

/** Returns what is left of the amount. */
function take(gaps: Map<Row, number>, rows: Row[], amount: number, leaving?: (row: Row) => number): number {
    for (const row of rows) {
        const gap = gaps.get(row) ?? 0;
        const taken = Math.min(amount, Math.max(0, gap - (leaving?.(row) ?? 0)));
        gaps.set(row, rounded(gap - taken));
        amount -= taken;
    }
    return amount;
}

import { sizeOf } from "../declaration/declaration";
import type { BufferState, Row, RowTarget } from "../state/state";
import { goalsFor, type Purpose } from "./goals";
import { statusesOf, type Verdict } from "./status";
import { releasesFor, spareOf } from "./surplus";
import { targetsFor } from "./targets";

export type Target = RowTarget & Pick<Row, "spare">;

/** What a buffer should do next. Every map is keyed by the rows of the state that was planned. */
export interface Plan {
    /** Only of the rows whose target is another than the one they have. */
    targets: Map<Row, Target>;
    /**
     * The count that each short row may grow to.
     * @param most The most that a row may hold, where the caller knows more than the state.
     */
    purchases(purpose: Purpose, most?: (row: Row) => number): Map<Row, number>;
    /**
     * The count that each row may be lowered to.
     * @param trusted Whether a row's count and use are certain, where the caller knows more than the state.
     */
    releases(trusted?: (row: Row) => boolean): Map<Row, number>;
    statuses: () => Map<Row, Verdict>;
}

/** Decides, and changes nothing. A run carries out what this says, and a preview prints it. */
export function plan(state: BufferState, now: number, turnsTaken = 0): Plan {
    const targets = new Map<Row, Target>();
    const original = new Map<Row, Row>();
    const rows = [...targetsFor(state, now, turnsTaken)].map(([row, counts]) => {
        const target = { ...counts, spare: spareOf(row, counts.targetCount, sizeOf(state, row), now) };
        if ((Object.keys(target) as (keyof Target)[]).every((key) => target[key] === row[key])) return row;
        const planned = { ...row, ...target };
        targets.set(row, target);
        original.set(planned, row);
        return planned;
    });
    const planned = { ...state, rows };
    const given = (row: Row): Row => original.get(row) ?? row;
    const byGivenRow = <T>(values: Map<Row, T>): Map<Row, T> =>
        original.size === 0 ? values : new Map([...values].map(([row, value]) => [given(row), value]));
    return {
        targets,
        purchases: (purpose, most) => byGivenRow(goalsFor(planned, purpose, most && ((row) => most(given(row))))),
        releases: (trusted) => byGivenRow(releasesFor(planned, now, trusted && ((row) => trusted(given(row))))),
        statuses: () => byGivenRow(statusesOf(planned, now)),
    };
}

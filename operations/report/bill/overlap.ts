import { sum } from "../../../provider/planning/apportion";
import { groupBy } from "../../../provider/planning/collections";
import type { Exports } from "./readExports";
import type { Row } from "./rowTable";

/** What became of the rows that several files have for one resource and day. */
export interface Overlap {
    /** Copies of a row that was counted. */
    repeated: number;
    /** Rows that a later run of the export gives with other figures. */
    replaced: number;
    /** Resources and days that have different rows in different files, which were added. */
    added: number;
}

/** One charge, and the files that have it. */
interface Merged {
    row: Row;
    files: number[];
}

/** A spreadsheet saves fewer digits than Azure writes. */
const SAME_WITHIN = { hours: 0.005, cost: 0.005 };

/** What one file has for one resource and day. */
interface Sums {
    file: number;
    hours: number;
    cost: number;
}

/** Two runs of an export differ only on its last days. Two parts of one agree only by chance. */
const RUNS_AGREE_ON = 1 / 4;

/**
 * Calls `count` once for each charge on the wanted days. Equal rows in one file are separate charges, so a row counts
 * as often as the file that has it most often.
 */
export function countOnce(
    { table, files }: Exports,
    wanted: (time: number) => boolean,
    count: (row: Row) => void,
): Overlap {
    const overlap = { repeated: 0, replaced: 0, added: 0 };
    const pairs = files.map(() => files.map(() => ({ common: 0, agreed: 0 })));
    const differing: Uint32Array[] = [];
    const rowsAt = (group: Uint32Array): Row[] => Array.from(group, (index) => table.at(index));
    const keep = ({ row, files }: Merged): void => {
        overlap.repeated += files.length - 1;
        count(row);
    };

    for (const group of table.groups()) {
        const { date } = table.at(group[0]!);
        if (group.every((index) => table.at(index).date.file === date.file)) {
            if (wanted(date.time)) for (const index of group) count(table.at(index));
            continue;
        }
        const rows = rowsAt(group);
        const present = sumsByFile(rows);
        for (const a of present) {
            for (const b of present) {
                const pair = pairs[a.file]![b.file]!;
                pair.common++;
                if (agree(a, b)) pair.agreed++;
            }
        }
        if (!wanted(date.time)) continue;
        const merged = merge(rows);
        if (oneFileHasAll(merged)) merged.forEach(keep);
        else differing.push(group);
    }

    const areRuns = (a: Sums, b: Sums): boolean => {
        const { common, agreed } = pairs[a.file]![b.file]!;
        return agreed >= common * RUNS_AGREE_ON;
    };
    const lastDay = ({ file }: Sums): number => files[file]!.days.at(-1) ?? 0;
    for (const group of differing) {
        const rows = rowsAt(group);
        const present = sumsByFile(rows);
        let latest = present.filter((one) => !present.some((by) => areRuns(by, one) && lastDay(by) > lastDay(one)));
        // Azure runs a month's export again for some days after its end, and each run adds the hours that came late.
        if (latest.every((a) => latest.every((b) => areRuns(a, b))))
            latest = latest.sort((a, b) => b.hours - a.hours || b.cost - a.cost).slice(0, 1);
        const merged = merge(rows);
        const current = merged.filter(({ files }) => latest.some(({ file }) => files.includes(file)));
        overlap.replaced += merged.length - current.length;
        if (!oneFileHasAll(current)) overlap.added++;
        current.forEach(keep);
    }
    return overlap;
}

function sumsByFile(rows: Row[]): Sums[] {
    return [...groupBy(rows, ({ date }) => date.file)].map(([file, own]) => ({
        file,
        hours: sum(own.map(({ hours }) => hours)),
        cost: sum(own.map(({ cost }) => cost)),
    }));
}

function agree(a: Sums, b: Sums): boolean {
    return Math.abs(a.hours - b.hours) <= SAME_WITHIN.hours && Math.abs(a.cost - b.cost) <= SAME_WITHIN.cost;
}

function oneFileHasAll(merged: Merged[]): boolean {
    return merged[0]!.files.some((file) => merged.every(({ files }) => files.includes(file)));
}

/** Hours under a reserved instance or a savings plan cost 0 in an actual export. The amortized one has their cost. */
function merge(rows: Row[]): Merged[] {
    return alike(rows, "hours").flatMap((sameHours) => {
        const paid = sameHours.filter(({ cost }) => cost !== 0);
        const merged = alike(paid, "cost").flatMap((copies) => pairUp([], copies));
        return pairUp(
            merged,
            sameHours.filter(({ cost }) => cost === 0),
        );
    });
}

/** Makes each row a copy of a charge that its file does not have yet, or else a charge of its own. */
function pairUp(merged: Merged[], rows: Row[]): Merged[] {
    for (const [file, own] of groupBy(rows, ({ date }) => date.file)) {
        const elsewhere = merged.filter(({ files }) => !files.includes(file));
        for (const [index, row] of own.entries()) {
            const charge = elsewhere[index];
            if (charge) charge.files.push(file);
            else merged.push({ row, files: [file] });
        }
    }
    return merged;
}

function alike(rows: Row[], figure: "hours" | "cost"): Row[][] {
    const runs: Row[][] = [];
    for (const row of rows.sort((a, b) => a[figure] - b[figure])) {
        const run = runs.at(-1);
        if (run && row[figure] - run[0]![figure] <= SAME_WITHIN[figure]) run.push(row);
        else runs.push([row]);
    }
    return runs;
}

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
    const sharing = files.map(() => new Set<number>());
    const differing: Uint32Array[] = [];
    const mergedAt = (group: Uint32Array): Merged[] => merge(Array.from(group, (index) => table.at(index)));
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
        const merged = mergedAt(group);
        for (const { files } of merged) for (const a of files) for (const b of files) sharing[a]!.add(b);
        if (!wanted(date.time)) continue;
        if (oneFileHasAll(merged)) merged.forEach(keep);
        else differing.push(group);
    }

    // Parts of one export share no row. Two runs of it do, and the earlier one has only some hours of its last days.
    const lastDay = (file: number): number => files[file]!.days.at(-1) ?? 0;
    const replaces = (later: number, earlier: number): boolean =>
        sharing[later]!.has(earlier) && lastDay(later) > lastDay(earlier);
    for (const group of differing) {
        const merged = mergedAt(group);
        const present = [...new Set(merged.flatMap(({ files }) => files))];
        const current = merged.filter(({ files }) => files.some((file) => !present.some((by) => replaces(by, file))));
        overlap.replaced += merged.length - current.length;
        if (!oneFileHasAll(current)) overlap.added++;
        current.forEach(keep);
    }
    return overlap;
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

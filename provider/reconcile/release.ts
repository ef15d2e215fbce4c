import { sizeOf } from "../declaration/declaration";
import { mayAttempt } from "../planning/clocks";
import { demandKey } from "../planning/demands";
import { rowsToRelease } from "../planning/due";
import { plan } from "../planning/plan";
import { held } from "../planning/rows";
import { isApproved, isLeftover, isSettled, withFall } from "../planning/surplus";
import { SECOND } from "../runtime/clock";
import { recordFault, recordSeen } from "../state/rowLife";
import type { Row } from "../state/state";
import { recordControlTags } from "./control";
import { prepareGroups } from "./groups";
import { observe } from "./observe";
import { eachInTime, isWritable, replan } from "./run";
import type { Update } from "./update";

const BETWEEN_READS = 5 * SECOND;

/** Gives back what `scaleDown` approves. The floor is on a size's total, so all of the size's rows are read, twice. */
export async function release(run: Update): Promise<void> {
    const { state, clock, context } = run;
    replan(run);
    const skus = new Set(rowsToRelease(state, clock.now(), context).map(demandKey));
    if (skus.size === 0) return;
    const rows = state.rows.filter((row) => skus.has(demandKey(row)));
    const groups = run.observed.groupsOf(rows);
    await observe(
        run,
        groups.filter((group) => !group.read),
    );
    const first = new Map(
        rows.filter((row) => run.observed.isRead(row) && isSettled(row)).map((row) => [row, { ...row }]),
    );

    if (!(await run.azure.pause(BETWEEN_READS))) return;
    for (const group of groups) run.observed.recordGroup(group, { read: undefined });
    await observe(run, groups);
    const readTwice = new Set(groups.flatMap((group) => (group.read === "done" ? group.rows : [])));
    for (const [row, earlier] of first) {
        // The list of VMs can lag, so use counts as fallen only as far as both reads agree.
        if (row.consumedCount !== undefined)
            recordSeen(row, { consumedCount: Math.max(row.consumedCount, earlier.consumedCount ?? 0) });
    }
    recordControlTags(run);
    replan(run);
    if (!state.halted) await prepareGroups(run);

    // What a killed run bought on a removed fallback is saved and reported as surplus before any run releases it.
    const trusted = (row: Row): boolean =>
        readTwice.has(row) &&
        isSettled(row) &&
        !run.observed.recovered.has(row) &&
        first.get(row)?.currentCount === row.currentCount;
    const lowered = [...plan(state, clock.now()).releases(trusted)].filter(([row]) => mayChange(run, row));
    if (lowered.length > 0) await run.groupWriter.checkReads(groups);
    await eachInTime(run, lowered, ([row, count]) => lower(run, row, count));
}

function mayChange(run: Update, row: Row): boolean {
    return isWritable(run, row) && !run.observed.faulted.has(row) && mayAttempt(row, run.clock.now(), run.context);
}

async function lower(run: Update, row: Row, count: number): Promise<void> {
    const from = held(row);
    const size = sizeOf(run.state, row);
    const headroom = size?.bufferMode === "free-headroom" ? row.share : 0;
    const { outcome } = await run.writer.change(row, "release", () => {
        // Tagging the group and waiting for a write's turn can outlast the approval.
        if (!size || !isApproved(size, run.clock.now())) return undefined;
        // Azure would lower a reservation below its running VMs without a word.
        const to = Math.max(count, (row.consumedCount ?? from) + headroom);
        return held(row) === from && to < from ? to : undefined;
    });
    if (outcome !== "succeeded") return;
    recordFault(row);
    run.state.releases = withFall(run.state.releases, row, from - held(row), run.clock.now());
}

/** Deletes the undeclared reservations that hold nothing and that no VM names. */
export function deleteLeftovers(run: Update): Promise<void> {
    const leftovers = run.state.rows.filter((row) => isLeftover(row) && mayChange(run, row));
    return eachInTime(run, leftovers, (row) => run.writer.deleteLeftover(row));
}

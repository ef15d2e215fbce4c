import { withoutUndefined } from "../json";
import { sum } from "../planning/apportion";
import { counted, groupBy } from "../planning/collections";
import { heldCostOf, hourlyPriceOf, monthlyCostOf, perMonth } from "../planning/cost";
import { held, weighted } from "../planning/rows";
import { strandedLines } from "../planning/stranded";
import { capacityRefusals, deleteRefusals, groupsToDelete } from "../reconcile/deleteRefusals";
import { observeAll } from "../reconcile/observeBuffer";
import { startRun } from "../reconcile/run";
import { briefly, type Host } from "../runtime/host";
import type { BufferState } from "../state/state";
import { emptyPlan, membersMoving, sizePlans, type BufferPlan, type SizePlan } from "./bufferPlan";
import { figure } from "./planText";
import { IN_FULL } from "./readCounts";

/**
 * No provider method is called when a delete is previewed, so `capacity-buffer plan` makes the delete's reads itself.
 * @param retained `retainOnDelete` is set, with which Pulumi only forgets the buffer.
 */
export async function deletePlan(host: Host, stored: BufferState, retained = false): Promise<BufferPlan> {
    const read = await readForDelete(host, stored);
    const { state, refusals } = read ?? { state: stored, refusals: refusalsAsLastRead(stored) };
    const sizes = deletedSizes(state, host.clock.now());
    const amounts = sizes.filter((size) => size.held !== 0).map(({ sku, held }) => `${figure(held)} of ${sku}`);
    const all = amounts.join(", ") || "nothing";
    const notes = [...(read ? [] : [NOT_READ]), ...strandedLines(state.stranded)];
    const plan = { ...emptyPlan(state.bufferOwner.name, "delete"), notes };
    if (retained || state.halted?.kind === "claimed") {
        const cost = heldCostOf(state, state.rows);
        const why = retained ? "of `retainOnDelete`" : "another instance has claimed its groups";
        const message = `Leaves the stack and stays in Azure, because ${why}: ${all}, at ${perMonth(cost)}, which this stack then neither shows nor tops up.`;
        const kept = sizes.map((size): SizePlan => {
            const monthlyCost = size.monthlyChange && -size.monthlyChange;
            const peakMonthlyChange =
                monthlyCost === undefined || size.peakMonthlyChange === undefined
                    ? undefined
                    : size.peakMonthlyChange + monthlyCost;
            return {
                ...{ ...size, release: 0, surplus: size.held, free: undefined, monthlyCost, monthlyChange: 0 },
                peak: { count: size.held ?? 0, monthlyCost, cause: "held" },
                peakMonthlyCost: monthlyCost,
                peakMonthlyChange,
            };
        });
        return withoutUndefined({ ...plan, sizes: kept, risks: [{ kind: "delete", message }] });
    }
    const message = `Is deleted, which gives back ${all}.`;
    return withoutUndefined({
        ...plan,
        ...membersMoving(state),
        sizes,
        refusals,
        risks: [{ kind: "delete", message }],
    });
}

const NOT_READ = "Azure could not be read, so counts and refusals are those of the last read.";

/** Undefined where a read failed, which may be this caller's want of rights and not the deployment's. */
async function readForDelete(
    host: Host,
    stored: BufferState,
): Promise<{ state: BufferState; refusals: string[] } | undefined> {
    // The state of a trial must not lead to real Azure.
    if (stored.emulated !== host.emulated) return undefined;
    let result: Awaited<ReturnType<typeof readForDelete>>;
    await briefly(host, stored, IN_FULL.ms, async (deps) => {
        const run = startRun(deps, withoutUndefined(stored));
        await observeAll(run);
        if (groupsToDelete(run).every(({ read }) => read === "done"))
            result = { state: run.state, refusals: await deleteRefusals(run) };
    });
    return result;
}

function refusalsAsLastRead(state: BufferState): string[] {
    const running = sum(state.rows.map((row) => row.consumedCount ?? 0));
    const vms = `The last read showed ${counted(running, "VM")} running on it. Detach or delete what is attached first.`;
    return [...(running > 0 ? [vms] : []), ...capacityRefusals(state, state.rows)];
}

function deletedSizes(state: BufferState, now: number): SizePlan[] {
    const { sizes: standing } = sizePlans(state, state, now);
    return [...groupBy(state.rows, (row) => row.fallbackFor ?? row.sku)].map(([sku, rows]): SizePlan => {
        const previousLevel = sum(rows.map((row) => row.share));
        const isUnknown = rows.some((row) => row.currentCount === undefined && !row.unplaced);
        const count = isUnknown ? undefined : weighted(rows, held);
        const saving = isUnknown ? undefined : heldCostOf(state, rows, (row) => -held(row));
        const peak = isUnknown ? undefined : standing.find((size) => size.sku === sku)?.peakMonthlyCost;
        return {
            ...{ sku, previousLevel, level: 0, held: count, target: 0, acquire: 0, release: count },
            ...{ surplus: 0, lacking: 0, pendingAcquire: 0, pendingRelease: 0, hourlyPrice: hourlyPriceOf(state, sku) },
            ...{ inUse: count && sum(rows.map((row) => row.consumedCount ?? 0)), free: 0 },
            ...{ monthlyCost: 0, monthlyChange: count && saving, monthlyPending: 0 },
            peak: { count: 0, monthlyCost: 0, cause: "held" },
            peakMonthlyCost: 0,
            peakMonthlyChange: peak && -peak,
            monthlyLevelChange: monthlyCostOf(state, [{ sku, count: -previousLevel }]),
            windows: [],
        };
    });
}

import { purposesOf, type Purpose } from "../planning/goals";
import type { Row } from "../state/state";
import { acquire, createEmpty } from "./acquire";
import { claim, takeOver } from "./claim";
import { beginDeployment } from "./control";
import { deleteEmptyGroups, prepareGroups, retagReservations } from "./groups";
import { observeAll, observeWork } from "./observeBuffer";
import type { GroupState } from "./observed";
import { raiseQuota } from "./quota/raise";
import { refreshQuota } from "./quota/refresh";
import { deleteLeftovers, release } from "./release";
import { replan } from "./run";
import type { Update } from "./update";

/** Each pass can find one more zone starved, and a region has at most four. */
const COVER_PASSES = 4;

/** @param deployment The digest of the declaration that a person deploys. Absent in an unattended run. */
export function reconcile(run: Update, deployment?: string): Promise<void> {
    const { state } = run;
    return run.groupWriter.onFreshReads(async () => {
        await (deployment === undefined ? observeWork(run) : observeAll(run));
        if (!(await takeOwnership(run, deployment))) return;

        await run.writer.awaitOperations(unfinished(run, "failed"));
        const running = unfinished(run, "running");
        if (state.halted) return run.writer.awaitOperations(running);

        const [, tried] = await Promise.all([run.writer.awaitOperations(running), prepareAndBuy(run)]);
        if (running.length > 0) await buy(run, "own");
        for (const purpose of purposesOf(state).slice(1))
            for (let pass = 0; pass < COVER_PASSES; pass++) if (!(await buy(run, purpose, pass))) break;
        await createEmpty(run);

        await release(run);
        if (state.halted || run.observed.trust === "doubted") return;
        if (!state.paused) await deleteLeftovers(run);
        await retagReservations(run, tried);
        await deleteEmptyGroups(run);
        await raiseQuota(run);
        await claim(run);
    });
}

/** False if the groups are another instance's. */
async function takeOwnership(run: Update, deployment: string | undefined): Promise<boolean> {
    const isOurs = (): boolean => run.state.halted?.kind !== "claimed";
    if (isOurs() && deployment !== undefined) beginDeployment(run, deployment);
    if (isOurs() && run.creating) await takeOver(run);
    return isOurs();
}

function unfinished({ state, observed }: Update, condition: Row["condition"]): Row[] {
    return state.rows.filter(
        (row) => row.condition === condition && observed.isRead(row) && !observed.faulted.has(row),
    );
}

async function prepareAndBuy(run: Update): Promise<Set<GroupState>> {
    replan(run);
    const tried = await prepareGroups(run);
    await refreshQuota(run);
    await buy(run, "own");
    return tried;
}

async function buy(run: Update, purpose: Purpose, pass = 0): Promise<boolean> {
    return !run.state.paused && acquire(run, purpose, pass);
}

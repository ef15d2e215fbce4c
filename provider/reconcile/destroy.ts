import { classify, describeFault } from "../azure/errors";
import { UNCONFIRMED, type Request } from "../azure/gateway";
import { nameOf } from "../azure/ids";
import { AzureError, type Accepted } from "../azure/port";
import { SECOND } from "../runtime/clock";
import { firstFew } from "../planning/collections";
import { mayExist } from "../planning/rows";
import { mergeTags } from "../planning/tags";
import { deleteRefusals, groupsToDelete } from "./deleteRefusals";
import { observeAll } from "./observeBuffer";
import type { GroupState } from "./observed";
import { idOf } from "./reading";
import { eachInTime } from "./run";
import type { Update } from "./update";

export type Destroyed = { outcome: "deleted" } | { outcome: "left" | "refused" | "failed"; why: string };

/** Deletes the buffer's reservations and groups, or changes nothing. */
export function destroy(run: Update): Promise<Destroyed> {
    return run.groupWriter.onFreshReads(() => tryToDestroy(run));
}

async function tryToDestroy(run: Update): Promise<Destroyed> {
    const { state } = run;
    await observeAll(run);
    if (state.halted?.kind === "claimed") {
        return {
            outcome: "left",
            why: "Its groups are left in Azure, because another instance of the buffer has claimed them.",
        };
    }
    await run.writer.awaitOperations(state.rows.filter((row) => row.condition === "running"));
    const groups = groupsToDelete(run);
    const reasons = await deleteRefusals(run);
    if (reasons.length > 0)
        return { outcome: "refused", why: ["it cannot be deleted. Nothing was changed.", ...reasons].join("\n  - ") };
    await run.groupWriter.checkReads(run.observed.groups);
    if (run.observed.trust === "doubted")
        return { outcome: "failed", why: "A killed run may have just written to it. Run it again." };

    const left = new Map<GroupState, string>(groups.map((group) => [group, "The run's deadline came first."]));
    const isClaimed = (group: GroupState): boolean => group.record.id === state.claimedGroup;
    // The claim goes last: for as long as anything is left, it is still this instance's.
    for (const batch of [groups.filter((group) => !isClaimed(group)), groups.filter(isClaimed)]) {
        await eachInTime(run, batch, async (group) => {
            const error = await deleteGroup(run, group);
            if (error) left.set(group, describeFault(error));
            else left.delete(group);
        });
        const failed = batch
            .filter((group) => left.has(group))
            .map((group) => `${nameOf(group.record.id)} (${left.get(group)})`);
        if (failed.length > 0)
            return { outcome: "failed", why: `Some groups are still there: ${firstFew(failed, 3)}. Run it again.` };
    }
    return { outcome: "deleted" };
}

async function deleteGroup(run: Update, { record, rows, live }: GroupState): Promise<AzureError | undefined> {
    const remove = (request: Request<Accepted>): Promise<AzureError | undefined> =>
        deleteWhenFree(run, record.subscriptionId, request);
    const errors = await Promise.all(
        rows.filter(mayExist).map((row) => remove((port, call) => port.deleteReservation(idOf(run, row), call))),
    );
    const error = errors.find(Boolean);
    if (error || !live) return error;
    if (record.foreign)
        return remove((port, call) => port.patchGroup(record.id, { tags: mergeTags(live.tags, {}) }, call));
    return remove((port, call) => port.deleteGroup(record.id, call));
}

/** Azure goes on counting a reservation for seconds after it has gone, and a VM for minutes. */
async function deleteWhenFree(
    run: Update,
    subscriptionId: string,
    request: Request<Accepted>,
): Promise<AzureError | undefined> {
    for (let tries = 0; ; tries++) {
        const error = await run.azure.writeRepeatable(subscriptionId, request);
        if (!error || classify(error) === "missing") return undefined;
        const wait = Math.min(30, 2 ** tries) * SECOND;
        const passing = ["in-use", "conflict"].includes(classify(error)) || error.code === UNCONFIRMED;
        if (!passing || tries >= 15 || !(await run.azure.pause(wait))) return error;
    }
}

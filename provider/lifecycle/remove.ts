import { strandedLines } from "../planning/stranded";
import { describeRun } from "../protocol/runContext";
import { destroy } from "../reconcile/destroy";
import { startRun } from "../reconcile/run";
import { startUpdate } from "../reconcile/update";
import type { BufferState } from "../state/state";
import { BufferError, withState, type Host } from "../runtime/host";

/** The provider's `delete`. */
export async function remove(host: Host, olds: BufferState): Promise<void> {
    const { name } = olds.bufferOwner;
    if (!host.context.mayDelete) {
        throw new BufferError(
            name,
            `the checkout no longer declares it, and ${describeRun(host.context)} deletes nothing.`,
        );
    }
    const result = await withState(host, olds, async (deps, state) => {
        // This is the last chance to name what is stranded.
        if (state.search) state.search.at = 0;
        const destroyed = await destroy(startUpdate({ ...startRun(deps, state), newlyAdopted: [] }));
        for (const line of strandedLines(state.stranded)) host.log.warn(`${name}: ${line}`);
        return destroyed;
    });
    if (result.outcome === "left") host.log.warn(`${name}: ${result.why}`);
    else if (result.outcome !== "deleted") throw new BufferError(name, result.why);
}

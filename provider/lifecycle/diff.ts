import { AzureError } from "../azure/port";
import { SECOND } from "../runtime/clock";
import { hasWork } from "../planning/due";
import { controlGroups, workingControlGroups } from "../planning/rows";
import { numberedTag, ownTags } from "../planning/tags";
import { startRun } from "../reconcile/run";
import { findsRefilled, findsUntracked, isSearchOpen, isSearchUnconfirmed, isUnsearched } from "../reconcile/search";
import { withoutUndefined, type BufferInputs, type BufferState } from "../state/state";
import { briefly, type Host } from "../runtime/host";
import { differences, INPUT_NAMES } from "../state/inputs";

/** A changed declaration or layout, work to do, or a killed run to follow up. It never asks for a replacement. */
export async function diff(host: Host, olds: BufferState, news: BufferInputs): Promise<boolean> {
    const { clock, context } = host;
    // A tick's `check` may have made no call, but its refresh has just compared the clocks.
    const offsetMs = clock.offsetMs || (context.unattended && olds.clockOffsetMs) || 0;
    if (differences(olds, news, INPUT_NAMES).length > 0 || hasWork(olds, clock.host.now() + offsetMs, context))
        return true;
    return !context.unattended && (isSearchOpen(olds) || (await followsKilledRun(host, olds)));
}

/** What a killed run did is in no state. A tick's refresh finds it, and a person's `up` may have none. */
async function followsKilledRun(host: Host, state: BufferState): Promise<boolean> {
    let killed = false;
    await briefly(host, state, 10 * SECOND, (deps) => {
        const tagged = controlGroups(state).map(async (record) => {
            const live = await deps.azure.read((port, call) => port.getGroup(record.id, call));
            if (live instanceof AzureError) return false;
            const revision = numberedTag(ownTags(live.tags).deployment)?.number ?? 0;
            return isUnsearched({ record, live }) || revision > state.deployment.revision;
        });
        const mayLackTags = isSearchUnconfirmed(state) || workingControlGroups(state).length === 0;
        const finders = [mayLackTags && findsUntracked, state.search?.emptyGroups && findsRefilled];
        const untracked = finders.flatMap((finds) => (finds ? finds(startRun(deps, withoutUndefined(state))) : []));
        return Promise.all([...tagged, ...untracked].map((sign) => sign.then((found) => (killed ||= found))));
    });
    return killed;
}

/**
 * Whether the engine is sure to find a change by comparing the inputs. The stamp alone does not say: a refresh passes
 * that of the last deployment.
 */
export function showsInInputs(olds: BufferState, news: BufferInputs): boolean {
    const changed = (news as Partial<BufferInputs>).change?.changed;
    return Array.isArray(changed) && differences(olds, news, changed).length > 0;
}

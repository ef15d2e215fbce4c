import { describeFault } from "../azure/errors";
import { ownTags } from "../planning/tags";
import { isNewlyAdopted, tagsRead } from "./control";
import { GROUP_LAG } from "./lag";
import { backOff, hasOwnTag } from "./run";
import type { Update } from "./update";

export const NOT_TAKEN_OVER = "The groups in adopt could not be taken over, so run it again.";
const OUT_OF_TIME = "The run's deadline came first.";

/**
 * For a `create` whose `adopt` names a group of another instance. In a `--replace` the engine deletes that instance
 * as soon as `create` returns, and only the new claim stops its delete. So here the claim comes first, and the buffer
 * halts unless it is written and has had time to show.
 */
export async function takeOver(run: Update): Promise<void> {
    const why = await claimNamedGroup(run);
    if (why !== undefined && run.observed.trust !== "doubted")
        run.state.halted = { kind: "claimed", message: `${NOT_TAKEN_OVER} ${why}`.trim() };
}

async function claimNamedGroup(run: Update): Promise<string | undefined> {
    const { state } = run;
    const groups = run.observed.groups;
    const named = groups.filter((group) => isNewlyAdopted(run, group));
    const held = named.find(({ live }) => hasOwnTag(run, live));
    if (!held) {
        const unread = named.find(({ read }) => read !== "done");
        return unread && (unread.read ? (unread.record.fault?.message ?? "") : OUT_OF_TIME);
    }
    // What a `create` that died left has no former instance.
    if (groups.every(({ read, live }) => read === "done" && !ownTags(live?.tags ?? {}).claim)) return undefined;

    const error = await run.groupWriter.retag(held, { claim: state.instanceId });
    // Nothing was sent, and the takeover starts again after the wait.
    if (run.observed.trust === "doubted") return undefined;
    if (error) return describeFault(error);
    state.claimedGroup = held.record.id;
    return (await run.azure.pause(GROUP_LAG)) ? undefined : OUT_OF_TIME;
}

/** Puts the instance's id on one group and takes any other's off the rest. A `create` ends with this. */
export async function claim(run: Update): Promise<void> {
    const { state } = run;
    const ready = tagsRead(run).filter(([group]) => group.ready);
    const [chosen] =
        (state.claimedGroup
            ? ready.find(([group]) => group.record.id === state.claimedGroup)
            : (ready.find(([, tags]) => tags.claim) ?? ready.find(([group]) => !group.record.undeclared))) ?? [];
    if (!chosen) return;
    state.claimedGroup = chosen.record.id;
    const others = ready.flatMap(([group, tags]) => (group !== chosen && tags.claim ? [group] : []));
    for (const group of [...others, chosen]) {
        const error = await run.groupWriter.retag(group, { claim: group === chosen ? state.instanceId : undefined });
        if (error) backOff(run, group.record, error);
    }
}

import { sameName } from "../azure/ids";
import { numberedTag, ownTags, type OwnTags } from "../planning/tags";
import { recordBound } from "../state/rowLife";
import type { GroupState } from "./observed";
import { hasOwnTag, type Run } from "./run";

/** Group tags that record the owning instance and any interrupted deployment, which Pulumi's state cannot tell. */

export const INTERRUPTED =
    "A deployment stopped half-way, so Azure and the stack's state disagree on the levels. Until a person runs " +
    "`pulumi up`, reservations are only repaired.";

export function tagsRead(run: Run): [GroupState, OwnTags][] {
    return run.observed.groups.flatMap((group) =>
        group.read === "done" ? [[group, ownTags(group.live?.tags ?? {})]] : [],
    );
}

export function isNewlyAdopted(run: Run, { record }: GroupState): boolean {
    return run.newlyAdopted.some((id) => sameName(id, record.id));
}

/** Halts the buffer if another instance holds it or a deployment died, and allows for what a dead run bought. */
export function recordControlTags(run: Run): void {
    const { state } = run;
    const read = tagsRead(run);
    const [claimed] = read.find(([, { claim }]) => claim !== undefined && claim !== state.instanceId) ?? [];
    const takenOver = read.some(([group]) => isNewlyAdopted(run, group) && hasOwnTag(run, group.live));
    if (claimed && !takenOver) {
        const message =
            "Another instance of this buffer has claimed its groups: the same stack on another backend, or a " +
            `replacement. If that one is gone, take them over by newly adding "${claimed.record.id}" to adopt.`;
        state.halted = { kind: "claimed", message };
    } else if (state.halted?.kind === "claimed" && (takenOver || read.length === run.observed.groups.length)) {
        state.halted = undefined;
    }

    // Also where the tag names the state's own declaration: that run was undoing another, and died as well.
    if (read.some(([, tags]) => (numberedTag(tags.deployment)?.number ?? 0) > state.deployment.revision))
        state.halted ??= { kind: "interrupted", message: INTERRUPTED };
    const pending = read
        .flatMap(([, tags]) => numberedTag(tags.pending) ?? [])
        .filter(({ number }) => number > state.epoch);
    if (pending.length === 0) return;
    const highest = Math.max(...pending.map(({ rest }) => Number(rest) || 0));
    state.epoch = Math.max(...pending.map(({ number }) => number));
    run.observed.recordPending(highest);
    for (const row of state.rows) if (!run.observed.isRead(row) && !row.unplaced) recordBound(row, highest);
}

/** A takeover that a fault cut short goes on in later runs, since an id cannot be newly added to `adopt` twice. */
export function unfinishedTakeover(run: Run): string[] | undefined {
    const read = tagsRead(run);
    const contested = read.some(([, { claim }]) => claim !== undefined && claim !== run.state.instanceId);
    const open = run.newlyAdopted.filter((id) => contested || !read.some(([{ record }]) => sameName(id, record.id)));
    return open.length > 0 ? open : undefined;
}

/** Makes this a person's deployment, newer than any that the groups name. */
export function beginDeployment(run: Run, digest: string): void {
    const { state } = run;
    if (digest === state.deployment.digest && !state.halted) return;
    const seen = tagsRead(run).map(([, tags]) => numberedTag(tags.deployment)?.number ?? 0);
    state.deployment = {
        revision: Math.max(run.clock.now(), state.deployment.revision + 1, ...seen.map((n) => n + 1)),
        digest,
    };
    state.halted = state.overriddenTags = undefined;
    for (const group of state.groups) group.outdated = true;
}

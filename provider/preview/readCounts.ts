import { sameName } from "../azure/ids";
import { emptyRecord } from "../state/inputs";
import { unpack } from "../planning/layout";
import { declaredRows } from "../planning/rows";
import { recordControlTags } from "../reconcile/control";
import { discover, observe } from "../reconcile/observe";
import type { GroupState } from "../reconcile/observed";
import { takeReading } from "../reconcile/reading";
import { startRun, type Run } from "../reconcile/run";
import { search } from "../reconcile/search";
import { MINUTE, SECOND } from "../runtime/clock";
import { briefly, type Host } from "../runtime/host";
import type { BufferInputs, BufferRecord, BufferState } from "../state/state";

export interface Effort {
    /** With more groups than this, none is read. Each takes about three calls. */
    groups: number;
    ms: number;
}

/** Every preview and every `up` pays for this one. */
export const GLANCE: Effort = { groups: 100, ms: 20 * SECOND };

export const IN_FULL: Effort = { groups: Infinity, ms: 5 * MINUTE };

export interface Deployment {
    olds?: BufferInputs;
    inputs: BufferInputs;
    /** What the state has learnt, which Pulumi does not show to `check`. */
    record?: BufferRecord;
}

/** Brings the state's rows up to date. Says of which sizes the total is then known, and why not of the others. */
export async function readCounts(
    host: Host,
    state: BufferState,
    effort: Effort,
    { olds, inputs, record }: Deployment,
): Promise<{ isRead: (sku: string) => boolean; why: string; run?: Run }> {
    let isRead = (_sku: string): boolean => false;
    let why = "Azure did not give them in time.";
    let latest: Run | undefined;
    await briefly(host, inputs, effort.ms, async (around) => {
        const run = startRun(around, state, olds);
        latest = run;
        // The former groups only had to stay tracked. Whether they exist is for the reads to say.
        if (!record) for (const group of state.groups) group.exists = false;
        if (!olds && !inputs.adopt?.length && !inputs.change.sizes.some((size) => size.previousLevel > 0)) {
            // `check` has just looked for earlier groups, and found none that was given a level.
            for (const row of state.rows) takeReading(run, row, undefined);
            isRead = () => true;
            await search(run);
        } else if (run.observed.groups.length > effort.groups) {
            why = `Its ${run.observed.groups.length} groups are too many to read here. \`capacity-buffer plan\` reads them.`;
        } else {
            // A buffer that went over to `placedIn` earlier may still hold a pool in its hub.
            await discover(run, record ? [] : [state.subscriptionId]);
            const groups = run.observed.groups;
            isRead = (sku) => isKnown(run, groups, sku);
            await observe(run, groups);
            if (record || !olds) await search(run);
            if (record) recordControlTags(run);
        }
    });
    return { isRead, run: latest, why: state.rows.find((row) => row.fault?.kind === "unread")?.fault?.message ?? why };
}

/** A record of the groups that the last deployment declared, so that those which are given up are read too. */
export function formerGroups(host: Host, olds: BufferInputs | undefined): BufferRecord {
    if (!olds) return emptyRecord("");
    const former = declaredRows({ ...olds, ...emptyRecord("") }, unpack(olds.placements), host.clock.now());
    return { ...emptyRecord(""), groups: former.groups.map((group) => ({ ...group, exists: true })) };
}

/** Whether all that is held of a size has been read. A group that was given up may hold any size. */
function isKnown(run: Run, groups: GroupState[], sku: string): boolean {
    if (groups.some(({ record, read }) => record.undeclared && read !== "done")) return false;
    return run.state.rows
        .filter((row) => sameName(row.fallbackFor ?? row.sku, sku) && (!row.unplaced || row.reservationId))
        .every((row) => run.observed.isRead(row) && row.currentCount !== undefined && row.condition !== "running");
}

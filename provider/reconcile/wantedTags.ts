import { nameOf, sameName } from "../azure/ids";
import type { Tags } from "../azure/port";
import { isRegional, zoneMapIn, zonesOf } from "../planning/layout";
import { ownerId, reservationName, stackId } from "../planning/names";
import { fallbacksOf, fallbackZones } from "../planning/offerings";
import { levelIn } from "../planning/shares";
import {
    differingTags,
    fallbackTags,
    levelTags,
    mergeTags,
    nameTag,
    ownTags,
    roleTag,
    sameTags,
    sizeTag,
    zonesTag,
    type OwnTags,
    type TaggedFallback,
    type TaggedLevel,
} from "../planning/tags";
import type { Row } from "../state/state";
import type { GroupState } from "./observed";
import { idOf } from "./reading";
import { isAdopted, type Run } from "./run";

export function deploymentTag({ state }: Run): string {
    return `${state.deployment.revision}:${state.deployment.digest}`;
}

/** The tags that the group should have. Declared tags go only on a group that the buffer created. */
export function groupTags(run: Run, group: GroupState, changes: OwnTags = {}): Tags {
    const { state } = run;
    const live = group.live?.tags ?? {};
    const { claim, pending, adding, run: runTag } = ownTags(live);
    const holder = run.members.get(group.record.subscriptionId);
    const own = {
        owner: ownerId(state.bufferOwner),
        stack: stackId(state.bufferOwner),
        name: nameTag(state.bufferOwner.name),
        zones: holder && !group.record.regional ? zonesTag(zoneMapIn(holder, group.record.location)) : undefined,
        deployment: deploymentTag(run),
        ...levelTags(levelsIn(run, group)),
        ...fallbackTags(fallbacksIn(run, group)),
        ...{ claim, pending, adding, run: runTag, ...changes },
    };
    return isAdopted(run, group) ? mergeTags(live, own) : mergeTags(live, own, state.tags, state.retiredTags);
}

function levelsIn(run: Run, { record }: GroupState): TaggedLevel[] {
    const holder = run.members.get(record.subscriptionId);
    if (!holder || record.undeclared || record.location) return [];
    return run.state.sizes
        .filter((size) => isRegional(size, holder) === record.regional)
        .map((size) => ({
            sku: size.sku,
            level: levelIn(size, holder.subscriptionId),
            zones: record.regional ? [] : zonesOf(size, holder).map(({ zone }) => zone),
        }));
}

function fallbacksIn({ state, layout, members }: Run, { record }: GroupState): TaggedFallback[] {
    const holder = members.get(record.subscriptionId);
    if (!holder || record.undeclared) return [];
    return state.sizes.flatMap((size) =>
        fallbacksOf(state, layout, size).flatMap(({ sku, location, weight }, index) => {
            const zones = location === record.location ? fallbackZones(size, { sku, location }, holder) : [];
            if (zones.length === 0 || zones.includes(undefined) !== record.regional) return [];
            const named = zones.filter((zone) => zone !== undefined);
            return { size: sizeTag(size.sku), rank: index + 1, sku, weight, zones: named };
        }),
    );
}

/** Declared tags go on what the buffer created. An adopted reservation gets only the buffer's own. */
export function reservationTags(run: Run, row: Row, own: OwnTags): Tags {
    const { state } = run;
    const live = run.observed.tagsOf(row) ?? {};
    const ours = { ...own, owner: ownerId(state.bufferOwner), for: roleTag(row) };
    const created = sameName(nameOf(idOf(run, row)), reservationName(row.sku, row.zone));
    return created ? mergeTags(live, ours, state.tags, state.retiredTags) : mergeTags(live, ours);
}

export function hasWantedTags(run: Run, group: GroupState, changes?: OwnTags): boolean {
    return sameTags(group.live?.tags ?? {}, groupTags(run, group, changes), run.state.overriddenTags);
}

export function hasOutdatedTags(run: Run, row: Row): boolean {
    const live = run.observed.tagsOf(row);
    if (!live || row.condition || row.atMost !== undefined || row.unproven) return false;
    return !sameTags(live, reservationTags(run, row, ownTags(live)), run.state.overriddenTags);
}

/** An Azure Policy can change a tag in every write. Writing it back at each tick would never end. */
export function recordStoredTags({ state }: Run, sent: Tags, stored: Tags | undefined): void {
    // A reply without the buffer's own tags does not show what was stored.
    if (!stored || ownTags(stored).owner === undefined) return;
    const managed = [...Object.keys(state.tags ?? {}), ...(state.retiredTags ?? [])].map((name) => name.toLowerCase());
    const changed = differingTags(sent, stored).filter((name) => managed.includes(name));
    if (changed.length > 0) state.overriddenTags = [...new Set([...(state.overriddenTags ?? []), ...changed])].sort();
}

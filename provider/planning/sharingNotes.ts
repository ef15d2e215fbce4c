import { nameOf } from "../azure/ids";
import type { BufferState, GroupRecord } from "../state/state";
import { firstFew } from "./collections";

export function whyUnshared({ id, unshared, fault }: GroupRecord): string | undefined {
    return unshared && `${nameOf(id)} is not shared with ${firstFew(unshared)}. ${fault?.message ?? ""}`.trim();
}

export function oversharedIn({ overshared }: GroupRecord): string[] {
    return Array.isArray(overshared) ? overshared : [];
}

/** No tick takes access away, and until someone does, a newcomer may have no place. */
export function whyOvershared(group: GroupRecord): string | undefined {
    const who = firstFew(oversharedIn(group)) || "subscriptions that have left";
    const remedy = "Only a deployment removes a consumer: run `pulumi up`.";
    return group.overshared && `${nameOf(group.id)} is still shared with ${who}. ${remedy}`;
}

/** The consumers that are not shared with as declared. They have no rows, so no status shows them. */
export function sharingNotes({ sharedWith, groups, placements }: BufferState): string[] | undefined {
    const leavers = groups.flatMap((group) => whyOvershared(group) ?? []);
    if (!sharedWith) return leavers.length > 0 ? leavers : undefined;
    const unread = Object.entries(placements.skipped).map(([id, code]) => `${id} (${code})`);
    return [
        ...leavers,
        ...(unread.length > 0 ? [`Not shared with, until they can be read: ${firstFew(unread.sort())}.`] : []),
        ...groups.flatMap((group) => whyUnshared(group) ?? []),
    ];
}

export function unsharedConsumers({ sharedWith, groups, placements }: BufferState): Set<string> {
    return new Set(
        sharedWith && [...Object.keys(placements.skipped), ...groups.flatMap(({ unshared = [] }) => unshared)],
    );
}

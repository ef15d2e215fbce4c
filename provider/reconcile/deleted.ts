import { nameOf, sameName } from "../azure/ids";
import type { Reservation, Tags } from "../azure/port";
import { nonEmpty } from "../planning/collections";
import { countTag, ownTags } from "../planning/tags";
import type { GroupRecord } from "../state/state";
import { GROUP_LAG } from "./lag";

/** A deleted reservation has no row any more, so its group remembers it for as long as reads can lag. */

export function recordDeleted(group: GroupRecord, id: string, tags: Tags, at: number): void {
    group.deleted = [...(group.deleted ?? []), { name: nameOf(id), writeTag: countTag(ownTags(tags).at) ?? 0, at }];
}

export function isDeleted({ deleted = [] }: GroupRecord, live: Reservation, now: number): boolean {
    const tag = countTag(ownTags(live.tags).at) ?? Infinity;
    return deleted.some(
        ({ name, writeTag, at }) => sameName(name, nameOf(live.id)) && tag <= writeTag && isRecent(at, now),
    );
}

export function dropOldDeleted(group: GroupRecord, now: number): void {
    group.deleted = nonEmpty(group.deleted?.filter(({ at }) => isRecent(at, now)) ?? []);
}

function isRecent(at: number, now: number): boolean {
    return Math.abs(now - at) <= GROUP_LAG;
}

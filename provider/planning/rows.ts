import { DEFAULT_TIMING, sizeOf, type Declaration, type Timing } from "../declaration/declaration";
import type { BufferState, GroupRecord, Row, RowPlace } from "../state/state";
import { adoptedAt, groupIdAt, type Layout, type GroupKey } from "./layout";
import { offeringKey, roleOf } from "./offerings";
import { levelAt, maxCountOf, sharesOf, type Share } from "./shares";

export function rowKey(row: RowPlace): string {
    return `${row.subscriptionId} ${row.shard} ${offeringKey(row)} ${row.zone ?? ""}`;
}

export function groupOf(row: RowPlace): GroupKey {
    const { subscriptionId, shard, zone, location } = row;
    return { subscriptionId, shard, regional: zone === undefined, location };
}

export function keyText({ subscriptionId, shard, regional, location = "" }: GroupKey): string {
    return `${subscriptionId} ${shard} ${regional}${location}`;
}

export function groupKeyOf(row: RowPlace): string {
    return keyText(groupOf(row));
}

/** A capacity pool: the rows that draw on the same hardware. Azure picks the zone of a regional group, so each of those stands alone. */
export function poolKey(row: Row): string {
    return row.physicalZone === undefined ? rowKey(row) : `${row.sku.toLowerCase()} ${row.physicalZone}`;
}

export function timingOf(declaration: Declaration, row: Pick<Row, "sku" | "fallbackFor">): Timing {
    const size = sizeOf(declaration, row);
    // Blocks count instances of the declared size.
    return size && row.fallbackFor && row.sku !== size.sku
        ? { ...size, blockSizes: undefined }
        : (size ?? DEFAULT_TIMING);
}

/** What the row is known to hold. */
export function held(row: Row): number {
    return row.currentCount ?? 0;
}

/** The target without cover for other zones or choices. */
export function ownTarget(row: Row): number {
    return row.targetCount - (row.cover ?? 0);
}

/** The row's part of its size's shortfall. */
export function missing(row: Pick<Row, "targetCount" | "currentCount" | "covered">): number {
    return rounded(Math.max(0, row.targetCount - (row.currentCount ?? 0) - (row.covered ?? 0)));
}

/** A total in instances of the first choice. */
export function weighted<T extends Pick<Row, "weight">>(rows: T[], count: (row: T) => number): number {
    return rounded(rows.reduce((total, row) => total + count(row) * (row.weight ?? 1), 0));
}

/** Weights such as 1/3 must add up to whole numbers. */
export function rounded(count: number): number {
    return Math.round(count * 1e6) / 1e6;
}

/** How many whole instances of this weight fit in a weighted count. */
export function fitting(count: number, weight: number): number {
    return Math.max(0, Math.floor((count + 1e-6) / weight));
}

/** How many whole instances of this weight it takes to reach a weighted count. */
export function covering(count: number, weight: number): number {
    return Math.max(0, Math.ceil((count - 1e-5) / weight));
}

export function mayExist(row: Row): boolean {
    return (row.reservationId ?? row.atMost ?? row.unproven) !== undefined;
}

/** The groups that every update reads. There are two, so that one unreadable subscription hides nothing. */
export function controlGroups({ groups, claimedGroup }: BufferState): GroupRecord[] {
    const readable = groups.filter((group) => group.exists && group.fault?.kind !== "unread");
    const claimed = readable.filter((group) => group.id === claimedGroup);
    return [...new Set([...claimed, ...readable.filter((group) => !group.fault)])].slice(0, 2);
}

/** The control groups on which the next run can expect to find this run's tags. */
export function workingControlGroups(state: BufferState): GroupRecord[] {
    return controlGroups(state).filter((group) => !group.fault);
}

/** A row as messages name it. */
export function describeRow(state: Pick<BufferState, "placedIn">, row: Row): string {
    const zone = row.zone === undefined ? "" : ` in zone ${row.zone}`;
    const shard = row.shard > 0 ? ` of shard ${row.shard}` : "";
    const region = row.location ? ` in ${row.location}` : "";
    return `${row.sku}${region}${zone}${shard}${state.placedIn ? ` of subscription ${row.subscriptionId}` : ""}`;
}

export function undeclaredRow(fields: Omit<Share, "share" | "unplaced">): Row {
    return { ...fields, share: 0, targetCount: 0, undeclared: true, status: "healthy", nextCheck: 0, intervalMs: 0 };
}

/** A row for each share, and a record for each group. Whatever may exist in Azure stays tracked. */
export function declaredRows(
    state: BufferState,
    layout: Layout,
    now: number,
): Pick<BufferState, "levels" | "rows" | "groups" | "claimedGroup"> {
    // A group can be adopted in the place of one of the buffer's own only once Azure no longer has that one.
    const replaced = state.groups.filter((group) => (adoptedAt(layout, group)?.id ?? group.id) !== group.id);
    const gone = new Set(replaced.map(keyText));
    const former = new Map(state.rows.filter((row) => !gone.has(groupKeyOf(row))).map((row) => [rowKey(row), row]));
    const declared = sharesOf(state, layout, now).map(({ unplaced, fallbackFor, weight, ...share }): Row => {
        const row = former.get(rowKey(share)) ?? { ...undeclaredRow(share), nextCheck: now };
        // While a row's use is unknown, its target keeps the last use that was read, and moves with its share.
        const moved = former.delete(rowKey(share)) && row.consumedCount === undefined ? share.share - row.share : 0;
        const targetCount = row.targetCount + moved;
        return { ...row, ...share, targetCount, unplaced, fallbackFor, weight, undeclared: undefined };
    });
    const left = [...former.values()].filter(mayExist).map((row): Row => ({
        ...row,
        ...roleOf(state, layout, row),
        share: 0,
        unplaced: undefined,
        undeclared: true,
    }));

    const kept = state.groups.filter((group) => !replaced.includes(group));
    const groups = new Map(
        kept.map((group): [string, GroupRecord] => [keyText(group), { ...group, undeclared: true }]),
    );
    for (const key of declared.filter((row) => !row.unplaced).map(groupOf)) {
        const group = groups.get(keyText(key)) ?? { ...key, id: groupIdAt(state, layout, key), exists: false };
        delete group.undeclared;
        groups.set(keyText(key), group);
    }
    const occupied = new Set(left.map(groupKeyOf));
    return {
        levels: Object.fromEntries(
            state.sizes.map((size) => [
                size.sku,
                { level: levelAt(size, now), maxCount: maxCountOf(state, layout, size) },
            ]),
        ),
        rows: [...declared, ...left],
        groups: [...groups.values()].filter(
            (group) => !group.undeclared || group.exists || occupied.has(keyText(group)),
        ),
        claimedGroup: replaced.some(({ id }) => id === state.claimedGroup) ? undefined : state.claimedGroup,
    };
}

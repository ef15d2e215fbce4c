import { classify, describeFault } from "../azure/errors";
import { groupsIn } from "../azure/groups";
import { nameOf, parseId, reservationId, sameName } from "../azure/ids";
import { AzureError, type Group, type Reservation } from "../azure/port";
import { findSize } from "../declaration/declaration";
import { groupIdAt, holders, zoneMapIn, type GroupKey } from "../planning/layout";
import { parseGroupName, stemIn } from "../planning/names";
import { roleOf } from "../planning/offerings";
import { held, keyText, rowKey, undeclaredRow } from "../planning/rows";
import { ownTags, roleTag, taggedRole } from "../planning/tags";
import { SECOND } from "../runtime/clock";
import { awaitsRead, recordBlocked, recordSeen } from "../state/rowLife";
import type { Row } from "../state/state";
import { isDeleted } from "./deleted";
import { GROUP_LAG, readsLag } from "./lag";
import type { GroupState } from "./observed";
import {
    fetchRow,
    idOf,
    isStale,
    lastWriteOf,
    phaseOf,
    recordForeign,
    recordReadable,
    recordUnread,
    reread,
    takeReading,
    writeTagOf,
} from "./reading";
import { backOff, eachInTime, faultOf, hasOwnTag, isAdopted, momentOf, type Run } from "./run";

/** Reads groups and their rows: two calls a group, and one more for each row on which those two disagree. */
export function observe(run: Run, groups: Iterable<GroupState>): Promise<void> {
    return eachInTime(run, groups, (group) => observeGroup(run, group));
}

/**
 * Tracks the buffer's groups that the state does not know: those of lost state, or of a deployment that died.
 * @param others Subscriptions to look in besides the holders.
 */
export function discover(run: Run, others: string[] = []): Promise<void> {
    const { state, layout } = run;
    const known = [...holders(state, layout), ...state.groups].map((holder) => holder.subscriptionId);
    const subscriptions = new Set([...known, ...others]);
    for (const { subscriptionId, zones } of layout.adopted)
        track(run, { subscriptionId, shard: 0, regional: zones.length === 0 });
    return eachInTime(run, subscriptions, async (subscriptionId) => {
        const groups = await groupsIn(run.azure, subscriptionId, state.resourceGroupName);
        for (const found of Array.isArray(groups) ? groups : []) trackIfOwn(run, found);
    });
}

/** Starts to track a group that has the buffer's tag, resource group and name. Gives it, if it was not tracked before. */
export function trackIfOwn(run: Run, found: Group): GroupState | undefined {
    const { state, layout } = run;
    const region = found.location.toLowerCase();
    const location = region === state.location ? undefined : region;
    const name = parseGroupName(nameOf(found.id), region);
    const id = parseId(found.id);
    if (!name || !id || !sameName(name.stem, stemIn(layout.stem, region)) || !hasOwnTag(run, found)) return undefined;
    if (!sameName(id.resourceGroupName, state.resourceGroupName)) return undefined;
    const isKnown = (name: string): boolean =>
        run.observed.adding.regions.includes(name) || state.groups.some((group) => group.location === name);
    if (location && !isKnown(location)) return undefined;
    return track(run, { subscriptionId: id.subscriptionId, shard: name.shard, regional: name.regional, location });
}

function track(run: Run, key: GroupKey): GroupState | undefined {
    if (run.observed.group(keyText(key))) return undefined;
    return run.observed.track({ ...key, id: groupIdAt(run.state, run.layout, key), exists: true, undeclared: true });
}

async function observeGroup(run: Run, group: GroupState): Promise<void> {
    const { id, subscriptionId, exists, shared } = group.record;
    const fetchGroup = (): Promise<Group | undefined | AzureError> =>
        run.azure.find((port, call) => port.getGroup(id, call), subscriptionId);
    run.observed.recordGroup(group, { readAt: run.clock.now() });
    let found = await fetchGroup();
    // A group that was just created can still be missing from a read, and creating it again would replace its profile.
    if (!found && exists) {
        const sinceWrite = run.clock.now() - Math.max(shared?.at ?? 0, ...group.rows.map(lastWriteOf));
        const lag = Math.max(2 * SECOND, GROUP_LAG - Math.max(0, sinceWrite));
        found = (await run.azure.pause(lag)) ? await fetchGroup() : readsLag();
    }
    if (found instanceof AzureError) return recordUnreadable(run, group, found);
    const listed = found ? await reservationsIn(run, group, found) : [];
    if (listed instanceof AzureError) return recordUnreadable(run, group, listed);
    if (found && !exists && !mayTake(run, group, found)) return recordTaken(run, group);

    if (awaitsRead(group.record)) group.record.fault = group.record.backoff = undefined;
    // A lagging read must not undo what this run wrote to the group.
    const known = (group.ready || group.written) && group.live;
    const live = known && found ? { ...found, tags: known.tags, consumers: known.consumers } : found;
    run.observed.recordGroup(group, { live, read: "done" });
    group.record.exists = found !== undefined;
    const { own, blocking } = classifyReservations(run, group, listed);
    for (const [row, live] of blocking) recordForeign(run, row, live);
    const rest = group.rows.filter((row) => !blocking.has(row) && (!row.unplaced || row.reservationId));
    await Promise.all(rest.map((row) => observeRow(run, row, found, own.get(row))));
}

/**
 * A new reservation takes longer to show in the list than in a direct read. So one that a run created before it died
 * is looked for by name. Those that the state knows are left to `observeRow`.
 */
async function reservationsIn(run: Run, group: GroupState, found: Group): Promise<Reservation[] | AzureError> {
    const { id, subscriptionId } = group.record;
    const listed = (await run.azure.find((port, call) => port.listReservations(id, call), subscriptionId)) ?? [];
    if (listed instanceof AzureError) return listed;
    const known = [...listed.map((live) => live.id), ...group.rows.flatMap((row) => row.reservationId ?? [])];
    const expected = group.rows.filter((row) => !row.unplaced).map((row) => nameOf(idOf(run, row)).toLowerCase());
    for (const name of new Set([...Object.keys(found.views ?? {}), ...expected])) {
        if (known.some((each) => sameName(nameOf(each), name))) continue;
        const unlisted = reservationId(id, name);
        const live = await run.azure.find((port, call) => port.getReservation(unlisted, call), subscriptionId);
        if (live instanceof AzureError) return live;
        if (live) listed.push(live);
    }
    return listed.filter((live) => !isDeleted(group.record, live, group.readAt ?? 0));
}

function mayTake(run: Run, group: GroupState, found: Group): boolean {
    const { owner } = ownTags(found.tags);
    return owner === undefined ? adopts(run, group) : run.owners.has(owner);
}

function adopts(run: Run, group: GroupState): boolean {
    return isAdopted(run, group) || (run.state.adopt ?? []).some((id) => sameName(id, group.record.id));
}

/** Tells the buffer's reservations from other people's, and starts a row for each of its own that has none. */
function classifyReservations(
    run: Run,
    group: GroupState,
    listed: Reservation[],
): Record<"own" | "blocking", Map<Row, Reservation>> {
    const { subscriptionId, shard, location } = group.record;
    const rows = new Map(group.rows.map((row) => [rowKey(row), row]));
    const isAdopting = adopts(run, group);
    const sorted = { own: new Map<Row, Reservation>(), blocking: new Map<Row, Reservation>() };
    const foreign = [];
    for (const live of listed) {
        const size = findSize(run.state, live.sku);
        const slot = { subscriptionId, shard, location, sku: size?.sku ?? live.sku, zone: live.zone };
        let row = rows.get(rowKey(slot));
        const role = roleOf(run.state, run.layout, slot);
        const isOwn = sameName(row?.reservationId, live.id) || hasOwnTag(run, live) || (isAdopting && role);
        if (live.scheduled || !isOwn) {
            foreign.push({ name: nameOf(live.id).toLowerCase(), sku: slot.sku, zone: live.zone, count: live.capacity });
            if (row && !row.undeclared) sorted.blocking.set(row, live);
            continue;
        }
        if (!row) {
            row = undeclaredRow({
                ...slot,
                ...role,
                physicalZone: zoneMapIn(run.members.get(subscriptionId), location)[live.zone ?? ""],
            });
            group.rows.push(row);
            run.state.rows.push(row);
        }
        if (!role) recoverRole(run, row, live);
        sorted.own.set(row, live);
    }
    group.record.foreign = foreign.length > 0 ? foreign.sort((a, b) => (a.name < b.name ? -1 : 1)) : undefined;
    return sorted;
}

/** A run that died may have bought on a fallback that is in neither the state nor the declaration. */
function recoverRole(run: Run, row: Row, live: Reservation): void {
    const role = taggedRole(ownTags(live.tags), run.state.sizes);
    if (!role || (writeTagOf(live) ?? 0) <= (row.writtenAt ?? 0) || roleTag(role) === roleTag(row)) return;
    recordSeen(row, role);
    run.observed.recovered.add(row);
}

async function observeRow(
    run: Run,
    row: Row,
    found: Group | undefined,
    listed: Reservation | undefined,
): Promise<void> {
    let live: Reservation | undefined | AzureError = listed && {
        ...listed,
        view: found?.views?.[nameOf(listed.id).toLowerCase()],
    };
    // The list and the group's view are two reads, and either can lag. A direct read is at least of one moment.
    const doubtful = live
        ? phaseOf(live) === "ready" && live.view?.currentCapacity !== live.capacity
        : row.reservationId;
    if (found && doubtful) {
        if (live && !row.reservationId) recordSeen(row, { reservationId: live.id });
        live = await fetchRow(run, row);
    }
    if (live instanceof AzureError) recordUnread(run, row, live);
    else if (!isStale(run, row, live)) takeReading(run, row, live);
    // Only a later read tells a reservation that was just created from one that was just deleted.
    else if (!live && row.reservationId && !run.observed.confirmed.has(row)) await reread(run, row);
    else if (!run.observed.isRead(row)) recordReadable(run, row, live);
}

function recordUnreadable(run: Run, group: GroupState, error: AzureError): void {
    const { record, rows } = group;
    const moment = momentOf(run);
    run.observed.recordGroup(group, { read: "failed", ready: false });
    backOff(run, record, faultOf(error, "unread"), moment);
    const closed = record.undeclared && classify(error) === "subscription";
    // One that is only disabled or not registered still has its reservations.
    const gone = closed && sameName(error.code, "SubscriptionNotFound");
    const { placedIn } = run.state;
    const remedy = placedIn?.exclude.includes(record.subscriptionId) ? IF_GONE_AND_EXCLUDED : IF_GONE;
    const cause = gone && placedIn ? `${describeFault(error)} ${remedy}` : error;
    for (const row of rows) recordUnread(run, row, cause, moment);
    // Azure says the same of a subscription that will come back, so only a person can write off what it held.
    const writtenOff = gone && !run.context.unattended && run.newlyExcluded.includes(record.subscriptionId);
    const empty = (closed || (record.undeclared && !record.exists)) && rows.every((row) => held(row) === 0);
    if (writtenOff || empty) run.observed.forget(group);
}

const IF_GONE = "If it is gone for good, add it to placedIn.exclude: the buffer then forgets what it held there.";
const IF_GONE_AND_EXCLUDED =
    "If it is gone for good, deploy once without it in placedIn.exclude and then add it again: the buffer then forgets what it held there.";

function recordTaken(run: Run, group: GroupState): void {
    const message =
        `Group "${nameOf(group.record.id)}" exists, and this buffer did not create it. Add its id to adopt if it is ` +
        "no other buffer's, or give this buffer another name.";
    run.observed.recordGroup(group, { read: "failed" });
    backOff(run, group.record, { kind: "blocked", message });
    for (const row of group.rows) {
        recordBlocked(row, message);
        run.observed.recordRead(row, undefined);
    }
}

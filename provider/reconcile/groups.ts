import { classify } from "../azure/errors";
import { parseId, resourceGroupId } from "../azure/ids";
import { AzureError } from "../azure/port";
import { mayAttempt } from "../planning/clocks";
import { rowsWithWork } from "../planning/due";
import { adoptedAt, zoneMapIn } from "../planning/layout";
import { mayExist } from "../planning/rows";
import { ownTags } from "../planning/tags";
import type { Row } from "../state/state";
import type { GroupState } from "./observed";
import { backOff, eachInTime, isAdopted, isWritable, momentOf, type Run } from "./run";
import { awaitProfile, mayBeAboutConsumers, profileGap, recordProfileWritten, share, writeProfile } from "./sharing";
import type { Update } from "./update";
import { deploymentTag, hasOutdatedTags } from "./wantedTags";

/**
 * Creates, tags and shares the groups that were read. No count changes in a group before it names this deployment.
 * Gives the groups whose backoff did not keep it from trying.
 */
export async function prepareGroups(run: Update): Promise<Set<GroupState>> {
    const tried = new Set<GroupState>();
    const waiting = new Set(rowsWithWork(run.state, run.clock.now(), run.context));
    const prepare = async (group: GroupState): Promise<void> => {
        if (group.read === "done" && group.ready === undefined) await prepareGroup(run, group, waiting, tried);
    };
    // Every update reads the control groups, so a deployment that dies half-way is noticed once they have its tag.
    await eachInTime(run, run.observed.controlGroups, prepare);
    await eachInTime(run, run.observed.groups, prepare);
    return tried;
}

async function prepareGroup(run: Update, group: GroupState, waiting: Set<Row>, tried: Set<GroupState>): Promise<void> {
    const { record } = group;
    const namesDeployment = (): boolean => ownTags(group.live?.tags ?? {}).deployment === deploymentTag(run);
    const due =
        mayAttempt(record, run.clock.now(), run.context) ||
        (!namesDeployment() && group.rows.some((row) => waiting.has(row)));
    run.observed.recordGroup(group, { ready: namesDeployment() });
    if (!due || (!group.live && record.undeclared)) return;

    tried.add(group);
    const error = group.live ? await run.groupWriter.retag(group) : await createGroup(run, group);
    run.observed.recordGroup(group, { ready: namesDeployment() });
    const fault = error ?? (await updateProfile(run, group));
    if (!fault) {
        record.fault = record.backoff = undefined;
        return;
    }
    const moment = momentOf(run);
    backOff(run, record, fault, moment);
    if (group.ready) return;
    const blocked = group.rows.filter(
        (row) => !row.unplaced && !row.condition && (waiting.has(row) || row.status === "surplus"),
    );
    for (const row of blocked) backOff(run, row, fault, moment);
}

async function createGroup(run: Update, group: GroupState): Promise<AzureError | undefined> {
    const { record } = group;
    const { subscriptionId } = record;
    const failure = (await run.groupWriter.announce(group)) ?? (await createResourceGroup(run, group));
    if (failure) return failure;
    // Zones cannot be added to a group later, and a multi-zone scale set needs them all in one.
    const zones =
        adoptedAt(run.layout, record)?.zones ??
        Object.keys(zoneMapIn(run.members.get(subscriptionId), record.location));
    const put = async (consumers: string[]): Promise<AzureError | undefined> => {
        const error = await run.groupWriter.create(group, {
            location: record.location ?? run.state.location,
            zones: record.regional ? [] : zones,
            consumers,
        });
        if (consumers.length === 0) return error;
        if (!error) recordProfileWritten(run, group, consumers);
        return error && mayBeAboutConsumers(error) ? put([]) : error;
    };
    return put(profileGap(run, group).missing);
}

async function createResourceGroup(run: Update, { record }: GroupState): Promise<AzureError | undefined> {
    const id = resourceGroupId(
        record.subscriptionId,
        parseId(record.id)?.resourceGroupName ?? run.state.resourceGroupName,
    );
    const found = await run.azure.read((port, call) => port.getResourceGroup(id, call));
    // Without the right to read it, it may still be there. The group's own write will tell.
    if (!(found instanceof AzureError) || classify(found) !== "missing") return undefined;
    const body = { location: run.state.location, tags: run.state.tags ?? {} };
    const created = await run.azure.read((port, call) => port.putResourceGroup(id, body, call));
    return created instanceof AzureError ? created : undefined;
}

async function updateProfile(run: Update, group: GroupState): Promise<AzureError | undefined> {
    const { live } = group;
    if (!live) return undefined;
    let error = await awaitProfile(run, group, live);
    if (error) return error;
    const { missing, extra } = profileGap(run, group);
    // Those who leave go first, since a profile has only so many places. Only a person's deployment removes anyone.
    if (extra.length > 0 && !run.context.unattended) {
        const consumers = live.consumers.filter((consumer) => !extra.includes(consumer));
        error = await writeProfile(run, group, live, consumers);
    }
    return error ?? share(run, group, live, missing);
}

/** A purchase or a release has already brought the others up to date. */
export function retagReservations(run: Update, tried: Set<GroupState>): Promise<void> {
    const groups = run.observed.groups.filter(
        (group) => tried.has(group) || mayAttempt(group.record, run.clock.now(), run.context),
    );
    const outdated = groups.flatMap((group) =>
        group.rows.filter((row) => isWritable(run, row) && hasOutdatedTags(run, row)).map((row) => ({ group, row })),
    );
    return eachInTime(run, outdated, async ({ group, row }) => {
        if (!run.observed.faulted.has(row))
            await run.writer.change(row, "retag", () => (hasOutdatedTags(run, row) ? row.currentCount : undefined));
        if (hasOutdatedTags(run, row) && row.fault) backOff(run, group.record, row.fault);
    });
}

/** Whether an undeclared group stays although no row is in it. */
export function isKept(run: Run, group: GroupState): boolean {
    const { live, record } = group;
    const used = Boolean(live?.consumers.length || live?.associated.length || record.foreign);
    return used || isAdopted(run, group) || record.id === run.state.claimedGroup;
}

export function deleteEmptyGroups(run: Update): Promise<void> {
    const empty = run.observed.groups.filter(
        (group) => group.record.undeclared && group.ready && !group.rows.some(mayExist) && !isKept(run, group),
    );
    return eachInTime(run, empty, async (group) => {
        const { record } = group;
        const error = await run.groupWriter.delete(group);
        if (!error || classify(error) === "missing") run.observed.forget(group);
        // Azure refuses for some seconds after the last reservation has gone. That needs no word, only a later run.
        else if (classify(error) !== "in-use") backOff(run, record, error);
    });
}

import { isDeepStrictEqual } from "node:util";
import { classify } from "../azure/errors";
import { UNCONFIRMED, type Request } from "../azure/gateway";
import { AzureError, type Accepted, type NewGroup, type Tags } from "../azure/port";
import { cached } from "../cached";
import { SECOND } from "../runtime/clock";
import { addingTag, mergeTags, ownTags, runTagIn, sameTags, type OwnTags } from "../planning/tags";
import type { Row } from "../state/state";
import { GROUP_LAG, readsLag } from "./lag";
import type { GroupState } from "./observed";
import { backOff, eachInTime, hasOwnTag, type Run } from "./run";
import { groupTags, hasWantedTags, recordStoredTags } from "./wantedTags";

/** Covers a request of the killed run that was still on its way. */
const MARGIN = 5 * SECOND;

const NOT_ANNOUNCED = "The buffer's existing groups could not be tagged, so new ones are left to the next run.";

/**
 * Every write to a group, and the `run` tag that comes before any write in one.
 *
 * A killed run's writes reach neither the state nor, for up to a minute, Azure's reads. A total computed from such a
 * read would lower a reservation. So a run tags a group with its own number before it writes there, and first learns
 * the number that is on it from the reply to an empty PATCH, which cannot lag. If the state does not know that number,
 * the run waits out the lag, once, and reads everything again.
 */
export class GroupWriter {
    private readonly tag: number;
    private readonly marks = new Map<GroupState, Promise<AzureError | undefined>>();
    private controlMarks?: Promise<unknown>;
    private hasWrittenPending = false;

    constructor(private readonly run: Run) {
        const now = Math.floor(run.clock.now());
        this.tag = run.state.groups.reduce((tag, { runTag = 0 }) => Math.max(tag, runTag + 1), now);
    }

    /** Does the work, and does it again on fresh reads if it stopped because they were doubted. */
    async onFreshReads<T>(work: () => Promise<T>): Promise<T> {
        const { run } = this;
        const result = await work();
        if (run.observed.trust !== "doubted") return result;
        const waited = await run.azure.pause(GROUP_LAG + MARGIN);
        run.observed.endDoubt(waited);
        if (!waited) {
            for (const row of run.state.rows) backOff(run, row, readsLag());
            return result;
        }
        this.marks.clear();
        this.controlMarks = undefined;
        return work();
    }

    /**
     * Gives the reason if nothing may be written in the group. The control groups are tagged too, so that the next run
     * also doubts the totals over several groups.
     */
    async mark(group: GroupState | undefined): Promise<AzureError | undefined> {
        const { observed } = this.run;
        const isDoubted = (): boolean => observed.trust === "doubted";
        await (this.controlMarks ??= Promise.all(
            observed.controlGroups.filter(({ read, live }) => read === "done" && live).map((one) => this.markOnce(one)),
        ));
        const error = isDoubted() || !group ? undefined : await this.markOnce(group);
        return isDoubted() ? readsLag() : error;
    }

    /**
     * Gives the reason if a group may not be created: were the run killed, no control group would lead the next one
     * to it. Once the state has recorded their faults, a person's `up` searches instead, and the group can be created.
     */
    async announce(group: GroupState): Promise<AzureError | undefined> {
        const { run } = this;
        const error = await this.mark(group);
        const controls = run.observed.workingControlGroups.filter(({ record }) => record.exists);
        if (error || controls.length === 0 || controls.some(({ record }) => record.runTag === this.tag)) return error;
        const untagged = new AzureError(0, UNCONFIRMED, NOT_ANNOUNCED);
        for (const control of controls) {
            const cause = (await this.marks.get(control)) ?? untagged;
            if (!control.record.fault) backOff(run, control.record, cause);
        }
        return untagged;
    }

    /** For a decision that rests on groups which may not be written themselves. */
    checkReads(groups: GroupState[]): Promise<void> {
        return eachInTime(this.run, groups, async (group) => {
            if (await (this.marks.get(group) ?? this.checkRunTag(group))) this.run.observed.doubt();
        });
    }

    /** The caller has announced the group, which checks that it is missing. */
    async create(group: GroupState, fields: Omit<NewGroup, "tags">): Promise<AzureError | undefined> {
        const { run } = this;
        const { record } = group;
        const body = { ...fields, tags: groupTags(run, group, this.runTags()) };
        run.azure.expectNewParent(record.subscriptionId);
        const reply = await this.send(group, (port, call) => port.putGroup(record.id, body, call));
        const { error, tags } = await this.confirm(group, body, reply);
        if (error) return error;
        run.azure.expectNewParent(record.subscriptionId);
        recordStoredTags(run, body.tags, tags);
        Object.assign(record, { exists: true, runTag: this.tag });
        run.observed.recordGroup(group, { live: { ...body, id: record.id, associated: [] } });
        return undefined;
    }

    /** Brings an existing group's tags up to date, if they are not. */
    async retag(group: GroupState, changes?: OwnTags): Promise<AzureError | undefined> {
        const { run } = this;
        const { live } = group;
        if (!live || hasWantedTags(run, group, changes)) return undefined;
        const unmarked = await this.mark(group);
        if (unmarked || hasWantedTags(run, group, changes)) return unmarked;
        const tags = groupTags(run, group, changes);
        const reply = await this.patch(group, { tags });
        recordStoredTags(run, tags, reply.tags);
        if (!reply.error) live.tags = tags;
        return reply.error;
    }

    async patch(group: GroupState, body: Patch): Promise<Reply> {
        return this.confirm(group, body, await this.sendPatch(group, body));
    }

    async delete(group: GroupState): Promise<AzureError | undefined> {
        return (
            (await this.mark(group)) ??
            (await this.send(group, (port, call) => port.deleteGroup(group.record.id, call))).error
        );
    }

    /**
     * `maxCount` is on a total over several groups, and the next run may be unable to read one of them. So before a row
     * grows past what the saved state allows for, the control groups are told how far. If they cannot be, it does not.
     */
    async writePendingTag(goals: Map<Row, number>): Promise<Map<Row, number>> {
        const { observed, state, clock } = this.run;
        const highest = [...goals].reduce(
            (most, [row, goal]) => (goal > observed.allowedFor(row) ? Math.max(most, goal) : most),
            0,
        );
        const isCovered = this.hasWrittenPending && highest <= observed.highestPending;
        if (state.groups.length === 1 || highest === 0 || isCovered) return goals;
        const epoch = Math.max(clock.now(), state.epoch + 1);
        const count = Math.max(highest, observed.highestPending);
        const told = observed.controlGroups.filter((group) => group.ready);
        const errors = await Promise.all(told.map((group) => this.retag(group, { pending: `${epoch}:${count}` })));
        state.epoch = epoch;
        if (!errors.includes(undefined))
            return new Map([...goals].map(([row, goal]) => [row, Math.min(goal, observed.allowedFor(row))]));
        observed.recordPending(count);
        this.hasWrittenPending = true;
        return goals;
    }

    private runTags(): OwnTags {
        return { run: String(this.tag), adding: addingTag(this.run.observed.adding) };
    }

    private markOnce(group: GroupState): Promise<AzureError | undefined> {
        return cached(this.marks, group, () => this.writeRunTag(group));
    }

    private async writeRunTag(group: GroupState): Promise<AzureError | undefined> {
        const { observed } = this.run;
        observed.recordGroup(group, { written: true });
        const error = await this.checkRunTag(group);
        // A group that is missing gets the tag with its creation.
        if (error || !group.live || observed.trust === "doubted") return error;
        const tags = mergeTags(group.live.tags, { ...ownTags(group.live.tags), ...this.runTags() });
        const reply = tagsShown(await this.sendPatch(group, { tags }));
        if (reply.error) return reply.error;
        group.live.tags = tags;
        group.record.runTag = this.tag;
        // Such a service's answer to the empty PATCH proved nothing either.
        if (runTagIn({ tags: reply.tags ?? {} }) !== this.tag) observed.doubt();
        return undefined;
    }

    private async checkRunTag(group: GroupState): Promise<AzureError | undefined> {
        const { run } = this;
        if (run.observed.trust !== "unchecked") return undefined;
        const { live, record } = group;
        const { error, tags } = tagsShown(await this.sendPatch(group, {}));
        const kind = error && classify(error);
        if (kind === "missing" && !live) return undefined;
        if (kind && kind !== "missing" && kind !== "rejected") return error;
        const known = tags && runTagIn({ tags }) === record.runTag;
        // An owned group with no number was last written by a release that sets none.
        if (!known || !live || (record.runTag === undefined && hasOwnTag(run, { tags }))) run.observed.doubt();
        else if (record.runTag !== undefined) live.tags = tags;
        return undefined;
    }

    /** Where no reply or poll says how a write ended, the group itself may. The `run` tag rules out an older read. */
    private async confirm({ record }: GroupState, { tags, consumers }: Patch, reply: Reply): Promise<Reply> {
        const { azure, state } = this.run;
        if (reply.error?.code !== UNCONFIRMED) return reply;
        for (let wait = SECOND / 2; wait <= GROUP_LAG + MARGIN && (await azure.pause(wait)); wait *= 2) {
            const live = await azure.find((port, call) => port.getGroup(record.id, call), record.subscriptionId);
            if (live instanceof AzureError) break;
            if (!live || runTagIn(live) !== this.tag) continue;
            const hasTags = !tags || sameTags(live.tags, tags, state.overriddenTags);
            const hasConsumers = !consumers || isDeepStrictEqual(new Set(live.consumers), new Set(consumers));
            if (hasTags && hasConsumers) return { tags: live.tags };
        }
        return reply;
    }

    private sendPatch(group: GroupState, body: Patch): Promise<Reply> {
        return this.send(group, (port, call) => port.patchGroup(group.record.id, body, call));
    }

    private async send({ record }: GroupState, request: Request<Accepted>): Promise<Reply> {
        let tags: Tags | undefined;
        const error = await this.run.azure.writeRepeatable(record.subscriptionId, async (port, call) => {
            const accepted = await request(port, call);
            tags = accepted.tags;
            return accepted;
        });
        return { error, tags };
    }
}

type Patch = Partial<Pick<NewGroup, "tags" | "consumers">>;

interface Reply {
    error?: AzureError;
    tags?: Tags;
}

/** Once a reply has shown the tags, a poll that fails must not stop the work in the group. */
function tagsShown({ error, tags }: Reply): Reply {
    return { error: tags && error?.code === UNCONFIRMED ? undefined : error, tags };
}

import type { Group, Tags } from "../azure/port";
import { groupBy } from "../planning/collections";
import { isClosed, mostHeld } from "../planning/goals";
import { controlGroups, groupKeyOf, keyText, rowKey, workingControlGroups } from "../planning/rows";
import { quotaKey } from "../state/quotaRecord";
import type { Adding } from "../planning/tags";
import type { BufferState, GroupRecord, Row } from "../state/state";

/** One group, its rows, and what this run has seen of it. */
export interface GroupState {
    readonly record: GroupRecord;
    readonly rows: Row[];
    /** Set once this run has tried to read it. */
    readonly read?: "done" | "failed";
    /** When the read began. */
    readonly readAt?: number;
    /** Absent where it does not exist. Kept up to date with this run's writes. */
    readonly live?: Group;
    /** It exists and names this deployment, so its reservations may change. */
    readonly ready?: boolean;
    /** This run has begun to write to it, so a later read may lag behind `live`. */
    readonly written?: boolean;
}

/** What one run has read from Azure, and how far that can be trusted. */
export class Observed {
    /** By quota key, the rows that Azure refused for quota in an earlier run. */
    readonly refusedForQuota: ReadonlyMap<string, Row[]>;
    /** The rows whose count Azure has confirmed to this run by a write. */
    readonly confirmed = new Set<Row>();
    /** Those that met a fault in this run, and are left alone for the rest of it. */
    readonly faulted = new Set<Row>();
    readonly fallen = new Set<Row>();
    /** Those of which only the reservation's tag, and not yet the saved state, says which size they count toward. */
    readonly recovered = new Set<Row>();
    /** By the saved state. If this run is killed, the next one looks for its tags on these. */
    readonly workingControlGroups: GroupState[];
    private readonly byKey: Map<string, GroupState>;
    /** The rows that were read, with their reservations' tags. */
    private readonly tags = new Map<Row, Tags | undefined>();
    /** Subscriptions in which this run, or one that died, may have groups that the saved state lacks. */
    private readonly addedSubscriptions: Set<string>;
    /** Likewise, the regions of fallbacks. */
    private readonly addedRegions: Set<string>;
    private pending = 0;
    /**
     * `doubted`: a run that the state does not account for may have written within the read lag, so nothing more is
     * written. `fresh`: that lag has been waited out.
     */
    private reads: "unchecked" | "doubted" | "fresh" = "unchecked";

    /** @param saved By row key, the most that the saved state allows for. */
    constructor(
        private readonly state: BufferState,
        private readonly saved: Map<string, number>,
    ) {
        const rows = groupBy(state.rows, groupKeyOf);
        this.byKey = new Map(
            state.groups.map((record) => [keyText(record), { record, rows: rows.get(keyText(record)) ?? [] }]),
        );
        const refused = state.rows.filter((row) => row.fault?.kind === "quota");
        this.refusedForQuota = groupBy(refused, quotaKey);
        this.workingControlGroups = workingControlGroups(state).flatMap((record) => this.group(keyText(record)) ?? []);
        this.addedSubscriptions = new Set(state.search?.subscriptions);
        this.addedRegions = new Set(state.search?.regions);
        for (const group of state.groups) if (!group.exists) this.recordAddingGroup(group);
    }

    get groups(): GroupState[] {
        return [...this.byKey.values()];
    }

    get controlGroups(): GroupState[] {
        return controlGroups(this.state).flatMap((record) => this.group(keyText(record)) ?? []);
    }

    group(key: string): GroupState | undefined {
        return this.byKey.get(key);
    }

    groupOf(row: Row): GroupState | undefined {
        return this.group(groupKeyOf(row));
    }

    groupsOf(rows: Row[]): GroupState[] {
        return [...new Set(rows.flatMap((row) => this.groupOf(row) ?? []))];
    }

    recordGroup(group: GroupState, seen: Omit<GroupState, "record" | "rows">): void {
        Object.assign(group, seen);
    }

    track(record: GroupRecord): GroupState {
        const group = { record, rows: [] };
        this.state.groups.push(record);
        this.byKey.set(keyText(record), group);
        this.recordAddingGroup(record);
        return group;
    }

    forget({ record, rows }: GroupState): void {
        const { state } = this;
        this.byKey.delete(keyText(record));
        state.groups = state.groups.filter((other) => other !== record);
        state.rows = state.rows.filter((row) => !row.undeclared || !rows.includes(row));
        if (state.claimedGroup === record.id) state.claimedGroup = undefined;
    }

    get adding(): Adding {
        return { subscriptions: [...this.addedSubscriptions], regions: [...this.addedRegions] };
    }

    recordAdding({ subscriptions, regions }: Adding): void {
        for (const id of subscriptions) this.addedSubscriptions.add(id);
        for (const region of regions) this.addedRegions.add(region);
    }

    private recordAddingGroup({ subscriptionId, location }: GroupRecord): void {
        this.recordAdding({ subscriptions: [subscriptionId], regions: location ? [location] : [] });
    }

    isRead(row: Row): boolean {
        return this.tags.has(row);
    }

    tagsOf(row: Row): Tags | undefined {
        return this.tags.get(row);
    }

    recordRead(row: Row, tags: Tags | undefined): void {
        this.tags.set(row, tags);
    }

    recordUnread(row: Row): void {
        this.tags.delete(row);
    }

    /** A run that dies must not leave more than this in the row without a `pending` tag. */
    allowedFor(row: Row): number {
        return this.saved.get(rowKey(row)) ?? 0;
    }

    /** A row that this run has not read may have been filled by a run that died. */
    readonly mostHeld = (row: Row): number =>
        this.isRead(row) || isClosed(row)
            ? mostHeld(row)
            : Math.max(mostHeld(row), row.targetCount, this.allowedFor(row));

    /** The highest count in a `pending` tag that the saved state does not account for. */
    get highestPending(): number {
        return this.pending;
    }

    recordPending(count: number): void {
        this.pending = Math.max(this.pending, count);
    }

    get trust(): typeof this.reads {
        return this.reads;
    }

    doubt(): void {
        if (this.reads === "unchecked") this.reads = "doubted";
    }

    /** Ends the doubt. After the wait, everything is to be read again. */
    endDoubt(waited: boolean): void {
        this.reads = waited ? "fresh" : "unchecked";
        if (!waited) return;
        this.tags.clear();
        for (const group of this.groups)
            this.recordGroup(group, { read: undefined, live: undefined, ready: undefined, written: undefined });
    }
}

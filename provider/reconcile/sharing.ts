import { classify } from "../azure/errors";
import { UNCONFIRMED } from "../azure/gateway";
import { subscriptionOf } from "../azure/ids";
import { AzureError, type Group } from "../azure/port";
import { digest } from "../planning/names";
import { oversharedIn } from "../planning/sharingNotes";
import { GROUP_LAG, readsLag } from "./lag";
import type { GroupState } from "./observed";
import { hasTime, isAdopted, type Run } from "./run";
import type { Update } from "./update";

/** The subscriptions whose VMs name a group. `""` stands for VMs whose ids Azure hides. */
export function subscriptionsAttachedTo(group: Group): Set<string> {
    const allocated = Object.values(group.views ?? {}).flatMap((view) => view.allocated);
    return new Set([...group.associated, ...allocated].map(subscriptionOf));
}

/** How the group's sharing profile differs from the layout. */
export function profileGap(run: Run, group: GroupState): { missing: string[]; extra: string[] } {
    const { state, layout } = run;
    const { shard, subscriptionId } = group.record;
    const members = state.sharedWith && subscriptionId === state.subscriptionId ? layout.members : [];
    const declared = members
        .filter((m) => m.shard === shard && m.subscriptionId !== subscriptionId)
        .map((m) => m.subscriptionId);
    const shared = group.live?.consumers ?? [];
    const attached = group.live ? subscriptionsAttachedTo(group.live) : new Set<string>();
    const stays = (consumer: string): boolean => {
        if (declared.includes(consumer) || consumer in layout.skipped) return true;
        if (state.sharedWith?.exclude.includes(consumer)) return false;
        if (attached.has(consumer) || attached.has("")) return true;
        const kept = layout.retained.find((kept) => kept.subscriptionId === consumer && kept.shard === shard);
        if (kept?.why === "attached") return true;
        // An adopted group keeps the consumers that others gave it, but not one whose removal failed.
        if (oversharedIn(group.record).includes(consumer)) return false;
        return kept !== undefined || (isAdopted(run, group) && !run.formerConsumers.has(consumer));
    };
    return {
        missing: declared.filter((consumer) => !shared.includes(consumer)),
        extra: shared.filter((consumer) => !stays(consumer)),
    };
}

/** Azure checks the right to share in each consumer, and refuses the whole list for one that fails. */
export function mayBeAboutConsumers(error: AzureError): boolean {
    return ["permission", "subscription", "rejected", "missing"].includes(classify(error));
}

function digestOf(consumers: string[]): string {
    return digest(consumers.toSorted(), 8);
}

export function recordProfileWritten(run: Run, { record }: GroupState, consumers: string[] | undefined): void {
    record.shared = { at: run.clock.now(), digest: consumers && digestOf(consumers) };
}

export async function writeProfile(
    run: Update,
    group: GroupState,
    live: Group,
    consumers: string[],
): Promise<AzureError | undefined> {
    const { record } = group;
    const unmarked = await run.groupWriter.mark(group);
    if (unmarked) return unmarked;
    const { error } = await run.groupWriter.patch(group, { consumers });
    if (!error) live.consumers = consumers;
    if (!error || error.code === UNCONFIRMED) recordProfileWritten(run, group, error ? undefined : consumers);
    if (!error || !mayBeAboutConsumers(error)) return error;

    const kept = consumers.filter((consumer) => live.consumers.includes(consumer));
    const named = consumers.filter((consumer) => error.message.toLowerCase().includes(consumer));
    const deleted = await deletedAmong(run, named.length > 0 ? kept.filter((id) => named.includes(id)) : kept);
    if (deleted.length === 0) return error;
    const refused = await writeProfile(
        run,
        group,
        live,
        consumers.filter((consumer) => !deleted.includes(consumer)),
    );
    if (!refused) record.deletedConsumers = [...new Set([...(record.deletedConsumers ?? []), ...deleted])];
    return refused;
}

/** A subscription that only refuses us may still run VMs on the group, so it is not taken for deleted. */
async function deletedAmong(run: Run, subscriptions: string[]): Promise<string[]> {
    const reads = await Promise.all(
        subscriptions.map((id) => run.azure.read((port, call) => port.listLocations(id, call))),
    );
    return subscriptions.filter((_, index) => {
        const read = reads[index];
        return read instanceof AzureError && classify(read) === "subscription";
    });
}

/** A profile is replaced whole, so one built on a read that lags behind the last run's write would undo that write. */
export async function awaitProfile(run: Run, group: GroupState, live: Group): Promise<AzureError | undefined> {
    const { id, subscriptionId, shared } = group.record;
    if (!shared || shared.digest === digestOf(live.consumers)) return undefined;
    const wait = shared.at + GROUP_LAG - (group.readAt ?? 0);
    const { missing, extra } = profileGap(run, group);
    if (wait <= 0 || missing.length + extra.length === 0) return undefined;
    if (!(await run.azure.pause(wait))) return readsLag();
    const again = await run.azure.read((port, call) => port.getGroup(id, call), subscriptionId);
    if (again instanceof AzureError) return again;
    live.consumers = again.consumers;
    return undefined;
}

/** Adds as many of the consumers as Azure allows. Gives the error that kept any of them out. */
export async function share(
    run: Update,
    group: GroupState,
    live: Group,
    adding: string[],
): Promise<AzureError | undefined> {
    if (adding.length === 0 || !hasTime(run)) return undefined;
    const error = await writeProfile(run, group, live, [...live.consumers, ...adding]);
    if (!error || !mayBeAboutConsumers(error) || adding.length === 1) return error;

    const isNamed = (consumer: string): boolean => error.message.toLowerCase().includes(consumer);
    if (adding.some(isNamed)) {
        const others = adding.filter((consumer) => !isNamed(consumer));
        return (await share(run, group, live, others)) ?? error;
    }
    if (!live.consumers.some(isNamed) && error.code !== "AuthorizationFailed") {
        const half = Math.ceil(adding.length / 2);
        const first = await share(run, group, live, adding.slice(0, half));
        // The profile is replaced whole, so a list that lacks the first half could take back what Azure did accept.
        if (first && !mayBeAboutConsumers(first)) return first;
        return (await share(run, group, live, adding.slice(half))) ?? first;
    }
    return error;
}

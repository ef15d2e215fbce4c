import { describeFault } from "../azure/errors";
import { groupsIn } from "../azure/groups";
import { nameOf } from "../azure/ids";
import { AzureError, type Group } from "../azure/port";
import { CONSUMERS_PER_GROUP } from "../declaration/limits";
import { firstFew, groupBy } from "../planning/collections";
import type { Layout, Retained } from "../planning/layout";
import { parseOwnName } from "../planning/names";
import { regionsOf } from "../planning/offerings";
import { assignShards } from "../planning/shards";
import { subscriptionsAttachedTo } from "../reconcile/sharing";
import type { Resolving } from "./members";

/** Which shard each consumer is in. Azure's sharing profiles are the record, and the last layout fills their gaps. */

interface Profile {
    shard: number;
    group: Group;
    adopted: boolean;
}

/** Sets the consumers' shards and `layout.retained`. A newcomer who cannot be seated safely is skipped. */
export async function assignConsumerShards(resolving: Resolving, layout: Layout): Promise<void> {
    const { declaration, previous } = resolving;
    const isConsumer = ({ subscriptionId }: { subscriptionId: string }): boolean =>
        subscriptionId !== declaration.subscriptionId;
    const former = new Map(previous?.members.filter(isConsumer).map((member) => [member.subscriptionId, member.shard]));
    const wanted = new Set(layout.members.filter(isConsumer).map((member) => member.subscriptionId));
    const seats = new Map([
        ...(previous?.retained.map((kept) => [kept.subscriptionId, kept.shard] as const) ?? []),
        ...former,
    ]);
    const unchanged = resolving.growOnly && [...wanted].every((id) => former.has(id));
    const profiles = unchanged || wanted.size + seats.size === 0 ? undefined : await readProfiles(resolving, layout);

    if (!profiles || profiles instanceof AzureError) {
        const leavers = [...former].map(([subscriptionId, shard]): Retained => ({
            subscriptionId,
            shard,
            why: "attached",
        }));
        const excluded = declaration.sharedWith?.exclude ?? [];
        layout.retained = [...(previous?.retained ?? []), ...leavers].filter(
            ({ subscriptionId: id }) => !wanted.has(id) && !excluded.includes(id),
        );
        if (profiles) {
            resolving.warnings.push(
                `The sharing profiles cannot be read, so no consumer joins or leaves. ${describeFault(profiles)}`,
            );
            for (const id of [...wanted].filter((id) => !seats.has(id))) layout.skipped[id] = profiles.code;
            layout.members = layout.members.filter((member) => !(member.subscriptionId in layout.skipped));
        }
    } else {
        layout.retained = await retain(resolving, profiles, wanted, former);
        for (const id of seats.keys()) if (!wanted.has(id)) seats.delete(id);
        const inPlace = new Set(
            profiles.flatMap(({ shard, group }) => group.consumers.filter((id) => seats.get(id) === shard)),
        );
        for (const { shard, group } of profiles) {
            // Workloads name a known consumer's group, so only a newcomer's seat is taken from a profile.
            for (const id of group.consumers)
                if (wanted.has(id) && !inPlace.has(id) && !former.has(id)) seats.set(id, shard);
        }
        for (const { subscriptionId, shard } of layout.retained) seats.set(subscriptionId, shard);
        // A newcomer can be promised the place of a leaver whose VMs then keep it. Nothing of the newcomer's can run there.
        // A profile that is out of date can also list more newcomers than there are places.
        for (const [shard, seated] of groupBy(seats, ([, shard]) => shard)) {
            const listings = (id: string): number =>
                profiles.filter((each) => each.shard === shard && each.group.consumers.includes(id)).length;
            const waiting = seated
                .map(([id]) => id)
                .filter((id) => wanted.has(id) && !inPlace.has(id))
                .sort((a, b) => listings(a) - listings(b));
            for (const id of waiting.slice(0, Math.max(0, seated.length - CONSUMERS_PER_GROUP))) seats.delete(id);
        }
    }
    const shards = assignShards([...wanted], seats);
    for (const member of layout.members) member.shard = shards.get(member.subscriptionId) ?? 0;
    layout.retained.sort((a, b) => (a.subscriptionId < b.subscriptionId ? -1 : 1));
}

async function readProfiles(resolving: Resolving, layout: Layout): Promise<Profile[] | AzureError> {
    const { azure, declaration } = resolving;
    const listed = await groupsIn(azure, declaration.subscriptionId, declaration.resourceGroupName);
    if (listed instanceof AzureError) return listed;
    const formerRegions = resolving.previous?.members.flatMap(({ zoneMaps = {} }) => Object.keys(zoneMaps)) ?? [];
    const regions = [...new Set([...regionsOf(declaration), ...formerRegions])];
    const profiles = listed.flatMap((group) => {
        const name = parseOwnName(nameOf(group.id), layout.stem, regions);
        return name ? [{ shard: name.shard, group, adopted: false }] : [];
    });
    for (const { id, subscriptionId } of layout.adopted.filter(
        (group) => group.subscriptionId === declaration.subscriptionId,
    )) {
        const group = await azure.find((port, call) => port.getGroup(id, call), subscriptionId);
        if (group instanceof AzureError) return group;
        if (group) profiles.push({ shard: 0, group, adopted: true });
    }
    return profiles.sort((a, b) => b.shard - a.shard);
}

/** Those in a profile who are not declared and stay all the same. */
async function retain(
    resolving: Resolving,
    profiles: Profile[],
    wanted: Set<string>,
    former: Map<string, number>,
): Promise<Retained[]> {
    const { azure, declaration, previous, growOnly } = resolving;
    const retained = new Map<string, Retained>();
    const wasOurs = (id: string): boolean =>
        former.has(id) ||
        previous?.retained.some((kept) => kept.subscriptionId === id && kept.why === "attached") === true;
    for (const { shard, group, adopted } of profiles) {
        const others = group.consumers.filter((id) => !wanted.has(id) && !declaration.sharedWith?.exclude.includes(id));
        if (others.length === 0) continue;
        const live = growOnly
            ? undefined
            : await azure.read((port, call) => port.getGroup(group.id, call), declaration.subscriptionId);
        const attached = !live || live instanceof AzureError ? new Set([""]) : subscriptionsAttachedTo(live);
        for (const subscriptionId of others) {
            if (adopted && !wasOurs(subscriptionId))
                retained.set(subscriptionId, { subscriptionId, shard, why: "adopted" });
            else if (attached.has(subscriptionId) || attached.has(""))
                retained.set(subscriptionId, { subscriptionId, shard, why: "attached" });
        }
    }
    const staying = [...retained.values()]
        .filter(({ why }) => why === "attached")
        .map(({ subscriptionId }) => subscriptionId);
    if (staying.length > 0) {
        resolving.warnings.push(
            `${firstFew(staying)} left sharedWith and stay${staying.length === 1 ? "s" : ""} shared, because VMs of theirs are or may be attached. ` +
                "Once unshared, those could not start again. Detach them, or name the subscription in sharedWith.exclude.",
        );
    }
    return [...retained.values()];
}

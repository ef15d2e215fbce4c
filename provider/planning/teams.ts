import type { BufferState, Row } from "../state/state";
import { firstFew, groupBy } from "./collections";
import { demandKey } from "./demands";
import { unpack, type Layout } from "./layout";

/** A declared team, with its members as they were last read. */
export interface Team {
    name: string;
    subscriptions: string[];
    /** The {@link accessKey} of the rows on which its VMs can run. */
    access: string[];
    shares: { sku: string; guaranteed?: number; max?: number }[];
}

/** Rows that the same subscriptions can use have the same key. */
export function accessKey({ subscriptionId, shard }: { subscriptionId: string; shard: number }): string {
    return `${subscriptionId} ${shard}`;
}

export function teamsBySubscription(teams: Layout["teams"] = []): Map<string, string> {
    return new Map(
        teams.flatMap(({ name, subscriptions }) => subscriptions.split(" ").flatMap((id) => (id ? [[id, name]] : []))),
    );
}

/** Undefined for a buffer without teams. */
export function teamsOf(state: BufferState): Team[] | undefined {
    const { teams } = state.placements;
    if (!teams?.length) return undefined;
    const { members, retained } = unpack(state.placements);
    const shards = new Map([...retained, ...members].map(({ subscriptionId, shard }) => [subscriptionId, shard]));
    const byTeam = groupBy(teamsBySubscription(teams), ([, name]) => name);
    return teams.map(({ name }) => {
        const subscriptions = (byTeam.get(name) ?? []).map(([id]) => id);
        const own = subscriptions.flatMap((id) => shards.get(id) ?? []);
        // A team that has no consumer yet may get one in any shard.
        const places = state.placedIn
            ? subscriptions.map((subscriptionId) => ({ subscriptionId, shard: 0 }))
            : [...new Set(own.length > 0 ? own : shards.values())]
                  .sort((a, b) => a - b)
                  .map((shard) => ({ subscriptionId: state.subscriptionId, shard }));
        const shares = state.sizes.flatMap(({ sku, shares = {} }) =>
            Object.hasOwn(shares, name) ? [{ sku, ...shares[name] }] : [],
        );
        return { name, subscriptions, access: places.map(accessKey), shares };
    });
}

/** The team's share of the size that a row counts toward. */
export function shareOf(team: Team, row: Pick<Row, "sku" | "fallbackFor">): { guaranteed?: number; max?: number } {
    const { guaranteed, max } = team.shares.find((share) => demandKey(share) === demandKey(row)) ?? {};
    return { guaranteed, max };
}

/** Where the members of teams are not as declared. */
export function teamNotes({ placements, teams = {}, unreadTeams = [] }: BufferState): string[] {
    const unread = unreadTeams.filter((name) => teams[name]?.managementGroups?.length);
    const unreadNote =
        `The autopilot cannot read the management groups of ${firstFew(unread)}, so the last known members are ` +
        "kept. Run `capacity-buffer doctor --deployed` with its identity.";
    return [...(placements.contested ? [contestedNote(placements)] : []), ...(unread.length > 0 ? [unreadNote] : [])];
}

export function contestedNote({ teams, contested = [] }: Pick<Layout, "teams" | "contested">): string {
    const owners = teamsBySubscription(teams);
    const lines = contested.map(
        ({ subscriptionId: id, teams }) =>
            `${id} is in ${teams.join(" and ")} (counted for ${owners.get(id) ?? "no team"})`,
    );
    return `Teams overlap through their management groups: ${firstFew(lines, 3)}. Name each in the other team's exclude.`;
}

/** The subscriptions that change teams. Through a management group, no argument shows which they are. */
export function teamMoves(before: Pick<Layout, "teams"> | undefined, after: Pick<Layout, "teams">): string[] {
    const [from, to] = [teamsBySubscription(before?.teams), teamsBySubscription(after.teams)];
    const moved = [...new Set([...from.keys(), ...to.keys()])].filter((id) => from.get(id) !== to.get(id));
    const move = (id: string): string =>
        `${to.get(id) ?? "no team"}${from.has(id) ? `, and no longer for ${from.get(id)}` : ""}`;
    return [...groupBy(moved.sort(), move)].map(([team, ids]) => `Use by ${firstFew(ids, 3)} counts for ${team}.`);
}

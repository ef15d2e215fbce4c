import { findSize, type Declaration, type Size } from "../declaration/declaration";
import { hasUnknown } from "../declaration/fields";
import type { Teams } from "../declaration/teams";
import { sum } from "../planning/apportion";
import { firstFew, groupBy } from "../planning/collections";
import { subscriptionsIn, type Layout } from "../planning/layout";
import { levelIn } from "../planning/shares";
import { contestedNote, teamsBySubscription } from "../planning/teams";
import { differences } from "../state/inputs";
import { membersOf, type Resolving } from "./members";

/**
 * Sets which subscription is in which team. Teams decide no purchase, so only what a person has just changed is
 * refused. Whatever changes in Azure is at most a warning.
 * @returns The teams with a management group that could not be read.
 */
export async function resolveTeams(resolving: Resolving, layout: Layout, olds?: Declaration): Promise<string[]> {
    const { declaration, previous, failures, warnings } = resolving;
    const { teams } = declaration;
    if (!teams) return [];
    const { claims, unread } = await readClaims(resolving, teams, olds);
    const former = teamsBySubscription(previous?.teams);
    const named = namedIn(teams);

    const formerlyNamed = namedIn(olds?.teams ?? {});
    const teamOf = (id: string): string | undefined => {
        const [names = [], before = ""] = [claims.get(id), former.get(id)];
        if (named.has(id)) return named.get(id);
        const isLastKnown = unread.includes(before) && !formerlyNamed.has(id) && !teams[before]?.exclude.includes(id);
        if (isLastKnown || names.includes(before)) return before;
        return names.length === 1 ? names[0] : undefined;
    };

    // A management group may be far larger than the pool, and its other subscriptions must not cause an update.
    const users = new Set(subscriptionsIn(layout));
    const byTeam = groupBy([...new Set([...users, ...named.keys(), ...former.keys()])].sort(), teamOf);
    layout.teams = Object.keys(teams)
        .sort()
        .map((name) => ({ name, subscriptions: (byTeam.get(name) ?? []).join(" ") }));

    const contested = [...claims]
        .filter(([, names]) => names.length > 1)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([subscriptionId, names]) => ({ subscriptionId, teams: names }));
    const isChanged = !olds || differences(olds, declaration, ["teams"]).length > 0;
    for (const [names, alike] of groupBy(isChanged ? contested : [], (one) => one.teams.join(" and "))) {
        const reason =
            `puts ${firstFew(alike.map((one) => one.subscriptionId))} in ${names}, through management groups, which are ` +
            "searched at any depth. A subscription can be in one team only: name it in the other's exclude, or name other groups.";
        failures.push({ property: "teams", reason });
    }
    const noted = contested.filter(({ subscriptionId }) => users.has(subscriptionId));
    if (noted.length > 0) {
        layout.contested = noted;
        warnings.push(contestedNote(layout));
    }

    if (!resolving.growOnly) warnOfOutsiders(resolving, teams, byTeam, users);
    if (declaration.placedIn && !resolving.growOnly) checkPlacedGuarantees(resolving, byTeam, users, olds);
    return unread;
}

/** By subscription, the team that lists it. */
function namedIn(teams: Teams): Map<string, string> {
    return new Map(
        Object.entries(teams).flatMap(([name, { subscriptions, exclude }]) =>
            subscriptions.filter((id) => !exclude.includes(id)).map((id) => [id, name] as const),
        ),
    );
}

/** By subscription, every team that lists it or has it under a management group. */
async function readClaims(
    resolving: Resolving,
    teams: Teams,
    olds: Declaration | undefined,
): Promise<{ claims: Map<string, string[]>; unread: string[] }> {
    const deployedGroups = new Set(Object.values(olds?.teams ?? {}).flatMap((team) => team.managementGroups));
    const unread = new Set<string>();
    const membersIn = async (name: string, group: string): Promise<string[]> => {
        const members = await membersOf(resolving, group, `teams.${name}.managementGroups`, deployedGroups.has(group));
        if (!members) unread.add(name);
        return members ?? [];
    };
    const found = await Promise.all(
        Object.entries(teams).map(async ([name, { subscriptions, managementGroups, exclude }]) => {
            const below = await Promise.all(managementGroups.map((group) => membersIn(name, group)));
            const ids = new Set([...subscriptions, ...below.flat()]);
            for (const id of exclude) ids.delete(id);
            return [...ids].map((id) => ({ id, name }));
        }),
    );
    const claims = [...groupBy(found.flat(), ({ id }) => id)].map(
        ([id, all]) => [id, all.map(({ name }) => name).sort()] as const,
    );
    return { claims: new Map(claims), unread: [...unread].sort() };
}

type ByTeam = Map<string | undefined, string[]>;

/** A team is no grant of access, which is easy to assume. */
function warnOfOutsiders({ declaration, warnings }: Resolving, teams: Teams, byTeam: ByTeam, users: Set<string>): void {
    const remedy = `A team gives no access: that takes ${declaration.placedIn ? "placedIn" : "sharedWith"}.`;
    for (const [name, { subscriptions }] of Object.entries(teams)) {
        const members = byTeam.get(name) ?? [];
        const outside = members.filter((id) => !users.has(id) && subscriptions.includes(id));
        if (outside.length > 0)
            warnings.push(`The team ${name} lists ${firstFew(outside)}, which cannot use the buffer. ${remedy}`);
        else if (!members.some((id) => users.has(id)))
            warnings.push(`The team ${name} has no subscription that can use the buffer. ${remedy}`);
    }
}

const SETTING_LEVELS = ["shares", "desiredCount", "desiredCountBySubscription", "schedule"] as const;

/** Under `placedIn` a team can use only what its own subscriptions hold. */
function checkPlacedGuarantees(
    { declaration, failures, warnings }: Resolving,
    byTeam: ByTeam,
    users: Set<string>,
    olds: Declaration | undefined,
): void {
    const isChanged = (size: Size): boolean =>
        !olds ||
        differences(olds, declaration, ["teams", "placedIn"]).length > 0 ||
        differences(findSize(olds, size.sku) ?? {}, size, [...SETTING_LEVELS]).length > 0;
    declaration.sizes.forEach((size, index) => {
        if (hasUnknown(SETTING_LEVELS.map((name) => size[name]))) return;
        const lowest = Math.min(size.desiredCount, ...(size.schedule ?? []).map((window) => window.desiredCount));
        for (const [name, { guaranteed = 0 }] of Object.entries(size.shares ?? {})) {
            const own = (byTeam.get(name) ?? []).filter((id) => users.has(id));
            const level = sum(own.map((id) => levelIn(size, id, lowest)));
            if (guaranteed <= level) continue;
            const property = `sizes[${index}].shares.${name}.guaranteed`;
            const reason =
                `is more than the lowest level of the team's own subscriptions, ${level} in all. Under placedIn it ` +
                "can use no others. Lower the guarantee, or raise their level.";
            if (isChanged(size)) failures.push({ property, reason });
            else warnings.push(`${property} ${reason}`);
        }
    });
}

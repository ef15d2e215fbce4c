import { z } from "zod";
import { fields, isRecord, suggest, type Together } from "./fields";
import { LIMITS } from "./limits";
import * as v from "./values";

/** The rules for `teams` and `shares` that need no read of Azure. */

export const NO_TEAM = "is not one of the buffer's teams.";

const NAME_RULE =
    "must be a team's name: up to 63 letters, digits, inner spaces and . _ - & /, the first a letter or digit.";

/** Not trimmed: the engine keeps a value secret only under the key that it was given. */
const teamName = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._&/-]{0,62}(?<! )$/u, NAME_RULE);

const team = fields(
    v.subscriptionSetShape,
    ({ valid, refuse }) => {
        if (valid.subscriptions?.length === 0 && valid.managementGroups?.length === 0)
            refuse([], "has no members. Give it subscriptions or managementGroups.");
    },
    (key) => (["guaranteed", "max"].includes(key) ? "belongs to a size. Move it into the size's shares." : undefined),
);

const share = fields({ guaranteed: v.count().optional(), max: v.count().optional() }, ({ valid, given, refuse }) => {
    if (!given("guaranteed") && !given("max")) refuse([], "is empty. Give it guaranteed, max or both.");
    if ((valid.guaranteed ?? 0) > (valid.max ?? Infinity)) refuse(["guaranteed"], "must not be more than max.");
});

export const teamsSchema = v.map(teamName, team, "team name to its subscriptions and managementGroups", LIMITS.teams);
export const sharesSchema = v.map(
    v.text("a team's name"),
    share,
    "team name to its guaranteed and max counts",
    LIMITS.teams,
);

export type Teams = z.output<typeof teamsSchema>;
export type TeamShares = z.output<typeof sharesSchema>;

interface SizeWithShares {
    desiredCount: number;
    bufferMode: string;
    maxCount?: number;
    schedule?: { desiredCount: number }[];
    shares?: TeamShares;
}

type Buffer = Together<{ teams?: Teams; placedIn?: unknown; sizes: SizeWithShares[] }>;

export function teamRules(all: Buffer): void {
    refuseOverlaps(all);
    refuseUnknownTeams(all);
    all.valid.sizes?.forEach((size, index) => refuseHighGuarantees(all, size, index));
}

function refuseOverlaps({ valid: { teams = {} }, refuse }: Buffer): void {
    for (const list of ["subscriptions", "managementGroups"] as const) {
        const owners = new Map<string, string>();
        for (const [name, members] of Object.entries(teams)) {
            const ids = members[list].filter((id) => !members.exclude.includes(id));
            const taken = ids.find((id) => owners.has(id));
            for (const id of ids) if (!owners.has(id)) owners.set(id, name);
            if (taken === undefined) continue;
            const reason = `names "${taken}", which the team ${owners.get(taken)} names too.`;
            refuse(["teams", name, list], `${reason} A subscription can be in one team only: remove it from one.`);
        }
    }
}

/** It reads the arguments as given, so that a fault elsewhere does not hide a misspelt name. */
function refuseUnknownTeams({ raw, given, refuse }: Buffer): void {
    if (!Array.isArray(raw.sizes) || raw.sizes.length > LIMITS.sizes) return;
    const names = isRecord(raw.teams) ? Object.keys(raw.teams) : [];
    if (given("teams") && (!isRecord(raw.teams) || names.length > LIMITS.teams)) return;
    raw.sizes.forEach((size: unknown, index) => {
        const keys = isRecord(size) && isRecord(size.shares) ? Object.keys(size.shares) : [];
        for (const key of keys.length > LIMITS.teams ? [] : keys.filter((key) => !findTeam(names, key))) {
            const remedy = names.length > 0 ? suggest(key, names) : "Declare it in teams, beside sizes.";
            refuse(["sizes", index, "shares", key], `${NO_TEAM} ${remedy}`);
        }
    });
}

function refuseHighGuarantees({ given, refuse }: Buffer, size: SizeWithShares, index: number): void {
    const guarantees = Object.entries(size.shares ?? {}).filter(([, { guaranteed }]) => guaranteed);
    const total = guarantees.reduce((count, [, { guaranteed = 0 }]) => count + guaranteed, 0);
    const windows = (size.schedule ?? []).map(
        ({ desiredCount }, n) => [`schedule[${n}].desiredCount`, desiredCount] as const,
    );
    // Under `placedIn` a level is that of one subscription, so the layout compares it with each team's members.
    const levels = given("placedIn") ? [] : [["desiredCount", size.desiredCount] as const, ...windows];
    const [limit] =
        [...levels, ["maxCount", size.maxCount] as const].find(([, count = Infinity]) => count < total) ?? [];
    if (!limit) return;
    const headroom =
        size.bufferMode === "free-headroom" && limit !== "maxCount"
            ? " With free headroom only that many are sure to be held."
            : "";
    refuse(
        ["sizes", index, "shares"],
        `guarantees more than ${limit} in all, to ${guarantees.map(([name]) => name).join(", ")}.${headroom} ` +
            `Lower the guarantees, or raise ${limit}.`,
    );
}

function findTeam(names: string[], typed: string): string | undefined {
    return names.find((name) => name.toLowerCase() === typed.trim().toLowerCase());
}

/** With each team's name spelt as in `teams`. */
export function respeltShares(shares: TeamShares, teams: Teams | undefined): TeamShares {
    if (!isRecord(shares) || !isRecord(teams)) return shares;
    const names = Object.keys(teams);
    return Object.fromEntries(Object.entries(shares).map(([name, share]) => [findTeam(names, name) ?? name, share]));
}

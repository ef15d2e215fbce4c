import { sum } from "../../provider/planning/apportion";
import { firstFew } from "../../provider/planning/collections";
import { weighted } from "../../provider/planning/rows";
import type { BufferSnapshot, RowSnapshot } from "../../provider/state/snapshot";
import { shownCount, type SizeUse, type TeamUse, usedBySubscription } from "../metrics/teamUse";
import type { Finding } from "./alerts";
import { figuresOf, freeIn } from "./figures";

/** The alerts about shares. Azure cannot enforce a share, so each names the people to talk to. */

export function overMax(buffer: BufferSnapshot, sizes: SizeUse[]): Finding | undefined {
    const found = teamsWith(sizes, (team) => team.overMax);
    const lines = found.map(
        ({ sku, team: { name, used, unread, max } }) =>
            `${name} runs ${unread ? "at least " : ""}${shownCount(used)} of ${sku} with a max of ${max}`,
    );
    return findingOf(buffer, found, `${firstFew(lines)}.`);
}

export function guaranteeAtRisk(buffer: BufferSnapshot, sizes: SizeUse[]): Finding | undefined {
    const found = teamsWith(sizes, (team) => team.lacking);
    const risks = sizes.filter(({ teams }) => teams.some((team) => team.lacking)).map((size) => riskIn(buffer, size));
    return findingOf(buffer, found, risks.join(" "));
}

interface Found {
    sku: string;
    team: TeamUse;
    amount: number;
}

/** The worst first. */
function teamsWith(sizes: SizeUse[], measure: (team: TeamUse) => number): Found[] {
    return sizes
        .flatMap(({ sku, teams }) => teams.map((team) => ({ sku, team, amount: measure(team) })))
        .filter(({ amount }) => amount > 0)
        .sort((a, b) => b.amount - a.amount);
}

function findingOf(buffer: BufferSnapshot, found: Found[], message: string): Finding | undefined {
    if (found.length === 0) return undefined;
    const extent = Object.fromEntries(found.map(({ sku, team, amount }) => [`${sku} ${team.name}`, amount]));
    return { ...figuresOf(buffer, rowsOf(found.map(({ team }) => team)), (row) => row.held), message, extent };
}

function rowsOf(teams: TeamUse[]): RowSnapshot[] {
    return [...new Set(teams.flatMap((team) => team.rows))];
}

function riskIn(buffer: BufferSnapshot, size: SizeUse): string {
    const atRisk = size.teams.filter((team) => team.lacking);
    const rows = rowsOf(atRisk);
    const isUnread = rows.some((row) => row.unread);
    const free = shownCount(weighted(rows, (row) => (row.unread ? row.held : freeIn(row))));
    const uses = atRisk.map(({ name, used, guaranteed }) => `${name} runs ${shownCount(used)} of its ${guaranteed}`);
    const holders = excessHolders(buffer, size, rows);
    const missing = shownCount(weighted(rows, (row) => row.missing));
    return [
        `${size.sku} has ${isUnread ? "at most " : ""}${free} free for unused guarantees: ${firstFew(uses)}.`,
        holders.length > 0 && `Held beyond a guarantee: ${firstFew(holders)}.`,
        missing > 0 && `The buffer is ${missing} short.`,
        holders.length === 0 && missing === 0 && "Nobody holds more than a guarantee there.",
    ]
        .filter(Boolean)
        .join(" ");
}

/** Who runs more on these rows than is guaranteed to them, the largest first. */
function excessHolders({ teams = [] }: BufferSnapshot, size: SizeUse, rows: RowSnapshot[]): string[] {
    const there = usedBySubscription(rows);
    const ofTeams = size.teams.map(({ name, used, guaranteed = 0 }) => {
        const members = teams.find((team) => team.name === name)?.subscriptions ?? [];
        return { who: name, excess: Math.min(used - guaranteed, sum(members.map((id) => there.get(id) ?? 0))) };
    });
    const ofOthers = size.others.map(({ subscriptionId: id }) => ({
        who: id ? `${id} (no team)` : "subscriptions that Azure does not name",
        excess: there.get(id ?? "hidden") ?? 0,
    }));
    return [...ofTeams, ...ofOthers]
        .filter(({ excess }) => excess > 0)
        .sort((a, b) => b.excess - a.excess)
        .map(({ who, excess }) => `${shownCount(excess)} by ${who}`);
}

import { shownCount } from "../../autopilot/metrics/teamUse";
import type { SizeByTeam, TeamStatus } from "../../operations/status/byTeam";
import { type Section, UNKNOWN } from "./view";

const MOST_SUBSCRIPTIONS = 12;

const COLUMNS = [
    { title: "Team" },
    ...["In use", "Guaranteed", "Max"].map((title) => ({ title, numeric: true })),
    { title: "Note" },
];

/** A table of who uses one size. With `all`, no subscription is left out. */
export function teamSection(buffer: string, { sku, held, free, teams, others }: SizeByTeam, all: boolean): Section {
    const listed = all ? others : others.slice(0, MOST_SUBSCRIPTIONS);
    const rows = [
        ...teams.map((team) => {
            const { name, used, guaranteed = "-", max = "-" } = team;
            return [name, shown(used), String(guaranteed), String(max), noteOn(team)];
        }),
        ...listed.map(({ subscriptionId: id, used }) => [
            ...[id ?? "(not named by Azure)", shown(used), "-", "-"],
            id ? "in no team" : "may be any team's",
        ]),
    ];
    const notes = [
        others.length > listed.length && `And ${others.length - listed.length} more. Add --all to see them.`,
        free === undefined && "A reservation cannot be read, so more may be in use than is shown.",
        free !== undefined && rows.length === 0 && "Nobody runs VMs on it.",
    ];
    return {
        title: `${buffer}: ${sku} by team (${shown(held)} held, ${shown(free)} free)`,
        table: rows.length > 0 ? { columns: COLUMNS, rows } : undefined,
        notes: notes.filter((note) => note !== false),
    };
}

export function noteOn({ overMax, atRisk }: TeamStatus): string {
    return overMax ? "over its max" : atRisk ? "guarantee at risk" : "";
}

function shown(count: number | undefined): string {
    return count === undefined ? UNKNOWN : String(shownCount(count));
}

import { type OtherUse, useBySize } from "../../autopilot/metrics/teamUse";
import type { BufferSnapshot } from "../../provider/state/snapshot";

/** One declared size as `status --by-team` gives it. Fallbacks count by weight. */
export interface SizeByTeam {
    sku: string;
    held: number;
    /** Absent while a row cannot be read. */
    free?: number;
    teams: TeamStatus[];
    /** Subscriptions in no team that run VMs on the rows that could be read. */
    others: OtherUse[];
}

export interface TeamStatus {
    name: string;
    /** Absent while a row that the team can use cannot be read. */
    used?: number;
    guaranteed?: number;
    max?: number;
    /** Only what the rows that could be read prove. */
    overMax: boolean;
    atRisk: boolean;
}

export function byTeamOf(buffer: BufferSnapshot): SizeByTeam[] {
    return useBySize(buffer).map(({ sku, held, free, teams, others }) => ({
        ...{ sku, held, free },
        teams: teams.map(({ name, used, unread, guaranteed, max, overMax, lacking }) => ({
            ...{ name, used: unread ? undefined : used, guaranteed, max },
            ...{ overMax: overMax > 0, atRisk: lacking > 0 },
        })),
        others,
    }));
}

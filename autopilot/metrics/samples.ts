import { sum } from "../../provider/planning/apportion";
import { SECOND } from "../../provider/runtime/clock";
import type { BufferSnapshot } from "../../provider/state/snapshot";
import type { Alert } from "../alerts/alerts";
import { observationOf } from "../log/observation";
import type { StackIdentity } from "../pulumi/project";
import { sizeCountsOf } from "./counts";
import type { LastTick } from "./lastTick";
import { useBySize } from "./teamUse";

export const METRIC_PREFIX = "capacity_buffer_";

/** From name to help text. The names are public. All are gauges, since a tick is too short-lived to count anything. */
export const GAUGES = {
    target_instances: "Instances that the buffer aims to hold.",
    held_instances: "Instances that were reserved, and billed, at the last good read.",
    short_instances: "Instances that rows lack of their targets.",
    used_instances: "VMs that run on the reservations. It can be more than is held.",
    free_instances: "Instances that are held and unused.",
    overallocated_instances: "VMs that run beyond what their reservations hold, with no capacity guarantee.",
    unknown_rows: "Reservations whose use could not be read.",
    last_read_timestamp_seconds: "When a tick or a deployment last read the reservation that was read longest ago.",
    min_free_instances: "The size's minFree.",
    idle_monthly_cost_dollars: "US dollars that the instances now unused would cost in 730 hours.",
    team_used_instances: "VMs that the team runs on the size, with fallbacks by weight.",
    team_guaranteed_instances: "The team's guarantee. Azure does not enforce it.",
    team_max_instances: "The team's max. Azure does not enforce it.",
    team_lacking_instances: "How many more instances must be free for the team's guarantee to be out of risk.",
    no_team_used_instances: "VMs on the size whose subscription is in no team, or is not named by Azure.",
    quota_limit_vcpus: "The vCPU quota of the holding subscription that has least of it left.",
    quota_used_vcpus: "What that subscription uses of it.",
    alert_firing: "1 for each of the autopilot's own alerts that is firing.",
    last_tick_timestamp_seconds: "When the last tick ended.",
    last_tick_success: "0 if the last tick failed, else 1.",
};

export interface Sample {
    name: keyof typeof GAUGES;
    labels: Record<string, string>;
    value: number;
}

export interface MeasuredStack {
    identity: StackIdentity;
    buffers: BufferSnapshot[];
    alerts?: Alert[];
    lastTick?: LastTick;
}

/** No label holds a subscription id, so a thousand subscriptions make no more series than one. */
export function samplesOf({ identity, buffers, alerts = [], lastTick }: MeasuredStack): Sample[] {
    const stack = { project: identity.project, stack: identity.stack };
    return [
        ...buffers.flatMap((buffer) => bufferSamples(buffer, { ...stack, buffer: buffer.name })),
        ...alerts.flatMap(({ alert, buffer }) =>
            known({ ...stack, ...(buffer !== undefined && { buffer }), alert }, { alert_firing: 1 }),
        ),
        ...known(stack, {
            last_tick_timestamp_seconds: seconds(lastTick?.at),
            last_tick_success: lastTick && Number(lastTick.outcome !== "failed"),
        }),
    ];
}

function bufferSamples(snapshot: BufferSnapshot, buffer: Sample["labels"]): Sample[] {
    const sizes = sizeCountsOf(snapshot).flatMap(({ location, sku, minFree, idleMonthlyCost, zones }) => [
        ...known(
            { ...buffer, location, sku },
            { min_free_instances: minFree, idle_monthly_cost_dollars: idleMonthlyCost },
        ),
        ...zones.flatMap((counts) =>
            known(
                { ...buffer, location, sku, zone: counts.zone },
                {
                    target_instances: counts.target,
                    held_instances: counts.held,
                    short_instances: counts.short,
                    used_instances: counts.used,
                    free_instances: counts.free,
                    overallocated_instances: counts.overallocated,
                    unknown_rows: counts.unknownRows,
                    last_read_timestamp_seconds: seconds(counts.readAt),
                },
            ),
        ),
    ]);
    const { location, quota = [] } = observationOf(snapshot);
    const quotas = quota.flatMap(({ name, location: region = location, limit, used }) =>
        known({ ...buffer, location: region, quota: name }, { quota_limit_vcpus: limit, quota_used_vcpus: used }),
    );
    return [...sizes, ...teamSamples(snapshot, { ...buffer, location }), ...quotas];
}

function teamSamples(snapshot: BufferSnapshot, buffer: Sample["labels"]): Sample[] {
    return (snapshot.teams ? useBySize(snapshot) : []).flatMap(({ sku, free, teams, others }) => [
        ...teams.flatMap(({ name, used, unread, guaranteed, max, lacking }) =>
            known(
                { ...buffer, sku, team: name },
                {
                    team_used_instances: unread ? undefined : used,
                    team_guaranteed_instances: guaranteed,
                    team_max_instances: max,
                    team_lacking_instances: unread || guaranteed === undefined ? undefined : lacking,
                },
            ),
        ),
        ...known(
            { ...buffer, sku },
            { no_team_used_instances: free === undefined ? undefined : sum(others.map(({ used }) => used)) },
        ),
    ]);
}

/** An unknown figure is left out: as 0 it would fire one alert and resolve another. */
function known(labels: Sample["labels"], values: Partial<Record<Sample["name"], number>>): Sample[] {
    return (Object.entries(values) as [Sample["name"], number | undefined][]).flatMap(([name, value]) =>
        value === undefined ? [] : { name, labels, value },
    );
}

function seconds(time: number | undefined): number | undefined {
    return time === undefined ? undefined : Math.floor(time / SECOND);
}

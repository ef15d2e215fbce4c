import { setMaxListeners } from "node:events";
import { endpointOverride, type Cloud } from "../../provider/azure/endpoint";
import { Gateway } from "../../provider/azure/gateway";
import { connect } from "../../provider/azure/sdk";
import { connectInspection } from "../../provider/azure/sdk/inspection";
import { connectResourceGraph } from "../../provider/azure/sdk/resourceGraph";
import { defaultCloud } from "../../provider/azure/signIn";
import { systemClock, type Clock } from "../../provider/runtime/clock";
import type { Discovery } from "./discovery";
import { findingsOf } from "./findings";
import { poolsOf, totalsOf } from "./pools";
import { propose, type Proposal } from "./proposal";
import { reservationsIn, type FoundReservation } from "./reservations";
import { scan, type ScanDeps } from "./scan";
import type { Scope } from "./scope";
import { readSizes, type SizeLookup } from "./sizes";
import { workloadsIn } from "./workloads";

export interface DiscoverOptions extends Pick<ScanDeps, "onProgress"> {
    env?: NodeJS.ProcessEnv;
    clock?: Clock;
}

export interface Discovered {
    discovery: Discovery;
    proposal: Proposal;
    cloud: Cloud;
    sizeOf: SizeLookup;
}

/** Reads Azure and writes nothing. It throws where no subscription can be read, and otherwise names those that cannot. */
export async function discover(
    scope: Scope,
    { env = process.env, clock = systemClock, onProgress }: DiscoverOptions = {},
): Promise<Discovered> {
    const target = { cloud: defaultCloud({}, env), signIn: {} };
    const { signal } = new AbortController();
    // Every request and every wait listens to it.
    setMaxListeners(0, signal);
    const azure = new Gateway(connect(target, env), clock, signal, Infinity);
    const ports = { graph: connectResourceGraph(target, env), inspection: connectInspection(target, env) };
    const scannedAtUtc = new Date(clock.now()).toISOString();
    const scanned = await scan({ azure, ...ports, clock, onProgress }, scope);
    const sizeOf = await readSizes(azure, target.cloud, scanned);

    const workloads = workloadsIn(scanned, sizeOf);
    const reservationsWhere = (inScope: boolean): FoundReservation[] =>
        scanned.groups.filter((group) => group.inScope === inScope).flatMap((group) => reservationsIn(group, sizeOf));
    const reservations = reservationsWhere(true);
    const pools = poolsOf(workloads, reservations, reservationsWhere(false), sizeOf);
    const proposal = propose(scanned, reservations, workloads);
    const about = {
        scannedAtUtc,
        emulated: endpointOverride(env)?.emulated ?? false,
        subscriptions: [...scanned.subscriptions.values()].map(({ id, name }) => ({ id, name })),
        locations: scope.locations,
        unreadableSubscriptions: scanned.unreadableSubscriptions,
        unreadableGroups: scanned.unreadableGroups,
    };
    const figures = { totals: totalsOf(pools), pools, reservations, workloads };
    const findings = findingsOf({ ...about, ...figures }, proposal.attachments, sizeOf);
    return { discovery: { ...about, findings, ...figures }, proposal, cloud: target.cloud, sizeOf };
}

import { classify } from "../azure/errors";
import { visibleGroups } from "../azure/groups";
import { groupIdOf, nameOf, reservationId, sameName, subscriptionOf } from "../azure/ids";
import { AzureError, type Group, type Reservation } from "../azure/port";
import { reached } from "../planning/clocks";
import { nonEmpty } from "../planning/collections";
import { hourlyPriceOf, HOURS_PER_MONTH, reservationPriceIn, toCents } from "../planning/cost";
import { ownTags, runTagIn, taggedAdding } from "../planning/tags";
import { DAY, MINUTE } from "../runtime/clock";
import type { BufferState, Stranded } from "../state/state";
import { GROUP_LAG } from "./lag";
import { observe, trackIfOwn } from "./observe";
import type { GroupState } from "./observed";
import { eachInTime, hasOwnTag, hasTime, type Run } from "./run";

/**
 * A run that died may have bought in a subscription, resource group or region that the declaration no longer has. Groups
 * that it announced with its `adding` tag are tracked. Any other with the owner tag could be that of the same stack on
 * another backend, so it is only named.
 */

/** A search straight after a kill can miss what reads do not show yet, so it is repeated, ever less often. */
const FIRST_WAIT = 10 * MINUTE;

/** Whether the group was tagged by a run that the state does not account for, and no search has followed. */
export function isUnsearched({ record, live }: Pick<GroupState, "record" | "live">): boolean {
    return (runTagIn(live) ?? 0) > Math.max(record.runTag ?? 0, record.searchedRunTag ?? 0);
}

/** Whether a person's `up` should search. One that keeps failing is left to the daily search. */
export function isSearchOpen({ stranded, search }: BufferState): boolean {
    return stranded !== undefined || (search?.incomplete === true && search.waitMs < DAY);
}

/** The latest search came straight after a create or a kill, and none has repeated it. */
export function isSearchUnconfirmed({ search }: BufferState): boolean {
    return search?.waitMs === FIRST_WAIT;
}

/** Whether a search would find a group that the state does not track. It changes nothing. */
export async function findsUntracked(run: Run): Promise<boolean> {
    const { groups } = await findOwnGroups(run, new Set(run.state.search?.subscriptions));
    return groups.some((group) => !run.state.groups.some(({ id }) => sameName(id, group.id)));
}

/** Whether someone has filled an untracked group that the latest search found empty. It changes nothing. */
export async function findsRefilled(run: Run): Promise<boolean> {
    const lists = (run.state.search?.emptyGroups ?? []).map((id) => billedIn(run, id));
    return (await Promise.all(lists)).some((billed) => Array.isArray(billed) && billed.length > 0);
}

/** Follows on the run's reads. It makes no call unless they show a run that died, or a search is due. */
export async function search(run: Run): Promise<void> {
    const { state, context, clock } = run;
    const unknown = run.observed.groups.filter(isUnsearched);
    const announced = unknown.map(({ live }) => taggedAdding(ownTags(live?.tags ?? {})));
    const isNews = run.creating || run.observed.trust === "fresh" || unknown.length > 0;
    const { at = 0, waitMs = DAY, subscriptions = [], regions = [] } = state.search ?? {};
    const mayLackTags = run.observed.workingControlGroups.length === 0;
    const isUnsure = isSearchUnconfirmed(state) || mayLackTags || state.search?.emptyGroups !== undefined;
    const isAsked = !context.unattended && (isSearchOpen(state) || isUnsure);
    if (!isNews && !isAsked && !reached(at, waitMs, clock.now(), context)) return;
    const mayLag = isNews || (isSearchUnconfirmed(state) && clock.now() < at - FIRST_WAIT + 2 * GROUP_LAG);

    const suspected = new Set([...subscriptions, ...announced.flatMap((adding) => adding.subscriptions)]);
    const suspectedRegions = [...new Set([...regions, ...announced.flatMap((adding) => adding.regions)])];
    run.observed.recordAdding({ subscriptions: [...suspected], regions: suspectedRegions });
    const { groups, unread, failed } = await findOwnGroups(run, suspected);
    const known = new Set([...suspected, ...state.groups.map((group) => group.subscriptionId)]);
    const found = groups.flatMap((group) => (known.has(subscriptionOf(group.id)) && trackIfOwn(run, group)) || []);
    await observe(run, found);
    const isNamed = await updateStranded(run, groups);
    const seen = new Set([...state.groups, ...(state.stranded ?? [])].map(({ id }) => groupIdOf(id).toLowerCase()));

    for (const { record, live } of unknown) record.searchedRunTag = runTagIn(live);
    const incomplete = failed || !isNamed || undefined;
    const nextMs = mayLag ? FIRST_WAIT : Math.min(DAY, waitMs * (unread.size > 0 || incomplete ? 2 : 12));
    const open = [...suspected].filter((id) => mayLag || unread.has(id));
    state.search = {
        at: clock.now() + nextMs,
        waitMs: nextMs,
        incomplete,
        emptyGroups: nonEmpty(
            groups
                .map(({ id }) => id.toLowerCase())
                .filter((id) => !seen.has(id))
                .sort(),
        ),
        subscriptions: nonEmpty(open),
        regions: open.length > 0 && suspectedRegions.length > 0 ? suspectedRegions : undefined,
    };
}

/** The groups with the buffer's owner tag, in every subscription that the identity can see. */
async function findOwnGroups(
    run: Run,
    suspected: Set<string>,
): Promise<{ groups: Group[]; unread: Set<string>; failed: boolean }> {
    const { azure, state } = run;
    const visible = await azure.read((port, call) => port.listSubscriptions(call));
    const known = new Set([state.subscriptionId, ...suspected, ...state.groups.map((group) => group.subscriptionId)]);
    const unread = new Set([...known, ...(visible instanceof AzureError ? [] : visible)]);
    const groups: Group[] = [];
    let failed = visible instanceof AzureError && ["transient", "throttled"].includes(classify(visible));
    await eachInTime(run, unread, async (id) => {
        const listed = await visibleGroups(azure, id, known.has(id) ? state.resourceGroupName : undefined);
        if (listed instanceof AzureError) {
            // The identity may have no rights for good in a subscription where the buffer holds nothing.
            failed ||= classify(listed) !== "permission" || state.groups.some((group) => group.subscriptionId === id);
            return;
        }
        groups.push(...listed.filter((group) => hasOwnTag(run, group)));
        unread.delete(id);
    });
    return { groups, unread, failed };
}

/** What was named before stays named until Azure says that it is gone. False if a group could not be read. */
async function updateStranded(run: Run, own: Group[]): Promise<boolean> {
    const { state } = run;
    const before = state.stranded ?? [];
    const tracked = new Set(state.groups.map(({ id }) => id.toLowerCase()));
    const ids = [...own.map(({ id }) => id), ...before.map(({ id }) => groupIdOf(id))];
    const untracked = [...new Set(ids.map((id) => id.toLowerCase()))].filter((id) => !tracked.has(id));
    let allRead = true;
    const lists = await Promise.all(
        untracked.sort().map(async (id): Promise<Stranded[]> => {
            const earlier = (): Stranded[] => {
                allRead = false;
                return before.filter((entry) => groupIdOf(entry.id) === id);
            };
            const unreadable = (): Stranded[] =>
                nonEmpty(earlier()) ?? own.filter((one) => sameName(one.id, id)).map(describeUnread);
            if (!hasTime(run)) return earlier();
            const group = await run.azure.find((port, call) => port.getGroup(id, call), subscriptionOf(id));
            if (group instanceof AzureError) return unreadable();
            if (!hasOwnTag(run, group)) return [];
            const billed = await billedIn(run, id);
            if (billed instanceof AzureError) return unreadable();
            return Promise.all(billed.map((live) => describe(run, id, live)));
        }),
    );
    const stranded = lists.flat().sort((a, b) => (a.id < b.id ? -1 : 1));
    state.stranded = nonEmpty(stranded);
    return allRead;
}

async function billedIn(run: Run, group: string): Promise<Reservation[] | AzureError> {
    const listed = await run.azure.find((port, call) => port.listReservations(group, call), subscriptionOf(group));
    if (listed instanceof AzureError) return listed;
    return (listed ?? []).filter((live) => live.capacity > 0 && hasOwnTag(run, live));
}

function describeUnread(group: Group): Stranded {
    const id = group.id.toLowerCase();
    return { id, location: group.location.toLowerCase(), command: `az resource show --ids "${id}"` };
}

async function describe({ azure, state }: Run, group: string, live: Reservation): Promise<Stranded> {
    const { sku, capacity: count } = live;
    const location = live.location.toLowerCase();
    let hourly = hourlyPriceOf(state, sku, location === state.location ? undefined : location);
    if (hourly === undefined && state.cloud !== "china") {
        const prices = await azure.read((port, call) => port.listPrices(location, sku, call));
        hourly = prices instanceof AzureError ? undefined : reservationPriceIn(prices);
    }
    // Azure changes an id's letter case from read to read.
    const id = reservationId(group, nameOf(live.id)).toLowerCase();
    const monthlyCost = hourly && toCents(hourly * count * HOURS_PER_MONTH);
    return { id, location, sku, count, monthlyCost, command: `az resource delete --ids "${id}"` };
}

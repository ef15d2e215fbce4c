import { AzureError, type QuotaRequest } from "../../azure/port";
import { rowsWithRoom } from "../../planning/goals";
import { holders } from "../../planning/layout";
import { expectedUse } from "../../planning/quotaLimits";
import {
    decidingRequest,
    isOpen,
    isOver,
    mayAsk,
    mayEscalate,
    quotasToFollow,
    quotasToRaise,
    stepsFor,
    withListed,
} from "../../planning/quotaRaises";
import { HOUR, MINUTE } from "../../runtime/clock";
import { quotaKey, type QuotaRecord, type Raise } from "../../state/quotaRecord";
import type { BufferState } from "../../state/state";
import { eachInTime, type Run } from "../run";
import { quotaAt, quotaCalls, recordQuotaRefusal, type Quota } from "./calls";
import { followCase } from "./supportCase";
import { readUsage } from "./usage";

/** Reads of quota, of requests for it and of support cases. Nothing here writes to Azure. */

const FIRST_LOOK = 5 * MINUTE;
const SLOWEST_LOOK = HOUR;

/** Reads the quota of the subscriptions whose groups this run has read, and follows what is open. */
export async function refreshQuota(run: Run): Promise<void> {
    const { state, context, clock } = run;
    const holding = new Set(
        [...holders(state, run.layout), ...state.rows.filter((row) => row.location && !row.undeclared)].map(quotaKey),
    );
    const kept = Object.entries(state.quotas ?? {}).filter(([id]) => holding.has(id));
    state.quotas = Object.fromEntries(kept.map(([id, record]) => [id, underSettings(state.quota, record)]));
    const following = new Set(quotasToFollow(state, clock.now(), context, context.forced || !context.unattended));
    const observed = run.observed.groups.flatMap(({ read, record }) => (read ? [quotaKey(record)] : []));
    const toRaise = quotasToRaise(state, clock.now(), context);
    const due = new Set([...observed, ...following, ...toRaise].filter((key) => holding.has(key)));

    const calls = quotaCalls(run);
    const refresh = async (key: string): Promise<void> => {
        const quota = quotaAt(run, key, calls);
        const { record } = quota;
        if (!following.has(key)) {
            await readUsage(quota);
            const landed = record.usages?.some(
                ({ name, limit }) => limit >= (record.raises?.[name]?.limit ?? Infinity),
            );
            if (!landed || !mayAsk(record, clock.now(), context)) return pruneRequests(quota);
        }
        const listed = await refreshRequests(quota, Object.keys(record.raises ?? {}));
        if (listed instanceof AzureError) recordQuotaRefusal(quota, listed);
        else record.refusal = undefined;
        const waitMs = Math.min(SLOWEST_LOOK, 2 * (record.look?.waitMs ?? FIRST_LOOK));
        record.look = { at: clock.now() + waitMs, waitMs };
        pruneRequests(quota);
    };
    await eachInTime(run, due, refresh);
    forgetNeedlessRefusals(run);
}

/** Once nothing is left to file or follow, no call will end a refusal, and it would be reported for ever. */
function forgetNeedlessRefusals({ state, clock }: Run): void {
    const refused = Object.values(state.quotas ?? {}).filter(
        ({ refusal, look, usages }) => refusal && clock.now() >= refusal.backoff.until && !look && usages,
    );
    if (refused.length === 0) return;
    const expected = expectedUse(state);
    for (const record of refused)
        if (stepsFor(state, record, expected, clock.now()).length === 0) record.refusal = undefined;
}

/** Without what a person's deployment has made moot: all requests, or a denial of more than may now be asked for. */
function underSettings(settings: BufferState["quota"], record: QuotaRecord): QuotaRecord {
    if (!settings?.autoRaise) return { usages: record.usages, unread: record.unread };
    const stands = ([, raise]: [string, Raise]): boolean =>
        raise.state !== "denied" || isOpen(raise) || raise.limit <= (settings.maxVcpus ?? 0);
    return { ...record, raises: record.raises && Object.fromEntries(Object.entries(record.raises).filter(stands)) };
}

/** For a person's refresh. A subscription's use moves all the time, and that is no drift in a buffer that is full. */
export function refreshQuotaOfShortRows(run: Run): Promise<void> {
    const short = run.state.paused ? [] : [...rowsWithRoom(run.state)];
    const calls = quotaCalls(run);
    return eachInTime(run, new Set(short.map(quotaKey)), (id) => readUsage(quotaAt(run, id, calls)));
}

/** Brings the named quotas' requests and cases up to date, and then the limits. Gives Azure's list of requests. */
export async function refreshRequests(quota: Quota, names: string[]): Promise<QuotaRequest[] | AzureError> {
    const { record, subscriptionId, location } = quota;
    const { state, clock } = quota.run;
    let result = await quota.read((port, call) => port.listQuotaRequests(subscriptionId, location, call));
    // Read after the list, so that a limit is never older than the request that raised it.
    await readUsage(quota);
    for (const name of names) {
        if (result instanceof AzureError) break;
        const listed = decidingRequest(result, name, state.quota?.maxVcpus ?? 0, clock.now());
        const raise = withListed(record.raises?.[name], listed, clock.now());
        if (!raise) continue;
        (record.raises ??= {})[name] = raise;
        const met = record.usages?.some((usage) => usage.name === name && usage.limit >= raise.limit);
        if (!met && (mayEscalate(state, raise) || (raise.supportCase && isOpen(raise))))
            result = (await followCase({ ...quota, name, raise })) ?? result;
    }
    return result;
}

/** Forgets the requests that no longer matter, and keeps the clock for a further look only while one is open. */
export function pruneRequests({ run, record }: Quota): void {
    const now = run.clock.now();
    const usages = new Map(record.usages?.map((usage) => [usage.name, usage]));
    const matters = ([name, raise]: [string, Raise]): boolean => !isOver(raise, usages.get(name), now);
    const left = Object.entries(record.raises ?? {}).filter(matters);
    record.raises = left.length > 0 ? Object.fromEntries(left) : undefined;
    const unsettled = left.some(([, raise]) => isOpen(raise) || raise.state === "approved");
    record.look = unsettled ? (record.look ?? { at: now + FIRST_LOOK, waitMs: FIRST_LOOK }) : undefined;
}

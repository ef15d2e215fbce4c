import { classify } from "../../azure/errors";
import { AzureError } from "../../azure/port";
import { expectedUse } from "../../planning/quotaLimits";
import { COOLDOWN, decidingRequest, isDenial, quotasToRaise, stepsFor, type Step } from "../../planning/quotaRaises";
import { DAY, HOUR, MINUTE, type Clock } from "../../runtime/clock";
import type { Raise } from "../../state/quotaRecord";
import { eachInTime } from "../run";
import type { Update } from "../update";
import { quotaAt, quotaCalls, recordQuotaRefusal, type Quota } from "./calls";
import { pruneRequests, refreshRequests } from "./refresh";
import { openCase } from "./supportCase";

/** Files the quota requests and support cases that are due. It waits for the outcome of none. */
export async function raiseQuota(run: Update): Promise<void> {
    const { state, clock, context } = run;
    run.quotaUse.countPurchases();
    const due = quotasToRaise(state, clock.now(), context, context.forced || !context.unattended);
    if (due.length === 0) return;
    // Reads may not yet show a deployment that was killed, after which a tick files nothing.
    if (context.unattended) await run.groupWriter.checkReads(run.observed.controlGroups);
    if (run.observed.trust === "doubted") return;
    const toBuy = new Map([...expectedUse(state)].map(([usage, use]) => [usage, use - usage.used]));

    await eachInTime(run, due, async (key) => {
        const quota = quotaAt(run, key, quotaCalls(run));
        const { record } = quota;
        const more = new Map(record.usages?.map((usage) => [usage.name, toBuy.get(usage) ?? 0]));
        const steps = (): Step[] => {
            const expected = new Map(record.usages?.map((usage) => [usage, usage.used + (more.get(usage.name) ?? 0)]));
            return stepsFor(state, record, expected, clock.now());
        };
        const error = await raiseIn(quota, steps);
        if (error) recordQuotaRefusal(quota, error);
        else record.refusal = undefined;
        record.look = undefined;
        pruneRequests(quota);
    });
}

async function raiseIn(quota: Quota, steps: () => Step[]): Promise<AzureError | undefined> {
    const { run, record } = quota;
    const names = steps().map(({ name }) => name);
    // Another buffer, a person, or a run that died may have asked already.
    const listed = await refreshRequests(quota, names);
    if (listed instanceof AzureError) return listed;
    for (const step of steps().filter(({ name }) => names.includes(name))) {
        const { name } = step;
        const denied = record.raises?.[name];
        if (step.action === "case" && denied) {
            const error = await openCase({ ...quota, name, raise: denied }, step);
            if (error) return error;
            continue;
        }
        const after = decidingRequest(listed, name, run.state.quota?.maxVcpus ?? 0, run.clock.now())?.id;
        const filed = await fileOnce(quota, step, after);
        if (filed instanceof AzureError) return filed;
        (record.raises ??= {})[name] = { ...filed };
    }
    return undefined;
}

interface Filing {
    at: number;
    after: string | undefined;
    outcome: Promise<Raise | AzureError>;
}

/** A stack's buffers run side by side in one process, on one clock, and would all find nothing in Azure's list. */
const FILINGS = new WeakMap<Clock, Map<string, Filing>>();

function fileOnce(quota: Quota, step: Step, after?: string): Filing["outcome"] {
    const { clock } = quota.run;
    const filings = FILINGS.get(clock.host) ?? new Map<string, Filing>();
    FILINGS.set(clock.host, filings);
    const key = `${quota.subscriptionId} ${quota.location} ${step.name}`;
    const other = filings.get(key);
    if (other && other.after === after && clock.now() - other.at < 5 * MINUTE) return other.outcome;
    const outcome = file(quota, step, after);
    filings.set(key, { at: clock.now(), after, outcome });
    const forget = (): boolean => filings.delete(key);
    outcome.then((filed) => filed instanceof AzureError && forget(), forget);
    return outcome;
}

async function file(quota: Quota, { name, limit }: Step, after?: string): Filing["outcome"] {
    const { run, write, subscriptionId, location } = quota;
    const submittedAt = run.clock.now();
    const error = await write((port, call) => port.requestQuota(subscriptionId, { location, name, limit }, call));
    const raise = { limit, submittedAt, after };
    if (!(error instanceof AzureError)) return { ...raise, state: "pending", until: submittedAt + DAY };
    // With no reply it may have been filed. It counts as open until the list has had ample time to show it.
    if (classify(error) === "transient") return { ...raise, state: "pending", until: submittedAt + HOUR };
    if (!isDenial(error.code)) return error;
    return { ...raise, state: "denied", code: error.code, until: submittedAt + COOLDOWN };
}

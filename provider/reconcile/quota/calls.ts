import { willPass } from "../../azure/errors";
import type { Request } from "../../azure/gateway";
import { AzureError } from "../../azure/port";
import { DEFAULT_TIMING } from "../../declaration/declaration";
import { faultBackoff } from "../../planning/clocks";
import { mayBeUnregistered } from "../../planning/quotaRaises";
import { DAY, MINUTE } from "../../runtime/clock";
import { quotaScope, type QuotaRecord, type QuotaScope } from "../../state/quotaRecord";
import { momentOf, type Run } from "../run";

/** Calls about quota that share a short time limit, so that they can never use up the time for buying. */
export interface QuotaCalls {
    read: <T>(request: Request<T>) => Promise<T | AzureError>;
    /** Sent once: a request that is repeated could be filed twice. */
    write: <T>(request: Request<T>) => Promise<T | AzureError>;
}

/** One subscription's quota in one region, as a run works on it. */
export interface Quota extends QuotaCalls, Required<QuotaScope> {
    run: Run;
    key: string;
    record: QuotaRecord;
}

export function quotaAt(run: Run, key: string, calls: QuotaCalls): Quota {
    const record = ((run.state.quotas ??= {})[key] ??= {});
    return { ...calls, run, key, record, location: run.state.location, ...quotaScope(key) };
}

export function quotaCalls({ azure, context }: Run): QuotaCalls {
    const timeout = new AzureError(0, "Timeout", "Azure did not reply in time.");
    let over = false;
    let ended: Promise<AzureError> | undefined;
    const end = async (): Promise<AzureError> => {
        await azure.pause(Math.min(2 * MINUTE, context.deadlineMs / 5));
        over = true;
        return timeout;
    };
    const inTime = async <T>(call: () => Promise<T>): Promise<T | AzureError> =>
        over ? timeout : Promise.race([call(), (ended ??= end())]);
    return {
        read: (request) => inTime(() => azure.read(request)),
        write: (request) => inTime(() => azure.send(request)),
    };
}

/** Leaves the subscription's Quota and Support APIs alone: for a while after a fault, and for a day without rights. */
export function recordQuotaRefusal({ run, record }: Quota, error: AzureError): void {
    const { code, extra } = error;
    const unregistered = mayBeUnregistered(code);
    if (!willPass(error) && !unregistered) {
        record.refusal = { code, off: true, backoff: { until: run.clock.now() + DAY, waitMs: DAY, runs: 1 } };
        return;
    }
    const previous = record.refusal?.code === code ? record.refusal.backoff : undefined;
    const backoff = faultBackoff(DEFAULT_TIMING, previous, momentOf(run), extra.retryAfterMs);
    record.refusal = {
        code,
        off: unregistered || undefined,
        backoff: extra.retryAfterMs ? { ...backoff, exact: true } : backoff,
    };
}

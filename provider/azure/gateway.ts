import pLimit from "p-limit";
import { cached } from "../cached";
import { MINUTE, SECOND, type Clock } from "../runtime/clock";
import { classify, willPass } from "./errors";
import { Bucket, LONGEST_RETRY_AFTER, ReadQueue, type BucketKind } from "./pacing";
import { AzureError, type Accepted, type AzurePort, type Call } from "./port";

export type Request<T> = (port: AzurePort, call: Call) => Promise<T>;

export type WriteResult =
    | { outcome: "succeeded" }
    /** `rejected`: Azure turned the request down. `failed`: it took the request, and the operation failed. */
    | { outcome: "rejected" | "failed"; error: AzureError }
    /** No reply came, or the operation could not be followed to its end. */
    | { outcome: "unknown"; error: AzureError };

const REQUESTS_AT_ONCE = 32;
const TRIES = 4;
/** Azure lets one operation be polled 15 times a minute in the long run. */
const SLOWEST_POLL = 4 * SECOND;
/** Whatever `Retry-After` says. Until an increase is seen to fail, its reservation is not repaired. */
const POLL_LIMITS = { shortestMs: 100, longestMs: MINUTE };
/** A longer wait is left to a later run. */
const PATIENCE = 5 * MINUTE;

/** The code of a repeatable write that may or may not have gone through. */
export const UNCONFIRMED = "WriteUnconfirmed";

function unconfirmed({ code, message, extra }: AzureError): AzureError {
    const text = `The write was not seen to end (${code}). ${message}`;
    return new AzureError(0, UNCONFIRMED, text, { retryAfterMs: extra.retryAfterMs });
}

function withCappedWait(error: AzureError): AzureError {
    const { status, code, message, extra } = error;
    if ((extra.retryAfterMs ?? 0) <= LONGEST_RETRY_AFTER) return error;
    return new AzureError(status, code, message, { ...extra, retryAfterMs: LONGEST_RETRY_AFTER });
}

function pollWait(askedMs: number): number {
    return Math.min(POLL_LIMITS.longestMs, Math.max(POLL_LIMITS.shortestMs, askedMs));
}

/** Azure as one run sees it: paced, retried and polled on the run's clock. Azure's failures come back as values. */
export class Gateway {
    private readonly buckets = new Map<string, Bucket>();
    private readonly newParentsUntil = new Map<string, number>();
    private readonly reads = new ReadQueue();
    private readonly limit = pLimit(REQUESTS_AT_ONCE);

    /**
     * @param deadline No wait goes past it.
     * @param onTime Called once with Azure's time, but never after a write, since it may restart the run.
     */
    constructor(
        private readonly port: AzurePort,
        private readonly clock: Clock,
        private readonly signal: AbortSignal,
        readonly deadline: number,
        private onTime?: (time: number) => void,
    ) {}

    /** Waits and returns true, or returns false at once if the wait is too long for this run. */
    async pause(ms: number): Promise<boolean> {
        if (ms > PATIENCE || this.clock.now() + ms > this.deadline) return false;
        await this.clock.sleep(ms, this.signal);
        return true;
    }

    /** The wait before a further try of something that failed for a passing reason. False if there should be none. */
    async pauseToRetry(error: AzureError, tries: number, most = TRIES): Promise<boolean> {
        if (!willPass(error) || tries >= most) return false;
        return this.pause(error.extra.retryAfterMs ?? Math.min(30 * SECOND, 250 * 2 ** tries));
    }

    /** @param subscriptionId Given for reads of groups and reservations, which draw on that subscription's bucket. */
    async read<T>(request: Request<T>, subscriptionId?: string): Promise<T | AzureError> {
        for (let tries = 1; ; tries++) {
            const result = await (subscriptionId === undefined
                ? this.send(request)
                : this.budgeted(subscriptionId, "read", 1, async () => {
                      await this.turnToRead(subscriptionId);
                      return this.send(request, this.bucket(subscriptionId, "read"));
                  }));
            if (!(result instanceof AzureError) || !(await this.pauseToRetry(result, tries))) return result;
        }
    }

    /** A read that gives undefined where Azure says that the thing does not exist. */
    async find<T>(request: Request<T>, subscriptionId?: string): Promise<T | undefined | AzureError> {
        const result = await this.read(request, subscriptionId);
        return result instanceof AzureError && classify(result) === "missing" ? undefined : result;
    }

    /** Runs `work` once the bucket has room for all the requests that it may need, and keeps that room for it. */
    async budgeted<T>(
        subscriptionId: string,
        kind: BucketKind,
        count: number,
        work: () => Promise<T>,
    ): Promise<T | AzureError> {
        const bucket = this.bucket(subscriptionId, kind);
        for (let full = bucket.reserve(count); full; full = bucket.reserve(count)) {
            if (await this.pause(full.waitMs)) continue;
            const message = `The subscription's ${kind}s are throttled for longer than this run can wait.`;
            return new AzureError(429, "TooManyRequests", message, { retryAfterMs: full.waitMs });
        }
        try {
            return await work();
        } finally {
            bucket.release(count);
        }
    }

    /** One write, followed to its end. The caller holds the budget for it. */
    async write(subscriptionId: string, request: Request<Accepted>): Promise<WriteResult> {
        this.onTime = undefined;
        const sendOnce = (): Promise<Accepted | AzureError> => this.send(request, this.bucket(subscriptionId, "write"));
        let accepted = await sendOnce();
        for (
            let wait = SECOND / 4;
            this.lacksNewParent(subscriptionId, accepted) && (await this.pause(wait));
            wait *= 2
        )
            accepted = await sendOnce();
        if (!(accepted instanceof AzureError)) return this.follow(subscriptionId, accepted);
        const maybeApplied = accepted.status === 0 || accepted.status === 408 || accepted.status >= 500;
        return { outcome: maybeApplied ? "unknown" : "rejected", error: accepted };
    }

    /** A write that is safe to repeat, which no write of a capacity is. Gives the error if it did not go through. */
    async writeRepeatable(subscriptionId: string, request: Request<Accepted>): Promise<AzureError | undefined> {
        let unknown: AzureError | undefined;
        for (let tries = 1; ; tries++) {
            const result = await this.budgeted(subscriptionId, "write", 1, () => this.write(subscriptionId, request));
            if (result instanceof AzureError) return unknown ?? result;
            if (result.outcome === "succeeded") return undefined;
            // A poll's 404 or 403 says nothing of the write, and neither does the refusal of a repeat.
            if (result.outcome === "unknown") unknown = unconfirmed(result.error);
            // The operation in the way may be a killed run's, or one of this run that could not be followed.
            const most = classify(result.error) === "conflict" ? 2 * TRIES : TRIES;
            if (!(await this.pauseToRetry(result.error, tries, most))) return unknown ?? result.error;
        }
    }

    /** ARM may not know a new resource group or group at the next call. For a while, writes in it wait until it does. */
    expectNewParent(subscriptionId: string): void {
        this.newParentsUntil.set(subscriptionId, this.clock.now() + MINUTE);
    }

    private lacksNewParent(subscriptionId: string, reply: Accepted | AzureError): boolean {
        if (!(reply instanceof AzureError) || !/^(ResourceGroup|ParentResource)NotFound$/i.test(reply.code))
            return false;
        return this.clock.now() < (this.newParentsUntil.get(subscriptionId) ?? 0);
    }

    private async turnToRead(subscriptionId: string): Promise<void> {
        const waitMs = this.reads.waitMs(subscriptionId, this.clock.now());
        if (waitMs > 0) await this.pause(waitMs);
    }

    private async follow(subscriptionId: string, { operation, retryAfterMs }: Accepted): Promise<WriteResult> {
        if (!operation) return { outcome: "succeeded" };
        for (
            let wait = 100;
            await this.pause(pollWait(retryAfterMs ?? wait));
            wait = Math.min(2 * wait, SLOWEST_POLL)
        ) {
            await this.turnToRead(subscriptionId);
            const status = await this.read((port, call) => port.pollOperation(operation, call));
            if (status instanceof AzureError) return { outcome: "unknown", error: status };
            if (status.state === "succeeded") return { outcome: "succeeded" };
            if (status.state === "failed") return { outcome: "failed", error: withCappedWait(status.error) };
            retryAfterMs = status.retryAfterMs;
        }
        const error = new AzureError(0, "StillRunning", "The operation was still running at this run's deadline.");
        return { outcome: "unknown", error };
    }

    /** One request, which is neither repeated nor followed. Without a bucket it is outside Compute's. */
    send<T>(request: Request<T>, bucket?: Bucket): Promise<T | AzureError> {
        const call = (): Promise<T> =>
            request(this.port, { signal: this.signal, onRemaining: bucket?.correct, onTime: this.reportTime });
        return this.limit(async () => {
            this.signal.throwIfAborted();
            try {
                return await (bucket ? bucket.spend(call) : call());
            } catch (error) {
                this.signal.throwIfAborted();
                if (!(error instanceof AzureError)) throw error;
                const capped = withCappedWait(error);
                if (bucket && error.status === 429)
                    bucket.closedUntil = this.clock.now() + (capped.extra.retryAfterMs ?? 0);
                return capped;
            }
        });
    }

    private readonly reportTime = (time: number): void => {
        const { onTime } = this;
        this.onTime = undefined;
        onTime?.(time);
    };

    private bucket(subscriptionId: string, kind: BucketKind): Bucket {
        return cached(this.buckets, `${kind} ${subscriptionId}`, () => new Bucket(kind, this.clock));
    }
}

import { LONGEST_RETRY_AFTER } from "../azure/pacing";
import { DAY, isFuture } from "../runtime/clock";
import { recordSeen } from "../state/rowLife";
import type { Backoff, BufferState } from "../state/state";
import { COOLDOWN } from "./quotaRaises";
import { timingOf } from "./rows";

/** Stored times that no run with a right clock could have made. */

/** Either they are wrong or `now` is. Only a reply from Azure can tell, so the buffer is due. */
export function hasWrongTimes(state: BufferState, now: number): boolean {
    return corrections(state, now).length > 0;
}

/**
 * Ends each such wait, and dates each such event now, which is the latest that it can have happened.
 * @param now Checked against Azure's clock. With one that is behind, surplus would seem older than it is.
 */
export function resetWrongTimes(state: BufferState, now: number): void {
    for (const correct of corrections(state, now)) correct();
}

/** The most that `jitter` may be. */
const MOST_JITTER = 0.5;

function corrections(state: BufferState, now: number): (() => void)[] {
    const found: (() => void)[] = [];
    /** @param aheadMs How far ahead of its writer's clock the time can be. */
    function check<K extends string>(owner: Partial<Record<K, number>> | undefined, key: K, aheadMs = 0): void {
        if (owner && isFuture(owner[key], now + aheadMs)) found.push(() => (owner[key] = now));
    }
    const checkBackoff = (backoff: Backoff | undefined): void =>
        backoff && check(backoff, "until", backoff.exact ? longestExact(backoff) : backoff.waitMs * (1 + MOST_JITTER));

    const deployedAt = state.deployment.revision <= now ? state.deployment.revision : undefined;
    for (const row of state.rows) {
        check(row, "nextCheck", row.intervalMs * (1 + timingOf(state, row).jitter));
        checkBackoff(row.backoff);
        check(row, "shortfallSince");
        check(row.unproven, "at");
        check(row.lost, "at");
        check(row, "readAt");
        check(row, "shortSince");
        // The row was last scheduled for a time before the deployment, so that run's clock was behind.
        const backdated = isFuture(deployedAt, row.nextCheck);
        for (const step of row.spare ?? []) {
            if (backdated && step.since <= row.nextCheck) found.push(() => (step.since = now));
            else check(step, "since");
        }
        // `writtenAt` is a copy of a tag, and must stay one: it orders the reservation's writes.
        if (isFuture(row.writeTime ?? row.writtenAt, now)) found.push(() => recordSeen(row, { writeTime: now }));
    }
    for (const group of state.groups) {
        checkBackoff(group.backoff);
        check(group.shared, "at");
    }
    for (const release of state.releases) check(release, "at");
    check(state.search, "at", state.search?.waitMs);
    check(state.memberCheck, "at", state.memberCheck?.waitMs);
    for (const { look, refusal, raises = {} } of Object.values(state.quotas ?? {})) {
        check(look, "at", look?.waitMs);
        checkBackoff(refusal?.backoff);
        for (const raise of Object.values(raises)) {
            check(raise, "submittedAt");
            // Its wait starts again, since ending it could file a request twice.
            const waitMs = raise.state === "denied" ? COOLDOWN : DAY;
            if (isFuture(raise.until, now + waitMs)) found.push(() => (raise.until = now + waitMs));
        }
    }
    return found;
}

/** A quota refusal is also exact where its own backoff is longer than Azure's `Retry-After`. */
function longestExact({ waitMs }: Backoff): number {
    return Math.max(LONGEST_RETRY_AFTER, waitMs * (1 + MOST_JITTER));
}

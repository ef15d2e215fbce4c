import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { pid } from "node:process";
import { isRecord } from "../../provider/json";
import { type Clock, MINUTE, MOST_SKEW, SECOND } from "../../provider/runtime/clock";
import type { Store, Versioned } from "../store";
import { keepDamaged, readDocument } from "../store/documents";

export const LEASE_MS = 2 * MINUTE;

const RENEW_MS = 10 * SECOND;

/** Work stops this long before others may take over: time for the engine to end, and for clocks that disagree. */
const MARGIN_MS = 45 * SECOND;

/** A holder that has not renewed for this long has stopped its provider and its engine, whatever its clock says. */
const STOPPED_MS = LEASE_MS - MARGIN_MS + 15 * SECOND;

export interface Holder {
    id: string;
    role: "tick" | "deployment";
    host: string;
    pid: number;
    since: number;
    until: number;
}

export function describeHolder({ role, host, pid, since }: Holder): string {
    return `A ${role} on ${host} (pid ${pid}) has held the stack's lease since ${new Date(since).toISOString()}.`;
}

/** The right to work on a stack. It renews itself until it is released, and expires if its process ends. */
export class Lease {
    /** Called whenever {@link safeUntil} changes. */
    onChange?: () => void;
    private lost = false;
    private renewal = Promise.resolve();
    private readonly timer = setInterval(() => void this.renew(), RENEW_MS).unref();

    private constructor(
        private readonly store: Store,
        private readonly clock: Pick<Clock, "now">,
        private holder: Holder,
        private version: string,
        /** The holder before this one, if it never released the lease. */
        readonly expired: Holder | undefined,
        /** This lease replaced a stored one that could not be read. */
        readonly replacedDamaged: boolean,
    ) {}

    /** The lease, or its current holder. Waits only if the stored times cannot show whether the holder is running. */
    static async take(store: Store, role: Holder["role"], clock: Clock): Promise<Lease | Holder> {
        for (let round = 0; round < 5; round++) {
            const current = await readLease(store);
            const watchMs = current ? timeToWatch(current.value, clock.now()) : 0;
            if (current && watchMs > 0) {
                const changed = await watch(store, current.version, clock, watchMs);
                if (changed?.to?.value) return onOwnClock(changed.to.value, clock.now());
                if (changed) continue;
            } else if (current?.value && current.value.until > clock.now()) return current.value;
            const since = clock.now();
            const holder = { id: randomUUID(), role, host: hostname(), pid, since, until: since + LEASE_MS };
            const version = await store.put("lease", holder, current?.version);
            if (!version) continue;
            if (current?.damaged !== undefined) await keepDamaged(store, "lease", current.damaged);
            return new Lease(store, clock, holder, version, current?.value, current?.damaged !== undefined);
        }
        throw new Error("The store refuses to write the lease, though nobody holds it.");
    }

    get id(): string {
        return this.holder.id;
    }

    /** Until this time nobody else can have taken over. */
    get safeUntil(): number {
        return this.lost ? 0 : this.holder.until - MARGIN_MS;
    }

    get held(): boolean {
        return this.clock.now() < this.safeUntil;
    }

    /** Never rejects. If the store cannot be reached, the expiry stays as it was and the next renewal tries again. */
    renew(): Promise<void> {
        return (this.renewal = this.renewal.then(() => this.extend()).catch(() => undefined));
    }

    async release(): Promise<void> {
        clearInterval(this.timer);
        await this.renewal;
        await this.store.remove("lease", this.version);
    }

    private async extend(): Promise<void> {
        if (this.lost) return;
        const holder = { ...this.holder, until: this.clock.now() + LEASE_MS };
        const version = await this.store.put("lease", holder, this.version);
        if (version) {
            [this.holder, this.version] = [holder, version];
        } else {
            // An earlier renewal may have gone through without a reply.
            const current = await readLease(this.store);
            // Nobody takes a damaged lease while its holder may still be working, so this process still holds it.
            const rewritten =
                current?.damaged !== undefined && this.held && (await this.store.put("lease", holder, current.version));
            if (rewritten) [this.holder, this.version] = [holder, rewritten];
            else if (current?.value?.id === this.id) [this.holder, this.version] = [current.value, current.version];
            else this.lost = true;
        }
        this.onChange?.();
    }
}

type StoredLease = Versioned<Holder | undefined> | undefined;

function readLease(store: Store): Promise<StoredLease> {
    const isHolder = (value: unknown): boolean =>
        isRecord(value) && [value.since, value.until].every((time) => typeof time === "number");
    return readDocument<Holder>(store, "lease", isHolder);
}

/** How long a lease must be seen to go without a renewal before it is taken. 0 where its times can be believed. */
function timeToWatch(holder: Holder | undefined, now: number): number {
    if (!holder || holder.until > now + LEASE_MS + MARGIN_MS) return STOPPED_MS;
    // The lease expired long ago, unless its holder's clock is behind or this host's is ahead.
    return holder.until < now - MOST_SKEW ? 2.5 * RENEW_MS : 0;
}

/** The stored lease once it has changed, or undefined if it stayed at `version`. */
async function watch(
    store: Store,
    version: string,
    clock: Clock,
    ms: number,
): Promise<{ to: StoredLease } | undefined> {
    for (let waited = 0; waited < ms; waited += RENEW_MS / 2) {
        await clock.sleep(RENEW_MS / 2);
        const current = await readLease(store);
        if (current?.version !== version) return { to: current };
    }
    return undefined;
}

/** The times of a holder that has just renewed, moved to this clock. */
function onOwnClock(holder: Holder, now: number): Holder {
    const until = now + LEASE_MS;
    return { ...holder, since: holder.since + until - holder.until, until };
}

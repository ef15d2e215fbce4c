import type { SizeObservation } from "../../autopilot/store/entries";
import { DAY, HOUR } from "../../provider/runtime/clock";

/** How long it took to get capacity that was wanted. */
export interface Refills {
    /** The number of hours in which a purchase succeeded. */
    count: number;
    /** The longest that a zone stayed short. */
    longestWaitHours: number;
    /** A zone was short at the last reading, so its wait may be longer. */
    stillShort: boolean;
    /** The wait that a replay allows for each purchase. */
    assumedWaitHours: number;
}

/** Fewer say little about the next one. */
const TRUSTED_COUNT = 10;

/** A shortfall with one of these causes is a person's choice, and no wait for Azure. */
const CHOSEN = ["capped", "paused"];

export class RefillRecorder {
    private readonly hoursWithPurchase = new Set<number>();
    private shortSince = new Map<string, number>();
    private longestMs = 0;

    recordPurchase(at: number): void {
        this.hoursWithPurchase.add(Math.floor(at / HOUR));
    }

    /** @param choices What held from `from` to `to`. Empty for a time of which the log says nothing. */
    recordSpan(from: number, to: number, choices: SizeObservation[]): void {
        const short = choices
            .flatMap(({ zones }) => zones)
            .filter(({ short = {} }) => Object.keys(short).some((cause) => !CHOSEN.includes(cause)));
        this.shortSince = new Map(short.map(({ zone = "" }) => [zone, this.shortSince.get(zone) ?? from]));
        for (const since of this.shortSince.values()) this.longestMs = Math.max(this.longestMs, to - since);
    }

    /** In the last span. */
    isShort(zone: string): boolean {
        return this.shortSince.has(zone);
    }

    get refills(): Refills {
        const count = this.hoursWithPurchase.size;
        const seen = { count, longestWaitHours: this.longestMs / HOUR, stillShort: this.shortSince.size > 0 };
        const isTrusted = count >= TRUSTED_COUNT && !isScarce(seen);
        return { ...seen, assumedWaitHours: Math.max(this.longestMs, isTrusted ? 0 : DAY) / HOUR };
    }
}

export function isScarce({ longestWaitHours, stillShort }: Pick<Refills, "longestWaitHours" | "stillShort">): boolean {
    return stillShort || longestWaitHours > 1;
}

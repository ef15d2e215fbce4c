import type { Call } from "../../provider/azure/port";
import { SECOND, type Clock } from "../../provider/runtime/clock";

/** Azure's 15 queries in 5 seconds, for a reply that has no quota headers. */
const DEFAULT_GAP = (5 * SECOND) / 15;

/**
 * Keeps within Resource Graph's quota, which belongs to the identity and is known only from replies. Queries go in
 * rounds: one learns what is left, and that many follow side by side.
 */
export class QueryQuota {
    private left = 0;
    private resumeAt = 0;
    private readonly round: Promise<unknown>[] = [];
    private lastTurn: Promise<unknown> = Promise.resolve();

    constructor(private readonly clock: Clock) {}

    spend<T>(call: Call, send: (call: Call) => Promise<T>): Promise<T> {
        const turn = this.lastTurn.then(async () => {
            if (this.left > 0) {
                this.left--;
                // The reply is wrapped, so that the next turn does not wait for it.
                return { reply: this.start(call, send, (remaining) => Math.min(this.left, remaining)) };
            }
            await Promise.allSettled(this.round.splice(0));
            await this.clock.sleep(Math.max(0, this.resumeAt - this.clock.now()), call.signal);
            this.resumeAt = this.clock.now() + DEFAULT_GAP;
            const reply = this.start(call, send, (remaining) => {
                this.resumeAt = 0;
                return remaining;
            });
            await Promise.allSettled([reply]);
            return { reply };
        });
        this.lastTurn = Promise.allSettled([turn]);
        return turn.then(({ reply }) => reply);
    }

    private start<T>(call: Call, send: (call: Call) => Promise<T>, leftAt: (remaining: number) => number): Promise<T> {
        const reply = send({
            ...call,
            onQueryQuota: (remaining, resetsAfterMs) => {
                this.left = leftAt(remaining);
                // The header is cut to whole seconds.
                if (remaining === 0) this.resumeAt = this.clock.now() + resetsAfterMs + SECOND;
            },
        });
        this.round.push(reply);
        return reply;
    }
}

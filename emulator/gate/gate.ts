import { subscriptionOf } from "../../provider/azure/ids";
import { AzureError } from "../../provider/azure/port";
import type { Moment } from "../model/history";
import type { Model, Writer } from "../model/model";
import { CallLog, type LoggedCall } from "./callLog";
import { errorOf, Faults, type ArmedFault, type Fault } from "./faults";
import { PROXY_404, ReplyOverride } from "./givenReply";
import type { Admission, ArmCall, Channel } from "./request";
import { Roles } from "./roles";
import { Throttle } from "./throttle";

export type BeforeCall = (call: ArmCall) => unknown;

/** What the gate tells the code that serves a call. */
export interface CallContext extends Writer {
    moment: Moment;
    entry?: LoggedCall;
}

/** Every call passes these in order: log, hooks, faults, the subscription's state, roles, throttling. */
export class Gate {
    readonly log = new CallLog();
    readonly faults: Faults;
    readonly roles: Roles;
    readonly hooks = new Set<BeforeCall>();
    private readonly throttle: Throttle;

    constructor(readonly model: Model) {
        this.faults = new Faults(model.random.faults);
        this.roles = new Roles(model.managementGroups);
        this.throttle = new Throttle(model);
    }

    async pass<T>(
        call: ArmCall,
        admission: Admission,
        channel: Channel,
        serve: (callContext: CallContext) => T,
    ): Promise<T> {
        const { signal } = channel;
        if (signal.aborted) throw aborted();
        const entry = this.model.switches.logCalls ? this.log.record(call, this.model.clock.now()) : undefined;
        let fault: Fault | undefined;
        try {
            for (const hook of this.hooks) await hook(call);
            if (channel.signal.aborted) throw aborted();
            const armed = this.faults.draw(call);
            fault = armed?.fault;
            if (fault?.effect === "drop") throw noReply();
            if (fault?.effect === "foreign404") throw new ReplyOverride(PROXY_404);
            if (fault?.effect === "error") throw errorOf(fault);
            if (armed?.fault.effect === "hang" && !armed.fault.applied) await hang(armed, signal);

            const answer = (via: Channel): T => {
                via.onTime?.(this.model.clock.now());
                this.admit(call, admission, via);
                return serve({ by: "client", failure: failureOf(fault), moment: this.momentOf(fault), entry });
            };
            if (fault?.effect === "lose-reply" || fault?.effect === "reply") {
                if (fault.effect === "lose-reply" || fault.applied) discardReply(() => answer({ signal }));
                throw fault.effect === "reply" ? new ReplyOverride(fault) : noReply();
            }
            const result = answer(channel);
            if (armed?.fault.effect === "hang" && armed.fault.applied) await hang(armed, signal);
            if (entry) entry.outcome = "ok";
            return result;
        } catch (error) {
            if (entry) Object.assign(entry, outcomeOf(error, fault));
            throw error;
        }
    }

    private admit(call: ArmCall, admission: Admission, channel: Channel): void {
        this.model.settle();
        const id = subscriptionOf(call.id);
        const state = id === "" ? "enabled" : this.model.subscriptions.get(id).state;
        if (state === "missing") {
            throw new AzureError(404, "SubscriptionNotFound", `The subscription '${id}' could not be found.`);
        }
        if (state === "forbidden") {
            const message = `The client does not have authorization to perform this action over scope '${call.id}'.`;
            throw new AzureError(403, "AuthorizationFailed", message);
        }
        this.roles.authorize(call);
        if (state === "disabled" && call.access !== "read") {
            const message = `The subscription '${id}' is disabled and therefore marked as read only.`;
            throw new AzureError(409, "ReadOnlyDisabledSubscription", message);
        }
        if (state === "unregistered" && admission.compute) {
            const message = "The subscription is not registered to use namespace 'Microsoft.Compute'.";
            throw new AzureError(409, "MissingSubscriptionRegistration", message);
        }
        this.throttle.take(id, call.access, admission, channel);
    }

    private momentOf(fault: Fault | undefined): Moment {
        const ageMs = fault?.effect === "stale" ? fault.ageMs : this.model.switches.readLagMs;
        if (ageMs === undefined) return "before-last-write";
        return ageMs > 0 ? this.model.clock.now() - ageMs : "now";
    }
}

function aborted(): AzureError {
    return new AzureError(0, "Aborted", "The request was aborted.");
}

/** A caller cannot tell a lost request from a lost reply. Only the log can. */
function noReply(): AzureError {
    return new AzureError(0, "ECONNRESET", "The connection was reset.");
}

function discardReply(answer: () => unknown): void {
    try {
        answer();
    } catch (error) {
        // A refusal is lost like any other reply.
        if (!(error instanceof AzureError)) throw error;
    }
}

function hang(armed: ArmedFault, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
        const giveUp = (): void => reject(aborted());
        if (signal.aborted) giveUp();
        signal.addEventListener("abort", giveUp, { once: true });
        void armed.released.then(() => {
            signal.removeEventListener("abort", giveUp);
            resolve();
        });
    });
}

function failureOf(fault: Fault | undefined): AzureError | undefined {
    if (fault?.effect !== "fail-operation") return undefined;
    const { code = "InternalExecutionError", message = "An internal execution error occurred." } = fault;
    return new AzureError(200, code, message);
}

function outcomeOf(error: unknown, fault: Fault | undefined): Pick<LoggedCall, "outcome" | "status" | "code"> {
    if (!(error instanceof AzureError) || error.code === "Aborted") return { outcome: "aborted" };
    if (error instanceof ReplyOverride && error.reply.status < 300) return { outcome: "ok" };
    if (error.status === 0) return { outcome: fault?.effect === "lose-reply" ? "reply-lost" : "dropped" };
    return { outcome: "refused", status: error.status, code: error.code };
}

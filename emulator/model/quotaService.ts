import { sameName } from "../../provider/azure/ids";
import {
    AzureError,
    REGIONAL_QUOTA,
    type NewSupportCase,
    type QuotaAsk,
    type QuotaRequest,
    type SupportCase,
} from "../../provider/azure/port";
import { type Clock, SECOND } from "../../provider/runtime/clock";
import type { Switches } from "../switches";
import type { Catalogue } from "./catalogue";
import type { Subscriptions } from "./subscriptions";

export type FiledRequest = QuotaRequest & QuotaAsk & { subscriptionId: string };

export type FiledCase = SupportCase & NewSupportCase & { subscriptionId: string; caseName: string };

/** The operation that opens a case. */
export interface Opening {
    status: "InProgress" | "Succeeded" | "Failed";
    error?: AzureError;
}

/** Where Azure decides on quota: self-service requests, and support cases. */
export class QuotaService {
    private readonly filed: FiledRequest[] = [];
    private readonly undecided = new Map<FiledRequest, { at: number; outcome: "approved" | "denied" }>();
    private readonly opened: FiledCase[] = [];
    private readonly openings: { at: number; error?: AzureError }[] = [];

    constructor(
        private readonly model: {
            clock: Clock;
            switches: Switches;
            catalogue: Catalogue;
            subscriptions: Subscriptions;
        },
    ) {}

    /** Oldest first. */
    requests(): FiledRequest[] {
        this.settle();
        return this.filed.map((request) => ({ ...request }));
    }

    /** Oldest first. */
    cases(): FiledCase[] {
        return structuredClone(this.opened);
    }

    /** Takes any request, even one that overlaps another: Azure is not known to refuse those. */
    file(subscriptionId: string, ask: QuotaAsk): FiledRequest {
        const { clock, switches } = this.model;
        const request: FiledRequest = {
            ...this.resolve(subscriptionId, ask),
            id: `00000000-0000-4000-9000-${String(this.filed.length + 1).padStart(12, "0")}`,
            state: "pending",
            submittedAt: Math.floor(clock.now() / SECOND) * SECOND,
        };
        this.filed.push(request);
        this.undecided.set(request, { at: clock.now() + switches.quotaDecisionMs, outcome: switches.quotaOutcome });
        return { ...request };
    }

    settle(): void {
        for (const [request, { at, outcome }] of this.undecided) {
            if (at > this.model.clock.now()) continue;
            this.undecided.delete(request);
            const granted = outcome === "approved" && this.grant(request);
            request.state = granted ? "approved" : "denied";
            if (!granted)
                request.code = outcome === "denied" ? "QuotaNotAvailableForResource" : "QuotaReductionNotSupported";
        }
    }

    findCase(subscriptionId: string, caseName: string): FiledCase | undefined {
        return this.opened.find(
            (found) => sameName(found.subscriptionId, subscriptionId) && sameName(found.caseName, caseName),
        );
    }

    /** Gives the number of the operation. A plan that cannot open cases is told so only by that operation. */
    openCase(subscriptionId: string, caseName: string, body: NewSupportCase, failure?: AzureError): number {
        const { clock, switches } = this.model;
        if (this.findCase(subscriptionId, caseName))
            throw new AzureError(409, "Conflict", `A support ticket named '${caseName}' already exists.`);
        const message = "Your support plan type is Developer. To create support tickets, you need a high tier plan.";
        const error = switches.supportPlan ? failure : new AzureError(200, "InvalidSupportPlan", message);
        const number = String(2_700_000_000_000_001 + this.opened.length);
        const filed = { ...structuredClone(body), ...this.resolve(subscriptionId, body), caseName, number, open: true };
        if (!error) this.opened.push(filed);
        return this.openings.push({ at: clock.now() + switches.operationMs, error });
    }

    opening(operation: number): Opening | undefined {
        const found = this.openings[operation - 1];
        if (!found) return undefined;
        if (found.at > this.model.clock.now()) return { status: "InProgress" };
        return found.error ? { status: "Failed", error: found.error } : { status: "Succeeded" };
    }

    /** Closes a case, as a support engineer would. */
    closeCase(number: string, outcome: "approved" | "denied"): void {
        const found = this.opened.find((filed) => filed.number === number);
        if (!found) throw new TypeError(`No support case has the number ${number}.`);
        found.open = false;
        if (outcome === "approved") this.grant(found);
    }

    private resolve(subscriptionId: string, ask: QuotaAsk): QuotaAsk & { subscriptionId: string } {
        const subscription = this.model.subscriptions.get(subscriptionId);
        const location = this.model.catalogue.region(ask.location).name;
        const usage = subscription.usages(location).find(({ name }) => sameName(name, ask.name));
        if (!usage) throw new AzureError(400, "InvalidResourceName", `There is no quota named '${ask.name}'.`);
        return { subscriptionId: subscription.id, location, name: usage.name, limit: ask.limit };
    }

    /** A family's increase raises the regional total by the same amount. */
    private grant({ subscriptionId, location, name, limit }: QuotaAsk & { subscriptionId: string }): boolean {
        const subscription = this.model.subscriptions.get(subscriptionId);
        const limitOf = (quota: string): number =>
            subscription.usages(location).find((usage) => usage.name === quota)?.limit ?? 0;
        const more = limit - limitOf(name);
        if (more <= 0) return false;
        for (const quota of new Set([name, REGIONAL_QUOTA]))
            subscription.setQuota(location, quota, limitOf(quota) + more);
        return true;
    }
}

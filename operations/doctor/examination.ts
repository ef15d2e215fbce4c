import { describeFinalFault, isMissingRight } from "../../provider/azure/errors";
import type { Gateway } from "../../provider/azure/gateway";
import type { InspectionPort } from "../../provider/azure/inspection";
import { AzureError, type Call, type Sku } from "../../provider/azure/port";
import type { Declaration, Size } from "../../provider/declaration/declaration";
import type { RowSnapshot } from "../../provider/state/snapshot";

export const CHECKS = ["sign-in", "subscriptions", "permissions", "registration", "sizes", "quota", "vms"] as const;
export type Check = (typeof CHECKS)[number];

export interface Finding {
    check: Check;
    /** A `problem` keeps the buffer from doing its work. `unchecked`: the check could not be made. */
    severity: "problem" | "warning" | "unchecked";
    /** What is wrong, and what to do. */
    message: string;
    /** The scopes or resources that it holds for. */
    where: string[];
    /** The Azure action to grant. */
    action?: string;
}

type SubscriptionSet = Partial<NonNullable<Declaration["sharedWith"]>>;

/** A size's first choice or one of its fallbacks, which Azure offers to a subscription that holds the buffer. */
export interface OpenChoice {
    size: Size;
    sku: Sku;
    location: string;
    isFallback: boolean;
}

/** The read-only connections and the findings of one buffer's checks. */
export class Examination {
    /** Filled by the check of sizes. The right to share with a consumer is no right to list its sizes. */
    readonly openChoices: OpenChoice[] = [];
    /** The subscriptions under each management group that could be read. */
    readonly members = new Map<string, string[]>();
    private readonly byMessage = new Map<string, Finding>();

    /** @param rows As last deployed. Empty before a first deployment. */
    constructor(
        readonly declaration: Declaration,
        readonly rows: RowSnapshot[],
        readonly azure: Gateway,
        private readonly inspection: InspectionPort,
    ) {}

    inspect<T>(request: (port: InspectionPort, call: Call) => Promise<T>): Promise<T | AzureError> {
        return this.azure.read((_port, call) => request(this.inspection, call));
    }

    subscriptionsIn({ subscriptions = [], managementGroups = [], exclude = [] }: SubscriptionSet = {}): Set<string> {
        const found = new Set([...subscriptions, ...managementGroups.flatMap((name) => this.members.get(name) ?? [])]);
        for (const id of exclude) found.delete(id);
        return found;
    }

    /** The same finding in a thousand subscriptions is one finding. */
    note(finding: Omit<Finding, "where">, ...where: string[]): void {
        const known = this.byMessage.get(finding.message) ?? { ...finding, where: [] };
        known.where.push(...where);
        this.byMessage.set(finding.message, known);
    }

    /** A read that failed must not pass for a clean result. */
    recordUnchecked(check: Check, error: AzureError, subscriptionId: string): void {
        const message = `Not checked. ${describeFinalFault(error).replaceAll(`/subscriptions/${subscriptionId}`, "the subscription")}`;
        this.note({ check, severity: "unchecked", message }, `/subscriptions/${subscriptionId}`);
    }

    hasFound(check: Check): boolean {
        return [...this.byMessage.values()].some((finding) => finding.check === check);
    }

    /** In an order that does not depend on which read answered first. */
    findings(): Finding[] {
        return [...this.byMessage.values()]
            .map((finding) => ({ ...finding, where: [...new Set(finding.where)].sort() }))
            .sort((a, b) => CHECKS.indexOf(a.check) - CHECKS.indexOf(b.check) || a.message.localeCompare(b.message));
    }
}

export function isRefusal(result: unknown): result is AzureError {
    return result instanceof AzureError && isMissingRight(result);
}

import { allows } from "../../provider/azure/actions";
import { describeFinalFault, isMissingRight } from "../../provider/azure/errors";
import type { Gateway } from "../../provider/azure/gateway";
import type { InspectionPort } from "../../provider/azure/inspection";
import { AzureError } from "../../provider/azure/port";
import * as values from "../../provider/declaration/values";

/** What to scan. With no subscription and no management group, it is all that the identity can see. */
export interface Scope {
    subscriptions: string[];
    managementGroups: string[];
    /** Empty for all regions. */
    locations: string[];
}

/** As typed. A value may hold several, with commas between. */
export interface ScopeFlags {
    subscription?: string[];
    managementGroup?: string[];
    location?: string[];
}

export function scopeFrom({ subscription, managementGroup, location }: ScopeFlags): Scope {
    const read = (flag: string, typed: string[] = [], shape: typeof values.location, between: RegExp): string[] => {
        const given = typed.flatMap((text) => text.split(between)).filter((text) => text.trim());
        // An unset shell variable must not widen the scan.
        if (typed.length > 0 && given.length === 0) throw new Error(`${flag} is empty. Give a value, or leave it out.`);
        const clean = given.map((text) => {
            const { data, error } = shape.safeParse(text);
            if (data === undefined) throw new Error(`${flag} ${error?.issues[0]?.message} It is "${text.trim()}".`);
            return data;
        });
        return [...new Set(clean)].sort();
    };
    return {
        subscriptions: read("--subscription", subscription, values.subscriptionId, /[\s,;]/),
        managementGroups: read("--management-group", managementGroup, values.managementGroup, /[,;]/),
        locations: read("--location", location, values.location, /[,;]/),
    };
}

export async function subscriptionsIn(azure: Gateway, { subscriptions, managementGroups }: Scope): Promise<string[]> {
    const lists = await Promise.all(
        managementGroups.map(async (group) => {
            const members = await azure.read((port, call) => port.listMembers(group, call));
            if (!(members instanceof AzureError)) return members;
            throw new Error(
                `--management-group names "${group}", which cannot be read. ${describeFinalFault(members)}`,
            );
        }),
    );
    if (subscriptions.length + managementGroups.length === 0) {
        const visible = await azure.read((port, call) => port.listSubscriptions(call));
        if (visible instanceof AzureError)
            throw new Error(`The subscriptions cannot be listed. ${describeFinalFault(visible)}`);
        lists.push(visible);
    }
    const found = [...new Set([...subscriptions, ...lists.flat()])].sort();
    if (found.length > 0) return found;
    throw new Error(
        managementGroups.length > 0
            ? "--management-group holds no subscription. Name a group that does."
            : "The identity sees no subscription. Give it the Reader role in those to scan, or sign in to another tenant.",
    );
}

const NEEDED = [
    "Microsoft.Compute/virtualMachines/read",
    "Microsoft.Compute/virtualMachineScaleSets/read",
    "Microsoft.Compute/virtualMachineScaleSets/virtualMachines/read",
    "Microsoft.Compute/capacityReservationGroups/read",
    "Microsoft.ContainerService/managedClusters/read",
];

const GRANT = "Give the identity the Reader role on the subscription.";

/**
 * Resource Graph leaves out what the caller cannot read, so the answer for a role that covers one resource group looks
 * complete. Undefined where the caller can read it all.
 */
export async function whyUnreadable(
    azure: Gateway,
    inspection: InspectionPort,
    subscriptionId: string,
): Promise<string | undefined> {
    const roles = await azure.read((_port, call) =>
        inspection.listPermissions(`/subscriptions/${subscriptionId}`, call),
    );
    if (roles instanceof AzureError)
        return isMissingRight(roles) ? `Access is denied. ${GRANT}` : describeFinalFault(roles);
    const lacking = NEEDED.find((action) => !allows(roles, action));
    return lacking && `The identity lacks ${lacking}. ${GRANT}`;
}

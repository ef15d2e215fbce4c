import { subscriptionOf } from "../../provider/azure/ids";
import type { ArmCall } from "./request";

/**
 * The action that ARM checks for each call, which follows from the call's route and method. It shares nothing with the
 * product's own lists of actions, because those are tested against it.
 */
const ACTIONS: Record<string, string | null> = {
    // ARM lists the subscriptions in which the caller has any role.
    listSubscriptions: null,
    listLocations: "Microsoft.Resources/subscriptions/locations/read",
    listSkus: "Microsoft.Compute/skus/read",
    listUsages: "Microsoft.Compute/locations/usages/read",
    listMembers: "Microsoft.Management/managementGroups/descendants/read",
    listPrices: null,
    // Resource Graph refuses no action. It leaves out what the caller cannot read.
    getEvictionRate: null,
    queryResources: null,
    getResourceGroup: "Microsoft.Resources/subscriptions/resourceGroups/read",
    putResourceGroup: "Microsoft.Resources/subscriptions/resourceGroups/write",
    deleteResourceGroup: "Microsoft.Resources/subscriptions/resourceGroups/delete",

    listGroups: "Microsoft.Compute/capacityReservationGroups/read",
    listGroupsOfSubscription: "Microsoft.Compute/capacityReservationGroups/read",
    getGroup: "Microsoft.Compute/capacityReservationGroups/read",
    putGroup: "Microsoft.Compute/capacityReservationGroups/write",
    patchGroup: "Microsoft.Compute/capacityReservationGroups/write",
    deleteGroup: "Microsoft.Compute/capacityReservationGroups/delete",

    listReservations: "Microsoft.Compute/capacityReservationGroups/capacityReservations/read",
    getReservation: "Microsoft.Compute/capacityReservationGroups/capacityReservations/read",
    putReservation: "Microsoft.Compute/capacityReservationGroups/capacityReservations/write",
    patchReservation: "Microsoft.Compute/capacityReservationGroups/capacityReservations/write",
    deleteReservation: "Microsoft.Compute/capacityReservationGroups/capacityReservations/delete",
    pollOperation: "Microsoft.Compute/locations/operations/read",

    listQuotaRequests: "Microsoft.Quota/quotaRequests/read",
    requestQuota: "Microsoft.Quota/quotas/write",
    getSupportCase: "Microsoft.Support/supportTickets/read",
    putSupportCase: "Microsoft.Support/supportTickets/write",
    pollSupportCase: "Microsoft.Support/operationsstatus/read",

    listPermissions: "Microsoft.Authorization/permissions/read",
    getRegistration: "Microsoft.Resources/subscriptions/providers/read",
    listVms: "Microsoft.Compute/virtualMachines/read",
    listAllocatedVms: "Microsoft.Compute/virtualMachines/read",
    listScaleSets: "Microsoft.Compute/virtualMachineScaleSets/read",
};

export const SHARE_ACTION = "Microsoft.Compute/capacityReservationGroups/share/action";

/** Undefined for a call that needs no sign-in. Throws for a kind of call that is not listed. */
export function requiredFor({ kind, id }: Pick<ArmCall, "kind" | "id">): { action: string; scope: string } | undefined {
    const action = ACTIONS[kind];
    if (action === undefined) throw new Error(`No action is listed for ${kind}. Add it to requiredActions.ts.`);
    if (action === null) return undefined;
    // A poll is logged under its resource, but its URL is outside the resource group.
    return { action, scope: kind === "pollOperation" ? `/subscriptions/${subscriptionOf(id)}` : id };
}

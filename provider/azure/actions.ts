/** The Azure actions that each kind of work needs. `BufferAccess` grants them, and `doctor` checks for them. */

export interface Right {
    action: string;
    /**
     * Where Azure looks for it. `resourceGroup` and `holder` are the buffer's resource group and the subscription that
     * it is in, `consumer` is a subscription that a group is shared with, and `member` is either kind.
     */
    on: "resourceGroup" | "holder" | "consumer" | "member" | "managementGroup";
    /** Completes the sentence "It is needed to …". */
    to: string;
}

const GROUPS = "Microsoft.Compute/capacityReservationGroups";
const RESERVATIONS = `${GROUPS}/capacityReservations`;
const SUBSCRIPTIONS = "Microsoft.Resources/subscriptions";
const MANAGEMENT_GROUPS = "Microsoft.Management/managementGroups";

export const CREATE_RESOURCE_GROUP = `${SUBSCRIPTIONS}/resourceGroups/write`;

export const RIGHTS = {
    /** Preview and refresh. */
    read: [
        { action: `${GROUPS}/read`, on: "resourceGroup", to: "find groups and see their use" },
        { action: `${RESERVATIONS}/read`, on: "resourceGroup", to: "see what is held" },
        { action: "Microsoft.Compute/skus/read", on: "holder", to: "learn each size's zones and family" },
        { action: "Microsoft.Compute/locations/usages/read", on: "member", to: "read vCPU quota" },
        { action: `${SUBSCRIPTIONS}/locations/read`, on: "member", to: "map zone numbers to physical zones" },
    ],
    /** For `managementGroups` in `sharedWith`, `placedIn` or `teams`. */
    members: [
        { action: `${MANAGEMENT_GROUPS}/descendants/read`, on: "managementGroup", to: "list the subscriptions" },
        { action: `${MANAGEMENT_GROUPS}/read`, on: "managementGroup", to: "see the management group" },
    ],
    write: [
        { action: `${GROUPS}/write`, on: "resourceGroup", to: "create and tag groups" },
        { action: `${GROUPS}/delete`, on: "resourceGroup", to: "remove empty groups" },
        { action: `${RESERVATIONS}/write`, on: "resourceGroup", to: "buy, repair and release" },
        { action: `${RESERVATIONS}/delete`, on: "resourceGroup", to: "remove empty reservations" },
        { action: `${GROUPS}/share/action`, on: "consumer", to: "share a group with the subscription" },
        // An operation's URL is outside the resource group.
        { action: "Microsoft.Compute/locations/operations/read", on: "holder", to: "follow a write to its end" },
        { action: `${SUBSCRIPTIONS}/resourceGroups/read`, on: "resourceGroup", to: "see if the resource group exists" },
        { action: CREATE_RESOURCE_GROUP, on: "resourceGroup", to: "create the resource group" },
    ],
    /** For `quota.autoRaise`. */
    quota: [
        { action: "Microsoft.Quota/quotas/write", on: "holder", to: "ask for more quota" },
        { action: "Microsoft.Quota/quotaRequests/read", on: "holder", to: "follow a quota request" },
    ],
    /** For `quota.supportCase`. */
    support: [
        { action: "Microsoft.Support/supportTickets/write", on: "holder", to: "open a support case" },
        { action: "Microsoft.Support/supportTickets/read", on: "holder", to: "follow a support case" },
        { action: "Microsoft.Support/operationsstatus/read", on: "holder", to: "learn if a case was opened" },
    ],
    /** For the Azure CLI, through which GitHub Actions reaches Pulumi's backend. */
    cli: [{ action: `${SUBSCRIPTIONS}/read`, on: "member", to: "list the subscriptions at sign-in" }],
    doctor: [
        { action: "Microsoft.Authorization/permissions/read", on: "member", to: "list the identity's own rights" },
        { action: `${SUBSCRIPTIONS}/providers/read`, on: "holder", to: "see which providers are registered" },
    ],
    /** For `doctor`'s list of VMs that are not attached. These show every VM's settings. */
    vms: [
        { action: "Microsoft.Compute/virtualMachines/read", on: "member", to: "list VMs" },
        { action: "Microsoft.Compute/virtualMachineScaleSets/read", on: "member", to: "list scale sets" },
    ],
    /** For whoever starts VMs on a group. */
    deploy: [
        { action: `${GROUPS}/read`, on: "resourceGroup", to: "find the group" },
        { action: `${RESERVATIONS}/read`, on: "resourceGroup", to: "see the group's reservations" },
        { action: `${GROUPS}/deploy/action`, on: "resourceGroup", to: "start VMs on the group" },
    ],
    /** For whoever creates an AKS node pool on a shared group, beside `deploy`. */
    aksPool: [{ action: `${GROUPS}/write`, on: "resourceGroup", to: "name the group in a node pool" }],
} satisfies Record<string, Right[]>;

export type Work = keyof typeof RIGHTS;

/** Takes `false` and `undefined`, so that a caller can list its conditions in place. */
export function rightsFor(...work: (Work | false | undefined)[]): Right[] {
    return work.flatMap((kind): Right[] => (kind ? RIGHTS[kind] : []));
}

/** One role's grants, as Azure lists them. Either list may hold `*`. */
export interface Permission {
    actions: string[];
    notActions: string[];
}

/** `notActions` only narrow their own role: another role may still give the action. */
export function allows(permissions: Permission[], action: string): boolean {
    const matches = (pattern: string): boolean =>
        new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`, "i").test(action);
    return permissions.some(({ actions, notActions }) => actions.some(matches) && !notActions.some(matches));
}

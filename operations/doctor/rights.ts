import { allows, CREATE_RESOURCE_GROUP, rightsFor, type Permission, type Right } from "../../provider/azure/actions";
import { describeFinalFault } from "../../provider/azure/errors";
import { parseId, resourceGroupId } from "../../provider/azure/ids";
import { AzureError } from "../../provider/azure/port";
import { isRefusal, type Examination } from "./examination";

export function recordMissing(exam: Examination, { action, to }: Right, scope: string): void {
    const message = `Grant ${action}. It is needed to ${to}.`;
    exam.note({ check: "permissions", severity: "problem", message, action }, scope);
}

/** Compares what the identity's roles grant in a subscription with what the buffer needs there. */
export async function checkRights(
    exam: Examination,
    subscriptionId: string,
    holds: boolean,
    readOnly: boolean,
): Promise<void> {
    const { quota } = exam.declaration;
    const rights = readOnly
        ? rightsFor("read")
        : rightsFor("read", "write", quota?.autoRaise && "quota", quota?.autoRaise && quota.supportCase && "support");
    const needed = rights.filter(({ on }) => on === "member" || on === (holds ? "holder" : "consumer"));
    const inResourceGroup = holds ? rights.filter(({ on }) => on === "resourceGroup") : [];
    const scope = `/subscriptions/${subscriptionId}`;

    const granted = await exam.inspect((port, call) => port.listPermissions(scope, call));
    if (granted instanceof AzureError) return recordUnlisted(exam, granted, scope, [...needed, ...inResourceGroup]);
    compare(exam, needed, granted, scope);
    if (!holds) return;

    for (const id of resourceGroupsIn(exam, subscriptionId)) {
        const there = await exam.inspect((port, call) => port.listPermissions(id, call));
        if (!(there instanceof AzureError)) {
            const stillNeeded = inResourceGroup.filter(({ action }) => action !== CREATE_RESOURCE_GROUP);
            compare(exam, stillNeeded, there, id);
        } else if (there.status === 404) {
            // A resource group that does not exist yet will inherit its subscription's roles.
            compare(exam, inResourceGroup, granted, scope);
        } else {
            recordUnlisted(exam, there, id, inResourceGroup);
        }
    }
}

function compare(exam: Examination, needed: Right[], granted: Permission[], scope: string): void {
    for (const right of needed) if (!allows(granted, right.action)) recordMissing(exam, right, scope);
}

function recordUnlisted(exam: Examination, error: AzureError, scope: string, needed: Right[]): void {
    const message = isRefusal(error)
        ? "The identity may not list its own rights, so it probably has no role here. Assign the role that " +
          `BufferAccess makes, or grant ${[...rightsFor("doctor"), ...needed].map(({ action }) => action).join(", ")}.`
        : `The identity's rights cannot be listed. ${describeFinalFault(error)}`;
    exam.note({ check: "permissions", severity: "problem", message }, scope);
}

function resourceGroupsIn({ declaration }: Examination, subscriptionId: string): Set<string> {
    const adopted = (declaration.adopt ?? []).flatMap((id) => {
        const parts = parseId(id);
        return parts?.subscriptionId === subscriptionId ? parts.resourceGroupName : [];
    });
    return new Set([declaration.resourceGroupName, ...adopted].map((name) => resourceGroupId(subscriptionId, name)));
}

/** Under `sharedWith` a consumer needs Compute too, but only its own VMs would notice. */
export async function checkRegistration(exam: Examination, subscriptionId: string): Promise<void> {
    const { quota } = exam.declaration;
    const forQuota = quota?.autoRaise ? ["Quota", ...(quota.supportCase ? ["Support"] : [])] : [];
    for (const namespace of ["Compute", ...forQuota].map((name) => `Microsoft.${name}`)) {
        const state = await exam.inspect((port, call) => port.getRegistration(subscriptionId, namespace, call));
        if (state instanceof AzureError) return exam.recordUnchecked("registration", state, subscriptionId);
        if (state.toLowerCase() === "registered") continue;
        const message = `${namespace} is ${state}. Run \`az provider register --wait --namespace ${namespace} --subscription <id>\`.`;
        exam.note({ check: "registration", severity: "problem", message }, `/subscriptions/${subscriptionId}`);
    }
}

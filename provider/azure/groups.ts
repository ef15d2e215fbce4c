import type { Gateway } from "./gateway";
import { resourceGroupId } from "./ids";
import type { AzureError, Group } from "./port";

type Listed = Promise<Group[] | AzureError>;

/** A resource group that does not exist has none. */
export async function groupsIn(azure: Gateway, subscriptionId: string, resourceGroup: string): Listed {
    const id = resourceGroupId(subscriptionId, resourceGroup);
    return (await azure.find((port, call) => port.listGroups(id, call), subscriptionId)) ?? [];
}

/** A role on a resource group alone gives no right to list the subscription, so `resourceGroup` is tried next. */
export async function visibleGroups(azure: Gateway, subscriptionId: string, resourceGroup?: string): Listed {
    let listed = await azure.find((port, call) => port.listGroups(`/subscriptions/${subscriptionId}`, call));
    if (!Array.isArray(listed) && resourceGroup !== undefined)
        listed = await azure.find((port, call) =>
            port.listGroups(resourceGroupId(subscriptionId, resourceGroup), call),
        );
    return listed ?? [];
}

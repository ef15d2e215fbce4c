import { RIGHTS } from "../../provider/azure/actions";
import { BIG, FAR } from "../buffer/market";
import { A, B, PERMUTED, shared } from "../buffer/organisation";
import { HUB, OTHER_SKU, SKU, world } from "../buffer/world";

/**
 * A pool of 2 in each of the hub's zones 1 and 2, which are A's zones 2 and 3, served to a caller with only A's rights.
 * Its fallbacks are a larger size, and a smaller one in another region.
 */
export async function sharedPool({ resourceGroupName = "capacity", closed = false } = {}) {
    const { azure, stack } = world({ scrambleCase: true, hideConsumerVms: true });
    azure.subscription(A).setZoneMap("eastus", PERMUTED);
    const fallbacks = [{ sku: BIG }, { sku: OTHER_SKU, location: FAR }];
    if (closed) azure.subscription(HUB).restrict("eastus", SKU);
    const sizes = [
        { sku: SKU, desiredCount: 4, zones: closed ? undefined : ["1", "2"], fallbacks },
        { sku: "Standard_F8s_v2", desiredCount: 3, zoneStrategy: "regional" },
    ];
    await stack.up({ ...shared([A, B], sizes), resourceGroupName });
    const rights = [
        {
            scope: `/subscriptions/${HUB}/resourceGroups/${resourceGroupName}`,
            actions: RIGHTS.deploy.map(({ action }) => action),
        },
        { scope: `/subscriptions/${A}`, actions: ["Microsoft.Resources/subscriptions/locations/read"] },
    ];
    azure.roles.set(rights);
    azure.calls.clear();
    const server = await azure.listen();
    const flags = ["--hub", HUB, "--resource-group", resourceGroupName, "--buffer", "storage", "--subscription", A];
    return { azure, stack, server, rights, flags, placement: stack.placements[A].sizes[SKU] };
}

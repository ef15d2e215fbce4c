import { spotComparison, type SpotComparison } from "./spotComparison";
import { processHost } from "../runtime/processHost";
import type { SpotCostArgs } from "./spotCost";

/**
 * A fleet's monthly cost as regular VMs and as Spot VMs, disks included. It rejects if a price is neither given nor
 * listed. With both prices and no `location` it asks Azure nothing.
 *
 * @example
 * const { monthlySaving } = await compareSpotCost({ sku: "Standard_F8s_v2", location: "eastus", count: 20, hours: 360 });
 */
export async function compareSpotCost(args: SpotCostArgs): Promise<SpotComparison> {
    return spotComparison(processHost(new AbortController().signal), args);
}

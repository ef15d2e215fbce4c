import { SimulatedStack } from "../../emulator";
import { buffer, HUB, pinned, SKU, subscription } from "./world";

export const [A, B, C] = [0, 1, 2].map(subscription);

/** Zone 1 of a subscription with the usual numbers is zone 2 here. */
export const PERMUTED = { 1: "eastus-az3", 2: "eastus-az1", 3: "eastus-az2" };

export const shared = (subscriptions: string[], sizes: object[] = [pinned(6)], more = {}) =>
    buffer(sizes, { sharedWith: { subscriptions, ...more } });

export const placed = (subscriptions: string[], sizes: object[] = [pinned(2)], more = {}) =>
    buffer(sizes, { placedIn: { subscriptions, ...more } });

export const approval = (floor: number, more = {}) => ({ scaleDown: { floor, reason: "fewer users", ...more } });

/** Starts VMs as a workload would: with nothing but its placement. */
export function runVms(stack: SimulatedStack, count: number, subscriptionId = HUB) {
    const { groupId, zones } = stack.placements[subscriptionId].sizes[SKU];
    return stack.azure.vms.deploy({ groupId, zone: zones[0], subscriptionId, sku: SKU, count });
}

/** Another stack in the same Azure. With the same owner it is the same stack on another backend, or without its state. */
export const otherStack = ({ azure, clock }: SimulatedStack, owner = {}) =>
    new SimulatedStack(azure, clock, { owner, seed: 2 });

/** A group that somebody made in the portal, with 8 instances in zone 1. */
export function handMade(azure, { resourceGroup = "capacity", name = "old", capacity = 8, ...group }: any = {}) {
    const id = `/subscriptions/${HUB}/resourceGroups/${resourceGroup}/providers/Microsoft.Compute/capacityReservationGroups/${name}`;
    azure.outside.createGroup(id, { location: "eastus", zones: ["1"], ...group });
    const zone = azure.group(id).zones[0];
    if (capacity !== null)
        azure.outside.createReservation(`${id}/capacityReservations/l8`, { sku: SKU, zone, capacity });
    return id;
}

/** What `getPlacement` gives, less the live counts, which `placements` does not have. */
export const withoutCounts = ({ held, free, ...placement }: any) => placement;

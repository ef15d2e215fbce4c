import type { Model } from "./model";
import { Outside } from "./outside";

/** ARM deletes what is in a resource group first, and stops at a resource that refuses. */
export function deleteResourceGroup(model: Model, id: string): void {
    const { inventory } = model;
    const resourceGroup = inventory.resourceGroupOf(id);
    for (const group of resourceGroup.groups) new Outside(model).delete(group.id);
    for (const group of resourceGroup.groups) {
        for (const reservation of group.reservations) inventory.reservations.delete(reservation.id.toLowerCase());
        inventory.groups.delete(group.id.toLowerCase());
    }
    inventory.resourceGroups.delete(resourceGroup.id.toLowerCase());
}

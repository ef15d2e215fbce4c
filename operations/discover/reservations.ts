import { sameName, subscriptionOf } from "../../provider/azure/ids";
import { toCents } from "../../provider/planning/cost";
import type { ScannedGroup } from "./scan";
import type { SizeLookup } from "./sizes";
import { physicalZoneOf, type PoolKey } from "./workloads";

/** In the figures, null stands for unknown. */
export interface FoundReservation extends PoolKey {
    /** In lower case, as is `groupId`. */
    id: string;
    groupId: string;
    subscriptionId: string;
    /** In the numbers of its own subscription. */
    zone?: string;
    reserved: number;
    /** Running VMs of any subscription. There can be more than are reserved. */
    used: number | null;
    idle: number | null;
    idleMonthlyCost: number | null;
    /** No VM can start on it. */
    failed: boolean;
}

export function reservationsIn(group: ScannedGroup, sizeOf: SizeLookup): FoundReservation[] {
    const { id: groupId, location, zoneMap } = group;
    return group.reservations.map(({ id, zone, capacity, provisioningState, scheduled, ...reservation }) => {
        const { sku, monthlyPrice } = sizeOf(location, reservation.sku);
        const { view } = reservation;
        // After a refused increase, `capacity` is what was asked for. A Future reservation holds nothing until it starts.
        const granted = sameName(provisioningState, "Succeeded") && !scheduled;
        const reserved = view?.currentCapacity ?? (granted ? capacity : 0);
        // An Open group does not list the VMs that use it.
        const used = view && !sameName(group.type, "Open") ? view.allocated.length : null;
        const idle = used === null ? null : Math.max(0, reserved - used);
        return {
            ...{ id: id.toLowerCase(), groupId, subscriptionId: subscriptionOf(id), location, sku, zone },
            ...{ physicalZone: physicalZoneOf(zoneMap, zone), reserved, used, idle },
            idleMonthlyCost: costOf(idle, monthlyPrice),
            failed: sameName(provisioningState, "Failed"),
        };
    });
}

/** No instances cost nothing, whatever their price. */
export function costOf(count: number | null, monthlyPrice: number | undefined): number | null {
    if (count === 0) return 0;
    return count === null || monthlyPrice === undefined ? null : toCents(count * monthlyPrice);
}

import { describeFinalFault } from "../azure/errors";
import type { Gateway } from "../azure/gateway";
import { nameOf, sameName, subscriptionOf } from "../azure/ids";
import { AzureError, type Group, type Reservation } from "../azure/port";
import { cached } from "../cached";
import type { LiveCounts } from "../planning/placements";
import { phaseOf } from "../reconcile/reading";

interface Contents {
    group: Group;
    reservations: Reservation[];
}

/** What groups hold now, with each group read once. A count that cannot be read is left out, and fails nothing. */
export class CountReader {
    private readonly reads = new Map<string, Promise<Contents | AzureError>>();
    private readonly unread = new Set<string>();

    constructor(private readonly azure: Gateway) {}

    /** @param zones From the workload's zone numbers to the holder's. Empty if regional. */
    async of(groupId: string, sku: string, zones: Map<string, string>): Promise<LiveCounts> {
        const contents = await cached(this.reads, groupId, () => this.read(groupId));
        const counts: Required<LiveCounts> = { held: {}, free: {} };
        if (contents instanceof AzureError) {
            this.unread.add(`The counts of group "${nameOf(groupId)}" are left out. ${describeFinalFault(contents)}`);
            return counts;
        }
        for (const [name, zone] of zones.size > 0 ? zones : [["regional", undefined] as const]) {
            const found = countsIn(contents, sku, zone);
            if (found) [counts.held[name], counts.free[name]] = [found.held, found.free];
            else this.unread.add(`Some counts of ${sku} are left out, because Azure sent no instance view.`);
        }
        return counts;
    }

    warnings(): string[] {
        return [...this.unread].sort();
    }

    private async read(id: string): Promise<Contents | AzureError> {
        const [group, reservations] = await Promise.all([
            this.azure.read((port, call) => port.getGroup(id, call), subscriptionOf(id)),
            this.azure.read((port, call) => port.listReservations(id, call), subscriptionOf(id)),
        ]);
        if (group instanceof AzureError) return group;
        return reservations instanceof AzureError ? reservations : { group, reservations };
    }
}

function countsIn(
    { group, reservations }: Contents,
    sku: string,
    zone: string | undefined,
): { held: number; free: number } | undefined {
    const live = reservations.find((one) => sameName(one.sku, sku) && one.zone === zone);
    // Azure may send no `currentCapacity` for a reservation of zero.
    if (!live || (live.capacity === 0 && phaseOf(live) === "ready")) return { held: 0, free: 0 };
    const view = group.views?.[nameOf(live.id).toLowerCase()];
    if (!view) return undefined;
    const held = view.currentCapacity;
    // No VM can start on a `Failed` reservation until it is repaired.
    return { held, free: phaseOf(live) === "failed" ? 0 : Math.max(0, held - view.allocated.length) };
}

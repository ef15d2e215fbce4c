import { sameName } from "../azure/ids";
import { AzureError, type Sku } from "../azure/port";
import { cached } from "../cached";
import type { Probe } from "../planning/blocks";
import type { Row } from "../state/state";
import type { Run } from "./run";

/** What one run has learnt about each capacity pool, and about the sizes that are closed to a subscription. */
export class PoolProbes {
    /** `runs` counts the runs before this one that gained nothing. */
    private readonly byPool = new Map<string, Probe & { runs: number }>();
    private readonly turns = new Map<string, { left: number }>();
    private readonly skus = new Map<string, Promise<Sku[] | AzureError>>();

    constructor(private readonly run: Run) {}

    has(pool: string): boolean {
        return this.byPool.has(pool);
    }

    /** Starts from what the pool's rows remember of earlier runs. */
    of(pool: string, rows: Row[]): Probe & { runs: number } {
        return cached(this.byPool, pool, () => ({
            starved: rows.some((row) => row.starved),
            gained: 0,
            successes: 0,
            runs: Math.max(...rows.map((row) => (row.starved && !row.fault ? (row.backoff?.runs ?? 0) : 0))),
        }));
    }

    /** How many more starved regional rows of one size and region this run may try. */
    turnsOf(offering: string): { left: number } {
        return cached(this.turns, offering, () => ({ left: 1 }));
    }

    /** Azure gives one code both for want of hardware and for a size that is closed to the subscription. */
    async whyClosed(
        { subscriptionId, sku: wanted, zone, location = this.run.state.location }: Row,
        error: AzureError,
    ): Promise<string | undefined> {
        if (error.code !== "SkuNotAvailable") return undefined;
        const skus = await cached(this.skus, `${subscriptionId} ${location}`, () =>
            this.run.azure.read((port, call) => port.listSkus(subscriptionId, location, call)),
        );
        if (skus instanceof AzureError) return undefined;
        const sku = skus.find(({ name }) => sameName(name, wanted));
        const inZone = zone === undefined || (sku?.zones.includes(zone) && !sku.restrictedZones.includes(zone));
        if (sku && !sku.restricted && inZone) return undefined;
        const where = zone === undefined ? location : `zone ${zone} of ${location}`;
        return `Azure does not offer ${wanted} to this subscription in ${where}. Ask Azure support for access, or change the size or its zones.`;
    }
}

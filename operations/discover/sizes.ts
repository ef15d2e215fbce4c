import type { Cloud } from "../../provider/azure/endpoint";
import type { Gateway } from "../../provider/azure/gateway";
import { subscriptionOf } from "../../provider/azure/ids";
import { AzureError } from "../../provider/azure/port";
import { groupBy } from "../../provider/planning/collections";
import { HOURS_PER_MONTH, reservationPriceIn } from "../../provider/planning/cost";
import { offeringKey } from "../../provider/planning/offerings";
import { SECOND } from "../../provider/runtime/clock";
import type { Scan } from "./scan";

export interface SizeFacts {
    /** As Azure spells it. */
    sku: string;
    reservable: boolean;
    /** Of one instance, in US dollars at the retail price for Linux. */
    monthlyPrice?: number;
}

export type SizeLookup = (location: string, sku: string) => SizeFacts;

/** Series that Microsoft documents as reservable. Azure's list of sizes says otherwise for some of them. */
const DOCUMENTED = /^Standard_([BDEF]\d|DS\d|A\d+m?_v2$|L\d+a?o?s_v[34]$|NC\w+(_v3|A100_v4)$|NV\w+_v[3-9]$)/i;

/** A firewall often blocks the price list, and a scan is of use without it. */
const PRICE_PATIENCE = 20 * SECOND;

/** Looks up every size that the scan met. One that Azure does not list counts as reservable. */
export async function readSizes(azure: Gateway, cloud: Cloud, scan: Scan): Promise<SizeLookup> {
    const reservations = scan.groups.flatMap(({ location, reservations }) =>
        reservations.map(({ id, sku }) => ({ id, location, sku })),
    );
    const reserved = new Set(reservations.map(offeringKey));
    const met = new Map<string, { id: string; location: string; sku: string }>();
    for (const { id, location, sku } of [...reservations, ...scan.scaleSets, ...scan.uniformMembers, ...scan.vms]) {
        if (sku) met.set(offeringKey({ sku, location }), { id, location, sku });
    }

    const facts = new Map<string, SizeFacts>();
    const signal = AbortSignal.timeout(PRICE_PATIENCE);
    const priceOf = async (location: string, sku: string): Promise<number | undefined> => {
        // Azure in China has a price list of its own, in yuan.
        if (cloud === "china") return undefined;
        const prices = await azure.read((port) => port.listPrices(location, sku, { signal }));
        const hourly = prices instanceof AzureError ? undefined : reservationPriceIn(prices);
        return hourly && hourly * HOURS_PER_MONTH;
    };
    const readRegion = async (location: string, sizes: { id: string; sku: string }[]): Promise<void> => {
        const asking = sizes.map(({ id }) => subscriptionOf(id)).find((id) => scan.subscriptions.has(id));
        const [listed, prices] = await Promise.all([
            asking ? azure.read((port, call) => port.listSkus(asking, location, call)) : [],
            Promise.all(sizes.map(({ sku }) => priceOf(location, sku))),
        ]);
        const known = new Map((listed instanceof AzureError ? [] : listed).map((sku) => [sku.name.toLowerCase(), sku]));
        sizes.forEach(({ sku }, index) => {
            const key = offeringKey({ sku, location });
            const { name = sku, reservable = true } = known.get(sku.toLowerCase()) ?? {};
            const isReservable = reservable || reserved.has(key) || DOCUMENTED.test(sku);
            facts.set(key, { sku: name, reservable: isReservable, monthlyPrice: prices[index] });
        });
    };
    await Promise.all([...groupBy(met.values(), (size) => size.location)].map((region) => readRegion(...region)));
    return (location, sku) => facts.get(offeringKey({ sku, location })) ?? { sku, reservable: true };
}

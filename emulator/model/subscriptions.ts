import { sameName } from "../../provider/azure/ids";
import { AzureError, REGIONAL_QUOTA, type Sku, type Usage, type ZoneMap } from "../../provider/azure/port";
import type { Catalogue, Size } from "./catalogue";
import { invalidParameter, overQuota, restricted } from "./refusals";

export const SUBSCRIPTION_STATES = ["enabled", "disabled", "unregistered", "forbidden", "missing"] as const;
export type SubscriptionState = (typeof SUBSCRIPTION_STATES)[number];

/** The limit of a quota that has not been set. */
const AMPLE_VCPUS = 10_000_000;
const GUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** One subscription's settings and its use of quota. Zones are its own logical numbers. */
export class Subscription {
    state: SubscriptionState = "enabled";
    /** The display name. Without one, the id stands for it. */
    name?: string;
    /** Whether Resource Graph knows the subscription yet. */
    indexed = true;
    /** Whether the caller holds `share/action` here. */
    shareable = true;
    /** Resource providers that `doctor` finds unregistered, such as `Microsoft.Quota`. For Compute, set the state. */
    unregistered: string[] = [];
    private readonly zoneMaps = new Map<string, ZoneMap>();
    private readonly quotas = new Map<string, Usage>();
    private readonly restrictions = new Map<string, string[] | "region">();

    constructor(
        readonly id: string,
        private readonly catalogue: Catalogue,
        private readonly settle: () => void,
    ) {}

    isRegistered(namespace: string): boolean {
        const missing = this.state === "unregistered" ? ["Microsoft.Compute"] : [];
        return ![...missing, ...this.unregistered].some((name) => sameName(name, namespace));
    }

    zoneMap(location: string): ZoneMap {
        const { name, zones } = this.catalogue.region(location);
        const own = this.zoneMaps.get(name);
        return own ? { ...own } : Object.fromEntries(zones.map((zone, index) => [index + 1, zone]));
    }

    /** @example setZoneMap("eastus", { 1: "eastus-az3", 2: "eastus-az1", 3: "eastus-az2" }) */
    setZoneMap(location: string, zoneMap: ZoneMap): this {
        const { name, zones } = this.catalogue.region(location);
        const mapped = zones.map((_, index) => zoneMap[index + 1]);
        if (Object.keys(zoneMap).length !== zones.length || !zones.every((zone) => mapped.includes(zone))) {
            throw invalidParameter(`A zone map of ${name} gives each of [${zones.join(", ")}] one number, from 1.`);
        }
        this.zoneMaps.set(name, { ...zoneMap });
        return this;
    }

    /** @param name A family, a size (for its family), or `cores` for the regional total. */
    setQuota(location: string, name: string, vcpus: number): this {
        this.quotaRecord(this.catalogue.region(location).name, this.quotaName(name)).limit = vcpus;
        return this;
    }

    /** @param name As in {@link setQuota}. */
    quota(location: string, name: string): Usage {
        this.settle();
        return { ...this.quotaRecord(this.catalogue.region(location).name, this.quotaName(name)) };
    }

    usages(location: string): Usage[] {
        const region = this.catalogue.region(location).name;
        const names = new Set([REGIONAL_QUOTA, ...this.catalogue.sizes().map((size) => size.family)]);
        return [...names].map((name) => ({ ...this.quotaRecord(region, name) }));
    }

    /** Closes a size in the given zones, or in the whole region. An empty list opens it again. */
    restrict(location: string, sku: string, zones?: string[]): this {
        const key = `${this.catalogue.region(location).name}/${this.catalogue.size(sku).name}`;
        this.restrictions.set(key, zones ? [...zones] : "region");
        return this;
    }

    sku(region: string, size: Size): Sku {
        const restriction = this.restrictions.get(`${region}/${size.name}`);
        return {
            name: size.name,
            family: size.family,
            vcpus: size.vcpus,
            gpus: size.gpus ?? 0,
            reservable: size.flaggedReservable,
            zones: Object.keys(this.zoneMap(region)),
            restrictedZones: Array.isArray(restriction) ? [...restriction] : [],
            restricted: restriction === "region",
        };
    }

    requireOffered(region: string, size: Size, zone: string | undefined): void {
        const restriction = this.restrictions.get(`${region}/${size.name}`);
        if (restriction === "region" || (zone !== undefined && restriction?.includes(zone))) {
            throw restricted(size.name, region, zone, this.id);
        }
    }

    physicalZone(region: string, zone: string): string {
        const physical = Object.entries(this.zoneMap(region)).find(([logical]) => logical === zone);
        if (physical) return physical[1];
        throw invalidParameter(`Availability zone '${zone}' is not supported in location '${region}'.`);
    }

    requireQuota(region: string, size: Size, instances: number): void {
        const more = instances * size.vcpus;
        for (const name of [size.family, REGIONAL_QUOTA]) {
            const { limit, used } = this.quotaRecord(region, name);
            if (used + more <= limit) continue;
            throw overQuota(name === REGIONAL_QUOTA ? "Total Regional" : name, region, limit, used, more);
        }
    }

    charge(region: string, size: Size, instances: number): void {
        this.quotaRecord(region, size.family).used += instances * size.vcpus;
        this.quotaRecord(region, REGIONAL_QUOTA).used += instances * size.vcpus;
    }

    private quotaName(name: string): string {
        if (name === REGIONAL_QUOTA) return name;
        const inFamily = this.catalogue.sizes().find((size) => size.family.toLowerCase() === name.toLowerCase());
        return (inFamily ?? this.catalogue.size(name)).family;
    }

    private quotaRecord(region: string, name: string): Usage {
        const key = `${region}/${name}`;
        let usage = this.quotas.get(key);
        if (!usage) this.quotas.set(key, (usage = { name, limit: AMPLE_VCPUS, used: 0 }));
        return usage;
    }
}

/** Any GUID is a subscription from its first use on. */
export class Subscriptions {
    private readonly byId = new Map<string, Subscription>();

    constructor(
        private readonly catalogue: Catalogue,
        private readonly settle: () => void,
    ) {}

    all(): Subscription[] {
        return [...this.byId.values()];
    }

    get(subscriptionId: string): Subscription {
        const id = subscriptionId.toLowerCase();
        const known = this.byId.get(id);
        if (known) return known;
        if (!GUID.test(id)) {
            const message = `The provided subscription identifier '${subscriptionId}' is malformed or invalid.`;
            throw new AzureError(400, "InvalidSubscriptionId", message);
        }
        const subscription = new Subscription(id, this.catalogue, this.settle);
        this.byId.set(id, subscription);
        return subscription;
    }
}

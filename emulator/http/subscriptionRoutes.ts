import { z } from "zod";
import { nameOf } from "../../provider/azure/ids";
import { REGIONAL_QUOTA, type Location, type Sku, type Usage } from "../../provider/azure/port";
import type { ResourceGroup } from "../model/inventory";
import type { Descendant } from "../model/managementGroups";
import { bodyOf, type Exchange, get, list, route, type Route, unlessEmpty } from "./route";

const SUBSCRIPTION = "/subscriptions/:subscription";
const RESOURCE_GROUP = `${SUBSCRIPTION}/resourceGroups/:resourceGroup`;
const MANAGEMENT_GROUPS = "Microsoft.Management/managementGroups";
const REGION_FILTER = /^location eq '([^']*)'$/i;

const resourceGroupBody = z.object({ location: z.string(), tags: z.record(z.string(), z.string()).default({}) });

export const subscriptionRoutes: Route[] = [
    list(
        "/subscriptions",
        ({ arm }) => arm.listSubscriptions(),
        (id, { emulator }) => ({
            id: `/subscriptions/${id}`,
            subscriptionId: id,
            displayName: emulator.subscription(id).name ?? id,
            state: "Enabled",
        }),
    ),
    get(`${SUBSCRIPTION}/locations`, async (exchange) => {
        const locations = await exchange.arm.listLocations(exchange.param("subscription"));
        return { value: locations.map((location) => locationShape(exchange, location)) };
    }),
    get(RESOURCE_GROUP, ({ arm, id }) => arm.getResourceGroup(id).then(resourceGroupShape)),
    route("DELETE", RESOURCE_GROUP, ({ arm, id }) => arm.deleteResourceGroup(id).then(() => ({ status: 200 }))),
    route("HEAD", RESOURCE_GROUP, ({ arm, id }) => arm.getResourceGroup(id).then(() => ({ status: 204 }))),
    route("PUT", RESOURCE_GROUP, async (exchange) => {
        const body = bodyOf(exchange, resourceGroupBody);
        const { resourceGroup, created } = await exchange.arm.putResourceGroup(exchange.id, body);
        return { status: created ? 201 : 200, body: resourceGroupShape(resourceGroup) };
    }),
    list(
        `${SUBSCRIPTION}/providers/Microsoft.Compute/skus`,
        ({ arm, param, url }) =>
            arm.listSkus(param("subscription"), REGION_FILTER.exec(url.searchParams.get("$filter") ?? "")?.[1]),
        skuShape,
    ),
    list(
        `${SUBSCRIPTION}/providers/Microsoft.Compute/locations/:location/usages`,
        ({ arm, param }) => arm.listUsages(param("subscription"), param("location")),
        usageShape,
    ),
    // This API ends its list with a null.
    list(
        `/providers/${MANAGEMENT_GROUPS}/:name/descendants`,
        ({ arm, param }) => arm.listMembers(param("name")),
        descendantShape,
        null,
    ),
];

function locationShape({ arm, param }: Exchange, { name, zoneMap }: Location): object {
    const { displayName } = arm.model.catalogue.region(name);
    const mappings = Object.entries(zoneMap).map(([logicalZone, physicalZone]) => ({ logicalZone, physicalZone }));
    return {
        id: `/subscriptions/${param("subscription")}/locations/${name}`,
        name,
        type: "Region",
        displayName,
        regionalDisplayName: displayName,
        metadata: { regionType: "Physical", regionCategory: mappings.length > 0 ? "Recommended" : "Other" },
        availabilityZoneMappings: unlessEmpty(mappings),
    };
}

function resourceGroupShape({ id, location, tags }: ResourceGroup): object {
    const properties = { provisioningState: "Succeeded" };
    return { id, name: nameOf(id), type: "Microsoft.Resources/resourceGroups", location, tags, properties };
}

function skuShape([location, sku]: [string, Sku]): object {
    const restriction = (type: string, zones?: string[]): object => ({
        type,
        values: [location],
        restrictionInfo: { locations: [location], zones },
        reasonCode: "NotAvailableForSubscription",
    });
    return {
        resourceType: "virtualMachines",
        name: sku.name,
        tier: "Standard",
        size: sku.name.replace(/^Standard_/, ""),
        family: sku.family,
        locations: [location],
        locationInfo: [{ location, zones: sku.zones, zoneDetails: [] }],
        capabilities: [
            { name: "vCPUs", value: String(sku.vcpus) },
            { name: "vCPUsAvailable", value: String(sku.vcpus) },
            ...(sku.gpus > 0 ? [{ name: "GPUs", value: String(sku.gpus) }] : []),
            { name: "CapacityReservationSupported", value: sku.reservable ? "True" : "False" },
        ],
        restrictions: [
            ...(sku.restricted ? [restriction("Location")] : []),
            ...(sku.restrictedZones.length > 0 ? [restriction("Zone", sku.restrictedZones)] : []),
        ],
    };
}

function usageShape({ name, limit, used }: Usage): object {
    const localizedValue = name === REGIONAL_QUOTA ? "Total Regional vCPUs" : `${name} vCPUs`;
    return { limit, unit: "Count", currentValue: used, name: { value: name, localizedValue } };
}

function descendantShape({ kind, name, parent }: Descendant): object {
    return {
        id: kind === "group" ? `/providers/${MANAGEMENT_GROUPS}/${name}` : `/subscriptions/${name}`,
        type: kind === "group" ? MANAGEMENT_GROUPS : `${MANAGEMENT_GROUPS}/subscriptions`,
        name,
        properties: { displayName: name, parent: { id: `/providers/${MANAGEMENT_GROUPS}/${parent}` } },
    };
}

import { stringify } from "csv-stringify/sync";
import { groupId, reservationId } from "../../provider/azure/ids";

/** Made-up cost exports, with the columns and spellings of each of Azure's three kinds. */

export const SUBSCRIPTION = "00000000-0000-4000-8000-0000000000aa";

export const idOf = (name: string, group = "pool") => reservationId(groupId(SUBSCRIPTION, "capacity", group), name);

const inGroup = (path: string) => `/subscriptions/${SUBSCRIPTION}/resourceGroups/apps/providers/${path}`;

const SIZE = "Standard_E8s_v5";

export const idle = (day: string, cost: number | string, { id = idOf("a"), guid = "guid-a", ...more }: any = {}) => ({
    ...{ day, cost, resource: id, hours: 24, currency: "USD", category: "Virtual Machines" },
    details: { ServiceType: SIZE, UsageType: "ComputeCR", VMCapacityReservationId: guid },
    ...more,
});

export const used = (day: string, cost: number, { vm = "web_1", guid = "guid-a", ...more }: any = {}) => ({
    ...idle(day, cost),
    resource: inGroup("Microsoft.Compute/virtualMachineScaleSets/web"),
    details: { UsageType: "ComputeHR", ServiceType: SIZE, VMName: vm, VCPUs: 8, VMCapacityReservationId: guid },
    ...more,
});

/** A row that has nothing to do with capacity reservations. */
export const other = (day: string, cost: number | string, more = {}) => ({
    ...idle(day, cost),
    ...{ resource: inGroup("Microsoft.Storage/storageAccounts/logs"), category: "Storage", details: undefined },
    ...more,
});

const american = (day: string) => day.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$2/$3/$1");
const json = (value?: object) => value && JSON.stringify(value);
const blank = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, ""]));
const TAGS = { team: "payments", environment: "production", "cost-centre": "4711, north" };

export const FORMATS = {
    ea: (row) => ({
        ...{ BillingAccountId: "1234567", BillingAccountName: "Example Ltd", BillingProfileId: "1234567" },
        ...{ BillingPeriodStartDate: "03/01/2027", BillingPeriodEndDate: row.periodEnd ?? "03/31/2027" },
        ...{ BillingProfileName: "Example Ltd", AccountOwnerId: "finance@example.com", AccountName: "Platform" },
        ...{ SubscriptionId: SUBSCRIPTION, SubscriptionName: "Production", Date: american(row.day) },
        ...{ Product: `${row.category} Esv5 Series - E8s v5 - US East`, PartNumber: "AAA-00000" },
        ...{ MeterId: "00000000-0000-4000-8000-00000000beef", ServiceFamily: "Compute", MeterCategory: row.category },
        ...{ MeterSubCategory: "Esv5 Series", MeterRegion: "Virginia", MeterName: "E8s v5", Quantity: row.hours },
        ...{ EffectivePrice: row.price ?? 0.5, Cost: row.cost, UnitPrice: 0.5, BillingCurrency: row.currency },
        ...{ ResourceLocation: "EastUS", AvailabilityZone: "", ConsumedService: "Microsoft.Compute" },
        ...{ ResourceId: row.resource, ResourceName: "pool", ServiceInfo1: "", ServiceInfo2: "" },
        ...{ AdditionalInfo: json(row.details), Tags: json(TAGS)!.slice(1, -1), UnitOfMeasure: row.unit ?? "1 Hour" },
        ...blank("InvoiceSectionId InvoiceSection CostCenter ResourceGroup ReservationId ReservationName"),
        ...blank("ProductOrderId ProductOrderName OfferId IsAzureCreditEligible Term PublisherName PlanName"),
        ...{ ChargeType: row.chargeType ?? "Usage", Frequency: "UsageBased", PublisherType: "Azure", PayGPrice: 0.5 },
        ...{ PricingModel: "OnDemand", ...blank("CostAllocationRuleName benefitId benefitName") },
    }),
    mca: (row) => ({
        ...{ invoiceId: "", billingPeriodEndDate: "", date: american(row.day), meterCategory: row.category },
        ...{ ResourceId: row.resource, resourceLocation: "eastus", location: "US East", effectivePrice: 0.5 },
        ...{ quantity: row.hours, unitOfMeasure: "1 Hour", billingCurrency: row.currency, pricingCurrency: "USD" },
        ...{ costInPricingCurrency: 999, costInBillingCurrency: row.cost, costInUsd: 999 },
        ...{ additionalInfo: json(row.details), tags: json(TAGS) },
    }),
    focus: (row) => ({
        ...{ BilledCost: row.actual ?? row.cost, BillingCurrency: row.currency, BillingPeriodEnd: "2027-04-01T00:00Z" },
        ...{ ChargeCategory: "Usage", ChargePeriodStart: `${row.day}T00:00Z`, ConsumedQuantity: row.hours },
        ...{ ConsumedUnit: "Hours", EffectiveCost: row.cost, ListCost: 999, RegionId: "eastus" },
        ...{ ResourceId: row.resource.toLowerCase(), Tags: json(TAGS), x_SkuDetails: json(row.details) },
    }),
};

export const csv = (rows: object[], format: keyof typeof FORMATS = "ea", options = {}) =>
    stringify(rows.map<object>(FORMATS[format]), {
        ...{ header: true, bom: true, columns: Object.keys(FORMATS[format](other("", 0))) },
        ...options,
    });

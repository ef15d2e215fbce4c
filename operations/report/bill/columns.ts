/**
 * The names that each column has in Enterprise Agreement, Microsoft Customer Agreement and FOCUS exports. Where a file
 * has several, the first is read: FOCUS has both costs, and `EffectiveCost` is the amortized one.
 */
const NAMES = {
    date: ["Date", "ChargePeriodStart", "UsageDateTime", "UsageDate"],
    resource: ["ResourceId", "InstanceId", "InstanceName"],
    cost: ["CostInBillingCurrency", "Cost", "EffectiveCost", "BilledCost", "PreTaxCost"],
    currency: ["BillingCurrency", "BillingCurrencyCode", "Currency"],
    details: ["AdditionalInfo", "x_SkuDetails"],
    quantity: ["Quantity", "ConsumedQuantity", "UsageQuantity", "PricingQuantity"],
    unit: ["UnitOfMeasure", "ConsumedUnit", "PricingUnit"],
    price: ["EffectivePrice", "x_EffectiveUnitPrice", "ResourceRate"],
    location: ["ResourceLocation", "RegionId", "Region"],
    periodEnd: ["BillingPeriodEndDate", "BillingPeriodEnd"],
    reservation: ["CapacityReservationId"],
    reservationStatus: ["CapacityReservationStatus"],
};

export type Column = keyof typeof NAMES;

/** Positions in a record. */
export type Columns = Partial<Record<Column, number>>;

const REQUIRED: Column[] = ["date", "resource", "cost", "currency"];

const plain = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, "");

export function columnsIn(header: string[]): Columns {
    const titles = header.map(plain);
    return Object.fromEntries(
        Object.entries(NAMES).flatMap(([column, names]) => {
            const position = names.map((name) => titles.indexOf(plain(name))).find((index) => index >= 0);
            return position === undefined ? [] : [[column, position]];
        }),
    );
}

/** The required columns that are absent, each with its usual names. */
export function missingFrom(columns: Columns): string[] {
    return REQUIRED.filter((column) => columns[column] === undefined).map((column) =>
        NAMES[column].slice(0, 3).join(" or "),
    );
}

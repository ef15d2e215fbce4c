import { AzureError, type Price } from "../../provider/azure/port";
import { apiVersionOf, type Exchange, pageOf, type Reply, type Route } from "./route";

const CLAUSE = /(\w+) eq '((?:[^']|'')*)'(?: and |$)/gy;

/** A Windows product's name does not always end in `Windows`. */
const WINDOWS_NAMES = { regular: "Srs Win", spot: "Series Windows VM" };

/** The Retail Prices API, for filters that name one region and one size. */
export const priceRoutes: Route[] = [
    { method: "GET", path: "/api/retail/prices", unversioned: true, serve: listPrices },
];

async function listPrices(exchange: Exchange): Promise<Reply> {
    const { arm, url } = exchange;
    const filter = filterOf(url.searchParams.get("$filter") ?? "");
    const { armRegionName: location, armSkuName } = filter;
    if (location === undefined || armSkuName === undefined) {
        throw new AzureError(501, "NotImplemented", "The emulator needs armRegionName and armSkuName.");
    }
    const prices = await arm.listPrices(location, armSkuName);
    const fold = (text: unknown): unknown => (apiVersionOf(exchange) < "2023" ? String(text).toLowerCase() : text);
    const rows = prices
        .flatMap((price) => rowsOf(price, location.toLowerCase(), arm.model.catalogue.size(armSkuName).name))
        .filter((row) =>
            Object.entries(filter).every(
                ([field, value]) => fold(row[field === "priceType" ? "type" : field]) === fold(value),
            ),
        );
    const { items, link = null } = pageOf(exchange, rows, "$skip");
    return { body: { BillingCurrency: "USD", Items: items, NextPageLink: link, Count: items.length } };
}

function filterOf(text: string): Record<string, string> {
    const clauses = [...text.matchAll(CLAUSE)];
    if (clauses.map(([whole]) => whole).join("") !== text) {
        throw new AzureError(400, "BadRequest", "Invalid OData parameters supplied.");
    }
    return Object.fromEntries(clauses.map(([, field = "", value = ""]) => [field, value.replaceAll("''", "'")]));
}

/** A price comes with the look-alike rows that a client has to tell from it. */
function rowsOf({ priority, os, hourly }: Price, armRegionName: string, armSkuName: string): Record<string, unknown>[] {
    const meter = armSkuName.replace(/^Standard_/, "").replaceAll("_", " ");
    const row = (suffix: string, retailPrice: number, type = "Consumption"): Record<string, unknown> => ({
        ...{ currencyCode: "USD", retailPrice, unitPrice: retailPrice, unitOfMeasure: "1 Hour", type },
        ...{ armRegionName, armSkuName, meterName: meter + suffix, skuName: meter + suffix },
        productName: `Virtual Machines ${meter} ${os === "windows" ? WINDOWS_NAMES[priority] : "Series"}`,
        effectiveStartDate: "2001-01-01T00:00:00Z",
        serviceName: "Virtual Machines",
        isPrimaryMeterRegion: true,
    });
    const suffix = priority === "spot" ? " Spot" : "";
    const ended = { effectiveStartDate: "2000-01-01T00:00:00Z", effectiveEndDate: "2000-12-31T23:59:00Z" };
    const dated = [{ ...row(suffix, hourly * 2), ...ended }, row(suffix, hourly)];
    if (priority === "spot") return dated;
    return [
        row(" Low Priority", hourly / 4),
        row("", hourly * 5000, "Reservation"),
        {
            ...row("", hourly * 3),
            productName: `${meter} Series ${os === "windows" ? "Cloud Services" : "CloudServices"}`,
        },
        { ...row("", hourly * 4), effectiveStartDate: "2999-01-01T00:00:00Z" },
        ...dated,
    ];
}

import { z } from "zod";
import { AzureError } from "../../provider/azure/port";
import { bodyOf, type Exchange, type Reply, type Route } from "./route";

const LITERAL = String.raw`("(?:[^"\\]|\\["\\])*")`;
const EVICTION_RATE = new RegExp(
    String.raw`^SpotResources \| where type =~ "microsoft\.compute/skuspotevictionrate/location" ` +
        String.raw`\| where sku\.name =~ ${LITERAL} \| where location =~ ${LITERAL} ` +
        String.raw`\| project evictionRate = tostring\(properties\.evictionRate\)$`,
);

/** Resource Graph, for the one query that the product sends. The emulator has no Kusto engine. */
export const resourceGraphRoutes: Route[] = [
    {
        method: "POST",
        path: "/providers/Microsoft.ResourceGraph/resources",
        async serve(exchange: Exchange): Promise<Reply> {
            const { query } = bodyOf(exchange, z.object({ query: z.string() }));
            const [sku, location] =
                EVICTION_RATE.exec(query)
                    ?.slice(1)
                    .map((literal) => JSON.parse(literal) as string) ?? [];
            if (sku === undefined || location === undefined) {
                throw new AzureError(
                    501,
                    "NotImplemented",
                    "The emulator answers only the query for an eviction rate.",
                );
            }
            const evictionRate = await exchange.arm.getEvictionRate(location, sku);
            const data = evictionRate === undefined ? [] : [{ evictionRate }];
            return {
                body: { totalRecords: data.length, count: data.length, resultTruncated: "false", data, facets: [] },
            };
        },
    },
];

import { z } from "zod";
import { bodyOf, route, type Route } from "./route";

const LITERAL = String.raw`("(?:[^"\\]|\\["\\])*")`;
const EVICTION_RATE = new RegExp(
    String.raw`^SpotResources \| where type =~ "microsoft\.compute/skuspotevictionrate/location" ` +
        String.raw`\| where sku\.name =~ ${LITERAL} \| where location =~ ${LITERAL} ` +
        String.raw`\| project evictionRate = tostring\(properties\.evictionRate\)$`,
);

const REQUEST = z.object({
    query: z.string(),
    subscriptions: z.array(z.guid()).max(1000).optional(),
    options: z.object({ $top: z.int().min(1).max(1000).optional(), $skipToken: z.string().optional() }).optional(),
});

export const resourceGraphRoutes: Route[] = [
    route("POST", "/providers/Microsoft.ResourceGraph/resources", async (exchange) => {
        const request = bodyOf(exchange, REQUEST);
        const literals = EVICTION_RATE.exec(request.query)?.slice(1) ?? [];
        const [sku, location] = literals.map((literal) => JSON.parse(literal) as string);
        if (sku === undefined || location === undefined) {
            return { body: await exchange.emulator.resourceGraph.query(request, exchange.channel) };
        }
        const evictionRate = await exchange.arm.getEvictionRate(location, sku);
        const data = evictionRate === undefined ? [] : [{ evictionRate }];
        return { body: { totalRecords: data.length, count: data.length, resultTruncated: "false", data, facets: [] } };
    }),
];

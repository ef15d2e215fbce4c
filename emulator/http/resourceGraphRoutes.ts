import { bodyOf, route, type Route } from "./route";
import { graphRequest } from "../resourceGraph/resourceGraph";

const LITERAL = String.raw`("(?:[^"\\]|\\["\\])*")`;
const EVICTION_RATE = new RegExp(
    String.raw`^SpotResources \| where type =~ "microsoft\.compute/skuspotevictionrate/location" ` +
        String.raw`\| where sku\.name =~ ${LITERAL} \| where location =~ ${LITERAL} ` +
        String.raw`\| project evictionRate = tostring\(properties\.evictionRate\)$`,
);

export const resourceGraphRoutes: Route[] = [
    route("POST", "/providers/Microsoft.ResourceGraph/resources", async (exchange) => {
        const request = bodyOf(exchange, graphRequest);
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

import { z } from "zod";
import type { AzurePort } from "../port";
import { readBody } from "./replies";
import { RESOURCE_GRAPH } from "./resourceGraph";
import type { Service } from "./service";

const ANSWER = z.object({ data: z.array(z.object({ evictionRate: z.string().nullish() })) });

/** Resource Graph's table of Spot figures. One size in one region is one row, so there is no second page. */
export function evictionRateCalls(arm: Service): Pick<AzurePort, "getEvictionRate"> {
    return {
        async getEvictionRate(location, sku, call) {
            // Kusto reads a double-quoted literal as JSON does.
            const query = [
                "SpotResources",
                'where type =~ "microsoft.compute/skuspotevictionrate/location"',
                `where sku.name =~ ${JSON.stringify(sku)}`,
                `where location =~ ${JSON.stringify(location)}`,
                "project evictionRate = tostring(properties.evictionRate)",
            ].join(" | ");
            const reply = await arm.send({ method: "POST", url: RESOURCE_GRAPH, body: { query } }, call);
            // A band comes with or without its percent sign.
            const band = readBody(reply, ANSWER).data[0]?.evictionRate?.replace(/[%\s]/g, "") ?? "";
            return /^\d+(-\d+|\+)$/.test(band) ? band : undefined;
        },
    };
}

import { z } from "zod";
import { nameOf, resourceGroupId } from "../../provider/azure/ids";
import { withoutUndefined } from "../../provider/json";
import type { GroupScope, Written } from "../arm";
import { spell, type SeenGroup } from "../model/reads";
import { invalidParameter } from "../model/refusals";
import { GROUP_TYPE, GROUPS, groupShape, upToNewestVersion } from "./computeShapes";
import { accepted, deletion } from "./operationRoutes";
import { bodyOf, type Exchange, get, list, type Reply, route, type Route } from "./route";

const GROUP = `${GROUPS}/:group`;

/** Azure takes a bare GUID, and an id without its leading slash. */
const consumer = z.object({ id: z.string() }).transform(({ id }) => nameOf(id));

const patchBody = z.object({
    tags: z.record(z.string(), z.string()).optional(),
    properties: z
        .object({
            sharingProfile: z.object({ subscriptionIds: z.array(consumer).optional() }).optional(),
            reservationType: z.enum(["Targeted", "Block", "Open"]).optional(),
        })
        .optional(),
});
const putBody = patchBody.extend({ location: z.string(), zones: z.array(z.string()).default([]) });
const scope = z.enum(["CreatedInSubscription", "SharedWithSubscription", "All"]).nullable();

export const groupRoutes: Route[] = upToNewestVersion([
    get(GROUP, async (exchange) => groupShape(exchange, await exchange.arm.getGroup(exchange.id))),
    route("PUT", GROUP, async (exchange) => {
        const { location, zones, tags = {}, properties } = bodyOf(exchange, putBody);
        const keeps = !properties?.sharingProfile && exchange.arm.model.switches.putWithoutSharing === "keeps";
        const kept = keeps ? exchange.emulator.group(exchange.id)?.consumers : undefined;
        const consumers = properties?.sharingProfile?.subscriptionIds ?? [...(kept ?? [])];
        const body = withoutUndefined({ location, zones, tags, consumers, type: properties?.reservationType });
        return groupReply(exchange, await exchange.arm.putGroup(exchange.id, body), consumers);
    }),
    route("PATCH", GROUP, async (exchange) => {
        const { tags, properties } = bodyOf(exchange, patchBody);
        const consumers = properties?.sharingProfile?.subscriptionIds;
        const body = withoutUndefined({ tags, consumers });
        return groupReply(exchange, await exchange.arm.patchGroup(exchange.id, body), consumers);
    }),
    route("DELETE", GROUP, async (exchange) => deletion(exchange, await exchange.arm.deleteGroup(exchange.id))),
    list(
        GROUPS,
        ({ arm, param }) => arm.listGroups(resourceGroupId(param("subscription"), param("resourceGroup"))),
        (seen, exchange) => groupShape(exchange, seen, true),
    ),
    list(
        `/subscriptions/:subscription/providers/${GROUP_TYPE}`,
        ({ arm, param, url }) =>
            arm.listGroupsOfSubscription(param("subscription"), idsOnly(url) ?? "CreatedInSubscription"),
        (seen, exchange) =>
            idsOnly(exchange.url)
                ? { id: spell(exchange.arm.model, seen.slot.id), type: GROUP_TYPE, location: seen.state.location }
                : groupShape(exchange, seen, true),
    ),
]);

function idsOnly(url: URL): GroupScope | null {
    const parsed = scope.safeParse(url.searchParams.get("resourceIdsOnly"));
    if (parsed.success) return parsed.data;
    throw invalidParameter("The value of resourceIdsOnly is invalid.");
}

/** As in captured traffic, a create's reply omits the sharing profile and the reply to an empty list shows the old one. */
function groupReply(exchange: Exchange, { seen, ...started }: Written<SeenGroup>, sent: string[] = []): Reply {
    const consumers = started.created || sent.length === 0 ? seen.state.consumers : sent;
    return accepted(exchange, started, groupShape(exchange, { ...seen, state: { ...seen.state, consumers } }));
}

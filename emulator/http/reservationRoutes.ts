import { z } from "zod";
import { withoutUndefined } from "../../provider/json";
import { GROUPS, reservationShape, upToNewestVersion } from "./computeShapes";
import { accepted, deletion } from "./operationRoutes";
import { bodyOf, get, list, route, type Route } from "./route";

const RESERVATIONS = `${GROUPS}/:group/capacityReservations`;
const RESERVATION = `${RESERVATIONS}/:reservation`;

const tags = z.record(z.string(), z.string());
const sku = z.object({ name: z.string(), capacity: z.number() });
const schedule = z.object({ start: z.string(), end: z.string().optional(), minimumCommitmentDays: z.int().optional() });
const putBody = z.object({
    location: z.string(),
    sku,
    zones: z.array(z.string()).max(1).default([]),
    tags: tags.default({}),
    properties: z.object({ scheduleProfile: schedule.optional() }).optional(),
});
const patchBody = z.object({ sku: sku.partial().optional(), tags: tags.optional() });

export const reservationRoutes: Route[] = upToNewestVersion([
    get(RESERVATION, async (exchange) => reservationShape(exchange, await exchange.arm.getReservation(exchange.id))),
    route("PUT", RESERVATION, async (exchange) => {
        const { location, sku, zones, tags, properties } = bodyOf(exchange, putBody);
        const body = withoutUndefined({
            location,
            sku: sku.name,
            capacity: sku.capacity,
            tags,
            zone: zones[0],
            schedule: properties?.scheduleProfile,
        });
        const written = await exchange.arm.putReservation(exchange.id, body);
        return accepted(exchange, written, reservationShape(exchange, written.seen));
    }),
    route("PATCH", RESERVATION, async (exchange) => {
        const { sku, tags } = bodyOf(exchange, patchBody);
        const body = withoutUndefined({ capacity: sku?.capacity, sku: sku?.name, tags });
        const written = await exchange.arm.patchReservation(exchange.id, body);
        return accepted(exchange, written, reservationShape(exchange, written.seen));
    }),
    route("DELETE", RESERVATION, async (exchange) =>
        deletion(exchange, await exchange.arm.deleteReservation(exchange.id)),
    ),
    list(
        RESERVATIONS,
        ({ arm, id }) => arm.listReservations(id.slice(0, id.lastIndexOf("/"))),
        (seen, exchange) => reservationShape(exchange, seen, true),
    ),
]);

import { z } from "zod";
import { AzureError } from "../../provider/azure/port";
import { eventRequest, metadataFault, type MetadataFault, type ScheduledEvents } from "../model/scheduledEvents";
import { control } from "./controlRoutes";
import { bodyOf, type Exchange, route, type Route } from "./route";

const approval = z.object({ StartRequests: z.array(z.object({ EventId: z.string() })).min(1) });
const instance = z.strictObject({ name: z.string().min(1) });

/** Under `/rehearse/Preempt`, asking for the VM's name, as a drainer does once at its start, raises that event. */
const BASE = "{/rehearse/:type}/metadata";
const REHEARSAL_NOTICE_SECONDS = 30;

function metadata(
    on: MetadataFault["on"],
    method: Route["method"],
    path: string,
    answer: (events: ScheduledEvents, exchange: Exchange) => unknown,
): Route {
    return route(method, `${BASE}/${path}`, async (exchange) => {
        const { headers, emulator } = exchange;
        if (headers.metadata !== "true" || headers["x-forwarded-for"]) {
            return { status: 400, body: { error: "Bad request. Required metadata header not specified" } };
        }
        const fault = await emulator.scheduledEvents.admit(on);
        switch (fault?.effect) {
            case "error":
                return { status: fault.status, body: { error: "An emulated fault." } };
            case "empty":
                return {};
            case "malformed":
                return { body: "Service is starting" };
            case "drop":
                throw new AzureError(0, "ECONNRESET", "The connection was reset.");
            default:
                return { body: answer(emulator.scheduledEvents, exchange) };
        }
    });
}

/** The instance metadata service. It is not ARM, so the gate's log, faults and throttling do not apply. */
export const metadataRoutes: Route[] = [
    metadata("instance", "GET", "instance", (events, { param }) => {
        if (param("type")) events.schedule({ type: param("type"), noticeSeconds: REHEARSAL_NOTICE_SECONDS });
        return { compute: { name: events.vmName, priority: "Spot", evictionPolicy: "Delete" } };
    }),
    metadata("events", "GET", "scheduledevents", (events) => events.document()),
    metadata("acknowledge", "POST", "scheduledevents", (events, exchange) => {
        for (const { EventId } of bodyOf(exchange, approval).StartRequests) events.acknowledge(EventId);
    }),

    control("POST", "events", (exchange) => ({
        id: exchange.emulator.scheduledEvents.schedule(bodyOf(exchange, eventRequest)),
    })),
    control("GET", "events", ({ emulator: { scheduledEvents } }) => ({
        ...scheduledEvents.document(),
        acknowledged: scheduledEvents.acknowledged,
    })),
    control("DELETE", "events", ({ emulator }) => emulator.scheduledEvents.remove()),
    control("POST", "events/vm", (exchange) => {
        exchange.emulator.scheduledEvents.vmName = bodyOf(exchange, instance).name;
    }),
    control("POST", "events/faults", (exchange) =>
        exchange.emulator.scheduledEvents.addFault(bodyOf(exchange, metadataFault)),
    ),
    control("DELETE", "events/faults", ({ emulator }) => emulator.scheduledEvents.clearFaults()),
];

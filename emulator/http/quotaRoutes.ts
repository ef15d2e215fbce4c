import { z } from "zod";
import { sameName } from "../../provider/azure/ids";
import { AzureError, REGIONAL_QUOTA, type NewSupportCase } from "../../provider/azure/port";
import type { FiledRequest } from "../model/quotaService";
import * as calls from "../quotaCalls";
import { apiVersionOf, bodyOf, type Exchange, list, route, type Route } from "./route";

const QUOTA = calls.quotaScope(":subscription", ":location");
const SUPPORT = "/subscriptions/:subscription/providers/Microsoft.Support";

const STATES = { pending: "InProgress", approved: "Succeeded", denied: "Failed" } as const;

const quotaBody = z.object({
    properties: z.object({ limit: z.object({ limitObjectType: z.literal("LimitValue"), value: z.int().min(0) }) }),
});

const text = z.string().min(1);

const ticketBody = z.object({
    properties: z.object({
        ...{ serviceId: text, problemClassificationId: text, title: text, description: text },
        severity: z.enum(["minimal", "moderate", "critical"]),
        advancedDiagnosticConsent: z.enum(["Yes", "No"]),
        contactDetails: z.object({
            ...{ firstName: text, lastName: text, primaryEmailAddress: text, preferredContactMethod: text },
            ...{ country: text, preferredTimeZone: text, preferredSupportLanguage: text },
        }),
        quotaTicketDetails: z.object({ quotaChangeRequests: z.tuple([z.object({ region: text, payload: text })]) }),
    }),
});

export const quotaRoutes: Route[] = [
    list(
        `${QUOTA}/quotaRequests`,
        ({ arm, param }) => calls.listQuotaRequests(arm, param("subscription"), param("location")),
        requestShape,
    ),
    route("PUT", `${QUOTA}/quotas/:name`, async (exchange) => {
        const { arm, param } = exchange;
        const limit = bodyOf(exchange, quotaBody).properties.limit.value;
        const ask = { location: param("location"), name: param("name"), limit };
        const request = await calls.requestQuota(arm, param("subscription"), ask);
        const scope = calls.quotaScope(request.subscriptionId, request.location);
        const link = linkTo(exchange, `${scope}/operationsStatus/${request.id}`);
        const properties = { ...askedShape(request), properties: {}, isQuotaApplicable: true };
        return {
            status: 202,
            headers: { "azure-asyncoperation": link, location: link, "operation-location": link },
            body: { properties, id: idOf(request), type: "Microsoft.Quota/Quotas", name: request.id },
        };
    }),
    route("GET", `${SUPPORT}/supportTickets/:name`, async ({ arm, param, id }) => {
        const { number, open, severity } = await calls.getSupportCase(arm, param("subscription"), param("name"));
        const properties = { supportTicketId: number, status: open ? "Open" : "Closed", severity };
        return { body: { id, name: param("name"), type: "Microsoft.Support/supportTickets", properties } };
    }),
    route("PUT", `${SUPPORT}/supportTickets/:name`, async (exchange) => {
        const { arm, param } = exchange;
        const path = await calls.putSupportCase(arm, param("subscription"), param("name"), caseIn(exchange));
        return { status: 202, headers: { "azure-asyncoperation": linkTo(exchange, path) } };
    }),
    route("GET", `${SUPPORT}/operationsStatus/:name`, async ({ arm, param }) => {
        const { status, error } = await calls.pollSupportCase(arm, param("subscription"), param("name"));
        return { body: { status, error: error && { code: error.code, message: error.message } } };
    }),
];

function linkTo(exchange: Exchange, path: string): string {
    return `${exchange.url.origin}${path}?api-version=${encodeURIComponent(apiVersionOf(exchange))}`;
}

function caseIn(exchange: Exchange): NewSupportCase {
    const { severity, contactDetails: contact, quotaTicketDetails } = bodyOf(exchange, ticketBody).properties;
    const [{ region, payload }] = quotaTicketDetails.quotaChangeRequests;
    const asked = bodyOf({ ...exchange, body: payload }, z.object({ VMFamily: text, NewLimit: z.int() }));
    if (contact.country.length !== 3)
        throw new AzureError(400, "InvalidParameterValue", "The country must be an ISO 3166-1 alpha-3 code.");
    return {
        ...{ location: region, name: quotaOfSeries(exchange, asked.VMFamily), limit: asked.NewLimit, severity },
        contact: {
            firstName: contact.firstName,
            lastName: contact.lastName,
            email: contact.primaryEmailAddress,
            country: contact.country,
            timeZone: contact.preferredTimeZone,
            language: contact.preferredSupportLanguage,
        },
    };
}

/** Only the documented spellings are taken. */
function quotaOfSeries({ arm }: Exchange, series: string): string {
    if (series === "*") return REGIONAL_QUOTA;
    const stem = /^(.+) Series$/.exec(series)?.[1];
    const size = arm.model.catalogue
        .sizes()
        .find(({ family }) => sameName(family.replaceAll(" ", ""), `standard${stem}Family`));
    if (size) return size.family;
    throw new AzureError(400, "InvalidParameterValue", `'${series}' is not the name of a series.`);
}

function idOf({ subscriptionId, location, id }: FiledRequest): string {
    return `${calls.quotaScope(subscriptionId, location)}/quotaRequests/${id}`;
}

/** A quota's name comes back in upper case. */
function askedShape({ name, limit, state }: FiledRequest): object {
    return {
        limit: { limitObjectType: "LimitValue", limitType: "Independent", value: limit },
        name: { value: name.toUpperCase() },
        provisioningState: STATES[state],
    };
}

function requestShape(request: FiledRequest): object {
    const { id, state, code, submittedAt } = request;
    const message = { pending: "Request processing.", approved: "Request completed.", denied: "Request failed." }[
        state
    ];
    const properties = {
        error: code && { code, message },
        message,
        provisioningState: STATES[state],
        requestSubmitTime: new Date(submittedAt).toISOString().replace(".000", ""),
        value: [{ ...askedShape(request), message, subRequestId: id }],
    };
    return { properties, id: idOf(request), type: "Microsoft.Quota/QuotaRequests", name: id };
}

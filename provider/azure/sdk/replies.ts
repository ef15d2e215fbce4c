import { STATUS_CODES } from "node:http";
import type { PipelineResponse } from "@azure/core-rest-pipeline";
import { z } from "zod";
import { parsed, withoutUndefined } from "../../json";
import { AzureError, type Call } from "../port";

/** Azure leaves an empty list out, or sends null. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
    return z
        .array(item)
        .nullish()
        .transform((items) => items ?? []);
}

/** A reply that lacks what we rely on is a failed read, never a zero or an empty list. */
export function readBody<T>(reply: PipelineResponse, shape: z.ZodType<T>): T {
    const json = jsonIn(reply);
    if (json === undefined) throw unreadable("it is not JSON");
    const result = shape.safeParse(json);
    if (result.success) return result.data;
    throw unreadable(`${result.error.issues[0]?.path.join(".") || "its body"} is missing or malformed`);
}

/** A success with no body is Azure's way for a delete. A page of HTML is somebody else's. */
export function requireEmptyOrJson(reply: PipelineResponse): void {
    if (reply.bodyAsText?.trim() && jsonIn(reply) === undefined) throw unreadable("it is not JSON");
}

/** The error has status 0, since an unreadable reply shows no more than a missing one. */
export function unreadable(why: string): AzureError {
    return new AzureError(0, "UnreadableReply", `Azure's reply could not be read: ${why}.`);
}

const TEXT = z.string().optional().catch(undefined);

const FAULT = z
    .object({
        code: TEXT,
        message: TEXT,
        details: z.array(z.unknown()).catch([]),
        innererror: z.unknown().optional(),
    })
    .catch({ details: [] });
type Fault = z.infer<typeof FAULT>;

const ENVELOPE = z.object({ error: z.looseObject({}) });

/** Azure's error usually comes wrapped in `error`, Compute's 429 can come bare, and a gateway sends HTML. */
export function refusalIn(reply: PipelineResponse): AzureError {
    const json = jsonIn(reply);
    const wrapped = ENVELOPE.safeParse(json).data?.error;
    if (reply.status === 404 && !FAULT.parse(wrapped).code) {
        return unreadable("it is a 404 without Azure's error body, such as a proxy sends");
    }
    return errorFrom(reply, wrapped ?? json, {
        code: reply.headers.get("x-ms-error-code") ?? `Http${reply.status}`,
        message: `Azure answered ${reply.status} ${STATUS_CODES[reply.status] ?? ""}`.trim(),
    });
}

export function errorFrom(
    reply: PipelineResponse,
    body: unknown,
    otherwise: { code: string; message: string },
): AzureError {
    const fault = FAULT.parse(body);
    const { code, message = "" } = fault;
    const details = faultsUnder(fault);
    const detailCodes = details.flatMap((detail) => detail.code ?? []);
    // The outer message often says no more than "see the details".
    const news = details.filter((detail) => !message.includes(detail.message ?? ""));
    const more = news.map((detail) => (detail.code ? `${detail.code}: ${detail.message}` : detail.message));
    const text = [message || otherwise.message, ...new Set(more)].join(" ");
    const extra = { retryAfterMs: retryAfterIn(reply), detailCodes: detailCodes.length > 0 ? detailCodes : undefined };
    return new AzureError(reply.status, code || otherwise.code, text, withoutUndefined(extra));
}

/** The details and inner errors, at any depth. */
function faultsUnder({ details, innererror }: Fault): Fault[] {
    const faults = [...details, innererror].filter(Boolean).map((inner) => FAULT.parse(inner));
    return faults.flatMap((fault) => [fault, ...faultsUnder(fault)]);
}

export function retryAfterIn({ headers }: PipelineResponse): number | undefined {
    const value = headers.get("retry-after")?.trim();
    if (!value) return undefined;
    if (/^\d+(\.\d+)?$/.test(value)) return Math.min(Number(value) * 1000, Number.MAX_SAFE_INTEGER);
    // `Date.parse` would find a year in "-5".
    if (!/\d\d:\d\d:\d\d/.test(value)) return undefined;
    // A date is measured on the sender's clock.
    const wait = Date.parse(value) - Date.parse(headers.get("date") ?? "");
    return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** Such as `Microsoft.Compute/GetOperationResource;44`. Node joins repeated headers with commas. */
export function reportRemaining({ headers }: PipelineResponse, call: Call): void {
    const buckets = headers.get("x-ms-ratelimit-remaining-resource") ?? "";
    for (const [, policy, remaining] of buckets.matchAll(/([^/,;\s]+);\s*(\d+)/g)) {
        if (policy !== undefined) call.onRemaining?.(policy, Number(remaining));
    }
}

/** Resource Graph gives the time as `hh:mm:ss`. */
export function reportQueryQuota({ headers }: PipelineResponse, call: Call): void {
    const remaining = headers.get("x-ms-user-quota-remaining")?.trim() ?? "";
    const time = /^(\d+):(\d+):(\d+)/.exec(headers.get("x-ms-user-quota-resets-after")?.trim() ?? "");
    if (!time || !/^\d+$/.test(remaining)) return;
    call.onQueryQuota?.(Number(remaining), 1000 * time.slice(1).reduce((total, part) => 60 * total + Number(part), 0));
}

/** A refusal without a request id may be a proxy's, with the proxy's time. */
export function reportTime({ status, headers }: PipelineResponse, call: Call): void {
    const time = Date.parse(headers.get("date") ?? "");
    if (!Number.isNaN(time) && (status < 300 || headers.has("x-ms-request-id"))) call.onTime?.(time);
}

function jsonIn(reply: PipelineResponse): unknown {
    return parsed(reply.bodyAsText?.trim() ?? "");
}

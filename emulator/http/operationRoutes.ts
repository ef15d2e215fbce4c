import { createHash } from "node:crypto";
import { AzureError } from "../../provider/azure/port";
import { operationPath } from "../arm";
import type { OperationRecord, Started } from "../model/operations";
import { apiVersionOf, azureTime, type Exchange, type Reply, route, type Route } from "./route";

export const operationRoutes: Route[] = [
    route(
        "GET",
        "/subscriptions/:subscription/providers/Microsoft.Compute/locations/:location/operations/:name",
        async ({ arm, url, param }) => {
            if (!url.search.endsWith(signature(param("name")))) {
                throw new AzureError(400, "BadRequest", "The URL of an operation must be replayed untouched.");
            }
            const operation = await arm.pollOperation(param("subscription"), param("name"));
            return url.searchParams.has("monitor") ? statusInCode(operation, url) : statusInBody(operation);
        },
    ),
];

/** Only a delete has `Location` as well. */
function pollingHeaders(exchange: Exchange, operation: OperationRecord, withLocation = false): Reply["headers"] {
    const link = (monitor: string): string =>
        `${exchange.url.origin}${operationPath(operation)}?p=${operation.name}${monitor}` +
        `&api-version=${encodeURIComponent(apiVersionOf(exchange))}${signature(operation.name)}`;
    return {
        "azure-asyncnotification": "Enabled",
        "azure-asyncoperation": link(""),
        ...(withLocation && { location: link("&monitor=true") }),
    };
}

/** A resize answers 200, and already shows the new capacity, while it is still running. */
export function accepted(exchange: Exchange, { operation, created }: Started, body: object): Reply {
    return { status: created ? 201 : 200, headers: pollingHeaders(exchange, operation), body };
}

export function deletion(exchange: Exchange, written: Started | undefined): Reply {
    return written ? { status: 202, headers: pollingHeaders(exchange, written.operation, true) } : { status: 204 };
}

/** Azure's poll URLs carry a certificate and a signature, and are over 3,000 characters long. */
function signature(name: string): string {
    const part = (key: string, outputLength: number): string =>
        `&${key}=${createHash("shake256", { outputLength })
            .update(key + name)
            .digest("base64url")}`;
    return part("t", 12) + part("c", 1900) + part("s", 256) + part("h", 32);
}

function statusInBody({ name, status, startedAt, endedAt, error }: OperationRecord): Reply {
    const end = endedAt !== undefined && {
        endTime: azureTime(endedAt),
        error: error && { code: error.code, message: error.message },
    };
    return { body: { startTime: azureTime(startedAt), ...end, status, name } };
}

function statusInCode({ status, error }: OperationRecord, url: URL): Reply {
    if (status === "InProgress") return { status: 202, headers: { location: url.href } };
    if (error) throw new AzureError(409, error.code, error.message);
    return {};
}

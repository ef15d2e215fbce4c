import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { match } from "path-to-regexp";
import { AzureError } from "../../provider/azure/port";
import { SECOND } from "../../provider/runtime/clock";
import { Arm } from "../arm";
import type { EmulatedAzure } from "../emulatedAzure";
import type { Gate } from "../gate/gate";
import { ReplyOverride } from "../gate/givenReply";
import type { Channel } from "../gate/request";
import type { Exchange, Reply } from "./route";
import { ROUTES } from "./routes";

export interface Listening {
    /** The value for `CAPACITY_BUFFER_ENDPOINT`. */
    url: string;
    /** Also ends the requests that are still open. */
    close(): Promise<void>;
}

const LOOPBACK = "127.0.0.1";
/** ARM's limit across all identities is this many times that of one. */
const GLOBAL_FACTOR = 15;
/** ARM's limit on a request. */
const MOST_BYTES = 4 * 2 ** 20;
const TABLE = ROUTES.map((route) => ({ route, matches: match<Record<string, string>>(route.path, { decode: false }) }));

export async function serve(emulator: EmulatedAzure, gate: Gate, port: number): Promise<Listening> {
    const server = createServer((request, response) => void answer(emulator, gate, request, response));
    // An idle connection that the server closes can race a client's next request, which would look like a fault.
    server.keepAliveTimeout = 0;
    await once(server.listen(port, LOOPBACK), "listening");
    return {
        url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
        close: () =>
            new Promise((resolve) => {
                server.close(() => resolve());
                server.closeAllConnections();
            }),
    };
}

async function answer(
    emulator: EmulatedAzure,
    gate: Gate,
    request: IncomingMessage,
    response: ServerResponse,
): Promise<void> {
    const date = (): string => new Date(gate.model.clock.now()).toUTCString();
    let reply: Reply;
    try {
        const url = new URL(`http://${LOOPBACK}:${request.socket.localPort}${request.url}`);
        const channel = channelOf(response);
        const arm = new Arm(gate, channel);
        const { method, headers } = request;
        reply = await dispatch(method, { emulator, arm, channel, url, headers, body: await textOf(request) });
    } catch (error) {
        if (error instanceof ReplyOverride) {
            const { status, headers, text } = error.reply;
            return void response.writeHead(status, { date: date(), ...headers }).end(text);
        }
        if (error instanceof AzureError && error.status === 0) return void response.destroy();
        reply = refusal(error);
    }
    const body = reply.body === undefined ? "" : JSON.stringify(reply.body);
    response.writeHead(reply.status ?? 200, {
        date: date(),
        "x-ms-request-id": randomUUID(),
        "content-length": Buffer.byteLength(body),
        ...(body && { "content-type": "application/json; charset=utf-8" }),
        ...reply.headers,
    });
    response.end(body);
}

/** What is past the limit is read and dropped, so that the caller gets to read the refusal. */
async function textOf(request: IncomingMessage): Promise<string> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of request as AsyncIterable<Buffer>) {
        if ((bytes += chunk.length) <= MOST_BYTES) chunks.push(chunk);
    }
    if (bytes > MOST_BYTES)
        throw new AzureError(413, "RequestEntityTooLarge", "The request content is larger than the limit of 4 MB.");
    return new TextDecoder().decode(Buffer.concat(chunks));
}

function dispatch(method: string | undefined, exchange: Omit<Exchange, "id" | "param">): Reply | Promise<Reply> {
    const id = decodedPath(exchange.url);
    for (const { route, matches } of TABLE) {
        const found = route.method === method && matches(id);
        if (!found) continue;
        if (!route.unversioned && !exchange.url.searchParams.has("api-version")) {
            const message = "The api-version query parameter (?api-version=) is required for all requests.";
            throw new AzureError(400, "MissingApiVersionParameter", message);
        }
        return route.serve({ ...exchange, id, param: (name) => found.params[name] ?? "" });
    }
    // Not a 404, which a client would take for a resource that is missing.
    throw new AzureError(501, "NotImplemented", `The emulator does not serve ${method} ${id}.`);
}

function decodedPath({ pathname }: URL): string {
    try {
        return decodeURIComponent(pathname).replace(/^\/+/, "/").replace(/\/$/, "");
    } catch {
        throw new AzureError(400, "InvalidRequestUri", `The path '${pathname}' is not validly encoded.`);
    }
}

/** A caller that hangs up aborts its request, and what is left in the buckets goes into the reply's headers. */
function channelOf(response: ServerResponse): Channel {
    const caller = new AbortController();
    response.once("close", () => response.writableEnded || caller.abort());
    return {
        signal: caller.signal,
        onRemaining(policy, remaining) {
            response.appendHeader("x-ms-ratelimit-remaining-resource", `Microsoft.Compute/${policy};${remaining}`);
        },
        onQueryQuota(remaining, resetsAfterMs) {
            response.setHeader("x-ms-user-quota-remaining", remaining);
            // Cut to whole seconds, so a caller that waits exactly this long is early.
            response.setHeader("x-ms-user-quota-resets-after", new Date(resetsAfterMs).toISOString().slice(11, 19));
        },
        onArmRemaining({ name, size }, remaining) {
            response.setHeader(`x-ms-ratelimit-remaining-subscription-${name}`, remaining);
            response.setHeader(
                `x-ms-ratelimit-remaining-subscription-global-${name}`,
                size * GLOBAL_FACTOR - (size - remaining),
            );
        },
    };
}

function refusal(error: unknown): Reply {
    const { status, code, message, extra } =
        error instanceof AzureError ? error : new AzureError(500, "EmulatorFault", String(error));
    const details = extra.detailCodes?.map((detail) => ({ code: detail, message }));
    const { retryAfterMs } = extra;
    return {
        status,
        headers: retryAfterMs === undefined ? {} : { "retry-after": String(Math.ceil(retryAfterMs / SECOND)) },
        body: { error: { code, message, details } },
    };
}

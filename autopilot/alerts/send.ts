import { createEmptyPipeline, createHttpHeaders, createPipelineRequest, proxyPolicy } from "@azure/core-rest-pipeline";
import { unescape } from "node:querystring";
import type { Readable } from "node:stream";
import { AzureError } from "../../provider/azure/port";
import { connectionFailure, networkClient, requireReadableProxy } from "../../provider/azure/sdk/network";

const TIMEOUT_MS = 10_000;

/** Sends once and gives the status. The pipeline has no policy that would log the address or follow a redirect. */
export async function send(method: "POST" | "PUT", url: URL, contentType: string, body: string): Promise<number> {
    requireReadableProxy();
    const pipeline = createEmptyPipeline();
    pipeline.addPolicy(proxyPolicy());
    const headers = createHttpHeaders({ "content-type": contentType, "user-agent": "pulumi-capacity-buffer" });
    if (url.username || url.password) {
        const login = `${unescape(url.username)}:${unescape(url.password)}`;
        headers.set("authorization", `Basic ${Buffer.from(login).toString("base64")}`);
    }
    const request = createPipelineRequest({
        method,
        url: `${url.origin}${url.pathname}${url.search}`,
        headers,
        body,
        timeout: TIMEOUT_MS,
        allowInsecureConnection: url.protocol === "http:",
        // The reply's body is not waited for.
        streamResponseStatusCodes: new Set([Infinity]),
        // The SDK hands an IPv6 address to Node in its brackets, where it does not resolve.
        requestOverrides: { hostname: url.hostname.replace(/^\[|\]$/g, "") },
    });
    const reply = await pipeline.sendRequest(networkClient(), request).catch((error: Error) => {
        if (error instanceof AzureError) throw error;
        if (error.name === "AbortError") throw new Error(`It did not answer in ${TIMEOUT_MS / 1000} s.`);
        throw new Error(`It did not answer: ${connectionFailure(error)}`);
    });
    (reply.readableStreamBody as Readable | undefined)?.destroy();
    return reply.status;
}

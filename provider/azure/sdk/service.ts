import { createHttpHeaders, createPipelineRequest } from "@azure/core-rest-pipeline";
import type { HttpMethods, Pipeline, PipelinePolicy, PipelineResponse } from "@azure/core-rest-pipeline";
import { z } from "zod";
import { isLoopback } from "../endpoint";
import { AzureError, type Call } from "../port";
import { connectionFailure, networkClient, requireReadableProxy } from "./network";
import { readBody, refusalIn, reportQueryQuota, reportRemaining, reportTime, unreadable } from "./replies";

export interface ServiceRequest {
    method: HttpMethods;
    /** From {@link pathOf}, or a link that the service gave, which is replayed untouched. */
    url: string;
    body?: object;
}

export interface ServiceOptions {
    /** Where requests go. */
    origin: string;
    /** The service's own origin, where an override stands in for it. Its links still name that one. */
    standsFor?: string;
    /** Called by the first request, so that an unreadable proxy variable fails like any other request. */
    pipeline: () => Pipeline | Promise<Pipeline>;
    /** For one request, from sign-in to the last byte of the reply. */
    timeoutMs?: number;
}

const PAGE = z.object({ value: z.array(z.unknown()), nextLink: z.string().nullish() });

/** One Azure host, for any number of subscriptions. A request is sent once, and every failure is an AzureError. */
export class Service {
    private http = networkClient();
    private pipeline?: Promise<Pipeline>;

    constructor(private readonly options: ServiceOptions) {}

    /** The policy sees each request as it is sent, and each reply before it is read. */
    observeWith(policy: PipelinePolicy): void {
        const { http } = this;
        this.http = { sendRequest: (request) => policy.sendRequest(request, (sent) => http.sendRequest(sent)) };
    }

    /** Resolves for a 2xx reply only. */
    async send(request: ServiceRequest, call: Call): Promise<PipelineResponse> {
        const reply = await this.exchange(request, call);
        reportRemaining(reply, call);
        reportQueryQuota(reply, call);
        reportTime(reply, call);
        if (reply.status >= 300) throw refusalIn(reply);
        return reply;
    }

    async get<T>(url: string, shape: z.ZodType<T>, call: Call): Promise<T> {
        return readBody(await this.send({ method: "GET", url }, call), shape);
    }

    /** Every page of an ARM list. It fails as a whole, so that a part is never taken for all there is. */
    async list<T>(url: string, item: z.ZodType<T>, call: Call): Promise<T[]> {
        const shape = PAGE.extend({ value: z.array(item) });
        const pages = new Map<string, T[]>();
        let next: string | null | undefined = url;
        while (next) {
            if (pages.has(next)) throw unreadable("its pages link back to an earlier page");
            const page: z.infer<typeof shape> = await this.get(next, shape, call).catch((error: AzureError) => {
                // The first page showed that the list exists.
                throw pages.size > 0 && error.status === 404 ? unreadable("one of its pages is missing") : error;
            });
            pages.set(next, page.value);
            next = page.nextLink;
        }
        return [...pages.values()].flat();
    }

    private async createPipeline(): Promise<Pipeline> {
        requireReadableProxy();
        const pipeline = await this.options.pipeline();
        // Retries run above the port, on its clock. A redirect would repeat a write.
        pipeline.removePolicy({ phase: "Retry" });
        pipeline.removePolicy({ name: "redirectPolicy" });
        return pipeline;
    }

    private async exchange({ method, url, body }: ServiceRequest, call: Call): Promise<PipelineResponse> {
        const { timeoutMs = 60_000 } = this.options;
        const pipeline = await (this.pipeline ??= this.createPipeline());
        const target = this.resolve(url);
        // The pipeline's own timeout covers neither sign-in nor the body.
        const timeout = new AbortController();
        const timer = setTimeout(() => timeout.abort(), timeoutMs);
        const signal = AbortSignal.any([call.signal, timeout.signal]);
        const request = createPipelineRequest({
            method,
            url: target.href,
            headers: createHttpHeaders({
                accept: "application/json",
                ...(body && { "content-type": "application/json" }),
            }),
            body: body && JSON.stringify(body),
            abortSignal: signal,
            allowInsecureConnection: isLoopback(target),
            // The SDK hands an IPv6 address to Node in its brackets, where it does not resolve.
            requestOverrides: { hostname: target.hostname.replace(/^\[|\]$/g, "") },
        });
        try {
            return await untilAborted(signal, () => pipeline.sendRequest(this.http, request));
        } catch (error) {
            if (error instanceof AzureError) throw error;
            if (call.signal.aborted) throw new AzureError(0, "Aborted", "The run ended before Azure replied.");
            if (signal.aborted) throw new AzureError(0, "Timeout", `Azure did not reply in ${timeoutMs / 1000} s.`);
            throw new AzureError(
                0,
                "NoReply",
                `The connection to ${target.hostname} failed: ${connectionFailure(error)}`,
            );
        } finally {
            clearTimeout(timer);
        }
    }

    /** The token goes with every request, so no link may lead to another origin. */
    private resolve(link: string): URL {
        const { origin, standsFor } = this.options;
        if (!URL.canParse(link, origin)) throw unreadable("it holds a link that is not a URL");
        const url = new URL(link, origin);
        if (url.origin !== origin && url.origin !== standsFor) {
            throw new AzureError(0, "ForeignLink", `Azure's reply links to ${url.origin}, which was not followed.`);
        }
        return new URL(`${origin}${url.pathname}${url.search}`);
    }
}

/** The path and query for an ARM id. Names can hold spaces and letters outside ASCII. */
export function pathOf(id: string, apiVersion: string, query: Record<string, string> = {}): string {
    const path = id.split("/").filter(Boolean).map(encodeURIComponent).join("/");
    const parameters = Object.entries({ "api-version": apiVersion, ...query });
    return `/${path}?${parameters.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&")}`;
}

/** A request that waits for a token which others share has nothing of its own to cancel. */
function untilAborted<T>(signal: AbortSignal, start: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
        const stop = (): void => reject(new Error("aborted"));
        signal.addEventListener("abort", stop);
        void start()
            .then(resolve, reject)
            .finally(() => signal.removeEventListener("abort", stop));
    });
}

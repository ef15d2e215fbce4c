import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import { AzureError } from "../../provider/azure/port";
import { parsed } from "../../provider/json";
import type { Arm } from "../arm";
import type { EmulatedAzure } from "../emulatedAzure";
import type { Channel } from "../gate/request";

export interface Exchange {
    emulator: EmulatedAzure;
    arm: Arm;
    channel: Channel;
    /** With the emulator's own origin. */
    url: URL;
    /** The decoded path, which for a resource is its id. */
    id: string;
    param: (name: string) => string;
    headers: IncomingHttpHeaders;
    body: string;
}

export interface Reply {
    /** @default 200 */
    status?: number;
    headers?: Record<string, string>;
    body?: unknown;
}

export interface Route {
    method: "GET" | "HEAD" | "PUT" | "PATCH" | "POST" | "DELETE";
    /** A path-to-regexp pattern, matched without regard to letter case. */
    path: string;
    /** ARM's routes refuse a request without `api-version`. */
    unversioned?: boolean;
    serve: (exchange: Exchange) => Reply | Promise<Reply>;
}

export function route(method: Route["method"], path: string, serve: Route["serve"]): Route {
    return { method, path, serve };
}

/** A GET that answers 200 with this body. */
export function get(path: string, read: (exchange: Exchange) => Promise<object>): Route {
    return route("GET", path, async (exchange) => ({ body: await read(exchange) }));
}

export function bodyOf<T>({ body }: Exchange, shape: z.ZodType<T>): T {
    const invalid = (why: string): AzureError =>
        new AzureError(400, "InvalidRequestContent", `The request content ${why}`);
    const json = parsed(body);
    if (json === undefined) throw invalid("is not JSON.");
    const result = shape.safeParse(json);
    if (result.success) return result.data;
    throw invalid(`is invalid. ${z.prettifyError(result.error)}`);
}

export function apiVersionOf({ url }: Exchange): string {
    return url.searchParams.get("api-version") ?? "";
}

/**
 * A GET of one page of a list, with the `nextLink` that leads to the following one.
 * @param end The `nextLink` of the last page.
 */
export function list<Item>(
    path: string,
    read: (exchange: Exchange) => Promise<Item[]>,
    render: (item: Item, exchange: Exchange) => unknown,
    end?: null,
): Route {
    return get(path, async (exchange) => {
        const token = exchange.url.searchParams.get("$skiptoken") ?? "0";
        if (!/^\d+$/.test(token)) throw new AzureError(400, "InvalidParameter", "The $skiptoken is invalid.");
        const { items, link } = pageOf(exchange, await read(exchange), "$skiptoken");
        return { value: items.map((item) => render(item, exchange)), nextLink: link ?? end };
    });
}

/** @param parameter The one in the URL that says where the page starts. */
export function pageOf<Item>({ url, arm }: Exchange, all: Item[], parameter: string): { items: Item[]; link?: string } {
    const from = Number(url.searchParams.get(parameter) ?? 0);
    const end = from + arm.model.switches.pageSize;
    const next = new URL(url);
    next.searchParams.set(parameter, String(end));
    return { items: all.slice(from, end), link: end < all.length ? next.href : undefined };
}

/** Azure leaves an empty list out. */
export function unlessEmpty<Item>(items: readonly Item[]): readonly Item[] | undefined {
    return items.length > 0 ? items : undefined;
}

/** Seven fraction digits and a numeric offset. */
export function azureTime(time: number): string {
    return new Date(time).toISOString().replace("Z", "0000+00:00");
}

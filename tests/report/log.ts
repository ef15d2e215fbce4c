import { parse as parseCsv } from "csv-parse/sync";
import { parse as parseHtml } from "parse5";
import { figuresOf } from "../../operations/report/figures";
import { reportText } from "../../cli/commands/report";
import { HOUR } from "../../provider/runtime/clock";
import { SKU } from "../buffer/world";

/** Log entries at so many hours after the start, and the report of them as a browser and a spreadsheet read it. */

const START = Date.parse("2027-03-01T00:00:00Z");

export const hour = (hours: number) => START + hours * HOUR;

export const entry = (kind: string, hours: number, fields: any) => ({
    ...{ v: 1, kind, atUtc: new Date(hour(hours)).toISOString(), buffer: "storage", instanceId: "one" },
    id: `${fields.instanceId ?? "one"}-${kind}`,
    ...fields,
});

export const zone = (held: number, consumed: number, more = {}) => ({
    ...{ zone: "eastus-az1", target: held, held, consumed, idle: Math.max(0, held - consumed) },
    ...more,
});

export const size = (hourlyPrice: number | undefined, zones: object[], sku = SKU) => ({ sku, hourlyPrice, zones });

export const seen = (hours: number, sizes: object[], more = {}) =>
    entry("observation", hours, { location: "eastus", sizes, ...more });

export const usage = (hours: number, consumers: object, more = {}) =>
    entry("usage", hours, { sku: SKU, consumers, ...more });

export function reportOf(entries: any, until: number, more: any = {}) {
    const window = { from: hour(more.since ?? -1000), to: hour(until) };
    return reportOn([{ stack: more.stack ?? "prod", snapshots: more.snapshots ?? [], entries }], { window, ...more });
}

export async function reportOn(logs: any[], options: any) {
    const figures = await figuresOf(logs, options);
    const html = reportText(figures, "html");
    const lines: any[] = parseCsv(reportText(figures, "csv"), { bom: true, columns: true });
    return { ...pageIn(html), html, lines, json: JSON.parse(reportText(figures, "json")) };
}

export const brief = (lines) => lines.map((l) => [l.line, l.subscription, l.instance_hours, l.cost_usd].join(" "));
export const centsIn = (lines) => lines.reduce((sum, line) => sum + (Math.round(100 * line.cost_usd) || 0), 0);
export const centsOf = (figure) => Math.round(100 * Number(figure.replace(/[^\d.]/g, "")));

export function pageIn(html: string) {
    const below = (node: any): any[] => [node, ...(node.childNodes ?? []).flatMap(below)];
    const textOf = (node: any) =>
        below(node)
            .flatMap((one) => one.value?.trim() || [])
            .join(" ");
    const elements = below(parseHtml(html)).filter((node) => node.tagName);
    const all = (tag: string) => elements.filter((node) => node.tagName === tag);
    return {
        elements,
        text: textOf(all("body")[0]),
        rows: all("tr").map((row) => row.childNodes.map(textOf).join(" | ")),
        /** Total, in use, idle, and target met. */
        headlines: all("dl")[0].childNodes.map((tile: any) => textOf(tile.childNodes[1])),
    };
}

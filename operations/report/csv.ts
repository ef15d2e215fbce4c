import { stringify } from "csv-stringify/sync";
import { plainText } from "../plainText";
import type { Labels } from "./account";
import { hasUnknownUser } from "./charges";
import { emulationIn, type Figures, locationOf, loggedIn, tagsOf } from "./figures";
import { inUtc, roundedHours } from "./json";
import type { Span } from "./timeline";

/** Spreadsheets refer to columns by position, so a new one goes last. */
const COLUMNS = [
    ...["from_utc", "to_utc", "stack", "buffer", "location", "size", "line", "subscription"],
    ...["instance_hours", "hourly_price_usd", "cost_usd", "emulated", "tags"],
    ...["team", "allocated_by", "basis"],
];

const UNKNOWN = "unknown";

/** It has no line for the total, so that a column can be summed or pivoted as it is. */
export function renderCsv(figures: Figures): string {
    const about = (stack: string, span: Span, labels: Partial<Labels>): object => {
        const { fromUtc, toUtc } = inUtc(span);
        const emulated = emulationIn(figures, stack, labels);
        return {
            ...{ from_utc: fromUtc, to_utc: toUtc, stack, basis: "estimated" },
            emulated: emulated === undefined ? UNKNOWN : emulated ? "yes" : "no",
            tags: tagsOf(labels),
        };
    };
    const lines = [
        ...figures.charges.map((charge) => {
            const { buffer, account, kind, subscriptionId, team, allocatedBy, hours, hourlyPrice, cents } = charge;
            return {
                ...about(buffer.stack, loggedIn(figures, buffer.stack), charge),
                ...{ buffer: buffer.name, location: locationOf(charge), size: account.sku, line: kind },
                subscription: hasUnknownUser(charge) ? UNKNOWN : subscriptionId,
                instance_hours: roundedHours(hours),
                hourly_price_usd: hourlyPrice ?? UNKNOWN,
                cost_usd: cents === undefined ? UNKNOWN : cents / 100,
                ...{ team, allocated_by: allocatedBy },
            };
        }),
        ...figures.gaps.map((gap) => ({
            ...about(gap.stack, gap, gap),
            ...{ buffer: gap.buffer, line: "gap", instance_hours: UNKNOWN, cost_usd: UNKNOWN },
        })),
    ];
    return stringify(lines, {
        columns: COLUMNS,
        header: true,
        // Without the mark, Excel does not read the file as UTF-8.
        bom: true,
        quoted_string: true,
        escape_formulas: true,
        // A spreadsheet that trims cells would find a formula behind leading spaces.
        cast: { string: (text) => plainText(text).trim() },
    });
}

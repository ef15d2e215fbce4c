import { z } from "zod";
import { sameName } from "../../provider/azure/ids";
import { validate, type Failure } from "../../provider/declaration/declaration";
import { millis, parseDuration } from "../../provider/declaration/durations";
import { failureOf } from "../../provider/declaration/failure";
import { fields, hasUnknown, isRecord, UNKNOWN } from "../../provider/declaration/fields";
import * as v from "../../provider/declaration/values";
import { TICK } from "../../provider/protocol/runContext";
import { requireBoundedSize } from "../documentSize";
import { parseScenario } from "../scenario";
import { Refused, type Arguments } from "../simulation/simulatedStack";
import { limitsPassed } from "./limits";
import { MARKETS, type MarketShape, type Trace } from "./offers";
import { choicesIn, type Question } from "./question";

const length = v.duration.transform(millis);
const longLength = v.longDuration.transform(millis);
const isZero = (raw: unknown): boolean =>
    raw === 0 || (typeof raw === "string" && (raw.trim() === "0" || parseDuration(raw.trim()) === 0));
const offset = z.preprocess((raw) => (isZero(raw) ? undefined : raw), longLength.optional());

const namedMarket = v.oneOf(...(Object.keys(MARKETS) as (keyof typeof MARKETS)[])).transform((name) => MARKETS[name]);
const lots = fields({ meanGap: length, meanLot: v.positive, meanWait: length });
const drought = fields({ dryFor: longLength }).transform(({ dryFor }): MarketShape => ({ dryFor: [dryFor, dryFor] }));

const traceFile = fields({ trace: v.text("the path of a CSV file") });

const market = z.unknown().transform((raw, context): MarketShape | { trace: string } => {
    const kind = !isRecord(raw) ? namedMarket : "trace" in raw ? traceFile : "dryFor" in raw ? drought : lots;
    const parsed = kind.safeParse(raw);
    for (const { path, message } of parsed.error?.issues ?? []) context.addIssue({ code: "custom", path, message });
    return parsed.data ?? z.NEVER;
});

const physicalZone = v.scalar('a physical zone, such as "eastus-az1"', (text) =>
    /^[a-z0-9]+-az\d+$/i.test(text) ? text.toLowerCase() : undefined,
);

const schema = fields({
    buffer: z.unknown(),
    market,
    markets: v
        .list(
            fields({ sku: v.sku.optional(), location: v.location.optional(), zone: physicalZone.optional(), market }),
            "markets",
            200,
        )
        .optional(),
    demand: v
        .list(fields({ after: offset.optional(), sku: v.sku.optional(), running: v.count() }), "points", 10_000)
        .optional(),
    start: v.instant.optional(),
    duration: longLength.optional(),
    tick: length.optional(),
    scenario: z.unknown().optional(),
});

/** The files that the document's markets name. */
export function traceFilesIn(document: unknown): string[] {
    requireBoundedSize(document);
    const given = schema.safeParse(document).data;
    const markets = given ? [given, ...(given.markets ?? [])] : [];
    return [...new Set(markets.flatMap(({ market }) => ("trace" in market ? market.trace : [])))];
}

/**
 * Throws {@link Refused} with every problem and its path.
 * @param traces What each of {@link traceFilesIn} holds.
 */
export function readQuestion(document: unknown, traces: ReadonlyMap<string, Trace> = new Map()): Question {
    requireBoundedSize(document);
    // Pulumi's placeholder passes validation in place of any value.
    if (hasUnknown(document))
        throw new Error(`It holds ${UNKNOWN}, which stands for an unknown value. Give the value.`);
    const parsed = schema.safeParse(document);
    const failures: Failure[] = (parsed.error?.issues ?? [])
        .map((issue) => failureOf(issue, document, []))
        .map(({ property, reason }) => ({ property: property || "The file", reason }));
    const refuse = (property: string, reason: string): unknown => failures.push({ property, reason });
    if (!isRecord(document)) throw new Refused(failures);
    const validated = validate(document.buffer);
    for (const { property, reason } of "failures" in validated ? validated.failures : [])
        refuse(property ? `buffer.${property}` : "buffer", reason);
    if (!parsed.success || "failures" in validated) throw new Refused(failures);

    const { declaration } = validated;
    const given = parsed.data;
    const longestTrace = Math.max(0, ...[...traces.values()].map((trace) => trace.length));
    const { duration = Math.min(longestTrace, millis("P366D")) || millis("P7D"), tick: period = TICK.periodMs } = given;
    const declared = (property: string, sku: string | undefined): string => {
        const size = declaration.sizes.find((size) => (sku ? sameName(size.sku, sku) : declaration.sizes.length === 1));
        if (!size)
            refuse(property, `must be one of the buffer's sizes: ${declaration.sizes.map((s) => s.sku).join(", ")}.`);
        return size?.sku ?? "";
    };
    const demand = (given.demand ?? [])
        .map(({ after = 0, sku, running }, index) => ({ after, sku: declared(`demand[${index}].sku`, sku), running }))
        .sort((a, b) => a.after - b.after);
    const overrides = given.markets ?? [];
    overrides.forEach(({ sku, location }, index) => {
        const all = choicesIn(declaration);
        const there = all.filter((choice) => choice.location === (location ?? choice.location));
        const listed = (names: string[]): string => [...new Set(names)].join(", ");
        if (location && there.length === 0)
            refuse(
                `markets[${index}].location`,
                `must be one of the buffer's regions: ${listed(all.map((one) => one.location))}.`,
            );
        else if (sku && !there.some((choice) => sameName(choice.sku, sku)))
            refuse(
                `markets[${index}].sku`,
                `must be one of the buffer's sizes: ${listed(there.map((one) => one.sku))}.`,
            );
    });
    const markets = [{ market: given.market }, ...overrides].map(({ market, ...where }) => {
        const shape = "trace" in market ? traces.get(market.trace) : market;
        if (!shape) throw new Error("The file of a trace has not been read.");
        return { ...where, market: shape };
    });

    const question = {
        ...{ buffer: document.buffer as Arguments, declaration, markets, demand, duration, period },
        start: Date.parse(given.start ?? "2027-01-01T00:00:00Z"),
        scenario: parseScenario(given.scenario ?? {}),
    };
    failures.push(...limitsPassed(question));
    if (failures.length > 0) throw new Refused(failures);
    return question;
}

import type { Request } from "../azure/gateway";
import { AzureError } from "../azure/port";
import { SECOND } from "../runtime/clock";
import { fields } from "../declaration/fields";
import * as values from "../declaration/values";
import { HOURS_PER_MONTH } from "../planning/cost";
import { spotSaving, type SpotSaving } from "./spotCost";
import { briefly, type Host } from "../runtime/host";

export interface SpotComparison extends SpotSaving {
    count: number;
    hours: number;
    sku?: string;
    location?: string;
    /** Azure's band in percent, such as `"5-10"` or `"20+"`, or why there is none. Absent if it was not asked for. */
    evictionRate?: { band: string; unknown?: never } | { band?: never; unknown: string };
}

const PATIENCE = 30 * SECOND;
const LONGEST_MONTH = 31 * 24;
const MOST_DOLLARS = 1_000_000;

const hourly = values.number("US dollars an hour, above 0", (price) => price > 0 && price <= MOST_DOLLARS);

const ARGS = fields({
    count: values.count(1),
    hours: values
        .number(
            `hours in a month, above 0 and at most ${LONGEST_MONTH}`,
            (hours) => hours > 0 && hours <= LONGEST_MONTH,
        )
        .default(HOURS_PER_MONTH),
    sku: values.sku.optional(),
    location: values.location.optional(),
    os: values.oneOf("linux", "windows").default("linux"),
    regularPrice: hourly.optional(),
    spotPrice: hourly.optional(),
    diskPrice: values.number("US dollars a month, from 0", (price) => price <= MOST_DOLLARS).default(0),
    diskBilling: values.oneOf("all-month", "while-running").default("all-month"),
    evictionRate: values.flag.default(true),
});

/** @param label What the caller calls an argument, such as a command-line flag. */
export async function spotComparison(
    host: Host,
    args: unknown,
    label: (field: string) => string = (field) => field,
): Promise<SpotComparison> {
    const parsed = ARGS.safeParse(args);
    if (!parsed.success) {
        const faults = parsed.error.issues.map(
            ({ path, message }) => `${path.length > 0 ? label(path.join(".")) : "The fleet"} ${message}`,
        );
        throw new Error(faults.join("\n"));
    }
    const fleet = parsed.data;
    const { count, hours, sku, location, os } = fleet;
    const place = sku !== undefined && location !== undefined ? { sku, location } : undefined;
    const needsPrices = fleet.regularPrice === undefined || fleet.spotPrice === undefined;
    const givePrices = `${label("regularPrice")} and ${label("spotPrice")}`;
    if (needsPrices && !place) {
        throw new Error(`Give ${label("sku")} and ${label("location")} to look prices up, or give ${givePrices}.`);
    }

    const [listed = [], band] = await Promise.all([
        place && needsPrices ? ask(host, (port, call) => port.listPrices(place.location, place.sku, call)) : undefined,
        place && fleet.evictionRate
            ? ask(host, (port, call) => port.getEvictionRate(place.location, place.sku, call))
            : undefined,
    ]);
    if (listed instanceof AzureError) {
        throw new Error(`Retail prices could not be read. ${listed.message} Try again, or give ${givePrices}.`);
    }
    const priceOf = (priority: "regular" | "spot"): number => {
        const price =
            fleet[`${priority}Price`] ?? listed.find((row) => row.priority === priority && row.os === os)?.hourly;
        if (price !== undefined) return price;
        throw new Error(
            `Azure lists no ${priority} ${os} price for ${sku} in ${location}. ` +
                `Check both names, or give ${label(`${priority}Price`)}.`,
        );
    };
    return {
        ...{ count, hours, ...place },
        ...spotSaving({ ...fleet, regularPrice: priceOf("regular"), spotPrice: priceOf("spot") }),
        ...(place && fleet.evictionRate && { evictionRate: rateFrom(band) }),
    };
}

function rateFrom(band: string | AzureError | undefined): SpotComparison["evictionRate"] {
    if (typeof band === "string") return { band };
    return { unknown: band?.message ?? "Resource Graph has none for this size and region." };
}

async function ask<T>(host: Host, request: Request<T>): Promise<T | AzureError> {
    let answer: T | AzureError = new AzureError(0, "Timeout", `Azure did not reply in ${PATIENCE / SECOND} s.`);
    await briefly(host, { cloud: host.defaults({}).cloud, signIn: {} }, PATIENCE, async ({ azure }) => {
        answer = await azure.read(request);
    });
    return answer;
}

import { DateTime } from "luxon";
import { z } from "zod";
import { parseId, groupId } from "../azure/ids";
import { DAY, SECOND } from "../runtime/clock";
import { couldMeanMonths, formatDuration, parseDuration } from "./durations";
import { hasUnknown, isRecord, UNKNOWN } from "./fields";
import { LIMITS } from "./limits";

/**
 * Single values as people type them. Each has one stored spelling, and a message that says what is expected. No message
 * repeats the value, which may be a secret: `failureOf` adds it where it is known not to be.
 */

/** `read` gets the value as trimmed text and returns undefined to refuse it. */
export function scalar<T>(expected: string, read: (text: string) => T | undefined): z.ZodType<T> {
    return z.unknown().transform((raw, context) => {
        if (raw === UNKNOWN) return raw as T;
        const simple = typeof raw === "string" || typeof raw === "number" || typeof raw === "boolean";
        const value = simple ? read(String(raw).trim()) : undefined;
        if (value !== undefined) return value;
        const message = raw === undefined ? `is required: give ${expected}.` : `must be ${expected}.`;
        context.addIssue({ code: "custom", message });
        return z.NEVER;
    });
}

export function number(expected: string, fits: (value: number) => boolean): z.ZodType<number> {
    return scalar(expected, (text) =>
        /^\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text)) && fits(Number(text))
            ? Number(text)
            : undefined,
    );
}

export function count(least = 0): z.ZodType<number> {
    const expected = `a whole number from ${least} to ${LIMITS.count}`;
    return number(expected, (value) => Number.isInteger(value) && value >= least && value <= LIMITS.count);
}

/** The range keeps sums and ratios of weights and prices finite. */
export const positive = number("a number above 0, from 1e-12 to 1e12", (value) => value >= 1e-12 && value <= 1e12);

export const flag = scalar("true or false", (text) =>
    /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined,
);

export function text(expected: string, pattern = /\S/): z.ZodType<string> {
    return scalar(expected, (value) => (pattern.test(value) ? value : undefined));
}

export function oneOf<const T extends string>(...choices: T[]): z.ZodType<T> {
    const bare = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");
    const expected = `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`;
    return scalar(expected, (value) => choices.find((choice) => bare(choice) === bare(value)));
}

function readDuration(text: string): string | undefined {
    const length = parseDuration(text);
    return length !== undefined && length >= SECOND && length <= 366 * DAY
        ? formatDuration(Math.round(length))
        : undefined;
}

export const duration = scalar('a duration from a second to 366 days, such as "PT1H30M" or "90m"', readDuration);

export const backoffStep = scalar(
    'a duration from a second to 366 days, such as "PT1H30M" or "90m", or "0s" for the next tick',
    (value) => (value === "0" || parseDuration(value) === 0 ? formatDuration(0) : readDuration(value)),
);

/** For a wait that people also count in months, where reading minutes would end it far too soon. */
export const longDuration = z
    .unknown()
    .refine(
        (raw) => !couldMeanMonths(raw),
        'ends in "M", which could be minutes or months. Write six minutes as "6m", and six months as "180d".',
    )
    .pipe(duration);

export const instant = scalar('an ISO 8601 date or time, such as "2027-11-20" or "2027-11-20T06:00:00Z"', (typed) => {
    // Pulumi passes an unquoted YAML time as Go prints it, with the zone's name after the offset.
    const value = typed.replace(/(?<=:\d\d(?:\.\d+)? [+-]\d{4}) (?:[A-Z]{2,5}|[+-]\d{2,4})$/, "");
    // A zone's abbreviation, such as IST or CST, can mean several offsets.
    if (!/^\d{4}-\d\d-\d\d[\dT\s:.+-]*(Z|UTC)?$/i.test(value)) return undefined;
    // People and YAML write "2027-11-20 06:00 +01:00" and "2027-11-20 06:00 UTC", which is SQL's form.
    const iso = DateTime.fromISO(value.toUpperCase(), { zone: "utc" });
    const time = iso.isValid ? iso : DateTime.fromSQL(value.toUpperCase().replace(/\s+/g, " "), { zone: "utc" });
    return time.toISO({ suppressMilliseconds: true }) ?? undefined;
});

export const location = scalar('an Azure region, such as "eastus"', (value) => {
    const name = value.toLowerCase().replace(/\s/g, "");
    return /^[a-z][a-z0-9]{1,31}$/.test(name) ? name : undefined;
});

export const resourceGroupName = text(
    "a resource group name: up to 90 letters, digits and _ - . ( ), with no final dot",
    /^[\p{L}\p{N}_.()-]{0,89}[\p{L}\p{N}_()-]$/u,
);

export function readSubscriptionId(value: string): string | undefined {
    const pattern = /^(?:\/?subscriptions\/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\/?$/i;
    return pattern.exec(value.trim())?.[1]?.toLowerCase();
}

export const subscriptionId = scalar("a subscription id (a GUID, not a display name)", readSubscriptionId);

export const managementGroup = scalar("a management group's id (not its display name)", (value) =>
    /^(?:\/?providers\/Microsoft\.Management\/managementGroups\/)?(\w[\w.()-]{0,89})\/?$/i
        .exec(value)?.[1]
        ?.toLowerCase(),
);

export const sku = scalar('a VM size, such as "Standard_L8as_v3"', (value) => {
    const name = value.replace(/\s+/g, "_");
    // Sizes are keys of plain objects. Every real one has a digit or an underscore, and `constructor` has neither.
    return /^[a-z][\w-]{0,58}\w$/i.test(name) && /[\d_]/.test(name) ? name : undefined;
});

export const zone = scalar('a logical zone such as "1", or a physical one such as "eastus-az1"', (value) =>
    /^([1-9]|[a-z0-9]+-az\d+)$/i.test(value) ? value.toLowerCase() : undefined,
);

export const reservationGroupId = scalar(
    "a reservation group's id: /subscriptions/<id>/resourceGroups/<name>/providers/Microsoft.Compute/capacityReservationGroups/<name>",
    (value) => {
        const id = parseId(value);
        if (!id?.group || id.reservation || !readSubscriptionId(id.subscriptionId)) return undefined;
        if (/[?#%\\\s]/.test(value)) return undefined;
        return groupId(id.subscriptionId, id.resourceGroupName.toLowerCase(), id.group.toLowerCase());
    },
);

function tooMany(most: number, what: string): string {
    return `has more than the limit of ${most} ${what}. Give fewer in one buffer.`;
}

export function list<T>(item: z.ZodType<T>, what: string, most: number, least = 0): z.ZodType<T[]> {
    const error = ({ input }: { input?: unknown }): string =>
        input === undefined ? `is required: give a list of ${what}.` : `must be a list of ${what}.`;
    return z
        .array(z.unknown(), { error })
        .min(least, `is empty: list ${what}.`)
        .max(most, tooMany(most, what))
        .pipe(z.array(item));
}

/** A list in which order and repeats mean nothing. */
export function set(item: z.ZodType<string>, what: string, most: number, least = 0): z.ZodType<string[]> {
    return list(item, what, most, least).transform((items) => (hasUnknown(items) ? items : [...new Set(items)].sort()));
}

export function map<T>(
    key: z.ZodType<string>,
    value: z.ZodType<T>,
    what: string,
    most: number,
): z.ZodType<Record<string, T>> {
    return z.unknown().transform((raw, context) => {
        const refuse = (path: PropertyKey[], message: string): void =>
            context.addIssue({ code: "custom", path, message });
        if (!isRecord(raw)) {
            refuse([], `must be a map of ${what}.`);
            return z.NEVER;
        }
        if (Object.keys(raw).length > most) {
            refuse([], tooMany(most, "entries"));
            return z.NEVER;
        }
        const entries = new Map<string, [string, T]>();
        for (const [rawKey, rawValue] of Object.entries(raw)) {
            const [name, entry] = [key.safeParse(rawKey), value.safeParse(rawValue)];
            if (!name.success) refuse([rawKey], `has a key that ${name.error.issues[0]?.message}`);
            else if (!entry.success)
                for (const { path, message } of entry.error.issues) refuse([rawKey, ...path], message);
            else if (entries.has(name.data.toLowerCase())) refuse([rawKey], "is there twice. Keep one spelling.");
            else entries.set(name.data.toLowerCase(), [name.data, entry.data]);
        }
        return Object.fromEntries([...entries.values()].sort(([a], [b]) => (a < b ? -1 : 1)));
    });
}

const subscriptionIds = set(subscriptionId, "subscription ids", LIMITS.subscriptions);

export const subscriptionSetShape = {
    subscriptions: subscriptionIds.default([]),
    managementGroups: set(managementGroup, "management groups", 100).default([]),
    exclude: subscriptionIds.default([]),
};

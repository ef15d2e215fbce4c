import type { Located } from "../../provider/functions/findPlacement";
import type { FallbackPlacement, Placement } from "../../provider/planning/placements";

export const PLACEMENT_FORMATS = ["json", "terraform", "bicepparam", "env"] as const;

type Choice = Required<Omit<FallbackPlacement, "weight">>;

/** Every key is always there, since Terraform and Bicep fail on one that is missing. */
interface Printed extends Choice {
    subscriptionId: string;
    closed: boolean;
    fallbacks: Required<FallbackPlacement>[];
}

/** @param template The file that a Bicep parameters file is for. */
export function renderPlacement(
    located: Located,
    format: (typeof PLACEMENT_FORMATS)[number],
    template: string,
): string {
    const { subscriptionId, sku, location, placement } = located;
    const printed: Printed = {
        subscriptionId,
        ...choiceOf({ sku, location, ...placement }),
        closed: placement.closed ?? false,
        fallbacks: (placement.fallbacks ?? []).map((fallback) => ({ ...choiceOf(fallback), weight: fallback.weight })),
    };
    switch (format) {
        case "json":
            return JSON.stringify(printed, null, 2);
        case "terraform":
            return externalResult(printed);
        case "bicepparam":
            return `using ${bicepValue(template.replaceAll("\\", "/"))}\n\nparam placement = ${bicepValue(printed)}`;
        case "env":
            return variables(printed);
    }
}

function choiceOf(choice: Placement & Pick<Choice, "sku" | "location">): Choice {
    const { sku, location, groupId, zones, held = {}, free = {} } = choice;
    return { sku, location, groupId, zones, held, free };
}

/** An `external` data source takes only strings, so any other value is left for `jsondecode`. */
function externalResult(printed: Printed): string {
    const entries = Object.entries(printed).map(([key, value]) => [
        key,
        typeof value === "string" ? value : JSON.stringify(value),
    ]);
    return JSON.stringify(Object.fromEntries(entries), null, 2);
}

const BICEP_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r" };

function bicepValue(value: unknown, indent = ""): string {
    if (typeof value === "string")
        return `'${value.replace(/['\\\n\r]|\$(?=\{)/g, (found) => BICEP_ESCAPES[found] ?? `\\${found}`)}'`;
    // Bicep has no literal for a fraction.
    if (typeof value === "number" && !Number.isInteger(value)) return `json('${value}')`;
    if (typeof value !== "object" || value === null) return String(value);

    const inner = `${indent}  `;
    const block = (open: string, lines: string[], close: string): string =>
        lines.length === 0 ? open + close : [open, ...lines.map((line) => inner + line), indent + close].join("\n");
    if (Array.isArray(value)) {
        const items = value.map((item) => bicepValue(item, inner));
        return block("[", items, "]");
    }
    const properties = Object.entries(value).map(
        ([key, item]) => `${/^[a-z]+$/i.test(key) ? key : bicepValue(key)}: ${bicepValue(item, inner)}`,
    );
    return block("{", properties, "}");
}

function variables({ subscriptionId, closed, fallbacks, ...first }: Printed): string {
    const lines = [
        variable("SUBSCRIPTION_ID", subscriptionId),
        ...choiceVariables("", first),
        variable("CLOSED", closed),
        variable("FALLBACKS", fallbacks.length),
        ...fallbacks.flatMap((fallback, index) => [
            ...choiceVariables(`FALLBACK_${index + 1}_`, fallback),
            variable(`FALLBACK_${index + 1}_WEIGHT`, fallback.weight),
        ]),
    ];
    return lines.join("\n");
}

function choiceVariables(prefix: string, { sku, location, groupId, zones, held, free }: Choice): string[] {
    const byZone = (name: string, counts: Record<string, number>): string[] =>
        Object.entries(counts).map(([zone, count]) => variable(`${prefix}${name}_${zone.toUpperCase()}`, count));
    return [
        variable(`${prefix}SKU`, sku),
        variable(`${prefix}LOCATION`, location),
        variable(`${prefix}GROUP_ID`, groupId),
        variable(`${prefix}ZONES`, zones.join()),
        ...byZone("HELD", held),
        ...byZone("FREE", free),
    ];
}

/** Quoted only where a shell needs it, because `$GITHUB_ENV` and `docker --env-file` keep quotes as text. */
function variable(name: string, value: string | number | boolean): string {
    const text = String(value);
    return `PLACEMENT_${name}=${/^[\p{L}\p{N}_/.,-]*$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`}`;
}

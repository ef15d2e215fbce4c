import { isDeepStrictEqual } from "node:util";
import { findSize, validate, type Declaration, type Size } from "../declaration/declaration";
import { isRecord, UNKNOWN } from "../declaration/fields";
import { FREE_TEXT, HIDDEN, valueAt, type Path } from "../declaration/secrets";
import { firstFew } from "../planning/collections";
import { declarationIn } from "../state/inputs";
import type { ArgumentChange } from "./bufferPlan";
import type { Secrecy } from "./secrecy";

/** Compares two declarations key by key, so that an argument needs no code here to be shown. */

/** Objects whose keys are argument names. The keys of any other may be as secret as its values. */
const NAMED_FIELDS: Path = ["quota", "scaleDown", "sharedWith", "placedIn"];

/** The names of teams are shown like sizes, since alerts and metrics go by them. */
const BY_TEAM: Path = ["teams", "shares"];

const MOST_ITEMS = 3;

const least = validate({ location: UNKNOWN, resourceGroupName: UNKNOWN, sizes: [{ sku: UNKNOWN, desiredCount: 0 }] });
const DEFAULTS = "declaration" in least ? least.declaration : undefined;

/** Of a new buffer and a new size, what differs from the defaults is shown. */
export function argumentChanges(olds: Declaration | undefined, news: Declaration, secrecy: Secrecy): ArgumentChange[] {
    const { sizes, ...after } = declarationIn(news);
    const { subscriptionId, cloud } = after;
    const { sizes: formerSizes = [], ...before } = olds
        ? declarationIn(olds)
        : { ...atDefault(after, DEFAULTS), subscriptionId, cloud, sizes: [] };
    const ofBuffer = compare(before, after, [], undefined, secrecy);
    if (!Array.isArray(sizes) || sizes.some((size) => !isRecord(size) || size.sku === UNKNOWN))
        return [...ofBuffer, { argument: "sizes", message: "`sizes` is not known yet." }];

    const ofSizes = sizes.flatMap((size) => {
        const old = findSize({ sizes: formerSizes }, size.sku);
        const added = olds && !old ? [{ argument: "sku", sku: size.sku, message: `${size.sku} is added.` }] : [];
        return [
            ...added,
            ...compare(old ?? { ...atDefault(size, DEFAULTS?.sizes[0]), sku: size.sku }, size, [], size.sku, secrecy),
        ];
    });
    const removed = formerSizes.filter(({ sku }) => !findSize(news, sku));
    const order = (list: Size[], other: Size[]): string[] =>
        list.map(({ sku }) => sku).filter((sku) => findSize({ sizes: other }, sku));
    const reordered = !isDeepStrictEqual(order(sizes, formerSizes), order(formerSizes, sizes));
    return [
        ...ofBuffer,
        ...ofSizes,
        ...removed.map(({ sku }) => ({ argument: "sku", sku, message: `${sku} is removed from \`sizes\`.` })),
        ...(reordered ? [{ argument: "sizes", message: "`sizes` is in another order." }] : []),
    ];
}

/** A line for each tag, for a caller whose tags have had every secret taken out. */
export function tagChanges(from: object, to: object): ArgumentChange[] {
    const named = (tags: object): object =>
        Object.fromEntries(Object.entries(tags).map(([name, value]) => [`tags.${name}`, value]));
    return compare(named(from), named(to), [], undefined, { hides: () => false, redact: (text) => text });
}

/** The arguments that have their default. */
function atDefault(given: object, defaults: object | undefined): object {
    return Object.fromEntries(
        Object.entries(given).filter(([name, value]) => isDeepStrictEqual(value, valueAt(defaults, [name]))),
    );
}

function compare(from: unknown, to: unknown, path: Path, sku: string | undefined, secrecy: Secrecy): ArgumentChange[] {
    if (isDeepStrictEqual(from, to)) return [];
    // A stack's transform can make free text a secret without the provider knowing.
    const isFreeText = FREE_TEXT.includes(path.at(-1) ?? "");
    const hidden = isFreeText || (path.length > 0 && secrecy.hides(path, sku));
    const argument = path.join(".");
    const line = (what: string): ArgumentChange[] => [
        { argument, sku, message: `\`${argument}\`${sku ? ` of ${sku}` : ""} ${what}.` },
    ];
    if (to === UNKNOWN) return line("is not known yet");
    if (isFreeText) return line(to === undefined ? "is removed" : from === undefined ? "is set" : "changes");

    const [left = {}, right = {}] = [from, to];
    const [first = ""] = path;
    const isNamed = path.length === 0 || BY_TEAM.includes(first) || (path.length === 1 && NAMED_FIELDS.includes(first));
    if (isRecord(left) && isRecord(right) && (isNamed || !hidden)) {
        const keys = Object.keys({ ...left, ...right });
        const inner = keys.flatMap((key) => compare(left[key], right[key], [...path, key], sku, secrecy));
        if (path.length === 0 || (to !== undefined && inner.length > 0)) return inner;
    }
    if (to === undefined) return line("is removed");
    if (from === undefined && path.length > 1 && isDeepStrictEqual(to, [])) return [];
    const shown = (value: unknown): string => (hidden && !isFigure(value) ? HIDDEN : `\`${spelt(value)}\``);
    if (Array.isArray(to) && (from === undefined || Array.isArray(from))) {
        const moves = itemMoves(from ?? [], to, hidden ? undefined : shown);
        if (moves && (hidden || to.length > MOST_ITEMS || !to.every(isShort))) return line(moves);
    }
    return line(from === undefined ? `is set to ${shown(to)}` : `goes from ${shown(from)} to ${shown(to)}`);
}

function isFigure(value: unknown): boolean {
    return typeof value === "number" || typeof value === "boolean";
}

function isShort(value: unknown): boolean {
    return spelt(value).length < 20;
}

/** Empty where only the order differs. */
function itemMoves(from: unknown[], to: unknown[], shown?: (item: unknown) => string): string {
    const onlyIn = (verb: string, these: unknown[], others: unknown[]): string[] => {
        const known = new Set(others.map(spelt));
        const items = these.filter((item) => !known.has(spelt(item)));
        const count = `${items.length} ${items.length === 1 ? "entry" : "entries"}`;
        return items.length > 0 ? [`${verb} ${shown ? firstFew(items.map(shown), MOST_ITEMS) : count}`] : [];
    };
    return [...onlyIn("gains", to, from), ...onlyIn("loses", from, to)].join(", and ");
}

/** The engine does not keep the order of keys, so they are sorted. */
function spelt(value: unknown): string {
    if (Array.isArray(value)) return `[${value.map(spelt).join(", ")}]`;
    if (!isRecord(value)) return value === UNKNOWN ? "unknown" : String(value);
    const keys = Object.keys(value).sort();
    return `{ ${keys.map((key) => `${key}: ${spelt(value[key])}`).join(", ")} }`;
}

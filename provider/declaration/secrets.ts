import { isRecord, UNKNOWN } from "./fields";

/** A place in a buffer's arguments, such as `["sizes", 0, "scaleDown"]`. */
export type Path = (string | number)[];

export const HIDDEN = "[secret]";

/** No refusal repeats these. A stack's transform can make one secret after the constructor has looked. */
export const FREE_TEXT: PropertyKey[] = ["tags", "reason", "supportCase"];

export function startsWith(path: PropertyKey[], prefix: PropertyKey[]): boolean {
    return prefix.every((key, index) => key === path[index]);
}

export function valueAt(root: unknown, path: PropertyKey[]): unknown {
    return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], root);
}

/** A copy with the value at each path replaced. A path that is missing is added. */
export function replacedAt(value: unknown, paths: Path[], replace: (found: unknown) => unknown): unknown {
    if (paths.length === 0) return value;
    if (paths.some((path) => path.length === 0)) return replace(value);
    const replaced = [...new Set(paths.map(([key = ""]) => key))].map((key) => {
        const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
        return [key, replacedAt(valueAt(value, [key]), below, replace)] as const;
    });
    const entries = Object.fromEntries(replaced);
    return Array.isArray(value) ? Object.assign([], value, entries) : { ...(isRecord(value) && value), ...entries };
}

/** The outermost places that hold a secret. Validation sorts most lists, so such a list counts as a whole. */
export function secretPaths(value: unknown, isSecret: (value: unknown) => boolean, path: Path = []): Path[] {
    if (isSecret(value)) return [path];
    if (isRecord(value))
        return Object.entries(value).flatMap(([key, entry]) => secretPaths(entry, isSecret, [...path, key]));
    if (!Array.isArray(value)) return [];
    const inside = value.flatMap((entry, index) => secretPaths(entry, isSecret, [...path, index]));
    return inside.length === 0 || path.at(-1) === "sizes" ? inside : [path];
}

/** Each secret's text, and the keys of a secret map. Sizes are left out: messages name rows by them. */
export function secretTexts(args: unknown, paths: Path[]): string[] {
    const texts = (value: unknown, path: Path): string[] => {
        const name = path.at(-1);
        if (value === UNKNOWN || (path[0] === "sizes" && name === "sku")) return [];
        if (typeof value === "string") return [value.trim()];
        if (typeof value !== "object" || value === null) return [];
        const keys = name === "tags" || name === "desiredCountBySubscription" ? Object.keys(value) : [];
        return [...keys, ...Object.entries(value).flatMap(([key, entry]) => texts(entry, [...path, key]))];
    };
    return paths.flatMap((path) => texts(valueAt(args, path), path)).filter(Boolean);
}

export type Redact = (text: string) => string;

/**
 * Hides these texts in any letter case. One that could be a word or a number of the message itself, such as a tag
 * "capacity", is hidden where it is quoted or part of an id: to hide it elsewhere would give it away.
 * @param words Hidden wherever they stand as a word.
 */
export function redacting(texts: string[], words: string[] = []): Redact {
    if (texts.length + words.length === 0) return (text) => text;
    const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const isCommon = (text: string): boolean => text.length < 8 || /^[a-z ]{0,19}$/i.test(text);
    const spellings = new Set(texts.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]));
    const patterns = [...spellings]
        .sort((a, b) => b.length - a.length)
        .map((text) => (isCommon(text) ? `(?<=["'/])${escaped(text)}(?=["'/\\\\])` : escaped(text)));
    const pattern = new RegExp([...patterns, ...words.map((word) => `\\b${escaped(word)}\\b`)].join("|"), "gi");
    return (text) => text.replace(pattern, HIDDEN);
}

/** Hides the secrets in each of these spellings of a buffer's arguments, such as typed, validated and deployed. */
export function redactorFor(paths: Path[], ...spellings: unknown[]): Redact {
    const regions = paths.filter(([argument]) => argument === "location");
    const textsAt = (places: Path[]): string[] => spellings.flatMap((args) => secretTexts(args, places));
    const redact = redacting(textsAt(paths), textsAt(regions));
    // The members of a team's secret management group are in no argument.
    return paths.some(([argument]) => argument === "teams") ? (text) => withoutIds(redact(text)) : redact;
}

export function withoutIds(text: string): string {
    return text.replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi, HIDDEN);
}

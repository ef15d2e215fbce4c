import { isRecord, NO_ARGUMENT } from "./fields";
import { FREE_TEXT, HIDDEN, startsWith, valueAt, type Path } from "./secrets";
import { NO_TEAM } from "./teams";

export interface Failure {
    /** Such as `sizes[1].maxCount`. */
    property: string;
    /** A sentence that goes on from the property's name, and gives the remedy. */
    reason: string;
}

/** The arguments whose keys the user chooses. */
const MAPS: PropertyKey[] = ["tags", "zoneWeights", "desiredCountBySubscription", "teams", "shares"];

const LONGEST_VALUE = 80;

/** A schema's issue as users read it: with the value and the key at fault, unless they may be secret. */
export function failureOf(
    { path, message }: { path: PropertyKey[]; message: string },
    args: unknown,
    secrets: Path[],
): Failure {
    const parent = path.slice(0, -1);
    if (secrets.some((secret) => secret[0] === "teams" || startsWith(parent, secret))) message = withoutTeams(message);
    const isUnknownKey = message.startsWith(NO_ARGUMENT);
    if ((isUnknownKey || MAPS.includes(parent.at(-1) ?? "")) && secrets.some((secret) => startsWith(parent, secret))) {
        // The nearest real name would say what the key is like.
        const reason = isUnknownKey ? `${NO_ARGUMENT} Check the spelling of the keys there.` : message;
        return { property: pathOf(parent) + HIDDEN, reason };
    }
    const mayBeSecret =
        path.some((key) => FREE_TEXT.includes(key)) || secrets.some((secret) => startsWith(path, secret));
    const quotes = message.startsWith("must be ") && !mayBeSecret;
    return {
        property: pathOf(path),
        reason: quotes ? `${message.slice(0, -1)}, not ${show(valueAt(args, path))}.` : message,
    };
}

/** The rules for teams quote what stands elsewhere in the arguments, and either place may be the secret one. */
function withoutTeams(message: string): string {
    return message.startsWith(NO_TEAM) ? NO_TEAM : message.replace(/^names ".*?"/, `names ${HIDDEN}`);
}

/** A list or an object is only named: it may hold a secret, or be huge. */
function show(value: unknown): string {
    if (Array.isArray(value)) return "a list";
    if (isRecord(value)) return "an object";
    const text = typeof value === "number" ? String(value) : (JSON.stringify(value) ?? "nothing");
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE - 3)}...` : text;
}

function pathOf(path: PropertyKey[]): string {
    const step = (key: PropertyKey): string =>
        typeof key === "string" && /^[a-z_]\w*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
    return path.map(step).join("").replace(/^\./, "");
}

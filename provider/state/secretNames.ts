import { createHash } from "node:crypto";
import { HIDDEN, type Path, redacting, replacedAt, secretTexts } from "../declaration/secrets";
import { declarationIn } from "./inputs";
import type { BufferState } from "./state";

/** Commands decrypt the state. This keeps secret subscription ids and resource group names out of what they give. */

const GUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
const RESOURCE_GROUP = /(?<=\/resourceGroups\/)[^/"\s]+/gi;
const NAMING_SUBSCRIPTIONS: Path[number][] = ["subscriptionId", "sharedWith", "placedIn", "teams", "adopt"];

/** Fields that Azure's messages, and so the ids of principals and requests, end up in. */
const MESSAGES = ["reason", "message", "detail", "unplaced", "signIn", "tags", "quotas"];

export interface WithSecrets {
    /** Decrypted. */
    state: BufferState;
    secretInputs?: Path[];
    options?: { additionalSecretOutputs?: string[] };
}

/** The same at every tick and on every host, so that a log still adds up by subscription. A GUID cannot be guessed. */
export function standInFor(subscriptionId: string): string {
    return `secret-${createHash("sha256").update(subscriptionId.toLowerCase()).digest("hex").slice(0, 12)}`;
}

/** Gives a function that copies a value, with these buffers' secret names replaced in every text and key. */
export function hidingSecretNames(buffers: WithSecrets[] = []): <T>(value: T) => T {
    const names = buffers.map(secretNamesOf);
    const subscriptions = new Set(names.flatMap((name) => name.subscriptions));
    const groups = names.flatMap((name) => name.resourceGroups);
    if (subscriptions.size + groups.length === 0) return (value) => value;

    const redact = redacting(groups);
    const isGroup = (name: string): boolean => groups.some((group) => group.toLowerCase() === name.toLowerCase());
    const withStandIns = (text: string): string =>
        text.replace(GUID, (id) => (subscriptions.has(id.toLowerCase()) ? standInFor(id) : id));
    const inText = (text: string): string =>
        redact(withStandIns(text)).replace(/(?<=resource.group )[^\s,:;]*[^\s,:;.]/gi, (name) =>
            isGroup(name) ? HIDDEN : name,
        );
    const hide = (value: unknown, key = ""): unknown => {
        if (key === "resourceGroupName" && isGroup(String(value))) return HIDDEN;
        // These identify the buffer, and a resource group is often named after it or its stack.
        if (["urn", "name", "buffer", "stack", "bufferOwner"].includes(key)) return value;
        if (typeof value === "string") return inText(value);
        if (Array.isArray(value)) return value.map((entry) => hide(entry));
        if (typeof value !== "object" || value === null) return value;
        return Object.fromEntries(
            Object.entries(value).map(([name, entry]) => [withStandIns(name), hide(entry, name)]),
        );
    };
    return hide as <T>(value: T) => T;
}

function secretNamesOf({ state, secretInputs = [], options }: WithSecrets): {
    subscriptions: string[];
    resourceGroups: string[];
} {
    const current = [...secretInputs, ...(options?.additionalSecretOutputs ?? []).map((name) => [name])];
    const paths = [...current, ...(state.secrecy?.former ?? [])];
    const has = (...names: Path): boolean => paths.some(([argument = ""]) => names.includes(argument));
    const found = (pattern: RegExp, value: unknown): string[] =>
        JSON.stringify(value, (key, entry: unknown) => (MESSAGES.includes(key) ? undefined : entry))
            .toLowerCase()
            .match(pattern) ?? [];
    if (!has(...NAMING_SUBSCRIPTIONS, "resourceGroupName")) return { subscriptions: [], resourceGroups: [] };

    // Members of a secret management group and former consumers are in no argument. So all are hidden but those that
    // an argument gives in plain text.
    const plain = replacedAt(declarationIn(state), current, () => null) as Record<string, unknown>;
    const plainIds = new Set(found(GUID, plain));
    const plainGroups = [String(plain.resourceGroupName).toLowerCase(), ...found(RESOURCE_GROUP, plain)];
    const groups = [...secretTexts(state, [["resourceGroupName"]]), ...new Set(found(RESOURCE_GROUP, state))];
    return {
        subscriptions: has(...NAMING_SUBSCRIPTIONS) ? found(GUID, state).filter((id) => !plainIds.has(id)) : [],
        resourceGroups: groups.filter((name) => !plainGroups.includes(name.toLowerCase())),
    };
}

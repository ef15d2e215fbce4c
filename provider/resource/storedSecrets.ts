import { type Path, secretPaths, valueAt } from "../declaration/secrets";

/** Pulumi's state marks a secret with this key and value. The JSON of a preview has `[secret]` in its place. */
export const SIGNATURE = "4dabf18193072939515e22adb298388d";
export const SECRET = "1b47061264138c4ac30d75fd1eb44270";

/** A value as a provider sends it to have it stored as a secret. */
export function asSecret(value: unknown): unknown {
    return { [SIGNATURE]: SECRET, value };
}

/** Where the secrets are in a value that Pulumi has serialized. */
export function storedSecrets(value: unknown): Path[] {
    return secretPaths(value, (found) => found === "[secret]" || valueAt(found, [SIGNATURE]) === SECRET);
}

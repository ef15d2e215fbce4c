import { isDeepStrictEqual } from "node:util";
import { isRecord, UNKNOWN } from "../declaration/fields";
import { type Path, replacedAt, startsWith, valueAt } from "../declaration/secrets";
import { storedState } from "../state/format";
import { declarationIn, recordIn } from "../state/inputs";
import type { BufferInputs, BufferState, Secrecy } from "../state/state";
import { asSecret } from "./storedSecrets";

/**
 * The engine keeps a provider's value secret only under the key of a secret argument. What is derived from one is
 * under other keys, so the provider returns it marked as a secret.
 */

/** The checked inputs that are no arguments, and are derived from them. */
export const DERIVED_INPUTS = ["placements", "change"];

/** Totals say nothing of where the capacity is. */
const NAMES = ["subscriptionId", "resourceGroupName", "sharedWith", "placedIn", "teams", "adopt", "location", "cloud"];
const TOTALS = ["status", "currentCount", "shortfall", "surplus", "onFallback"];

/** Every other output counts as derived, so that a new one is secret unless it is listed here. */
const NEVER_DERIVED = ["stateVersion", "instanceId", "secrecy", "epoch", "azureTime", "clockOffsetMs"];

/** Undefined for an argument that shapes the rows. Otherwise the only outputs that can repeat it. */
function confinedTo(path: Path): string[] | undefined {
    const [argument, field] = path;
    if (argument === "tags") return ["retiredTags", "overriddenTags"];
    if (argument === "allowDestroy" || (argument === "sizes" && path.at(-1) === "reason")) return [];
    if (argument === "quota" && field === "supportCase") return [];
    return undefined;
}

function shapesRows(paths: Path[]): boolean {
    return paths.some((path) => !confinedTo(path));
}

function allIn(secrecy: Secrecy | undefined): Path[] {
    return [...(secrecy?.paths ?? []), ...(secrecy?.former ?? [])];
}

/** A secret that was changed or removed lives on in old rows and attempts. One that is now given in plain text is none. */
export function secrecyAfter(olds: BufferState | undefined, inputs: BufferInputs): Secrecy {
    const paths = inputs.change.secrets ?? [];
    const declaration = declarationIn(inputs);
    const replaced = (olds?.secrecy?.paths ?? []).filter(
        (path) =>
            !paths.some((secret) => startsWith(path, secret)) &&
            !isDeepStrictEqual(valueAt(olds, path), valueAt(declaration, path)),
    );
    const former = new Map([...(olds?.secrecy?.former ?? []), ...replaced].map((path) => [path.join("."), path]));
    return { paths, ...(former.size > 0 && { former: [...former.values()] }) };
}

/** Only an update stores the outputs anew. State of the first release does not say what is secret. */
export function changesSecrecy(olds: BufferState, inputs: BufferInputs): boolean {
    // In a refresh, the engine can pass outputs for inputs.
    const { change } = inputs as Partial<BufferInputs>;
    if (!isRecord(change)) return false;
    const paths = change.secrets ?? [];
    const sorted = (all: Path[]): string[] => all.map((path) => path.join(".")).sort();
    return olds.secrecy ? !isDeepStrictEqual(sorted(olds.secrecy.paths), sorted(paths)) : shapesRows(paths);
}

/** @param olds The layout and the change also hold what the last deployment had. */
export function withSecretInputs(inputs: BufferInputs, olds: BufferInputs | undefined): object {
    const [now = [], before = []] = [inputs, olds].map((side) => side?.change?.secrets);
    const replaced = before.filter((path) => !isDeepStrictEqual(valueAt(olds, path), valueAt(inputs, path)));
    if (!shapesRows([...now, ...replaced])) return inputs;
    const derived = [["placements"], ["change", "sizes"]];
    const known = derived.filter(([key = ""]) => valueAt(inputs, [key]) !== UNKNOWN);
    return replacedAt(inputs, known, asSecret) as object;
}

/** The outputs as Pulumi stores them. */
export function withSecretOutputs(state: BufferState): Record<string, unknown> {
    const paths = allIn(state.secrecy);
    // `deployment` holds a digest of all arguments, against which a guess could be tested.
    const names = paths.flatMap((path) => ["deployment", ...(confinedTo(path) ?? [])]);
    if (shapesRows(paths)) {
        const onlyNames = paths.every((path) => confinedTo(path) ?? NAMES.includes(String(path[0])));
        const plain = [...NEVER_DERIVED, ...(onlyNames ? TOTALS : [])];
        names.push("placements", ...Object.keys(recordIn(state)).filter((name) => !plain.includes(name)));
    }
    return Object.fromEntries(
        Object.entries(storedState(state)).map(([name, value]) => [
            name,
            names.includes(name) ? asSecret(value) : value,
        ]),
    );
}

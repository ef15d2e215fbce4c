import { isDeepStrictEqual } from "node:util";
import type { Declaration } from "../declaration/declaration";
import { ARGUMENT_NAMES } from "../declaration/schema";
import { digest } from "../planning/names";
import {
    STATE_VERSION,
    withoutUndefined,
    type BufferInputs,
    type BufferRecord,
    type BufferState,
    type Deployed,
} from "./state";

/** Outputs are the checked inputs, less `change`, beside what the provider has learnt. */
export const INPUT_NAMES = [...ARGUMENT_NAMES, "bufferOwner", "signIn", "emulated", "placements"];

function entriesNamed(value: object, names: string[], wanted = true): Record<string, unknown> {
    return Object.fromEntries(Object.entries(value).filter(([name]) => names.includes(name) === wanted));
}

export function declarationIn(value: Declaration): Declaration {
    return entriesNamed(value, ARGUMENT_NAMES) as unknown as Declaration;
}

export function inputsIn(value: Deployed): Deployed {
    return entriesNamed(value, INPUT_NAMES) as unknown as BufferInputs;
}

export function recordIn(state: BufferState): BufferRecord {
    return entriesNamed(state, INPUT_NAMES, false) as unknown as BufferRecord;
}

export function differences(a: object, b: object, names: string[]): string[] {
    const [left, right] = [a, b].map((value) => withoutUndefined(entriesNamed(value, names)));
    return names.filter((name) => !isDeepStrictEqual(left?.[name], right?.[name]));
}

/** Names what a person deployed. The engine does not keep the order of keys, so they are sorted. */
export function deploymentDigest(inputs: Deployed): string {
    const sorted = (value: unknown): unknown => {
        if (typeof value !== "object" || value === null) return value;
        if (Array.isArray(value)) return value.map(sorted);
        const entries = Object.entries(value).filter(([, entry]) => entry !== undefined);
        return entries.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, entry]) => [name, sorted(entry)]);
    };
    return digest(sorted([declarationIn(inputs), inputs.bufferOwner]), 12);
}

export function emptyRecord(instanceId: string): BufferRecord {
    return {
        stateVersion: STATE_VERSION,
        instanceId,
        deployment: { revision: 0, digest: "" },
        epoch: 0,
        ...{ levels: {}, releases: [], groups: [], rows: [], attempts: [] },
        ...{ status: "healthy", currentCount: 0, shortfall: 0, surplus: 0 },
    };
}

import { gunzipSync, gzipSync } from "node:zlib";
import { STATE_VERSION, type BufferState } from "./state";

/**
 * The state as Pulumi stores it. The engine copies every value several times in each operation, so a large buffer's
 * lists are each one compressed string. Version 2 is written only where version 1's readers would go wrong: for those
 * strings, for fallbacks and for teams. So an older autopilot goes on serving any other buffer.
 */

const LISTS = ["rows", "groups", "attempts", "earlierAttempts", "quotas"] as const;

/** Below this, a refresh's diff is worth more than the memory. */
const PACKED_FROM_ROWS = 200;

export function storedState(state: BufferState): Record<string, unknown> {
    const isLarge = state.rows.length >= PACKED_FROM_ROWS;
    const hasFallbacks =
        state.sizes.some((size) => size.fallbacks) || state.rows.some((row) => row.fallbackFor ?? row.location);
    const stateVersion = isLarge || hasFallbacks || state.teams ? STATE_VERSION : 1;
    const stored: Record<string, unknown> = { ...state, stateVersion };
    for (const name of isLarge ? LISTS : [])
        if (state[name]) stored[name] = gzipSync(JSON.stringify(state[name])).toString("base64");
    return stored;
}

export function openState(outputs: unknown): BufferState {
    const state = { ...(outputs as BufferState) };
    if (state.stateVersion > STATE_VERSION) {
        throw new Error(
            `${state.bufferOwner.name}: its state has version ${state.stateVersion}, and this release of ` +
                `pulumi-capacity-buffer knows version ${STATE_VERSION}. Upgrade the package.`,
        );
    }
    for (const name of LISTS) if (state[name]) Object.assign(state, { [name]: unpacked(state[name]) });
    return state;
}

export function unpacked<T>(stored: T | string): T {
    return typeof stored === "string"
        ? (JSON.parse(gunzipSync(Buffer.from(stored, "base64")).toString()) as T)
        : stored;
}

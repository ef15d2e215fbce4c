import type { StoredOptions } from "../../provider/protocol/deployedFile";
import { displayName } from "../../provider/planning/names";
import { SECRET, SIGNATURE, storedSecrets } from "../../provider/resource/storedSecrets";
import { openState } from "../../provider/state/format";
import { BUFFER_TYPE, type BufferState, type Change } from "../../provider/state/state";
import { type BufferSnapshot, snapshotOf, type StoredBuffer } from "../../provider/state/snapshot";
import { isTickMessage } from "./locks";
import { pulumi, type StackAddress } from "./project";

export type { StackAddress };

export interface DeployedBuffer extends StoredBuffer {
    protect?: boolean;
    options?: StoredOptions;
}

export interface StackState {
    buffers: DeployedBuffer[];
    /** The names of the stack's outputs. */
    outputs: string[];
    /** Operations that an update began and never ended. */
    pending: { urn: string; type: string }[];
    /** Changes whenever Pulumi saves the state. */
    savedAt?: string;
}

/** An entry of the stack's history. */
export interface StackUpdate {
    id: string;
    /** The update is not a tick's, could write to Azure, and failed or has not finished. */
    interrupted: boolean;
    endedAt?: number;
}

interface StoredResource extends StoredOptions {
    urn: string;
    type: string;
    /** An old copy that waits to be deleted. */
    delete?: boolean;
    inputs?: { change?: Change };
    outputs?: Record<string, unknown>;
}

interface Deployment {
    manifest?: { time?: string };
    resources?: StoredResource[];
    pending_operations?: { resource: StoredResource; type: string }[];
}

/** Takes no lock, writes nothing and calls no Azure API. */
export async function readStack(address: StackAddress): Promise<StackState> {
    let stack = await exportStack(address, []);
    // Decrypting is slow and may call a key vault. It is needed only if a buffer's own arguments are secret.
    if (stack.buffers.some(({ secrets, change }) => secrets?.length || holdsSecret({ change })))
        stack = revealed(JSON.stringify(await exportStack(address, ["--show-secrets"]))) as StackState;
    for (const buffer of stack.buffers) buffer.state = openState(buffer.state);
    const owners = stack.buffers.map(({ state }) => state.bufferOwner);
    for (const buffer of stack.buffers) buffer.displayName = displayName(buffer.state.bufferOwner, owners);
    return stack;
}

export async function lastSaved(address: StackAddress): Promise<string | undefined> {
    return (await exportStack(address, [])).savedAt;
}

/** The stack's buffers as its state has them. */
export async function readBuffers(address: StackAddress): Promise<DeployedBuffer[]> {
    return (await readStack(address)).buffers;
}

export async function readSnapshots(address: StackAddress): Promise<BufferSnapshot[]> {
    return (await readBuffers(address)).map(snapshotOf);
}

/** The newest entries of the stack's history. */
export async function readUpdates({ stack, cwd }: StackAddress): Promise<StackUpdate[]> {
    const args = ["stack", "history", "--stack", stack, "--json", "--page-size", "20"];
    const json = await pulumi(args, cwd, "read the stack's history");
    return (JSON.parse(json) as Partial<Record<string, string>>[]).map(
        ({ kind, message, result, startTime, endTime = "" }) => ({
            id: `${startTime} ${endTime}`,
            interrupted: result !== "succeeded" && (kind === "update" || kind === "destroy") && !isTickMessage(message),
            endedAt: Date.parse(endTime) || undefined,
        }),
    );
}

async function exportStack({ stack, cwd }: StackAddress, flags: string[]): Promise<StackState> {
    const json = await pulumi(["stack", "export", "--stack", stack, ...flags], cwd, `read the stack ${stack}`);
    const { deployment } = JSON.parse(json) as { deployment?: Deployment };
    const { manifest, resources = [], pending_operations = [] } = deployment ?? {};
    return {
        buffers: resources.filter((resource) => resource.type === BUFFER_TYPE && !resource.delete).map(bufferIn),
        outputs: Object.keys(resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {}),
        pending: pending_operations.map(({ resource, type }) => ({ urn: resource.urn, type })),
        savedAt: manifest?.time,
    };
}

function bufferIn({ urn, inputs, outputs = {}, ...options }: StoredResource): DeployedBuffer {
    const { __provider, ...state } = outputs;
    const secretInputs = storedSecrets({ ...inputs, change: undefined, placements: undefined });
    const stored = { protect: options.protect, options, secretInputs };
    const secrets = Object.keys(state).filter((name) => holdsSecret(state[name]));
    return { urn, state: state as unknown as BufferState, change: inputs?.change, ...stored, secrets };
}

function holdsSecret(value: unknown): boolean {
    return JSON.stringify(value).includes(SECRET);
}

function revealed(json: string): unknown {
    return JSON.parse(json, (_key, value: Record<string, string> | null) =>
        value?.[SIGNATURE] === SECRET && value.plaintext !== undefined ? revealed(value.plaintext) : value,
    );
}

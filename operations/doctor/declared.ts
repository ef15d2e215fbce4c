import { BUFFER_TYPE, type BufferInputs } from "../../provider/state/state";
import { contextOf } from "../../provider/protocol/runContext";
import { runVariableOf } from "../../provider/protocol/runVariable";
import { jsonPreview } from "../../autopilot/pulumi/preview";
import type { StackAddress } from "../../autopilot/pulumi/stackState";

/** A buffer's checked arguments, in which a value may be unknown or masked as a secret. */
export interface DeclaredBuffer {
    urn: string;
    inputs: Omit<BufferInputs, "placements" | "change">;
}

/** What the program declares. Its buffers ask Azure nothing in this preview, so it works with no rights at all. */
export async function readDeclared(address: StackAddress): Promise<DeclaredBuffer[]> {
    const env = { ...runVariableOf(contextOf({ kind: "validate" })), PULUMI_SKIP_UPDATE_CHECK: "true" };
    const { failed, steps, diagnostics } = await jsonPreview(address, env);
    if (failed) {
        const errors = diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message?.trim());
        const remedy = "Fix it, or check the last deployment with --deployed.";
        throw new Error(`The program's preview failed. ${remedy}\n${errors.join("\n").trim()}`);
    }
    return steps.flatMap(({ urn, newState }) =>
        newState?.type === BUFFER_TYPE ? { urn, inputs: newState.inputs as DeclaredBuffer["inputs"] } : [],
    );
}

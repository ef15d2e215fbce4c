import execa from "execa";
import { contextOf } from "../../provider/protocol/runContext";
import { runVariableOf } from "../../provider/protocol/runVariable";
import type { Preview } from "./drift";
import { endPulumi } from "./launch";
import type { StackAddress } from "./project";

/** Pulumi leaves out unchanged resources unless it is given `--show-sames`. */
const FLAGS = ["--json", "--show-sames", "--refresh=false", "--non-interactive", "--color=never"];

/** What `pulumi preview --json` says. If it failed, the last diagnostic is its standard error. */
export async function jsonPreview(
    { stack, cwd }: StackAddress,
    env: Record<string, string>,
    flags: string[] = [],
    signal?: AbortSignal,
): Promise<Preview> {
    const args = ["preview", "--stack", stack, ...FLAGS, ...flags];
    const child = execa("pulumi", args, { cwd, env, maxBuffer: Infinity, reject: false });
    const interrupt = (): void => endPulumi(child);
    signal?.addEventListener("abort", interrupt);
    const result = await child.finally(() => signal?.removeEventListener("abort", interrupt));
    const json = /^\{$[^]*^\}$/m.exec(result.stdout)?.[0];
    const { steps = [], diagnostics = [] } = JSON.parse(json ?? "{}") as Partial<Preview>;
    const failed = result.failed || !json;
    if (failed) diagnostics.push({ severity: "error", message: result.stderr });
    return { failed, steps, diagnostics };
}

export interface ValidatingPreview {
    /** Every resource that the program declares, with its checked inputs. */
    resources: { urn: string; type: string; inputs?: unknown }[];
    /** Pulumi's error messages, if the preview failed. */
    failure?: string;
}

/** A preview of kind `validate`. */
export async function validatingPreview(address: StackAddress): Promise<ValidatingPreview> {
    const env = { ...runVariableOf(contextOf({ kind: "validate" })), PULUMI_SKIP_UPDATE_CHECK: "true" };
    const { failed, steps, diagnostics } = await jsonPreview(address, env);
    const errors = diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message?.trim());
    return {
        resources: steps.flatMap(({ urn, newState }) => (newState ? { ...newState, urn } : [])),
        failure: failed ? errors.join("\n").trim() : undefined,
    };
}

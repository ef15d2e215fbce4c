import execa from "execa";
import { readFile, rm } from "node:fs/promises";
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

interface OutputsEvent {
    resOutputsEvent?: { metadata: { type: string; old?: { outputs?: object }; new?: { outputs?: object } } };
}

/** Previews a tick's `up`. Only the JSON of a preview has a resource's options, and only its events have outputs. */
export async function dryRun(
    address: StackAddress,
    targets: string[],
    env: Record<string, string>,
    eventLog: string,
    signal: AbortSignal,
): Promise<Preview> {
    const flags = ["--event-log", eventLog, ...targets.flatMap((urn) => ["--target", urn])];
    const preview = await jsonPreview(address, { ...env, PULUMI_DEBUG_COMMANDS: "true" }, flags, signal);
    const events = await readFile(eventLog, "utf8").catch(() => "");
    await rm(eventLog, { force: true });

    if (preview.failed) return preview;
    const root = events
        .split("\n")
        .filter((line) => line.includes("resOutputsEvent"))
        .map((line) => (JSON.parse(line) as OutputsEvent).resOutputsEvent?.metadata)
        .findLast((step) => step?.type === "pulumi:pulumi:Stack");
    return { ...preview, outputs: { old: root?.old?.outputs, new: root?.new?.outputs } };
}

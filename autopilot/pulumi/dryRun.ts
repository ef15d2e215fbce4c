import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Preview } from "./drift";
import { jsonPreview } from "./preview";
import type { StackAddress } from "./stackState";

interface DryRunOptions {
    targets: string[];
    env: Record<string, string>;
    /** A folder that only this tick uses. */
    folder: string;
    signal: AbortSignal;
}

interface OutputsEvent {
    resOutputsEvent?: { metadata: { type: string; old?: { outputs?: object }; new?: { outputs?: object } } };
}

/** Previews a tick's `up`. Only the JSON of a preview has a resource's options, and only its events have outputs. */
export async function dryRun(address: StackAddress, options: DryRunOptions): Promise<Preview> {
    const { targets, env, folder, signal } = options;
    const eventLog = join(folder, "events.jsonl");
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

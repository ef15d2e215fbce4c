import type { EngineEvent } from "@pulumi/pulumi/automation";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { contextOf } from "../../provider/protocol/runContext";
import { selectStack } from "./engine";
import type { StackAddress } from "./project";

type PreviewOptions = StackAddress & { policyPack?: string[]; policyPackConfig?: string[] };

/** A preview of kind `plan`, with the engine's events. */
export async function planPreview(
    options: PreviewOptions,
    planFolder: string,
    planKey: string | undefined,
): Promise<{ events: EngineEvent[]; failure?: string }> {
    const stack = await selectStack(options, contextOf({ kind: "plan", planFolder, planKey }));
    const events: EngineEvent[] = [];
    let stderr = "";
    try {
        await stack.preview({
            policyPacks: options.policyPack?.map((folder) => resolve(folder)),
            policyPackConfigs: options.policyPackConfig?.map((file) => resolve(file)),
            color: "never",
            onEvent: (event) => events.push(event),
            onError: (text) => (stderr += text),
        });
        return { events };
    } catch (error) {
        return { events, failure: withoutColours(stderr) || (error as Error).message };
    }
}

export function errorsIn(events: EngineEvent[]): string[] {
    const errors = events.flatMap(({ diagnosticEvent: event }) => (event?.severity === "error" ? [event.message] : []));
    // The engine ends every failed preview with this line, also one that only a policy stopped.
    return [...new Set(errors.map(withoutColours))].filter((message) => message !== "preview failed");
}

/** Events carry colours as the engine's own markers, or as a terminal's. */
export function withoutColours(text: string): string {
    return stripVTControlCharacters(text.replace(/<\{%[^%]*%\}>/g, ""))
        .replace(/^error: /, "")
        .trim();
}

import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { planPreview } from "../../autopilot/pulumi/planPreview";
import { readBuffers, type StackAddress } from "../../autopilot/pulumi/stackState";
import { PlanFolder } from "../../provider/preview/planFolder";
import { processHost } from "../../provider/runtime/processHost";
import { recordIn } from "../../provider/state/inputs";
import { stackPlan, type StackPlan } from "./stackPlan";

export interface PlanOptions extends StackAddress {
    /** Folders of policy packs. Like the files below, they are relative to the working directory. */
    policyPack?: string[];
    /** A JSON file for each pack, in the same order. */
    policyPackConfig?: string[];
}

/** Runs a preview, and gathers what each buffer would do. It writes to neither Azure nor the stack. */
export async function plan(options: PlanOptions): Promise<StackPlan> {
    const deployed = await readBuffers(options);
    const path = await mkdtemp(join(tmpdir(), "capacity-buffer-plan-"));
    try {
        const key = deployed.some(({ secrets }) => secrets?.length) ? randomBytes(32).toString("hex") : undefined;
        const folder = new PlanFolder(path, key);
        for (const { state } of deployed) await folder.putRecord(state.bufferOwner, recordIn(state));
        const previewed = { ...(await planPreview(options, path, key)), plans: await folder.plans() };
        return await stackPlan(processHost(new AbortController().signal), options.stack, deployed, previewed);
    } finally {
        await rm(path, { recursive: true, force: true });
    }
}

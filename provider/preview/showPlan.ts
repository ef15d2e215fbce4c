import { PlanFolder } from "./planFolder";
import type { BufferPlan } from "./bufferPlan";
import { planLines } from "./planText";
import type { BufferInputs } from "../state/state";
import type { Host } from "../runtime/host";
import { previewPlan } from "./previewPlan";
import { GLANCE, IN_FULL } from "./readCounts";

/** The last part of `check`. Live counts are printed, because in the inputs they would break update plans. */
export async function showPlan(
    host: Host,
    olds: BufferInputs | undefined,
    inputs: BufferInputs,
): Promise<BufferPlan | undefined> {
    const { unattended, planFolder, planKey } = host.context;
    if (unattended) return undefined;
    const folder = planFolder === undefined ? undefined : new PlanFolder(planFolder, planKey);
    const record = olds && (await folder?.record(olds.bufferOwner));
    const plan = await previewPlan(host, { olds, inputs, record }, folder ? IN_FULL : GLANCE);
    if (folder) await folder.putPlan(inputs.bufferOwner, plan);
    else host.log.info(planLines(plan).join("\n"));
    return plan;
}

import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";
import { errorsIn, withoutColours } from "../../autopilot/pulumi/planPreview";
import type { DeployedBuffer } from "../../autopilot/pulumi/stackState";
import { findSize } from "../../provider/declaration/declaration";
import { isRecord } from "../../provider/declaration/fields";
import { HIDDEN, redactorFor, replacedAt, withoutIds } from "../../provider/declaration/secrets";
import { displayName, ownerId, type Owner } from "../../provider/planning/names";
import { tagChanges } from "../../provider/preview/argumentChanges";
import { totalOf, TOTALS, type BufferPlan } from "../../provider/preview/bufferPlan";
import { deletePlan } from "../../provider/preview/deletePlan";
import { mayRelease } from "../../provider/preview/planText";
import { MEMBERS, redacted } from "../../provider/preview/secrecy";
import { storedSecrets } from "../../provider/resource/storedSecrets";
import type { Host } from "../../provider/runtime/host";
import { hidingSecretNames } from "../../provider/state/secretNames";
import { BUFFER_TYPE, withoutUndefined, type BufferInputs } from "../../provider/state/state";

export interface Violation {
    policy: string;
    mandatory: boolean;
    /** Absent for a policy on the whole stack. */
    resource?: string;
    message: string;
}

/** Money is US dollars a month, and an absent figure is unknown. */
export interface StackPlan {
    stack: string;
    /** `blocked`: by a mandatory policy. `failed`: the deployment would fail, for the reasons in `errors`. */
    outcome: "passed" | "blocked" | "failed";
    monthlyCost?: number;
    monthlyChange?: number;
    monthlyPending?: number;
    /** The highest monthly cost that the result can reach with no further deployment, and what this change adds to it. */
    peakMonthlyCost?: number;
    peakMonthlyChange?: number;
    /** Deletes first, then releases, then other risks, then other changes. */
    buffers: BufferPlan[];
    violations: Violation[];
    /** The buffers' refusals, then the engine's errors. With any of the latter, buffers and totals may be missing. */
    errors: string[];
}

/** What a preview leaves: the engine's events, and the provider's plans by the id of their owner. */
export interface Previewed {
    events: EngineEvent[];
    plans: Map<string, BufferPlan>;
    /** What the engine said, if it ended with an error. */
    failure?: string;
}

export async function stackPlan(
    host: Host,
    stack: string,
    deployed: DeployedBuffer[],
    { events, plans, failure }: Previewed,
): Promise<StackPlan> {
    // Under `refresh: always` a buffer has a step of that kind first, and it has the former inputs.
    const steps = events.flatMap(({ resourcePreEvent: step }) =>
        step?.metadata.type === BUFFER_TYPE && step.metadata.op !== "refresh" ? [step.metadata] : [],
    );
    const deleted = deployed.filter(({ urn }) => steps.some((step) => step.urn === urn && step.op === "delete"));
    const deletes = deleted.map(async ({ state, options, change }): Promise<[string, BufferPlan]> => {
        const plan = await deletePlan(host, state, options?.retainOnDelete);
        return [ownerId(state.bufferOwner), redacted(plan, redactorFor(change?.secrets ?? [], state))];
    });
    const owners = steps.flatMap((step) => ownerIn(step) ?? []);
    const buffers = [...new Map([...plans, ...(await Promise.all(deletes))])]
        .map(([id, buffer]) => {
            const step = steps.find((one) => ownerIn(one) && ownerId(ownerIn(one)!) === id);
            const owner = step && ownerIn(step);
            return asPulumiShowsIt({ ...buffer, name: owner ? displayName(owner, owners) : buffer.name }, step);
        })
        .sort((a, b) => urgency(b) - urgency(a) || a.name.localeCompare(b.name));

    const hasSecretIds =
        steps.some(namesSecretIds) || deployed.some(({ secrets }) => MEMBERS.some((name) => secrets?.includes(name)));
    const shown = (text: string): string => (hasSecretIds ? withoutIds(text) : text);
    const violations = violationsIn(events).map((found) => ({ ...found, message: shown(found.message) }));
    const errors = errorsIn(events).map(shown);
    const blocked = violations.some(({ mandatory }) => mandatory);
    if (failure !== undefined && !blocked && errors.length === 0) errors.push(shown(failure));
    const refusals = refusalsIn(buffers);
    return withoutUndefined({
        stack,
        outcome: errors.length + refusals.length > 0 ? "failed" : blocked ? "blocked" : "passed",
        ...Object.fromEntries(errors.length > 0 ? [] : TOTALS.map((figure) => [figure, totalOf(buffers, figure)])),
        ...hidingSecretNames(deployed)({ buffers, violations, errors: [...refusals, ...errors] }),
    });
}

function refusalsIn(buffers: BufferPlan[]): string[] {
    return buffers.flatMap(({ name, refusals }) => refusals.map((reason) => `${name}: ${reason}`));
}

/** Those with which the preview itself ended. */
export function engineErrors({ buffers, errors }: StackPlan): string[] {
    return errors.slice(refusalsIn(buffers).length);
}

function ownerIn(step: StepEventMetadata): Owner | undefined {
    const inputs = (step.new ?? step.old)?.inputs as Partial<BufferInputs> | undefined;
    return inputs?.bufferOwner;
}

/** A stack's transform can make a secret that the provider is not told of. The engine's events hide every one. */
function asPulumiShowsIt(plan: BufferPlan, step: StepEventMetadata | undefined): BufferPlan {
    const [olds, news] = [step?.old, step?.new].map((side) => side?.inputs as Partial<BufferInputs> | undefined);
    const buffer = !step || namesSecretIds(step) ? redacted(plan, withoutIds) : plan;
    const sizes = Array.isArray(news?.sizes) ? news.sizes.filter(({ sku }) => typeof sku === "string") : [];
    for (const { sku, approval } of buffer.sizes) {
        const reason = findSize({ sizes }, sku)?.scaleDown?.reason;
        if (approval && typeof reason === "string") approval.reason = reason;
    }
    const [from, to] = [olds?.tags, news?.tags].map((tags = {}) => replacedAt(tags, storedSecrets(tags), () => HIDDEN));
    const tags = isRecord(from) && isRecord(to) ? tagChanges(from, to) : [];
    // Two secrets look alike here, so the provider's own line stays for them.
    const isWhole = tags.length > 0 && storedSecrets(news?.tags).length === 0;
    const changes = buffer.changes.flatMap((change) =>
        change.argument !== "tags" ? change : isWhole ? tags : [change, ...tags],
    );
    return { ...buffer, changes };
}

function namesSecretIds(step: StepEventMetadata): boolean {
    const members = [step.old, step.new].flatMap((side) => MEMBERS.map((name): unknown => side?.inputs[name]));
    return JSON.stringify(members).includes(HIDDEN);
}

function urgency({ action, sizes, risks }: BufferPlan): number {
    if (action === "delete") return 4;
    return sizes.some(mayRelease) ? 3 : risks.length > 0 ? 2 : action === "keep" ? 0 : 1;
}

function violationsIn(events: EngineEvent[]): Violation[] {
    return events
        .flatMap(({ policyEvent }) => policyEvent ?? [])
        .map(({ policyName, enforcementLevel, resourceUrn, message }) => {
            const [, , type, ...name] = resourceUrn?.split("::") ?? [];
            return {
                policy: policyName,
                mandatory: enforcementLevel === "mandatory",
                resource: type === undefined || type === "pulumi:pulumi:Stack" ? undefined : name.join("::"),
                message: withoutColours(message),
            };
        })
        .sort((a, b) => Number(b.mandatory) - Number(a.mandatory));
}

import type * as policy from "@pulumi/policy/policy";
import { z } from "zod";
import { suggest } from "../provider/declaration/fields";
import { redactorFor } from "../provider/declaration/secrets";
import { runContextFrom } from "../provider/protocol/runVariable";
import { BUFFER_TYPE, type BufferInputs } from "../provider/state/state";

/** How a policy is written: one schema serves Pulumi and the code, and each `yield` is a violation. */

type Shape = Record<string, z.ZodType>;
type Config<S extends Shape> = z.output<z.ZodObject<S>>;

/** Each says what is wrong, and how to comply. */
export type Violations = Iterable<string> | AsyncIterable<string>;

export interface Definition<S extends Shape> {
    name: string;
    description: string;
    /** @default "mandatory" */
    enforcementLevel?: "advisory";
    config: S;
}

/** Runs before each resource is changed. Reading a value that a preview does not know makes it advisory there. */
export function resourcePolicy<S extends Shape>(
    definition: Definition<S>,
    appliesTo: (resource: policy.ResourceValidationArgs) => boolean,
    judge: (resource: policy.ResourceValidationArgs, config: Config<S>) => Violations,
): policy.ResourceValidationPolicy {
    return {
        ...described(definition),
        async validateResource(resource, report) {
            if (!appliesTo(resource) || isUnattended()) return;
            await reportAll(definition, resource.getConfig(), (config) => judge(resource, config), report);
        },
    };
}

/** Sees a buffer's checked inputs, with the `change` stamp. */
export function bufferPolicy<S extends Shape>(
    definition: Definition<S>,
    judge: (buffer: BufferInputs, config: Config<S>, resource: policy.ResourceValidationArgs) => Violations,
): policy.ResourceValidationPolicy {
    return resourcePolicy(definition, isBuffer, async function* (resource, config) {
        const buffer = resource.props as BufferInputs;
        for await (const violation of judge(buffer, config, resource)) {
            yield redactorFor(buffer.change.secrets ?? [], withUnknowns(buffer))(violation);
        }
    });
}

export function isBuffer({ type }: { type: string }): boolean {
    return type === BUFFER_TYPE;
}

/** Pulumi's view of the inputs throws where a value is unknown, which would make a violation advisory. */
export function withUnknowns(props: object): object {
    const descriptors = Object.entries(Object.getOwnPropertyDescriptors(props));
    return Object.fromEntries(descriptors.map(([name, { value }]) => [name, value as unknown]));
}

/** Sees every resource's outputs. In `up` it runs after the changes, so it prevents only in a preview. */
export function stackPolicy<S extends Shape>(
    definition: Definition<S>,
    judge: (resources: policy.PolicyResource[], config: Config<S>) => Violations,
): policy.StackValidationPolicy {
    return {
        ...described(definition),
        async validateStack(stack, report) {
            if (isUnattended()) return;
            await reportAll(definition, stack.getConfig(), (config) => judge(stack.resources, config), report);
        },
    };
}

/** Such a run changes nothing, and is not judged. The variable that tells the provider so also reaches a pack. */
function isUnattended(): boolean {
    return runContextFrom(process.env).unattended;
}

function described({ config, ...rest }: Definition<Shape>): policy.Policy {
    const { properties = {} } = z.toJSONSchema(z.object(config), { io: "input", target: "draft-7" });
    return { enforcementLevel: "mandatory", ...rest, configSchema: { properties } as policy.PolicyConfigSchema };
}

/** A setting that cannot be read is a violation: a misspelt limit must not pass for no limit. */
async function reportAll<S extends Shape>(
    { config }: Definition<S>,
    given: object,
    judge: (config: Config<S>) => Violations,
    report: policy.ReportViolation,
): Promise<void> {
    const names = Object.keys(config);
    const parsed = z.object(config).safeParse(given);
    const faults = [
        ...Object.keys(given)
            .filter((key) => !names.includes(key))
            .map((key) => `${key} is not a setting. ${names.length > 0 ? suggest(key, names) : "It has none."}`),
        ...(parsed.error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`),
    ];
    for (const fault of faults) report(`This policy's configuration is not valid. ${fault}`);
    if (parsed.success) for await (const violation of judge(parsed.data)) report(violation);
}

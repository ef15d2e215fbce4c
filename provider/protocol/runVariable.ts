import { z } from "zod";
import { contextOf, kindOf, RUN_VARIABLE, type RunContext } from "./runContext";

/** The JSON in `CAPACITY_BUFFER_RUN`. Unknown keys are ignored, because the two sides can be of different releases. */

const common = z.object({
    forced: z.boolean().optional(),
    periodMs: z.number().nonnegative().optional(),
    deadlineMs: z.number().nonnegative().optional(),
});

const request = z.discriminatedUnion("kind", [
    common.extend({ kind: z.literal("deploy") }),
    common.extend({ kind: z.literal("validate") }),
    common.extend({ kind: z.literal("plan"), planFolder: z.string().min(1), planKey: z.hex().length(64).optional() }),
    common.extend({
        kind: z.literal("tick"),
        readAll: z.boolean().optional(),
        dryRun: z.boolean().optional(),
        logged: z.record(z.string(), z.number()).optional(),
        permit: z.object({ pid: z.int(), file: z.string() }).optional(),
        deployedFile: z.string().optional(),
    }),
]);

/** Release 0.1.0 sends no `kind`, and reads only these flags. */
const flags = z.looseObject({
    unattended: z.boolean().optional(),
    validateOnly: z.boolean().optional(),
    planFolder: z.string().optional(),
});

const variable = flags
    .refine((given) => !given.unattended || (given.kind ?? "tick") === "tick", {
        path: ["kind"],
        message: 'expected "tick", since unattended is true',
    })
    .transform((given): unknown => ({ kind: kindOf(given), ...given }))
    .pipe(request);

/** A value that is not valid is refused: taken for a deployment, a tick would gain a person's permissions. */
export function runContextFrom(env: NodeJS.ProcessEnv): RunContext {
    try {
        return contextOf(variable.parse(JSON.parse(env[RUN_VARIABLE]?.trim() || "{}")));
    } catch (cause) {
        const issue = cause instanceof z.ZodError ? cause.issues[0] : undefined;
        const problem = issue ? [...issue.path, issue.message].join(": ") : "it is not JSON";
        throw new Error(
            `${RUN_VARIABLE} is not valid (${problem}). Only the capacity-buffer command sets it: unset it, or ` +
                "install the same release for the command and the program.",
            { cause },
        );
    }
}

/** It keeps the flags of release 0.1.0, so that a provider or policy pack of that release still recognises a tick. */
export function runVariableOf(run: RunContext): Record<string, string> {
    const { unattended, kind } = run;
    return { [RUN_VARIABLE]: JSON.stringify({ ...request.parse(run), unattended, validateOnly: kind === "validate" }) };
}

import { MINUTE } from "../runtime/clock";

/** Tells the program, the provider and the policy pack what kind of run this is. See docs/internals/protocol.md. */
export const RUN_VARIABLE = "CAPACITY_BUFFER_RUN";

/** A person's `pulumi` command, the autopilot, `capacity-buffer plan`, or the preview of `doctor`. */
export type RunKind = "deploy" | "tick" | "plan" | "validate";

export interface Permissions {
    mayCreate: boolean;
    mayDelete: boolean;
    /** Update a buffer: buy, and release what `scaleDown` approves. */
    mayRelease: boolean;
    /** Take the arguments from the program, instead of keeping the deployed ones. */
    mayRedeclare: boolean;
    mayCallAzure: boolean;
}

export interface RunContext extends Permissions {
    kind: RunKind;
    /** The kind is `tick`: the run only converges on what a person last deployed. */
    unattended: boolean;
    /** Ignore the rows' clocks. */
    forced: boolean;
    /** Read every row, due or not: an interrupted deployment may have left one `Failed`. Backoffs still hold. */
    readAll?: boolean;
    /** @deprecated Use the kind `validate`. */
    validateOnly?: boolean;
    /** Time between ticks. */
    periodMs: number;
    /** How long one provider method may work before it saves its progress. */
    deadlineMs: number;
    /** Where `capacity-buffer plan` wants the plans, instead of having them printed. */
    planFolder?: string;
    /** Encrypts the state in `planFolder`, where a buffer has a secret. */
    planKey?: string;
    /** By instance id, how many of a buffer's attempts the autopilot's log has. */
    logged?: Record<string, number>;
    permit?: LeaseProof;
    /** A JSON file with each buffer's deployed arguments and options, and no secret. */
    deployedFile?: string;
    /** A tick's preview of its `up`: `check` gives the deployed inputs, `diff` finds nothing, and Azure is not asked. */
    dryRun?: boolean;
}

/** In a dry run `change` is this, which shows that the engine took the buffer for a target. */
export const DRY_RUN_STAMP = "dry run";

/** Stands for a secret argument in {@link RunContext.deployedFile}. */
export const AS_DEPLOYED = "[as deployed]";

/** Proof of a tick's lease. The provider works only while `pid` runs, and until the time that `file` holds. */
export interface LeaseProof {
    pid: number;
    file: string;
}

/** The kind that the flags of release 0.1.0 stand for. */
export function kindOf({ unattended, validateOnly, planFolder }: Partial<RunContext>): RunKind {
    return unattended ? "tick" : validateOnly ? "validate" : planFolder === undefined ? "deploy" : "plan";
}

/** Fills in the defaults, and derives the permissions from the kind. */
export function contextOf(given: Partial<RunContext>): RunContext {
    const { kind = kindOf(given), forced = false, periodMs = 5 * MINUTE, deadlineMs = 20 * MINUTE } = given;
    return {
        ...{ ...given, kind, forced, periodMs, deadlineMs },
        unattended: kind === "tick",
        mayCreate: kind === "deploy",
        mayDelete: kind === "deploy",
        mayRelease: kind === "deploy" || kind === "tick",
        mayRedeclare: kind !== "tick",
        mayCallAzure: kind !== "validate",
    };
}

export const PERSON = contextOf({ kind: "deploy" });

export const TICK = contextOf({ kind: "tick", deadlineMs: 10 * MINUTE });

/** The run as a refusal names it. */
export function describeRun({ kind }: RunContext): string {
    return kind === "tick" ? "an unattended run" : `a run whose ${RUN_VARIABLE} has the kind "${kind}"`;
}

import { connectInspection } from "../../provider/azure/sdk/inspection";
import { MINUTE } from "../../provider/runtime/clock";
import { isRecord, UNKNOWN } from "../../provider/declaration/fields";
import { requireSameSide, withAzure } from "../../provider/runtime/host";
import { displayName } from "../../provider/planning/names";
import { processHost } from "../../provider/runtime/processHost";
import { inputsIn } from "../../provider/state/inputs";
import { type BufferSnapshot, revealingSnapshotOf } from "../../provider/state/snapshot";
import { backendUrl } from "../../autopilot/pulumi/project";
import { readBuffers, type StackAddress } from "../../autopilot/pulumi/stackState";
import { readDeclared, type DeclaredBuffer } from "./declared";
import { examine, type Diagnosis } from "./examine";
import { azureIdentity, backendIdentity, escWarnings, signInWarnings, type Identity } from "./identity";
import { hidingSecretNames } from "../../provider/state/secretNames";

export interface DoctorOptions extends StackAddress {
    /** Check the last deployment, which is what the autopilot follows, and do not run the program. */
    deployed?: boolean;
    /** Check only the rights that a preview needs. */
    readOnly?: boolean;
}

export interface DoctorResult {
    stack: string;
    /** No buffer has a problem. */
    ok: boolean;
    /** Who signs in to an `azblob://` backend. */
    backend?: Identity;
    buffers: ({ name: string; signIn?: Identity } & Diagnosis)[];
}

const DEADLINE = 20 * MINUTE;

/** Checks whether the signed-in identity can run a stack's buffers. It writes neither to Azure nor to the stack. */
export async function doctor(options: DoctorOptions): Promise<DoctorResult> {
    const stored = await readBuffers(options);
    const snapshots = new Map(stored.map((buffer) => [buffer.urn, revealingSnapshotOf(buffer)]));
    const declared = options.deployed
        ? stored.map(({ urn, state }) => ({ urn, inputs: inputsIn(state) }))
        : await readDeclared(options);
    if (declared.length === 0) {
        throw new Error(
            options.deployed
                ? `The stack ${options.stack} has no deployed buffer. Leave out --deployed to check what its program declares.`
                : `The program of the stack ${options.stack} declares no buffer. Check --cwd and --stack.`,
        );
    }
    const buffers: DoctorResult["buffers"] = [];
    const owners = declared.map(({ inputs }) => inputs.bufferOwner);
    for (const { urn, inputs } of declared) {
        const { passed, findings } = await diagnose(inputs, snapshots.get(urn), options.readOnly);
        const signIn = azureIdentity(inputs.signIn, process.env);
        const warnings = [...signInWarnings(inputs, process.env), ...(await escWarnings(options, signIn))];
        buffers.push({
            name: displayName(inputs.bufferOwner, owners),
            signIn,
            passed: passed.filter((check) => !warnings.some((warning) => warning.check === check)),
            findings: [...warnings, ...findings],
        });
    }
    const ok = buffers.every(({ findings }) => findings.every(({ severity }) => severity !== "problem"));
    const backend = backendIdentity(await backendUrl(options), process.env);
    return hidingSecretNames(stored)({ stack: options.stack, ok, backend, buffers });
}

async function diagnose(
    inputs: DeclaredBuffer["inputs"],
    deployed?: BufferSnapshot,
    readOnly?: boolean,
): Promise<Diagnosis> {
    const hidden = hiddenArguments(inputs);
    if (hidden.length > 0) {
        const message =
            `Nothing was checked, because a preview does not show ${hidden.join(", ")}. ` +
            (deployed ? "Use --deployed." : "Give values that are known and not secret, or deploy and use --deployed.");
        return { passed: [], findings: [{ check: "subscriptions", severity: "problem", message, where: [] }] };
    }
    // A resource group that the same program has yet to create has no name, and only inherited rights.
    const resourceGroupName = isHidden(inputs.resourceGroupName)
        ? (deployed?.resourceGroupName ?? UNKNOWN)
        : inputs.resourceGroupName;
    const teams = isHidden(inputs.teams) ? undefined : inputs.teams;
    const toCheck = { declaration: { ...inputs, resourceGroupName, teams }, rows: deployed?.rows ?? [], readOnly };

    const host = processHost(new AbortController().signal);
    requireSameSide(host, inputs);
    const inspection = connectInspection(inputs, process.env);
    return withAzure(
        host,
        inputs,
        ({ azure, clock }) => examine(toCheck, { azure, inspection, now: clock.now() }),
        DEADLINE,
    );
}

/** The arguments that the checks need and that are unknown or secret. */
function hiddenArguments(inputs: DeclaredBuffer["inputs"]): string[] {
    const { location, subscriptionId, cloud, sharedWith, placedIn, adopt, sizes } = inputs;
    // A support case's contact is often secret, and only its presence matters.
    const quota = isRecord(inputs.quota) ? [inputs.quota.autoRaise, inputs.quota.maxVcpus] : inputs.quota;
    const needed = { location, subscriptionId, cloud, sharedWith, placedIn, adopt, sizes, quota };
    return Object.entries(needed).flatMap(([name, value]) => (isHidden(value) ? name : []));
}

function isHidden(value: unknown): boolean {
    return [UNKNOWN, "[secret]"].some((mark) => JSON.stringify(value ?? null).includes(`"${mark}"`));
}

import { sameName } from "../azure/ids";
import type { SignInSettings } from "../azure/signIn";
import { nonEmpty } from "../planning/collections";
import { MINUTE } from "../runtime/clock";
import { ambiguousWaitsIn } from "../declaration/ambiguousWaits";
import {
    findSize,
    validate,
    withDeployedDefaults,
    type Declaration,
    type Failure,
    type Size,
    type Validated,
} from "../declaration/declaration";
import { hasUnknown, isRecord, UNKNOWN } from "../declaration/fields";
import { ARGUMENT_NAMES } from "../declaration/schema";
import { redactorFor, valueAt, type Path, type Redact } from "../declaration/secrets";
import { readSubscriptionId } from "../declaration/values";
import { pack, unpack } from "../planning/layout";
import type { Owner } from "../planning/names";
import { AS_DEPLOYED } from "../protocol/runContext";
import { withoutUndefined, type BufferInputs } from "../state/state";
import { changeFrom, firstChange } from "./change";
import { BufferError, requireSameSide, withAzure, type Host } from "../runtime/host";
import { declarationIn, differences, inputsIn } from "../state/inputs";
import { redactingHost } from "../runtime/redactingHost";
import { grownLayout, resolveLayout } from "../layout/resolveLayout";

/** What the resource's constructor passes: the user's arguments, and what provider methods are not told. */
export type Given = Record<string, unknown> & {
    bufferOwner: Owner;
    signIn: SignInSettings;
    secretPaths?: Path[];
    deletesFirst?: boolean;
};

export type Checked = { inputs: BufferInputs } | { failures: Failure[] };

const DEADLINE = 3 * MINUTE;

/** Validates, fills defaults and resolves the layout, with reads only. In a preview the result may hold unknowns. */
export async function check(host: Host, olds: BufferInputs | undefined, marked: Given): Promise<Checked> {
    const { secretPaths = [], ...given } = marked;
    const deployedSecrets = olds?.change?.secrets ?? [];
    const all = [...secretPaths, ...deployedSecrets];
    const validated = all.length > 0 ? validate(declarationIn(given as never)) : {};
    const spellings = [given, olds, "declaration" in validated && validated.declaration];
    const checked = await checkArguments(redactingHost(host, all, ...spellings), olds, given, secretPaths);
    if ("failures" in checked) {
        // What validation refuses has no secret in it, and its examples must not be taken for one.
        if ("failures" in validated) return checked;
        const redact = redactorFor(all, ...spellings);
        return { failures: checked.failures.map((failure) => withoutSecrets(failure, redact)) };
    }
    const { inputs } = checked;
    const secrets = host.context.unattended && deployedSecrets.length > 0 ? deployedSecrets : secretPaths;
    if (secrets.length === 0 || !isRecord(inputs.change)) return checked;
    return { inputs: { ...inputs, change: { ...inputs.change, secrets } } };
}

function withoutSecrets({ property, reason }: Failure, redact: Redact): Failure {
    const redacted = redact(reason);
    // The nearest real name would say what the secret is like.
    return { property, reason: redacted === reason ? reason : redacted.replace(/ Did you mean .*/, "") };
}

async function checkArguments(
    host: Host,
    olds: BufferInputs | undefined,
    given: Given,
    secrets: Path[],
): Promise<Checked> {
    const { bufferOwner, signIn, deletesFirst, ...args } = given;
    if (olds) requireSameSide(host, olds);
    if (!host.context.mayRedeclare) {
        if (!olds)
            throw new BufferError(bufferOwner.name, "an unattended run creates nothing. Deploy it with `pulumi up`.");
        return { inputs: await keepDeployed(host, olds, args) };
    }
    const validated = validate(args, secrets);
    if ("failures" in validated) return validated;

    const failures: Failure[] = [];
    const declaration = await withDefaults(host, validated.declaration, signIn, olds, failures);
    if (failures.length > 0) return { failures };
    const known = { bufferOwner, signIn, emulated: host.emulated };
    if (isLayoutUnknown(declaration) || !host.context.mayCallAzure) {
        return {
            inputs: withoutUndefined({ ...declaration, ...known, placements: UNKNOWN, change: UNKNOWN }) as never,
        };
    }

    const previous = olds && unpack(olds.placements);
    const warnings: string[] = [];
    const resolving = { declaration, previous, growOnly: false, deletesFirst, failures, warnings };
    const resolved = await withAzure(
        host,
        { cloud: declaration.cloud, signIn },
        ({ azure }) => resolveLayout({ ...resolving, azure }, bufferOwner, olds),
        DEADLINE,
    );
    if (!resolved) return { failures };
    for (const warning of warnings) host.log.warn(`${bufferOwner.name}: ${warning}`);
    const { layout, taggedTotals } = resolved;
    const change = olds ? changeFrom(olds, declaration, layout) : firstChange(taggedTotals, declaration, layout);
    return { inputs: withoutUndefined({ ...declaration, ...known, placements: pack(layout), change }) };
}

const FIXED = ["location", "resourceGroupName", "subscriptionId", "cloud"] as const;
const LAYOUT_ARGUMENTS = [...FIXED, "sharedWith", "placedIn", "teams", "adopt"] as const;

function isLayoutUnknown(declaration: Declaration): boolean {
    const { sizes } = declaration;
    const isPlaced = (size: Size): boolean =>
        isRecord(size) && !hasUnknown([size.sku, size.zoneStrategy, size.zones, size.zoneWeights, size.fallbacks]);
    return (
        LAYOUT_ARGUMENTS.some((name) => hasUnknown(declaration[name])) ||
        !Array.isArray(sizes) ||
        !sizes.every(isPlaced)
    );
}

async function withDefaults(
    host: Host,
    validated: Validated,
    signIn: SignInSettings,
    olds: BufferInputs | undefined,
    failures: Failure[],
): Promise<Declaration> {
    const defaults = host.defaults(signIn);
    const hub =
        validated.subscriptionId ?? defaults.subscriptionId ?? olds?.subscriptionId ?? (await host.cliSubscription());
    const subscriptionId = hub === UNKNOWN ? hub : readSubscriptionId(hub ?? "");
    if (subscriptionId === undefined) {
        const reason =
            "is required, as no default was found. Give the hub's GUID, or set ARM_SUBSCRIPTION_ID or azure-native:subscriptionId to it.";
        failures.push({ property: "subscriptionId", reason });
    }
    const declaration = {
        ...validated,
        subscriptionId: subscriptionId ?? "",
        cloud: validated.cloud ?? olds?.cloud ?? defaults.cloud,
    };
    if (!olds) return declaration;
    for (const property of FIXED.filter((name) => declaration[name] && declaration[name] !== UNKNOWN)) {
        if (sameName(declaration[property], olds[property])) continue;
        const reason =
            `cannot change from "${olds[property]}" to "${declaration[property]}", because reservations cannot move. Set it to ` +
            `"${olds[property]}". To move, declare a second buffer, let it fill, move the workloads, and then retire this one.`;
        failures.push({ property, reason });
    }
    return respelt(declaration, olds);
}

/** Takes over the deployed spelling of what Azure compares without case, so that respelling it is no change. */
function respelt<T extends Validated>(declaration: T, olds: BufferInputs): T {
    const { resourceGroupName, sizes } = declaration;
    const spell = (size: T["sizes"][number]): T["sizes"][number] =>
        typeof size === "object" ? { ...size, sku: findSize(olds, size.sku)?.sku ?? size.sku } : size;
    return {
        ...declaration,
        resourceGroupName: sameName(resourceGroupName, olds.resourceGroupName)
            ? olds.resourceGroupName
            : resourceGroupName,
        sizes: Array.isArray(sizes) ? sizes.map(spell) : sizes,
    };
}

/** Puts the deployed secrets back where the config-driven project was given only a placeholder. */
function withSecretsOf(deployed: unknown, given: unknown): unknown {
    if (given === AS_DEPLOYED) return deployed;
    if (typeof given !== "object" || given === null) return given;
    const restored = Object.entries(given).map(([key, value]) => [key, withSecretsOf(valueAt(deployed, [key]), value)]);
    return Array.isArray(given) ? restored.map(([, value]) => value) : Object.fromEntries(restored);
}

/** An unattended run converges on what a person last deployed, whatever the checkout says. */
async function keepDeployed(host: Host, olds: BufferInputs, args: Record<string, unknown>): Promise<BufferInputs> {
    const { name } = olds.bufferOwner;
    const checkout = validate(withSecretsOf(olds, args));
    const deployed = inputsIn(olds);
    const { placements, warnings } = await withAzure(host, olds, ({ azure }) => grownLayout(azure, deployed), DEADLINE);
    const defaults = { subscriptionId: olds.subscriptionId, cloud: olds.cloud };
    const given = "declaration" in checkout && { ...defaults, ...withDeployedDefaults(checkout.declaration, olds) };
    const stale = given ? differences(olds, respelt(given, olds), ARGUMENT_NAMES) : ["arguments that are not valid"];
    if (stale.length > 0)
        warnings.push(
            `The checkout differs from the last deployment in ${stale.join(", ")}. The deployment is followed.`,
        );
    for (const warning of warnings) host.log.warn(`${name}: ${warning}`);

    const change = {
        ...changeFrom(olds, olds, unpack(placements)),
        unattended: true,
        staleCheckout: nonEmpty(stale),
        ambiguousWaits: nonEmpty(ambiguousWaitsIn(args.sizes)),
    };
    return withoutUndefined({ ...deployed, placements, change });
}

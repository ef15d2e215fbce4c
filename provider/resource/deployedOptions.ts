import * as pulumi from "@pulumi/pulumi";
import { type Path, replacedAt, startsWith } from "../declaration/secrets";
import { type DeployedEntry, qualifiedName } from "../protocol/deployedFile";
import { isDynamicProvider } from "./deleteFirst";

/**
 * The engine stores a resource's options, dependencies and secrecy as the program gives them, and a provider cannot
 * say. So in a tick the program gives the deployed ones.
 *
 * Options are needed before any URN is known, so this reads fields that the SDK does not declare. A tick does not
 * rely on the result: it has the engine preview it first.
 */

interface SdkResource extends pulumi.Resource {
    __pulumiType: string;
    __name: string;
    __parentResource?: SdkResource;
    __childResources?: Set<SdkResource>;
    __transformations: pulumi.ResourceTransformation[];
}

type Registration = pulumi.ResourceTransformationResult;

/** A transformation that runs `last` on its resource after all others, also after those of parents and the stack. */
export function afterAllOthers(last: pulumi.ResourceTransformation): pulumi.ResourceTransformation {
    let owner: pulumi.Resource | undefined;
    return ({ resource }) => {
        // Children inherit a resource's transformations.
        if (owner) return undefined;
        owner = resource;
        (resource as SdkResource).__transformations.push((args) => (args.resource === owner ? last(args) : undefined));
        return undefined;
    };
}

export function asDeployed(given: pulumi.ResourceTransformationArgs, entries: DeployedEntry[]): Registration {
    const { type, name, props, opts } = given;
    const own = nameUnder(opts.parent as SdkResource | undefined, type, name);
    const deployed = entries.find(({ urn }) => qualifiedName(urn) === own);
    if (!deployed) return { props, opts };
    const { options, secretInputs } = deployed;
    const { dependencies = [], propertyDependencies = {}, customTimeouts = {}, deletedWith } = options;

    // Only resources that the program has constructed so far: a later one might be waiting for this buffer.
    const declared = new Map(descendantsOf(pulumi.runtime.getStackResource() as SdkResource | undefined));
    const find = (urns: string[]): pulumi.Resource[] | undefined => {
        const found = urns.map((urn) => declared.get(qualifiedName(urn)));
        // The first release made a buffer depend on all other children of its parent, through `bufferOwner`.
        const lacking = urns.some((urn, index) => !found[index] && !propertyDependencies.bufferOwner?.includes(urn));
        return lacking ? undefined : found.filter((resource) => resource !== undefined);
    };

    const linked = Object.keys(propertyDependencies).filter((key) => propertyDependencies[key]?.length);
    const keys = new Set([...Object.keys(props), ...linked, ...secretInputs.map(([key]) => String(key))]);
    const inputs = [...keys].map((key) => {
        const secrets = secretInputs.filter(([first]) => first === key).map((path) => path.slice(1));
        if (props[key] === undefined && secrets.length === 0 && !linked.includes(key)) return [key, undefined] as const;
        return [key, inputWith(props[key], secrets, find(propertyDependencies[key] ?? []))] as const;
    });
    // A secret that only the checkout has must not make the outputs secret.
    const secretPaths = (props.secretPaths as Promise<Path[]>).then((paths) =>
        paths.filter((path) => secretInputs.some((secret) => startsWith(path, secret))),
    );
    const pinned: pulumi.CustomResourceOptions = {
        ...opts,
        // An explicit `false` keeps the parent's value from being inherited.
        protect: options.protect ?? false,
        retainOnDelete: options.retainOnDelete ?? false,
        deletedWith: deletedWith ? (declared.get(qualifiedName(deletedWith)) ?? opts.deletedWith) : undefined,
        dependsOn: find(dependencies) ?? opts.dependsOn,
        additionalSecretOutputs: options.additionalSecretOutputs,
        ignoreChanges: options.ignoreChanges,
        replaceOnChanges: options.replaceOnChanges,
        hideDiffs: options.hideDiff,
        customTimeouts: Object.fromEntries(Object.entries(customTimeouts).map(([step, s]) => [step, `${s}s`])),
        // A deployment drops a provider of another package.
        provider: isDynamicProvider(opts.provider) ? opts.provider : undefined,
        ...{ aliases: undefined, import: undefined, deleteBeforeReplace: undefined, replaceWith: undefined },
    };
    return { props: { ...Object.fromEntries(inputs), secretPaths }, opts: pinned };
}

/** The checkout's value, secret at these paths alone. It keeps its own dependencies if none are given. */
function inputWith(input: unknown, secrets: Path[], dependencies: pulumi.Resource[] | undefined): unknown {
    const plain = pulumi.unsecret(pulumi.output(input));
    const marked = (value: unknown): unknown => replacedAt(value, secrets, (found) => pulumi.secret(found ?? null));
    if (!dependencies) return plain.apply(marked);
    // Unlike `apply`, this also gives a value that is unknown, as that of a resource which the tick does not create.
    const value = (plain as unknown as { promise(): Promise<unknown> }).promise();
    return pulumi.all(dependencies.map(({ urn }) => urn)).apply(() => value.then(marked));
}

function nameUnder(parent: SdkResource | undefined, type: string, name: string): string {
    if (!parent || parent.__pulumiType === "pulumi:pulumi:Stack") return `${type}::${name}`;
    return nameUnder(parent.__parentResource, `${parent.__pulumiType}$${type}`, name);
}

function descendantsOf(parent: SdkResource | undefined): [qualifiedName: string, SdkResource][] {
    return [...(parent?.__childResources ?? [])].flatMap((child) => [
        [nameUnder(parent, child.__pulumiType, child.__name), child],
        ...descendantsOf(child),
    ]);
}

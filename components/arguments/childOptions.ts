import * as pulumi from "@pulumi/pulumi";

/** Pulumi does not pass these options from a component to its children, and only there do they have an effect. */
export function childOptions(
    parent: pulumi.ComponentResource,
    { dependsOn, ignoreChanges, replaceOnChanges, customTimeouts }: pulumi.ComponentResourceOptions,
    ...own: pulumi.CustomResourceOptions[]
): pulumi.CustomResourceOptions {
    const handedDown = { parent, dependsOn, ignoreChanges, replaceOnChanges, customTimeouts };
    return own.reduce<pulumi.CustomResourceOptions>((all, more) => pulumi.mergeOptions(all, more), handedDown);
}

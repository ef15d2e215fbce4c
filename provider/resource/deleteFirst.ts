import * as pulumi from "@pulumi/pulumi";
import { ProgramError } from "./programError";
import { BUFFER_TYPE } from "../state/state";

/** The program's side of keeping the engine from deleting a buffer in order to replace it. */

export const PACKAGE = "pulumi-nodejs";

/** With each of these the engine can delete the buffer before it has called the provider's `check`. */
export function refuseDeleteFirstOptions(name: string, opts: pulumi.CustomResourceOptions): void {
    const refuse = (option: string, when: string): never => {
        throw new ProgramError(`${name}: ${option} would give the capacity back ${when}. Remove the option.`);
    };
    if (opts.deleteBeforeReplace) refuse("deleteBeforeReplace", "before anything else");
    if (opts.replaceWith?.length) refuse("replaceWith", "when the other resource is replaced");
    if (isDynamicProvider(opts.provider)) refuse("provider", "when that provider is replaced");
}

export function isDynamicProvider(provider: unknown): boolean {
    return (provider as { getPackage?(): string } | undefined)?.getPackage?.() === PACKAGE;
}

interface Naming {
    mode?: string;
    pattern?: string;
    providers?: Record<string, Naming & { resources?: Record<string, Naming> }>;
}

/**
 * Since Pulumi 3.146, a resource whose automatic name has no random part is deleted before its replacement is
 * created, whatever its own options say. The most specific entry of the setting counts.
 */
export function autonamingDeletesFirst(type = BUFFER_TYPE): boolean {
    const all = new pulumi.Config("pulumi").getObject<Naming | null>("autonaming");
    const ofPackage = all?.providers?.[type.slice(0, type.indexOf(":"))];
    const { mode = "default", pattern } = ofPackage?.resources?.[type] ?? ofPackage ?? all ?? {};
    if (typeof pattern !== "string") return mode !== "default";
    return !/\$\{(uuid|(hex|alphanum|string|num)\(\d+\))\}/.test(pattern);
}

/** When it replaces a provider delete-first, the engine deletes that provider's resources exactly as in a destroy. */
export function warnOfProviderReplacement(name: string, allowDestroy: unknown): void {
    if (!allowDestroy || !autonamingDeletesFirst(`pulumi:providers:${PACKAGE}`)) return;
    void pulumi.log.warn(
        `${name}: with allowDestroy and this pulumi:autonaming, a --replace that matches the default ${PACKAGE} ` +
            "provider would give the capacity back. To rule that out, run " +
            "`pulumi config set --path pulumi:autonaming.providers.pulumi.mode default`.",
    );
}

import { exec } from "node:child_process";
import { promisify } from "node:util";
import type { Cloud } from "./endpoint";

const TEXT_KEYS = ["clientId", "tenantId", "subscriptionId", "environment", "oidcAudience"] as const;
const SWITCH_KEYS = ["useMsi", "useOidc", "useDefaultAzureCredential", "disableInstanceDiscovery"] as const;

/** azure-native's stack config that bears on sign-in. It is stored in state: no secret, token or file path. */
export type SignInSettings = { [Key in (typeof TEXT_KEYS)[number]]?: string } & {
    [Key in (typeof SWITCH_KEYS)[number]]?: boolean;
};

/** @param get Reads `azure-native:<key>` from the stack config. */
export function signInSettingsFrom(get: (key: string) => string | undefined): SignInSettings {
    const settings: SignInSettings = {};
    for (const key of TEXT_KEYS) {
        const value = get(key)?.trim();
        if (value) settings[key] = value;
    }
    for (const key of SWITCH_KEYS) {
        const value = get(key)?.trim();
        if (value) settings[key] = isOn(value);
    }
    return settings;
}

/** `ARM_<name>`, else `AZURE_<name>`. CI systems set a variable that has no value to "", which counts as unset. */
export function signInVariable(env: NodeJS.ProcessEnv, name: string): string | undefined {
    return env[`ARM_${name}`] || env[`AZURE_${name}`] || undefined;
}

/** The settings in force: variables first, then the stack config. */
export function effectiveSettings(signIn: SignInSettings, env: NodeJS.ProcessEnv): SignInSettings {
    const variableName = (key: string): string => key.replace(/[A-Z]/g, "_$&").toUpperCase();
    return { ...signIn, ...signInSettingsFrom((key) => signInVariable(env, variableName(key))) };
}

/**
 * azure-native reads no `AZURE_` sign-in variable. Where its own settings choose a method, those variables are another
 * tool's: they choose nothing, and only fill in an id that is set nowhere else.
 */
export function withoutOtherTools(signIn: SignInSettings, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const asksIssuer = env.ARM_OIDC_REQUEST_URL || env.ACTIONS_ID_TOKEN_REQUEST_URL;
    const hasToken = asksIssuer || env.ARM_OIDC_TOKEN || env.ARM_OIDC_TOKEN_FILE_PATH;
    // A host with no token may top up, with its own AZURE_ variables, a stack whose config turns OIDC on for CI.
    const useOidc = env.ARM_USE_OIDC ? isOn(env.ARM_USE_OIDC.trim()) : signIn.useOidc && hasToken;
    const useMsi = isOn(env.ARM_USE_MSI?.trim() ?? "");
    const hasSecret = env.ARM_CLIENT_CERTIFICATE_PATH || env.ARM_CLIENT_SECRET;
    if (!hasSecret && !useOidc && !useMsi) return env;

    const isApplication =
        env.AZURE_CLIENT_SECRET || env.AZURE_CLIENT_CERTIFICATE_PATH || env.AZURE_FEDERATED_TOKEN_FILE;
    const ignored = {
        AZURE_CLIENT_SECRET: true,
        AZURE_CLIENT_CERTIFICATE_PATH: true,
        AZURE_USE_OIDC: true,
        AZURE_USE_MSI: true,
        AZURE_FEDERATED_TOKEN_FILE: hasToken,
        AZURE_TENANT_ID: signIn.tenantId,
        // With no client id a managed identity is the host's own, and not the application of another tool's secret.
        AZURE_CLIENT_ID: signIn.clientId || (!hasSecret && !useOidc && isApplication),
    } as Record<string, unknown>;
    return Object.fromEntries(Object.entries(env).filter(([name]) => !ignored[name]));
}

const CLOUD_NAMES = new Map<string, Cloud>([
    ["", "public"],
    ["public", "public"],
    ["usgov", "usgovernment"],
    ["usgovernment", "usgovernment"],
    ["china", "china"],
]);

/** Takes azure-native's names and the Azure CLI's: `AzureCloud`, `AzureUSGovernment`, `AzureChinaCloud`. */
export function defaultCloud(signIn: SignInSettings, env: NodeJS.ProcessEnv): Cloud {
    const { environment = "public" } = effectiveSettings(signIn, env);
    const cloud = CLOUD_NAMES.get(environment.toLowerCase().replace(/^azure|cloud$/g, ""));
    if (cloud === undefined) {
        throw new Error(
            `The Azure environment "${environment}" is not known. Set ARM_ENVIRONMENT or azure-native:environment ` +
                `to public, usgovernment or china.`,
        );
    }
    return cloud;
}

/**
 * A bare id in lower case, also where it was given as `/subscriptions/<id>`. Here the config comes first, as it does
 * for azure-native: a stray variable must not put the reservations in another subscription than the stack's VMs.
 */
export function declaredSubscription(signIn: SignInSettings, env: NodeJS.ProcessEnv): string | undefined {
    return (signIn.subscriptionId ?? effectiveSettings(signIn, env).subscriptionId)
        ?.toLowerCase()
        .replace(/^\/?subscriptions\/|\/$/g, "");
}

/** The Azure CLI's current subscription; undefined where the CLI is missing or signed out. */
export async function cliSubscription(): Promise<string | undefined> {
    try {
        // Through a shell, because on Windows `az` is a batch file.
        const { stdout } = await promisify(exec)("az account show --output json", { timeout: 30_000 });
        const account = JSON.parse(stdout) as { id?: string; tenantId?: string };
        // After `az login --allow-no-subscriptions` the tenant stands in for the subscription.
        return account.id === account.tenantId ? undefined : account.id?.toLowerCase();
    } catch {
        return undefined;
    }
}

function isOn(value: string): boolean {
    return /^(true|1)$/i.test(value);
}

import { getClientConfigOutput } from "@pulumi/azure-native/authorization";
import { Key, Vault, type KeyArgs, type VaultArgs } from "@pulumi/azure-native/keyvault";
import { getVersion } from "@pulumi/azure-native/utilities";
import * as pulumi from "@pulumi/pulumi";
import type { ChildContext, Settings } from "./args";

/**
 * Azure stops serving Key Vault's management API versions before 2026-02-01 on 27 February 2027, and azure-native's
 * `Vault` and `Key` classes use 2024-11-01. Its plugin serves the later version under a type of its own.
 */
class KeyVaultResource extends pulumi.CustomResource {
    constructor(kind: "Vault" | "Key", name: string, args: VaultArgs | KeyArgs, opts: pulumi.CustomResourceOptions) {
        const outputs = kind === "Key" ? ["keyUri"] : ["azureApiVersion", "name", "systemData", "type"];
        const properties = { ...Object.fromEntries(outputs.map((output) => [output, undefined])), ...args };
        super(`azure-native:keyvault/v20260201:${kind}`, name, properties, {
            ...opts,
            version: getVersion(),
            // Stacks that were deployed with the classes keep their vault and key.
            aliases: [{ type: `azure-native:keyvault:${kind}` }],
        });
    }
}

export function createVault(
    { namePrefix, common, parent }: ChildContext,
    { backend, keyVaultApiVersion }: Settings,
): Vault {
    const properties = {
        tenantId: getClientConfigOutput({ parent }).tenantId,
        sku: { family: "A", name: "standard" },
        enableRbacAuthorization: true,
        // A purged key would leave the stack's secrets unreadable for good.
        enablePurgeProtection: true,
        // The rest are the defaults of the `Vault` class, which deployed vaults have.
        enableSoftDelete: true,
        softDeleteRetentionInDays: 90,
        enabledForDeployment: false,
        enabledForDiskEncryption: false,
        enabledForTemplateDeployment: false,
        publicNetworkAccess: "enabled",
    } as const;
    const args = { ...common, properties };
    const options = { parent, protect: backend ? undefined : true };
    if (keyVaultApiVersion) return new KeyVaultResource("Vault", namePrefix, args, options) as Vault;
    void pulumi.log.warn(
        "Azure stops serving the vault's default API version on 27 February 2027. Once this deployment has finished, " +
            'set keyVaultApiVersion to "2026-02-01" and deploy again. The vault and its key are kept.',
        parent,
    );
    return new Vault(namePrefix, args, options);
}

/** The key that encrypts the stack's secrets. Azure's management API never overwrites a key that exists. */
export function createKey(
    { name, common, parent }: ChildContext,
    { keyVaultApiVersion }: Settings,
    vault: Vault,
): Pick<Key, "id" | "keyUri"> {
    const args: KeyArgs = {
        resourceGroupName: common.resourceGroupName,
        vaultName: vault.name,
        keyName: "pulumi",
        properties: { kty: "RSA", keySize: 3072, keyOps: ["encrypt", "decrypt"] },
    };
    // The key goes with its vault. With `deletedWith`, Pulumi before 3.139 corrupts the state when the vault's type changes.
    const options = { parent, protect: true, retainOnDelete: true };
    if (!keyVaultApiVersion) return new Key(`${name}-state`, args, options);
    return new KeyVaultResource("Key", `${name}-state`, args, options) as Key;
}

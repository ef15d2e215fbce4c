import { type BlobClient, ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { isLoopback } from "../../provider/azure/endpoint";
import { networkPolicy, requireReadableProxy } from "../../provider/azure/sdk/network";
import type { BackendFiles } from "./backendFiles";
import { backendSignIn } from "./backendSignIn";
import { storageCredential } from "../store/storageSignIn";

const inTime = (): { abortSignal: AbortSignal } => ({ abortSignal: AbortSignal.timeout(60_000) });

/** The SDK's `additionalPolicies` are added again for each blob's client, which its shared pipeline refuses. */
class Container extends ContainerClient {
    withNetworkPolicy(): this {
        this.storageClientContext.pipeline.addPolicy(networkPolicy, { afterPhase: "Sign" });
        return this;
    }
}

/** An `azblob://` backend, found by the parameters and variables that Pulumi goes by. */
export function blobFiles(backend: URL, env: NodeJS.ProcessEnv): BackendFiles {
    const container = containerOf(backend, env).withNetworkPolicy();
    const blobName = (path: string): string => posix.join(decodeURI(backend.pathname), path).replace(/^\//, "");
    const blob = (path: string): BlobClient => container.getBlobClient(blobName(path));
    return {
        async list(folder) {
            const names = [];
            const prefix = blobName(`${folder}/`);
            for await (const item of container.listBlobsByHierarchy("/", { prefix, ...inTime() })) {
                if (item.kind === "blob") names.push(posix.basename(item.name));
            }
            return names;
        },
        async read(path) {
            const { readableStreamBody } = await blob(path).download(0, undefined, inTime());
            return buffer(readableStreamBody!);
        },
        async remove(path) {
            await blob(path).deleteIfExists(inTime());
        },
    };
}

function containerOf({ host, searchParams }: URL, env: NodeJS.ProcessEnv): Container {
    const signIn = backendSignIn(env);
    requireReadableProxy();
    if (signIn.method === "a connection string") {
        try {
            return new Container(signIn.secret, host);
        } catch {
            // The SDK's error can hold the string.
            throw new Error(`${signIn.variable} is not a connection string. Copy it again from the storage account.`);
        }
    }

    const account = searchParams.get("storage_account") || env.AZURE_STORAGE_ACCOUNT;
    if (!account) throw new Error("Add ?storage_account=NAME to the backend's URL, or set AZURE_STORAGE_ACCOUNT.");
    const protocol = searchParams.get("protocol") || env.AZURE_STORAGE_PROTOCOL || "https";
    const domain = searchParams.get("domain") || env.AZURE_STORAGE_DOMAIN || "blob.core.windows.net";
    const local = isLoopback(new URL(`${protocol}://${domain}`)) || searchParams.get("localemu") === "true";
    const url = `${protocol}://${local ? `${domain}/${account}` : `${account}.${domain}`}/${host}`;

    if (signIn.method === "Microsoft Entra") return new Container(url, storageCredential(new URL(url), signIn.env));
    if (signIn.method === "an account key")
        return new Container(url, new StorageSharedKeyCredential(account, signIn.secret));
    return new Container(`${url}?${signIn.secret.replace(/^\?/, "")}`);
}

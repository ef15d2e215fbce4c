import execa from "execa";
import assert from "node:assert/strict";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { findBicep } from "../../scripts/findBicep";
import { findOpenTofu } from "../../scripts/findOpenTofu";
import { packedInstall } from "../../scripts/packedInstall";
import { CHECKOUT } from "../../scripts/tools";
import { selfSigned } from "../azure/certificates";
import { loopbackServers, type Handler } from "../azure/loopback";
import { loopbackProxies } from "../azure/proxy";

const [TENANT, CLIENT] = ["1", "2"].map((digit) => `${digit.repeat(8)}-0000-4000-8000-000000000000`);

/**
 * Gives a suite folders in which the real OpenTofu, Bicep and `capacity-buffer` run against an emulator. They get none
 * of the user's variables. Any request for another host goes to a proxy that refuses it, and fails the test.
 */
export function workspaces() {
    const cleanUps: (() => Promise<void>)[] = [];
    const serve = loopbackServers();
    const startProxy = loopbackProxies();
    afterEach(async () => {
        for (const cleanUp of cleanUps.splice(0)) await cleanUp();
    });

    return async function workspace(endpoint: string, example?: string) {
        const home = await mkdtemp(join(tmpdir(), "capacity-buffer-workspace-"));
        const folder = join(home, "work");
        await (example ? cp(join(CHECKOUT, "examples", example), folder, { recursive: true }) : mkdir(folder));
        const proxy = Object.assign(await startProxy(endpoint), { refuseWith: 403 });
        cleanUps.push(async () => {
            await rm(home, { recursive: true });
            assert.deepEqual(proxy.hosts, []);
        });
        const shared = {
            ...{ HOME: home, HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY: "127.0.0.1" },
            PATH: [join((await packedInstall()).nodeModules, ".bin"), process.env.PATH].join(delimiter),
            CAPACITY_BUFFER_ENDPOINT: endpoint,
        };
        const program =
            (file: string, env = {}) =>
            (...args: string[]) =>
                execa(file, args, { cwd: folder, env: { ...shared, ...env }, extendEnv: false, stdin: "ignore" });

        return {
            folder,
            write: (name: string, text: string) => writeFile(join(folder, name), text),
            command: program("capacity-buffer"),
            async bicep(variables = {}) {
                const { bicep, env } = await findBicep();
                return program(bicep, { ...env, ...variables });
            },
            async openTofu() {
                const { tofu, mirror } = await findOpenTofu();
                const certificate = selfSigned();
                const cloud = await serve(cloudAround(endpoint), certificate);
                return program(tofu, {
                    ...(await offlineSettings(home, mirror)),
                    ...(await azurermSettings(home, cloud.url, certificate.cert)),
                });
            },
        };
    };
}

/** With a mirror and no `direct` block, OpenTofu asks no registry. */
async function offlineSettings(home: string, mirror: string) {
    const config = join(home, "tofurc");
    await writeFile(config, `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
    return { TF_CLI_CONFIG_FILE: config, TF_INPUT: "0", TF_CLI_ARGS: "-no-color", CHECKPOINT_DISABLE: "1" };
}

/** A client secret is the only way of signing in that is left on. */
async function azurermSettings(home: string, cloudUrl: string, certificate: string) {
    const trusted = join(home, "certificate.pem");
    await writeFile(trusted, certificate);
    return {
        SSL_CERT_FILE: trusted,
        ARM_METADATA_HOSTNAME: new URL(cloudUrl).host,
        ...{ ARM_TENANT_ID: TENANT, ARM_CLIENT_ID: CLIENT, ARM_CLIENT_SECRET: "nothing here is secret" },
        ...{ ARM_USE_MSI: "false", ARM_USE_CLI: "false", ARM_USE_OIDC: "false" },
        ARM_USE_AKS_WORKLOAD_IDENTITY: "false",
        ARM_RESOURCE_PROVIDER_REGISTRATIONS: "none",
        ARM_PROVIDER_ENHANCED_VALIDATION: "false",
        ARM_DISABLE_TERRAFORM_PARTNER_ID: "true",
    };
}

/** What azurerm needs beside Resource Manager: TLS, a description of the cloud, and a token that names its holder. */
function cloudAround(emulator: string): Handler {
    return ({ method, url, headers, body }, response) => {
        const self = `https://${headers.host}`;
        if (url.startsWith("/metadata/endpoints")) {
            const authentication = {
                loginEndpoint: self,
                audiences: [self],
                tenant: "common",
                identityProvider: "AAD",
            };
            const suffixes = { storage: "storage.invalid", keyVaultDns: "vault.invalid" };
            return {
                body: {
                    name: "Emulator",
                    resourceManager: self,
                    microsoftGraphResourceId: self,
                    authentication,
                    suffixes,
                },
            };
        }
        if (url.endsWith("/token")) {
            const parts = [{ alg: "none" }, { tid: TENANT, appid: CLIENT, oid: CLIENT }, {}];
            const token = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
            return { body: { access_token: token, token_type: "Bearer", expires_in: 3600 } };
        }
        request(emulator + url, { method }, (reply) => {
            const relayed = reply.rawHeaders.map((header) => header.replace(emulator, self));
            reply.pipe(response.writeHead(reply.statusCode!, relayed));
        })
            .on("error", () => response.destroy())
            .end(body);
    };
}

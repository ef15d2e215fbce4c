import { getVersion } from "@pulumi/azure-native/utilities";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as components from "../../components";
import { RELEASES, releases } from "../compatibility/recording";
import { preview } from "../workloads/registrations";
import { registrationsOf } from "./everyComponent";
import { HOSTING_OUTPUTS } from "./hosting";

/** The inputs that Azure changes in place, and that a new release may therefore alter. */
const UPDATABLE = { "azure-native:authorization:RoleDefinition": ["roleName"] };

/** The default of 0.1.0. Azure changes a job's schedule in place. */
const FORMER_DEFAULTS = { "0.1.0": { schedule: "0 */15 * * * *" } };

const HOSTING = [{}, { keyVaultApiVersion: "2026-02-01" }];

for (const [release, hosting] of releases().flatMap((each) => HOSTING.map((args) => [each, args] as const))) {
    describe(`components that were deployed with ${release}, given ${JSON.stringify(hosting)}`, () => {
        const recorded: any[] = Object.values(
            JSON.parse(readFileSync(join(RELEASES, release, "components.json"), "utf8")),
        );
        let current: any[];
        const successorOf = ({ type, name, parent }) =>
            current.find(
                (now) => now.name === name && now.parent === parent && [now.type, ...now.aliasTypes].includes(type),
            );

        before(async () => {
            current = Object.values(await registrationsOf(components, { ...FORMER_DEFAULTS[release], ...hosting }));
        });

        it("keep every child under its URN or an alias of it, and gain none", () => {
            assert.deepEqual(
                recorded.filter((old) => !successorOf(old)).map(({ type, name }) => `${type} ${name}`),
                [],
            );
            assert.equal(current.length, recorded.length);
        });

        it("keep every input that Azure cannot update, custom data included", () => {
            const changed = recorded.flatMap((old) => {
                const { inputs, ignoreChanges } = successorOf(old);
                return Object.keys({ ...old.inputs, ...inputs })
                    .filter((key) => !isDeepStrictEqual(old.inputs[key], inputs[key]))
                    .filter((key) => !ignoreChanges.includes(key) && !UPDATABLE[old.type]?.includes(key))
                    .map((key) => `${old.name}: ${key}`);
            });
            assert.deepEqual(changed, []);
        });

        it("keep their providers, their protection and what they ignore or are replaced for", () => {
            for (const old of recorded) {
                const now = successorOf(old);
                if (old.deletedWith || old.retainOnDelete)
                    assert.ok(
                        now.retainOnDelete || (now.deletedWith && now.deletedWith === old.deletedWith),
                        `${old.name} would be deleted`,
                    );
                for (const option of ["provider", "protect", "deleteBeforeReplace"])
                    assert.equal(now[option], old[option], `${old.name}: ${option}`);
                for (const option of ["aliasTypes", "ignoreChanges", "replaceOnChanges"])
                    for (const entry of old[option]) assert.ok(now[option].includes(entry), `${old.name}: ${entry}`);
            }
        });
    });
}

describe("Autopilot's vault and key", () => {
    const identity = { id: "/identity", clientId: "client", principalId: "job" };
    const deploy = (more = {}) =>
        preview(
            () =>
                new components.Autopilot("autopilot", {
                    resourceGroupName: "platform",
                    identity,
                    stack: "prod",
                    ...more,
                }),
            { outputs: HOSTING_OUTPUTS },
        );

    it("can use the API version that Azure serves after February 2027, through the same plugin as the rest", async () => {
        const { resources, warnings } = await deploy({ keyVaultApiVersion: "2026-02-01" });
        assert.deepEqual(
            resources.filter(({ type }) => type.includes("keyvault")).map(({ type, version }) => [type, version]),
            ["Vault", "Key"].map((kind) => [`azure-native:keyvault/v20260201:${kind}`, getVersion()]),
        );
        assert.doesNotMatch(warnings, /keyVaultApiVersion/);
    });

    it("warn of the retirement until then, and name the step", async () => {
        assert.match((await deploy()).warnings, /27 February 2027.*set keyVaultApiVersion to "2026-02-01"/);
    });
});

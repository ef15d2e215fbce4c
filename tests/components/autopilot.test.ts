import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { settingsFrom } from "../../autopilot/tick/settings";
import { Autopilot } from "../../components/hosting/autopilot";
import { signInMethod } from "../../provider/azure/sdk/credential";
import { effectiveSettings } from "../../provider/azure/signIn";
import { HOSTING_OUTPUTS } from "./hosting";
import { underMocks, valueOf } from "./mocks";

const identity = { id: "/identity", clientId: "client", principalId: "job" };
const BASE = { resourceGroupName: "platform", identity, stack: "prod", image: "acme.azurecr.io/autopilot:live" };

async function deploy(more = {}, preview = false, names = ["autopilot"]) {
    const program = () => names.map((name) => new Autopilot(name, { ...BASE, ...more }));
    const deployed = await underMocks(program, { outputs: HOSTING_OUTPUTS, preview });
    return {
        ...deployed,
        env: () =>
            Object.fromEntries(deployed.one("Job").template.containers[0].env.map(({ name, value }) => [name, value])),
        /** The first digits of each role's id, with the scope. */
        rolesOf: (principalId: string) =>
            deployed
                .all("RoleAssignment")
                .filter(({ inputs }) => inputs.principalId === principalId)
                .map(
                    ({ inputs }) =>
                        `${inputs.roleDefinitionId.slice(-36, -28)} ${inputs.scope.replace(/autopilot\w{4}\b/, "x")}`,
                )
                .sort(),
    };
}

describe("Autopilot", () => {
    it("runs one tick every 15 minutes as the identity, on a backend and a store of its own", async () => {
        const { one, all, env, result, called } = await deploy();
        const account = all("StorageAccount")[0].name;
        assert.equal(one("Job").configuration.scheduleTriggerConfig.cronExpression, "*/5 * * * *");
        assert.deepEqual(one("Job").identity.userAssignedIdentities, ["/identity"]);
        assert.equal(env().CAPACITY_BUFFER_STACK, "prod");
        assert.equal(env().BUFFER_SCHEDULE, "0 */5 * * * *");
        assert.equal(env().CAPACITY_BUFFER_STORE, `https://${account}.table.core.windows.net/autopilot`);
        assert.equal(env().PULUMI_BACKEND_URL, `azblob://state?storage_account=${account}`);
        assert.equal(
            await valueOf(result[0].secretsProvider!),
            `azurekeyvault://${account}.vault.azure.net/keys/pulumi`,
        );
        // Also for a stack whose config asks for OIDC.
        assert.equal(signInMethod({ useOidc: true }, env()), "a managed identity");
        assert.equal(effectiveSettings({ clientId: "pipeline" }, env()).clientId, "client");
        assert.deepEqual(called, ["getClientConfig"]);
    });

    it("pulls from a registry with no grant of its own, where that has no id", async () => {
        const { one, all } = await deploy({ registry: { loginServer: "acme.azurecr.io" } });
        assert.equal(one("Job").configuration.registries[0].server, "acme.azurecr.io");
        assert.ok(!all("RoleAssignment").some(({ name }) => name.endsWith("-pull")));
    });

    it("gives the job, deployers and previewers only their own data rights", async () => {
        const { rolesOf } = await deploy({
            registry: { id: "/registry", loginServer: "acme.azurecr.io" },
            deployers: { ci: { principalId: "ci" } },
            previewers: { ci: { principalId: "pr" } },
        });
        const key = "12338af0 /mock/Key/autopilot-state";
        const writer = ["0a9a7e1f /mock/StorageAccount/x", key, "ba92f5b4 /mock/BlobContainer/autopilot-state"];
        assert.deepEqual(rolesOf("ci"), writer);
        assert.deepEqual(rolesOf("job"), [...writer, "7f951dda /registry"].sort());
        assert.deepEqual(rolesOf("pr"), [key, "2a2b9908 /mock/BlobContainer/autopilot-state"]);
    });

    it("reads no key, switches shared keys off, and holds secrets only as references to the vault", async () => {
        const backend = { url: "https://api.pulumi.com", accessTokenSecret: "token" };
        const { one, all, called, rolesOf, resources } = await deploy({ backend, webhookSecret: "webhook" });
        assert.deepEqual(called, ["getClientConfig"]);
        assert.equal(one("StorageAccount").allowSharedKeyAccess, false);
        assert.deepEqual(one("ManagedEnvironment").appLogsConfiguration, { destination: "azure-monitor" });
        assert.ok(!JSON.stringify(resources).includes(pulumi.runtime.specialSecretSig));

        const vault = `https://${all("Vault")[0].name}.vault.azure.net`;
        assert.deepEqual(one("Job").configuration.secrets, [
            { name: "capacity-buffer-webhook", keyVaultUrl: `${vault}/secrets/webhook`, identity: "/identity" },
            { name: "pulumi-access-token", keyVaultUrl: `${vault}/secrets/token`, identity: "/identity" },
        ]);
        assert.deepEqual(
            one("Job").template.containers[0].env.filter(({ name }) => /WEBHOOK|TOKEN/.test(name)),
            [
                { name: "CAPACITY_BUFFER_WEBHOOK", secretRef: "capacity-buffer-webhook" },
                { name: "PULUMI_ACCESS_TOKEN", secretRef: "pulumi-access-token" },
            ],
        );
        assert.deepEqual(rolesOf("job"), [
            "0a9a7e1f /mock/StorageAccount/x",
            "4633458b /mock/Vault/x/secrets/token",
            "4633458b /mock/Vault/x/secrets/webhook",
        ]);
        assert.deepEqual([...all("Key"), ...all("BlobContainer")], []);
    });

    it("passes Teams and PagerDuty on as references to the vault, with PagerDuty's region", async () => {
        const { one, rolesOf } = await deploy({
            teamsWebhookSecret: "teams",
            pagerDutyKeySecret: "pagerduty",
            alerts: { pagerDutyRegion: "EU" },
        });
        assert.deepEqual(
            one("Job").template.containers[0].env.filter(({ name }) => /TEAMS|PAGERDUTY/.test(name)),
            [
                { name: "CAPACITY_BUFFER_PAGERDUTY_URL", value: "https://events.eu.pagerduty.com/v2/enqueue" },
                { name: "CAPACITY_BUFFER_TEAMS_WEBHOOK", secretRef: "capacity-buffer-teams-webhook" },
                { name: "CAPACITY_BUFFER_PAGERDUTY_KEY", secretRef: "capacity-buffer-pagerduty-key" },
            ],
        );
        assert.deepEqual(
            rolesOf("job").filter((role) => role.includes("/secrets/")),
            ["4633458b /mock/Vault/x/secrets/pagerduty", "4633458b /mock/Vault/x/secrets/teams"],
        );
    });

    it("refuses a secret that is given in place of its name, and does not repeat it", async () => {
        const hidden = "5ec7e7".padEnd(40, "0");
        for (const more of [
            { webhookSecret: `https://hooks.example/${hidden}` },
            { webhookSecret: pulumi.secret(hidden) },
            { teamsWebhookSecret: `https://flows.example/?sig=${hidden}` },
            { pagerDutyKeySecret: hidden.slice(0, 32) },
            { backend: { url: "https://api.pulumi.com", accessTokenSecret: `pul-${hidden}` } },
            { backend: { url: `azblob://state?sig=${hidden}` } },
            { backend: { url: `postgres://me:${hidden}@db.example/state` } },
            { backend: `https://me:${hidden}@api.example` },
        ]) {
            await assert.rejects(deploy(more, true), ({ message }: Error) => {
                assert.match(message, /^autopilot: (\w+Secret|backend)/);
                return !message.includes(hidden.slice(0, 32));
            });
        }
        await assert.rejects(deploy({ backend: { url: "https://api.pulumi.com" } }), /accessTokenSecret is required/);
    });

    for (const [schedule, reason] of [
        ["*/30 * * * * *", /starts on a whole minute/],
        ["0 */15 * * * 1-5", /leaves out whole days/],
        ["0 0 0 1 * *", /leaves out whole days/],
        ["0 61 * * * *", /not an NCRONTAB expression/],
        ["@hourly", /does not read/],
        ["", /not an NCRONTAB expression/],
    ] as const) {
        it(`refuses the schedule "${schedule}" in a preview`, () => assert.rejects(deploy({ schedule }, true), reason));
    }

    it("alerts once two ticks in a row have not ended well, whatever the schedule", async () => {
        for (const [schedule, cron, windowSize] of [
            [undefined, "*/5 * * * *", "PT1H"],
            [" 5  * * * * ", "5 * * * *", "PT3H"],
            ["0 */5 6-20 * * *", "*/5 6-20 * * *", "P1D"],
            ["0 5/15 * * * *", "5/15 * * * *", "PT1H"],
            ["0 0 3 * * *", "0 3 * * *", "P2D"],
        ]) {
            const { one } = await deploy({ schedule });
            assert.equal(one("Job").configuration.scheduleTriggerConfig.cronExpression, cron);
            assert.equal(one("ScheduledQueryRule").windowSize, windowSize);
        }
    });

    it("sends the job's log to the workspace that the alert reads, and tells those who are named", async () => {
        const { one, all } = await deploy({ notify: { emails: ["oncall@example.com"], actionGroupIds: ["/pager"] } });
        const { scopes, criteria, actions } = one("ScheduledQueryRule");
        assert.deepEqual([one("DiagnosticSetting").workspaceId], scopes);
        assert.ok(criteria.allOf[0].query.includes(`JobName == "${all("Job")[0].name}"`));
        assert.deepEqual(actions.actionGroups, [`/mock/ActionGroup/${all("ActionGroup")[0].name}`, "/pager"]);
        assert.equal(one("ActionGroup").emailReceivers[0].emailAddress, "oncall@example.com");
    });

    it("makes the backend but no job or alert until there is an image", async () => {
        const { all } = await deploy({ image: undefined, webhookSecret: "webhook" });
        assert.deepEqual(
            ["BlobContainer", "Job", "ScheduledQueryRule"].map((kind) => all(kind).length),
            [1, 0, 0],
        );
    });

    it("passes the schedule and the alerts' settings on in a form that a tick reads", async () => {
        const alerts = { shortAfter: "2h", idleBudget: 0, webhookFormat: "Slack" };
        const { env } = await deploy({ schedule: "*/30 * * * *", alerts });
        const { periodMs, shortAfterMs, idleBudget } = await settingsFrom({}, env(), assert.fail);
        assert.deepEqual([periodMs, shortAfterMs, idleBudget], [1_800_000, 7_200_000, 0]);
        assert.equal(env().CAPACITY_BUFFER_WEBHOOK_FORMAT, "slack");
    });

    it("passes a Pushgateway on as a plain setting, or as a reference to the vault", async () => {
        const variable = async (metrics) =>
            (await deploy({ metrics })).one("Job").template.containers[0].env.filter(({ name }) => /PUSH/.test(name));
        const name = "CAPACITY_BUFFER_PUSHGATEWAY";
        assert.deepEqual(await variable({ pushgateway: " http://push:9091 " }), [{ name, value: "http://push:9091" }]);
        assert.deepEqual(await variable({ pushgatewaySecret: "push" }), [
            { name, secretRef: "capacity-buffer-pushgateway" },
        ]);
    });

    it("refuses a Pushgateway's login outside the vault, and does not repeat it", async () => {
        const url = "https://me:s3cret@push.example";
        for (const metrics of [
            url,
            { pushgateway: url },
            { pushgatewaySecret: url },
            { pushgateway: "push:9091" },
            { pushgateway: "http://push", pushgatewaySecret: "push" },
        ]) {
            await assert.rejects(deploy({ metrics }, true), ({ message }: Error) => {
                assert.match(message, /^autopilot: metrics/);
                return !message.includes("s3cret");
            });
        }
    });

    it("uses a sovereign cloud's hosts", async () => {
        const { env } = await deploy({ cloud: "china" });
        assert.match(env().CAPACITY_BUFFER_STORE, /\.table\.core\.chinacloudapi\.cn\//);
        assert.match(env().PULUMI_BACKEND_URL, /&domain=blob\.core\.chinacloudapi\.cn$/);
    });

    it("gives storage accounts distinct names that Azure takes, whatever the components are called", async () => {
        const { all } = await deploy({}, true, ["Capacity Autopilot (East)", "Capacity Autopilot (West)", "42"]);
        const names = all("StorageAccount").map(({ name }) => name);
        assert.equal(new Set(names).size, 3);
        for (const name of names) assert.match(name, /^[a-z][a-z0-9]{2,15}$/);
    });
});

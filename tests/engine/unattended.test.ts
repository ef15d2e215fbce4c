import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { STACK } from "../../scripts/trialProject";
import { webhook } from "../autopilot/hook";
import { engineStack, pinned, POOL } from "./harness";
import { jsonLines } from "./ticking";

const WEB = { ...POOL, sku: "Standard_D4s_v5" };
const GPUS = { ...POOL, sku: "Standard_NC4as_T4_v3" };

const declared = (name: string, { sku }, desiredCount: number, options = {}) => {
    const args = { ...pinned(0), sizes: [{ ...pinned(desiredCount).sizes[0], sku }] };
    return `new CapacityBuffer("${name}", ${JSON.stringify(args)}, ${JSON.stringify(options)});`;
};

const component = (name: string, value: number) =>
    `new pulumi.ComponentResource("test:index:Other", "${name}").registerOutputs({ value: ${value} });`;

/** A resource with inputs of its own, whose provider does nothing. */
const custom = (name: string, value: number) =>
    `new pulumi.dynamic.Resource({ create: async (outs) => ({ id: "1", outs }) }, "${name}", { value: ${value} });`;

describe("a tick from an out-of-date checkout, on the real engine", function () {
    const stack = engineStack(this);
    const hook = webhook();
    const { azure } = stack;
    const others = async () =>
        (await stack.state()).resources
            .filter(({ type }) => !/CapacityBuffer|pulumi:pulumi:Stack/.test(type))
            .sort((a, b) => a.urn.localeCompare(b.urn));

    it("tops up to the deployed 20 from an unrelated folder, changes no other resource, and alerts", async () => {
        for (const [pool, free] of [
            [POOL, 13],
            [WEB, 1],
            [GPUS, 1],
        ] as const)
            azure.capacity.set(pool, free);
        const rest = declared("web", WEB, 2) + declared("kept", GPUS, 2, { retainOnDelete: true });
        const storage = declared("storage", POOL, 20, { protect: true });
        await stack.program(`${storage}${rest}${custom("changed", 1)}${component("removed", 1)} exports.team = "a";`);
        await stack.up();
        const before = await others();

        await stack.program(`${declared("storage", POOL, 5)}${rest}${custom("changed", 2)}${custom("added", 2)}`);
        azure.capacity.add(POOL, 100);
        const { stdout, stderr, exitCode } = await stack.project.command(
            ["tick", "--cwd", stack.project.folder, "--force", "--json"],
            { cwd: tmpdir(), env: { CAPACITY_BUFFER_STACK: STACK, CAPACITY_BUFFER_WEBHOOK: hook.url } },
        );

        assert.equal(exitCode, 0, stderr);
        assert.equal(JSON.parse(stdout).buffers.find(({ name }) => name === "storage").currentCount, 20);
        assert.equal(azure.held(), 22);
        assert.deepEqual(await others(), before);
        assert.deepEqual(
            hook.bodies.map(({ alert, buffer }) => [alert, buffer]),
            [
                ["stale-checkout", "storage"],
                ["checkout-damage", undefined],
            ],
        );
        assert.match(hook.bodies[1].message, /dropped the stack output team\.$/);
        assert.equal((await stack.buffers()).find(({ urn }) => urn.endsWith("::storage")).protect, true);
        assert.deepEqual(
            jsonLines(stderr).map(({ event }) => event),
            ["alert", "alert", "tick"],
        );
        assert.equal(JSON.parse(stderr.split("\n").at(-1)!).outcome, "updated");
        assert.doesNotMatch(stdout + stderr, /s3cret/);
    });

    it("tells a monitor through the exit code of status", async () => {
        const { exitCode, stdout } = await stack.project.command(["status", "--stack", STACK, "--check"]);
        assert.equal(exitCode, 2);
        assert.match(stdout, /storage: the alert stale-checkout is firing/);
    });

    it("deletes no buffer that the checkout lacks, creates none, and still serves the others", async () => {
        const storage = azure.reservations().find(({ sku }) => sku === POOL.sku)!;
        azure.outside.resize(storage.id, 15);
        const blind = `if (process.env.CAPACITY_BUFFER_PUSHGATEWAY) throw new Error("The program sees the Pushgateway.");`;
        await stack.program(blind + declared("storage", POOL, 20) + declared("new", { sku: "Standard_D8s_v5" }, 1));
        // A fall counts only once it has lasted, so the first look must be in the past.
        await stack.refresh();
        stack.elapse(10 * 60_000);
        hook.status = 500;
        stack.project.env.CAPACITY_BUFFER_WEBHOOK = hook.url;
        stack.project.env.CAPACITY_BUFFER_PUSHGATEWAY = "no URL, so nothing is pushed";
        const { outcome, reason, buffers, alerts } = await stack.tick("--force");

        assert.equal(outcome, "failed");
        assert.match(reason!, /web: the checkout no longer declares it/);
        assert.deepEqual(buffers.map(({ name, currentCount }) => [name, currentCount]).sort(), [
            ["kept", 1],
            ["storage", 20],
            ["web", 1],
        ]);
        assert.equal(azure.held(), 22);
        const stale = alerts.filter(({ alert }) => alert === "stale-checkout").map(({ buffer }) => buffer);
        assert.deepEqual(stale.sort(), ["kept", "web"]);
    });
});

import assert from "node:assert/strict";
import { STACK, succeeded } from "../../scripts/trialProject";
import { A, PERMUTED } from "../buffer/organisation";
import { subscriptions } from "../buffer/world";
import { engineStack, HUB, pinned, POOL, refusal, SKU } from "../engine/harness";

describe("a buffer with 250 consumers on the real engine", function () {
    const stack = engineStack(this, { emulator: { scrambleCase: true } });
    const { azure } = stack;
    const args = (level = 50, more = {}) =>
        pinned(level, { sharedWith: { subscriptions: subscriptions(250) }, ...more });
    let placement;

    /** A platform's program, with a workload that depends on one placement. */
    const declare = (name: string, given: object, options = {}) =>
        stack.program(`
            const pool = new CapacityBuffer("${name}", ${JSON.stringify(given)}, ${JSON.stringify(options)});
            exports.placement = pool.placements["${A}"].sizes["${SKU}"];
            const provider = { create: async (outs) => ({ id: "vm", outs }) };
            new pulumi.dynamic.Resource(provider, "workload", { placement: exports.placement });
        `);

    async function previewedSteps() {
        const { steps } = JSON.parse((await stack.preview("--json", "--show-sames")).stdout);
        const opOf = (name) => steps.find(({ urn }) => urn.endsWith(`::${name}`))?.op;
        return { storage: opOf("storage"), workload: opOf("workload") };
    }

    async function loseState() {
        succeeded(await stack.project.pulumi(["stack", "rm", STACK, "--force", "--yes"]));
        succeeded(await stack.project.pulumi(["stack", "init", STACK]));
    }

    it("makes 3 shards, and a VM deployed with a permuted consumer's placement lands on the reservation", async () => {
        azure.subscription(A).setZoneMap("eastus", PERMUTED);
        azure.capacity.set(POOL, 45);
        await declare("storage", args());
        await stack.up();
        const sizes = azure.groups().map(({ consumers }) => consumers.length);
        assert.deepEqual([sizes.sort(), azure.held()], [[100, 100, 50], 45]);

        ({ placement } = await stack.outputs());
        assert.deepEqual(placement.zones, ["2"]);
        const vms = azure.vms.deploy({ groupId: placement.groupId, zone: "2", subscriptionId: A, sku: SKU });
        assert.deepEqual(azure.reservations({ groupId: placement.groupId })[0].allocated, vms);
    });

    it("shows no diff for a dependent in the preview of a top-up, or of new levels, tags and consumers", async () => {
        assert.deepEqual(await previewedSteps(), { storage: "update", workload: "same" });
        const sharedWith = { subscriptions: subscriptions(320).reverse() };
        await declare("storage", args(80, { sharedWith, tags: { team: "platform" } }));
        assert.deepEqual(await previewedSteps(), { storage: "update", workload: "same" });
    });

    it("refuses --replace, and changes nothing", async () => {
        await declare("storage", args());
        azure.calls.clear();
        const [{ urn }] = await stack.buffers();
        assert.match(await refusal(stack.up("--replace", urn)), /never replaced, so run without --replace/);
        assert.deepEqual(azure.calls.writes(), []);
    });

    it("still deploys after that, and keeps its groups through a rename with an alias", async () => {
        azure.capacity.add(POOL, 99);
        await declare("disks", args(), { aliases: [{ name: "storage" }] });
        await stack.up();
        assert.deepEqual([azure.held(), azure.groups().length], [50, 3]);
        assert.deepEqual((await stack.outputs()).placement, placement);
        await declare("disks", args());
        await stack.up("--expect-no-changes");
    });

    it("shows an unshared consumer in a refresh, and shares with it again", async () => {
        azure.outside.unshare(placement.groupId, A);
        assert.match((await stack.refresh()).output, /1 updated/);
        await stack.up();
        assert.ok(azure.group(placement.groupId)?.consumers.includes(A));
    });

    it("recovers lost state with the id that the refusal names", async function () {
        // It waits out the read lag twice: for the former instance's writes, and for its own claim.
        this.timeout(360_000);
        await loseState();
        const [, id] = /adopt: \["(.+?)"\]/.exec(await refusal(stack.up())) ?? assert.fail("It names no id.");
        await declare("disks", args(50, { adopt: [id] }));
        await stack.up();
        assert.deepEqual([azure.held(), azure.groups().length], [50, 3]);
        assert.deepEqual((await stack.outputs()).placement, placement);
    });

    it("is found by getPlacement from a stack that has none of its state", async () => {
        await loseState();
        const lookUp = (buffer) =>
            stack.program(`
                exports.placement = require("pulumi-capacity-buffer").getPlacement({
                    hub: pulumi.output("${HUB}"),
                    resourceGroupName: "capacity",
                    buffer: "${buffer}",
                    sku: Promise.resolve("${SKU}"),
                    subscriptionId: "${A}",
                });
            `);
        await lookUp("disks");
        await stack.up();
        const { held, free, ...found } = (await stack.outputs()).placement;
        assert.deepEqual([found, Object.keys(held), Object.keys(free)], [placement, found.zones, found.zones]);

        await lookUp("storage");
        const output = await refusal(stack.preview());
        assert.match(output, /getPlacement: no buffer "storage".*It has "disks"/);
        assert.doesNotMatch(output, /^\s+at .*:\d+:\d+/m);
    });
});

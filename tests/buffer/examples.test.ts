import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { underMocks } from "../components/mocks";
import { A, B, handMade } from "./organisation";
import { HUB, world } from "./world";

/** Runs an example's program with this config, and gives the arguments of its buffer. */
async function example(name: string, config: Record<string, string> = {}) {
    const path = require.resolve(`../../examples/${name}/index.ts`);
    const { one } = await underMocks(() => {
        pulumi.runtime.setAllConfig(Object.fromEntries(Object.entries(config).map(([k, v]) => [`project:${k}`, v])));
        delete require.cache[path];
        // eslint-disable-next-line @typescript-eslint/no-require-imports -- Loading it is what runs it.
        return require(path);
    });
    const { __provider, ...args } = one("CapacityBuffer");
    return args;
}

describe("the example", () => {
    after(() => pulumi.runtime.setAllConfig({}));

    it("central-pool shares 48 with a management group that has two teams", async () => {
        const { azure, stack } = world();
        azure.managementGroups.set("landing-zones", { groups: ["pay", "find"] });
        azure.managementGroups.set("pay", { subscriptions: [A] });
        azure.managementGroups.set("find", { subscriptions: [B] });
        await stack.up(
            await example("central-pool", {
                managementGroup: "landing-zones",
                paymentsGroup: "pay",
                searchGroup: "find",
            }),
        );
        assert.deepEqual(
            stack.state.placements.teams.map((team) => team.subscriptions),
            [A, B],
        );
        assert.deepEqual([azure.held(), azure.groups()[0].consumers], [48, [A, B]]);
    });

    it("per-subscription holds 12 in production and 2 in staging", async () => {
        const { azure, stack } = world();
        await stack.up(await example("per-subscription", { production: A, staging: B }));
        assert.deepEqual([azure.held({ subscriptionId: A }), azure.held({ subscriptionId: B })], [12, 2]);
    });

    it("gpu-headroom keeps 6 free", async () => {
        const { azure, stack, tickFor } = world();
        await stack.up(await example("gpu-headroom"));
        azure.vms.deploy({ groupId: azure.groups()[0].id, sku: "Standard_NC4as_T4_v3", zone: "1", count: 2 });
        await tickFor(HOUR);
        assert.equal(azure.held(), 8);
    });

    it("seasonal-peak goes from 30 to 120 and back", async () => {
        const { azure, clock, stack, tickFor } = world();
        const [from, until] = [1, 3].map((hours) => new Date(clock.now() + hours * HOUR).toISOString());
        await stack.up(await example("seasonal-peak", { from, until }));
        const held = [azure.held()];
        for (const ms of [DAY, 4 * HOUR]) held.push((await tickFor(ms), azure.held()));
        assert.deepEqual(held, [30, 120, 30]);
    });

    it("adopt looks first, and then grows the hand-made reservation", async () => {
        const { azure, stack } = world();
        const groupId = handMade(azure, { resourceGroup: "legacy", capacity: null });
        const id = `${groupId}/capacityReservations/e16`;
        azure.outside.createReservation(id, { sku: "Standard_E16s_v5", zone: "1", capacity: 5 });
        await stack.up(await example("adopt", { groupId }));
        assert.deepEqual([azure.held(), stack.state.shortfall], [5, 3]);
        await stack.up(await example("adopt", { groupId, paused: "false" }));
        assert.deepEqual([azure.held(), azure.reservation(id)?.held], [8, 8]);
    });

    it("running-vms covers VMs where no hardware is free", async () => {
        const { azure, stack } = world();
        const where = { location: "eastus", sku: "Standard_D4s_v5" };
        const vms = azure.vms.deploy({ ...where, subscriptionId: HUB, zone: "1", count: 8 });
        azure.capacity.set(where, 0);
        await stack.up(await example("running-vms"));
        azure.vms.attach(vms, stack.placements[HUB].sizes[where.sku].groupId);
        await stack.up(await example("running-vms", { attached: "8" }));
        assert.deepEqual([azure.held(), stack.state.rows[0].consumedCount], [8, 8]);
    });
});

import execa from "execa";
import assert from "node:assert/strict";
import { inspect } from "node:util";
import { placement as placementCommand } from "../../cli/commands/placement";
import { BIG, FAR } from "../buffer/market";
import { A, B, runVms } from "../buffer/organisation";
import { HUB, OTHER_SKU, SKU } from "../buffer/world";
import { sharedPool } from "./consumer";

describe("capacity-buffer placement", () => {
    const RESOURCE_GROUP = "pool(1)";
    let pool: Awaited<ReturnType<typeof sharedPool>>;
    let saved;
    before(async () => {
        pool = await sharedPool({ resourceGroupName: RESOURCE_GROUP });
        runVms(pool.stack, 1, B);
        saved = process.env;
        process.env = { CAPACITY_BUFFER_ENDPOINT: pool.server.url };
    });
    after(async () => {
        process.env = saved;
        await pool.server.close();
    });

    /** The installed command runs in tests/slow/consumers.slow.ts. */
    async function print(flags = {}) {
        const given = { hub: HUB, resourceGroup: RESOURCE_GROUP, buffer: "storage", sku: SKU, subscription: A };
        const { log, error } = console;
        const printed = { stdout: "", stderr: "" };
        console.log = (line) => (printed.stdout += line);
        console.error = (line) => (printed.stderr += line);
        try {
            await placementCommand({ ...given, format: "json", template: "main.bicep", ...flags });
        } finally {
            Object.assign(console, { log, error });
        }
        return printed;
    }

    it("prints every choice in the consumer's zone numbers, with its rights and no write", async () => {
        process.env.ARM_SUBSCRIPTION_ID = A;
        const typed = {
            hub: `/subscriptions/${HUB}`,
            buffer: "Storage",
            sku: SKU.toLowerCase(),
            subscription: undefined,
        };
        const { stdout } = await print(typed).finally(() => delete process.env.ARM_SUBSCRIPTION_ID);
        const { groupId, fallbacks } = pool.placement;
        const [none, noneFar] = [
            { 2: 0, 3: 0 },
            { 1: 0, 2: 0, 3: 0 },
        ];
        assert.deepEqual(JSON.parse(stdout), {
            ...{ subscriptionId: A, sku: SKU, location: "eastus", groupId, zones: ["2", "3"], closed: false },
            ...{ held: { 2: 2, 3: 2 }, free: { 2: 1, 3: 2 } },
            fallbacks: [
                { sku: BIG, location: "eastus", weight: 2, groupId, zones: ["2", "3"], held: none, free: none },
                { ...fallbacks[1], sku: OTHER_SKU, location: FAR, weight: 0.5, held: noneFar, free: noneFar },
            ],
        });
        assert.deepEqual(pool.azure.calls.writes(), []);
    });

    it("gives Terraform the same as strings, and every key for a regional size with no fallback", async () => {
        const flags = { sku: "Standard_F8s_v2" };
        const json = JSON.parse((await print(flags)).stdout);
        assert.deepEqual([json.zones, json.free, json.fallbacks], [[], { regional: 3 }, []]);
        assert.deepEqual(JSON.parse((await print({ ...flags, format: " Terraform" })).stdout), {
            ...json,
            ...{ zones: "[]", held: '{"regional":3}', free: '{"regional":3}', closed: "false", fallbacks: "[]" },
        });
    });

    it("gives variables that a shell reads back, with quotes only where it needs them", async () => {
        const { stdout } = await print({ format: "env" });
        const names = ["GROUP_ID", "ZONES", "FREE_2", "FALLBACKS", "FALLBACK_2_LOCATION", "FALLBACK_2_WEIGHT"];
        const script = `${stdout}\necho ${names.map((name) => `"$PLACEMENT_${name}"`).join(" ")}`;
        assert.equal((await execa("/bin/sh", ["-euc", script])).stdout, `${pool.placement.groupId} 2,3 1 2 ${FAR} 0.5`);
        assert.match(stdout, /^PLACEMENT_ZONES=2,3$/m);
    });

    it("leaves out counts that it cannot read, and says why on standard error", async () => {
        const [inHub, atHome] = pool.rights;
        pool.azure.roles.set([{ ...inHub, actions: ["Microsoft.Compute/capacityReservationGroups/read"] }, atHome]);
        const { stdout, stderr } = await print({ format: "env" }).finally(() => pool.azure.roles.set(pool.rights));
        assert.match(stdout, /^PLACEMENT_ZONES=2,3$/m);
        assert.doesNotMatch(stdout, /HELD|FREE|warning/);
        assert.match(stderr, /^warning: The counts of group .* are left out.*capacityReservations\/read/);
    });

    for (const [flags, message] of [
        [{ format: "yaml" }, /^--format must be one of "json", "terraform", "bicepparam", "env"/],
        [{ subscription: undefined }, /^--subscription is required: give a subscription id/],
        [{ hub: "Platform", resourceGroup: "a/b" }, /^--hub must be .* --resource-group must be/],
        [{ sku: "Standard_E16s_v5" }, /^buffer "storage" has no size .* Set --sku to one of: .* as --resource-group/],
        [{ sku: BIG }, /one of: Standard_L8as_v3.* A fallback is listed under its first choice/],
        [{ buffer: "storge" }, /^no buffer "storge" matches in resource group "pool\(1\)" of \S+ It has "storage"/],
        [{ location: FAR }, /has no first choice in \w+\. --location is the buffer's own region/],
        [{ hub: undefined }, /cannot be read\. If the buffer is in another subscription, give --hub\./],
    ] as const) {
        it(`says what is wrong with ${inspect(flags)}`, () => assert.rejects(print(flags), { message }));
    }

    it("marks a closed size in every format, so that it cannot pass for a regional one", async () => {
        const { server } = await sharedPool({ resourceGroupName: RESOURCE_GROUP, closed: true });
        process.env.CAPACITY_BUFFER_ENDPOINT = server.url;
        try {
            for (const format of ["json", "terraform", "bicepparam", "env"]) {
                const { stdout, stderr } = await print({ format });
                assert.match(stdout, /closed\W+true/i);
                assert.match(stderr, /Standard_L8as_v3 is not offered .* Use one of its fallbacks/);
            }
        } finally {
            process.env.CAPACITY_BUFFER_ENDPOINT = pool.server.url;
            await server.close();
        }
    });
});

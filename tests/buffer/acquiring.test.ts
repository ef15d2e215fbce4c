import assert from "node:assert/strict";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { buffer, HUB, OTHER_SKU, pinned, pool, SKU, world } from "./world";

const asked = (azure) => azure.calls.capacitiesAsked(azure.reservations()[0].id);
const increases = (stack) => stack.state.attempts.filter((a) => a.action === "acquire").map((a) => a.to - a.from);
const heldByZone = (azure, sku = SKU) =>
    azure
        .reservations({ sku })
        .map(({ zone, held }) => [zone, held])
        .sort();

describe("acquiring", () => {
    for (const refusal of ["immediate", "polled-intact", "polled-failed"] as const) {
        it(`holds 13 of 20, names the cause, and fills later, where a refusal is ${refusal}`, async () => {
            const { azure, stack, printed, tickFor } = world({ refusal, operationMs: 3000 });
            azure.capacity.set(pool(), 13);
            await stack.up(buffer([pinned(20)]));
            assert.deepEqual(
                azure.reservations().map(({ held, state }) => [held, state]),
                [[13, "Succeeded"]],
            );
            assert.match(printed.join("\n"), /holds 13 of 20\. Azure has no more capacity/);

            azure.capacity.add(pool(), 7);
            await tickFor(15 * MINUTE);
            assert.equal(azure.held(), 20);
            assert.equal(stack.state.status, "healthy");
        });
    }

    it("takes one write a row where capacity is ample", async () => {
        const { azure, stack } = world();
        await stack.up(
            buffer([
                { sku: SKU, desiredCount: 48 },
                { sku: OTHER_SKU, desiredCount: 3 },
            ]),
        );
        assert.deepEqual(
            azure.reservations().map(({ id }) => azure.calls.writes(id).length),
            [1, 1, 1, 1, 1, 1],
        );
        assert.equal(azure.held(), 51);
    });

    it("walks exactly the declared ladder", async () => {
        const { azure, stack } = world({ refusal: "immediate" });
        azure.capacity.set(pool(), 45);
        await stack.up(buffer([pinned(100, { blockSizes: [16, 8, 4, 2, 1] })]));
        assert.deepEqual(increases(stack), [16, 16, 16, 8, 8, 4, 4, 2, 1, 1]);
        assert.deepEqual(asked(azure), [16, 32, 48, 40, 48, 44, 48, 46, 45, 46]);
        assert.equal(azure.held(), 45);
    });

    it("costs one refusal a run in a drought, and waits out the backoff between runs", async () => {
        const { azure, stack, tickFor } = world({ refusal: "immediate" });
        azure.capacity.set(pool(), 5);
        await stack.up(buffer([pinned(20, { timeBackoff: ["15m", "1h"] })]));
        azure.calls.clear();
        const outcomes = await tickFor(150 * MINUTE);
        assert.deepEqual(
            outcomes.flatMap((outcome, tick) => (outcome === "updated" ? tick + 1 : [])),
            [1, 2, 6, 10],
        );
        assert.deepEqual(asked(azure), [6, 6, 6, 6]);
    });

    it("ignores the backoff in a forced tick and in a person's `up`", async () => {
        const { azure, stack } = world();
        azure.capacity.set(pool(), 0);
        await stack.up(buffer([pinned(4, { timeBackoff: ["15m"] })]));
        azure.capacity.add(pool(), 1);
        assert.equal(await stack.tick(), "idle");
        await stack.tick({ forced: true });
        assert.equal(azure.held(), 1);
        azure.capacity.add(pool(), 3);
        await stack.up();
        assert.equal(azure.held(), 4);
    });

    it("fills the other zones while one is starved, whose reservation exists at 0", async () => {
        const { azure, stack } = world();
        azure.capacity.set(pool(2), 0);
        await stack.up(buffer([{ sku: SKU, desiredCount: 48 }]));
        assert.deepEqual(heldByZone(azure), [
            ["1", 16],
            ["2", 0],
            ["3", 16],
        ]);
        assert.deepEqual(
            stack.state.rows.map((row) => row.status),
            ["healthy", "short", "healthy"],
        );
    });

    for (const [name, location, size, expected] of [
        [
            "balanced",
            "eastus",
            {},
            [
                ["1", 4],
                ["2", 3],
                ["3", 3],
            ],
        ],
        [
            "weighted",
            "eastus",
            { zoneStrategy: "weighted", zoneWeights: { 1: 4, "eastus-az3": 1 } },
            [
                ["1", 8],
                ["3", 2],
            ],
        ],
        ["pinned", "eastus", { zoneStrategy: "pinned", zones: [2] }, [["2", 10]]],
        ["regional", "eastus", { zoneStrategy: "regional" }, [[undefined, 10]]],
        ["balanced in a region with no zones", "westus", {}, [[undefined, 10]]],
    ] as const) {
        it(`spreads a level that is ${name}`, async () => {
            const { azure, stack } = world();
            await stack.up(buffer([{ sku: SKU, desiredCount: 10, ...size }], { location }));
            assert.deepEqual(heldByZone(azure), expected);
        });
    }

    it("uses one reservation from level 0 to level 4", async () => {
        const { azure, stack } = world();
        await stack.up(buffer([pinned(0)]));
        await stack.up(buffer([pinned(4)]));
        assert.equal(azure.reservations().length, 1);
        assert.deepEqual(asked(azure), [0, 4]);
    });

    it("keeps the capacity at a lower level, and reports the surplus", async () => {
        const { azure, stack, printed, tickFor } = world();
        await stack.up(buffer([pinned(10)]));
        await stack.up(buffer([pinned(3)]));
        await tickFor(DAY);
        assert.equal(azure.held(), 10);
        assert.deepEqual([stack.state.status, stack.state.surplus], ["surplus", 7]);
        assert.match(printed.join("\n"), /holds 10 of 3\. Kept, and billed/);
    });

    it("names a size that cannot be reserved, walks no ladder for it, and fills the others", async () => {
        const { azure, stack, printed } = world();
        const sku = "Standard_ND96asr_v4";
        await stack.up(buffer([pinned(20, { sku }), pinned(5)], { blockSizes: [16, 8, 4, 2, 1] }));
        assert.equal(azure.calls.writes().filter(({ id }) => id.includes(sku)).length, 1);
        assert.equal(azure.held({ sku: SKU }), 5);
        assert.deepEqual(
            stack.state.rows.map((row) => row.status),
            ["error", "healthy"],
        );
        assert.match(printed.join("\n"), /Standard_ND96asr_v4 in zone 1 holds 0 of 20/);
    });

    it("walks no ladder for want of quota, and doubles its wait for a fault", async () => {
        const { azure, stack, tickFor } = world();
        azure.subscription(HUB).setQuota("eastus", SKU, 0);
        await stack.up(buffer([pinned(20)]));
        assert.equal(stack.state.status, "quota-blocked");
        azure.calls.clear();
        await tickFor(4 * HOUR);
        assert.ok(azure.calls.writes().length <= 4);
    });

    it("reads a healthy buffer ever less often, and writes nothing", async () => {
        const { azure, stack, tickFor } = world();
        await stack.up(buffer([{ sku: SKU, desiredCount: 6 }]));
        await tickFor(DAY);
        azure.calls.clear();
        const checks = (await tickFor(DAY)).filter((outcome) => outcome !== "idle");
        assert.ok(checks.length >= 5 && checks.length <= 7, checks.join());
        assert.deepEqual(new Set(checks), new Set(["checked"]));
        assert.deepEqual(azure.calls.writes(), []);
    });
});

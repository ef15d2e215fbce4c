import assert from "node:assert/strict";
import { MINUTE } from "../../provider/runtime/clock";
import { STACK, succeeded } from "../../scripts/trialProject";
import { BIG, fallbacks, FAR } from "../buffer/market";
import { engineStack, HUB, pinned, POOL, SKU } from "../engine/harness";

describe("a size with fallbacks, on the real engine", function () {
    const stack = engineStack(this, { emulator: { refusal: "immediate" } });
    const { azure } = stack;
    const declare = (more = {}) => {
        const args = pinned(12);
        Object.assign(args.sizes[0], { fallbacks, ...more });
        return stack.program(`
            const { status, shortfall, onFallback, placements } = new CapacityBuffer("gpu", ${JSON.stringify(args)});
            module.exports = { status, shortfall, onFallback, placements };
        `);
    };
    const heldIn = (location: string, sku: string) =>
        azure.reservations({ sku }).reduce((total, one) => total + (one.location === location ? one.held : 0), 0);
    const mix = () => [heldIn("eastus", SKU), heldIn("eastus", BIG), heldIn(FAR, SKU)];

    it("takes what each choice has, and names a group for each", async () => {
        azure.capacity.set(POOL, 2);
        azure.capacity.set({ ...POOL, sku: BIG }, 2);
        azure.capacity.set({ location: FAR, sku: SKU }, 0);
        await declare();
        await stack.up();

        const { placements, ...totals } = await stack.outputs();
        assert.deepEqual([mix(), totals], [[2, 2, 0], { status: "short", shortfall: 6, onFallback: 4 }]);
        const regions = placements[HUB].sizes[SKU].fallbacks.map(({ groupId }) => azure.group(groupId)?.location);
        assert.deepEqual(regions, ["eastus", FAR]);
    });

    it("meets the level in the other region at the next tick, and no more", async () => {
        azure.capacity.set({ location: FAR, sku: SKU }, 99);
        stack.elapse(5 * MINUTE);
        const { outcome, reason, buffers } = await stack.tick();
        assert.deepEqual([outcome, buffers[0].status, mix()], ["updated", "healthy", [2, 2, 6]], reason);

        const { stdout } = succeeded(await stack.project.command(["status", "--stack", STACK]));
        assert.match(stdout, /in eastus2: 6 of 6 held.*6 arrived/);
    });

    it("moves back with an approval and room", async () => {
        azure.capacity.set(POOL, 99);
        await declare({ maxCount: 24, scaleDown: { floor: 12, reason: "Back to the first choice." } });
        await stack.up();
        assert.deepEqual(mix(), [12, 0, 0]);
    });
});

import assert from "node:assert/strict";
import fc from "fast-check";
import { HOUR } from "../../provider/runtime/clock";
import { BIG, FAR, market, size } from "./market";
import { buffer, OTHER_SKU, SKU } from "./world";

const CHOICES = [{ sku: BIG }, { sku: OTHER_SKU }, { sku: SKU, location: FAR }, { sku: BIG, location: FAR }];
const keyOf = ({ sku, location = "eastus" }) => `${sku} ${location}`;
const MARKETS = [{ sku: SKU }, ...CHOICES].map(keyOf);

const some = (each, length) => fc.array(each, { minLength: length, maxLength: length });
const step = fc.record({
    raise: fc.constantFrom(0, 0, 1, 7),
    free: some(some(fc.constantFrom(0, 0, 0, 1, 3, 99), 3), MARKETS.length),
    usedPart: some(fc.constantFrom(0, 0, 0.5, 1), 15),
});

describe("a level with fallbacks that is only ever raised", () => {
    it("is passed by less than one instance, whatever comes free and whatever VMs use", async () => {
        const holds = async (choices, weights, first, steps) => {
            const it = market({});
            const fallbacks = choices.map((choice, index) => ({ ...choice, weight: weights[index] }));
            const weightOf = (one) => fallbacks.find((each) => keyOf(each) === keyOf(one))?.weight ?? 1;
            let level = first;
            for (const { raise, free, usedPart } of [
                ...steps,
                { raise: 0, free: MARKETS.map(() => 99), usedPart: [] },
            ]) {
                it.set(Object.fromEntries(MARKETS.map((key, index) => [key, free[index]])));
                await it.stack.up(buffer([size((level += raise), { fallbacks, maxCount: 500 })]));
                await it.tickFor(HOUR / 4);
                const reservations = it.azure.reservations();
                const total = reservations.reduce((sum, one) => sum + one.held * weightOf(one), 0);
                assert.ok(total < level + Math.max(1, ...fallbacks.map(weightOf)), `${total} for a level of ${level}`);
                reservations.forEach(({ subscriptionId, groupId, sku, zone, held, allocated }, index) => {
                    const count = Math.floor(held * (usedPart[index] ?? 0)) - allocated.length;
                    if (count > 0) it.azure.vms.deploy({ subscriptionId, groupId, sku, zone, count });
                });
            }
            assert.equal(it.stack.state.shortfall, 0);
        };
        const choices = fc.shuffledSubarray(CHOICES, { minLength: 1 });
        // With fractions, each zone may also round up by itself.
        const weights = some(fc.constantFrom(1, 2, 3), CHOICES.length);
        const steps = fc.array(step, { minLength: 1, maxLength: 3 });
        await fc.assert(fc.asyncProperty(choices, weights, fc.integer({ min: 1, max: 30 }), steps, holds), {
            seed: 1,
            numRuns: 50,
        });
    });
});

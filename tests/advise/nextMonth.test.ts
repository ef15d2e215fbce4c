import assert from "node:assert/strict";
import { MARKETS } from "../../emulator/whatIf/offers";
import { GUESSES, twoMonths, WORKLOADS } from "./months";

/** Two trials of `npm run bench -- advise`, with months of 8 days. */
describe("advice, deployed for the time after its history", () => {
    const trial = (workload, market, guess) =>
        twoMonths({
            workload: WORKLOADS[workload],
            markets: [MARKETS[market]],
            guess: GUESSES[guess],
            seed: 500,
            days: 8,
        });

    it("saves the idle hours that it promised, and exposes no VM", async () => {
        const { before, after, advice } = await trial("office hours", "ample", "too high");
        const [declared, fixed] = advice.options;
        assert.equal(after.exposed, 0);
        assert.ok(after.idle < before.idle / 2);
        assert.ok(Math.abs((before.idle - after.idle) / (declared.idleHours - fixed.idleHours) - 1) < 0.1);
    });

    it("covers the VMs that a low level exposed, in a tight market", async () => {
        const { before, after } = await trial("steady", "trickle", "too low");
        assert.ok(before.exposed > 0.4 * before.wanted);
        assert.ok(after.exposed < 0.03 * after.wanted, JSON.stringify(after));
    });
});

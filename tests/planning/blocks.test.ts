import assert from "node:assert/strict";
import fc from "fast-check";
import { nextBlock, recordGain, recordRefusal, writesAtOnce } from "../../provider/planning/blocks";
import { between, forAll } from "./property";

/** One row's run against `free` instances. A refused block is negative. */
function buy({ need, free, starved = false, blockSizes = undefined }) {
    const probe = { starved, gained: 0, successes: 0 };
    const tried = [];
    while (probe.gained < need && tried.length < 1000) {
        const block = nextBlock(probe, need - probe.gained, 1, blockSizes);
        if (block === undefined) break;
        const fits = probe.gained + block <= free;
        if (fits) recordGain(probe, block, probe.ceiling !== undefined);
        else recordRefusal(probe, block);
        tried.push(fits ? block : -block);
    }
    return { tried, gained: probe.gained };
}

describe("block sizes", () => {
    for (const [name, run, tried] of [
        ["take one write with ample capacity", { need: 20, free: 99 }, [20]],
        ["descend by powers of two after a refusal", { need: 20, free: 13 }, [-20, -16, 8, 4, -2, 1]],
        ["cost one refusal in a drought", { need: 20, free: 0, starved: true }, [-1]],
        ["take the rest at once when a drought ends", { need: 20, free: 99, starved: true }, [1, 19]],
        [
            "double where the rest is not to be had",
            { need: 20, free: 7, starved: true },
            [1, -19, 2, 4, -8, -4, -2, -1],
        ],
        [
            "follow a declared ladder exactly",
            { need: 20, free: 13, blockSizes: [16, 8, 4, 2, 1] },
            [-16, 8, -8, 4, -4, -2, 1, -1],
        ],
        ["stop where no declared block fits", { need: 10, free: 99, blockSizes: [4] }, [4, 4]],
    ]) {
        it(name, () => assert.deepEqual(buy(run).tried, tried));
    }

    const given = { need: between(1, 2000), free: between(0, 2000), starved: fc.boolean() };

    it("get all that is free and needed by default, in a logarithmic number of writes", () =>
        forAll(given, (run) => {
            const { tried, gained } = buy(run);
            assert.equal(gained, Math.min(run.need, run.free));
            assert.ok(tried.length <= 2 * Math.log2(run.need) + 3, tried.join());
        }));

    it("get as much with any ladder that ends in 1", () =>
        forAll({ ...given, ladder: fc.subarray([100, 16, 7]) }, (run) => {
            const need = 1 + (run.need % 500);
            assert.equal(buy({ ...run, need, blockSizes: [...run.ladder, 1] }).gained, Math.min(need, run.free));
        }));

    it("are asked for by more rows at once with success, and by one after a refusal", () => {
        const probes = [
            { successes: 0 },
            { successes: 3 },
            { successes: 99 },
            { successes: 7, starved: true },
            { successes: 99, refused: 4 },
        ];
        assert.deepEqual(probes.map(writesAtOnce), [1, 4, 16, 1, 1]);
    });
});

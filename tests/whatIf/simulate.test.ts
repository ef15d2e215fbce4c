import execa from "execa";
import assert from "node:assert/strict";
import { readQuestion } from "../../emulator/whatIf/readQuestion";
import { whatIf } from "../../emulator/whatIf/whatIf";
import { buffer, pinned, SKU } from "../buffer/world";

const ask = (question: object, seed = 1) => whatIf(readQuestion({ duration: "10h", ...question }), seed);

describe("a what-if", () => {
    it("counts hours and cost, idle or not, and demand that was not met", async () => {
        const { fill, sizes, writes } = await ask({
            buffer: buffer([pinned(10, { hourlyPrice: 2 })], { timeBackoff: ["1s"] }),
            market: { dryFor: "2h" },
            tick: "15m",
            demand: [
                { after: "6h", running: 0 },
                { after: "1h", running: 4 },
            ],
        });
        assert.deepEqual(sizes, [
            { sku: SKU, held: 10, heldHours: 80, idleHours: 64, unmetHours: 4, cost: 160, idleCost: 128 },
        ]);
        assert.ok(fill > 0.99 && fill < 1, String(fill));
        // Five down the powers of two at first, then one in each of seven dry ticks.
        assert.equal(writes.refused, 12);
    });

    it("takes a demand curve that starts at zero, however that is typed", () => {
        for (const after of [0, "0", "0d", "PT0S"]) {
            const question = { buffer: buffer([pinned(1)]), market: "ample", demand: [{ after, running: 1 }] };
            assert.equal(readQuestion(question).demand[0].after, 0);
        }
    });

    it("gives the same for the same seed, and not for another", async () => {
        const question = { buffer: buffer([{ sku: SKU, desiredCount: 30 }]), market: "trickle" };
        const [first, again, other] = [await ask(question, 4), await ask(question, 4), await ask(question, 5)];
        assert.deepEqual(again, first);
        assert.notDeepEqual(other.sizes, first.sizes);
    });

    it("takes a region and a size that the emulator does not list, and leaves an unknown price unknown", async () => {
        const sizes = [{ sku: "Standard_NC24ads_A100_v4", desiredCount: "3" }];
        const answer = await ask({ buffer: buffer(sizes, { location: "Sweden Central" }), market: " Ample" });
        assert.deepEqual([answer.sizes[0].held, answer.sizes[0].cost], [3, undefined]);
    });

    it("gives one zone a market of its own, and follows demand with free headroom", async () => {
        const { sizes } = await ask({
            buffer: buffer([{ sku: SKU, desiredCount: 3, bufferMode: "free-headroom", maxCount: 50 }]),
            market: "ample",
            markets: [{ zone: "eastus-az2", market: { dryFor: "1d" } }],
            demand: [{ after: "1h", running: 8 }],
        });
        assert.equal(sizes[0].held, 8 + 2);
    });

    it("refuses all that is wrong at once, by path", () => {
        const question = { buffer: buffer([pinned(-1)]), market: { meanGap: 5, meanLot: 2 }, demnad: [] };
        assert.throws(
            () => readQuestion(question),
            ({ message }) =>
                [
                    /demnad.*"demand"/,
                    /market\.meanGap must/,
                    /market\.meanWait is required/,
                    /buffer\.sizes\[0\]\.desiredCount/,
                ].every((line) => line.test(message)),
        );
    });

    it("refuses what would run for hours, and demand for a size that is not declared", () => {
        const question = { buffer: buffer([pinned(1)]), market: "ample" };
        assert.throws(() => readQuestion({ ...question, tick: "1s" }), /duration comes to more than/);
        assert.throws(
            () => readQuestion({ ...question, market: { meanGap: "1s", meanLot: 99, meanWait: "1h" } }),
            /market offers more than/,
        );
        assert.throws(
            () => readQuestion({ ...question, demand: [{ sku: "Standard_F8s_v2", running: 1 }] }),
            /demand\[0\]\.sku/,
        );
    });

    it("runs the example from the command line", async () => {
        const { stdout } = await execa.node(
            "cli/main.ts",
            ["simulate", "examples/what-if/launch.yaml", "--seed", "2"],
            { nodeOptions: ["--import", "tsx"] },
        );
        assert.match(stdout, /^Emulated, with seed 2\. Fill: \d+\.\d%/);
        assert.match(stdout, /Standard_L8as_v3 │ +96 │/);
    });
});

describe("a what-if with fallbacks", () => {
    const [BIG, DRY] = ["Standard_L16as_v3", { dryFor: "1d" }];
    const fallbacks = [
        { sku: BIG, hourlyPrice: 3 },
        { location: "Sweden Central", hourlyPrice: 2 },
    ];
    const backed = (more = {}) => buffer([{ sku: SKU, desiredCount: 12, hourlyPrice: 1, fallbacks, ...more }]);

    it("gives each choice a market and a cost, and runs the demand on what is held", async () => {
        const { fill, sizes } = await ask({
            buffer: backed(),
            market: DRY,
            markets: [
                { sku: BIG, zone: "eastus-az1", market: "ample" },
                { location: "swedencentral", market: "ample" },
            ],
            demand: [{ running: 7 }, { after: "5h", running: 14 }],
        });
        assert.deepEqual(
            sizes.map(({ location, held, cost, idleHours, unmetHours }) => [
                location,
                held,
                cost,
                idleHours,
                unmetHours,
            ]),
            [
                [undefined, 0, 0, 0, 10],
                ["eastus", 2, 60, 0, 0],
                ["swedencentral", 8, 160, 25, 0],
            ],
        );
        assert.ok(fill > 0.98 && fill <= 1, String(fill));
    });

    it("starts no VM past a zone's reservation while a reserved place is free", async () => {
        const { sizes } = await ask({
            buffer: backed({ fallbacks: [{ location: "eastus2" }] }),
            market: "ample",
            markets: [{ location: "eastus", zone: "eastus-az3", market: { dryFor: "1h" } }],
            demand: [{ after: "2h", running: 8 }],
        });
        assert.deepEqual(
            sizes.map(({ held, idleHours }) => [held, idleHours]),
            [
                [8, 16],
                [4, 40],
            ],
        );
    });

    it("counts the wait for a fallback that was on offer against the weighted fill", async () => {
        const { fill } = await ask({
            buffer: backed({ fallbackAfter: "5h" }),
            market: DRY,
            markets: [{ sku: BIG, market: "ample" }],
        });
        assert.ok(fill > 0.43 && fill <= 0.5, String(fill));
    });

    it("does not count as possible what only another zone offers", async () => {
        const markets = [{ zone: "eastus-az2", market: DRY }];
        const { fill } = await ask({ buffer: backed({ fallbacks: [{ sku: BIG }] }), market: "ample", markets });
        assert.ok(fill > 0.98 && fill <= 1, String(fill));
    });

    it("refuses a market for a region or a size that is no choice", () => {
        const read = (entry) => () =>
            readQuestion({ buffer: backed(), market: DRY, markets: [{ ...entry, market: DRY }] });
        assert.throws(
            read({ location: "westus" }),
            /location must be one of the buffer's regions: eastus, swedencentral/,
        );
        assert.throws(
            read({ location: "swedencentral", sku: BIG }),
            /sku must be one of the buffer's sizes: Standard_L8as_v3\./,
        );
    });
});

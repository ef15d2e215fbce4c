import { load } from "js-yaml";
import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readInputFile } from "../../cli/inputFile";
import { Emulator, parseScenario } from "../../emulator";
import { LIMITS } from "../../emulator/whatIf/limits";
import { readQuestion } from "../../emulator/whatIf/readQuestion";
import { whatIf } from "../../emulator/whatIf/whatIf";
import { buffer, pinned, SKU, subscriptions } from "../buffer/world";

const question = (more = {}) => ({ buffer: buffer([pinned(6)]), market: "ample", duration: "1d", ...more });
const zoned = (zones) => ({ buffer: buffer([pinned(6, { zones })]) });
const vms = (count) => ({ subscriptionId: subscriptions(1)[0], location: "eastus", sku: SKU, count });

const aliases = Array.from({ length: 11 }, (_, n) => `- &a${n + 1} [${Array(9).fill(`*a${n}`).join()}]`);

describe("a what-if's limits", () => {
    for (const [name, more, message] of [
        ["aliases that stand for billions of values", zoned(load(["- &a0 1", ...aliases].join("\n"))), /200000 values/],
        ["a list that holds itself", zoned(load("&a [*a]")), /20 levels of nesting/],
        ["one long text used many times", zoned(Array(50).fill("x".repeat(100_000))), /4000000 characters/],
        ["too many VMs", { demand: [{ running: 100_000 }] }, /100000 VMs, and the limit is 20000/],
        ["too many VMs in the scenario", { scenario: { vms: [vms(30_000)] } }, /30000 VMs/],
        ["many VMs for too long", { demand: [{ running: 20_000 }], duration: "366d" }, /limit of their product/],
        ["a call that hangs", { scenario: { faults: [{ effect: "hang" }] } }, /faults\[0\].effect cannot be "hang"/],
        ["a zero that is no duration", { demand: [{ after: "0x", running: 1 }] }, /after must be a duration.*"0x"/],
        ["a duration that could be months", { duration: "6M" }, /duration ends in "M"/],
        ["a drought that could be months", { market: { dryFor: "1M" } }, /dryFor ends in "M"/],
        ["a rare, huge lot", { market: { meanGap: "366d", meanLot: 3e8, meanWait: "1h" } }, /market offers more/],
        [
            "many tiny lots",
            { market: { meanGap: "1s", meanLot: 0.01, meanWait: "1h" }, duration: "11d" },
            /200000 lots/,
        ],
        [
            "too many starts",
            { demand: Array.from({ length: 102 }, (_, n) => ({ running: 20_000 * (n % 2) })) },
            /starts more than/,
        ],
        ["infinity", { demand: [{ running: Infinity }] }, /running must be a whole number.*not Infinity/],
        ["a delay with no end", { scenario: { switches: { operationMs: 1e308 } } }, /Too big[^]*operationMs/],
    ] as const) {
        it(`refuse ${name}`, () => assert.throws(() => readQuestion(question(more)), message));
    }

    it("count the rows that a management group brings", async () => {
        const more = {
            buffer: buffer([pinned(1, { maxCount: 99 })], { placedIn: { managementGroups: ["all"] } }),
            scenario: { managementGroups: [{ name: "all", subscriptions: subscriptions(20) }] },
            duration: "366d",
        };
        await assert.rejects(whatIf(readQuestion(question(more)), 1), /buffer comes to 20 rows over 105408 ticks/);
    });

    it("end a run that makes too many calls, and give no partial answer", async () => {
        const { calls } = LIMITS;
        Object.assign(LIMITS, { calls: 30 });
        try {
            await assert.rejects(whatIf(readQuestion(question({ duration: "7d" })), 1), /limit of 30 calls/);
        } finally {
            Object.assign(LIMITS, { calls });
        }
    });

    it("allow the most VMs, and count exactly those that quota keeps from starting", async () => {
        const more = {
            buffer: buffer([{ sku: SKU, desiredCount: 6 }], { subscriptionId: subscriptions(1)[0] }),
            scenario: {
                quota: [{ subscriptionId: subscriptions(1)[0], location: "eastus", name: SKU, vcpus: 8 * 19_001 }],
            },
            demand: [{ running: 20_000 }],
            duration: "1h",
        };
        assert.equal((await whatIf(readQuestion(question(more)), 1)).sizes[0].unmetHours, 999);
    });
});

describe("a scenario's limits", () => {
    it("refuse too many VMs in all, and too long a list", () => {
        assert.throws(() => parseScenario({ vms: [vms(100_000), vms(1)] }), /limit of 100000 VMs/);
        assert.throws(() => parseScenario({ faults: Array(501).fill({ effect: "drop" }) }), /limit of 500 entries/);
    });

    it("hold for the control API, which also takes a byte order mark", async () => {
        const server = await new Emulator().listen();
        const post = async (body) => (await fetch(`${server.url}/_emulator/switches`, { method: "POST", body })).status;
        try {
            assert.equal(await post('\ufeff{"readLagMs":1}'), 200);
            assert.equal(await post('{"readLagMs":1e308}'), 400);
            assert.equal(await post(`{}${" ".repeat(5_000_000)}`), 413);
        } finally {
            await server.close();
        }
    });
});

describe("an input file", () => {
    let folder;
    before(async () => (folder = await mkdtemp(join(tmpdir(), "input-file-"))));
    after(() => rm(folder, { recursive: true }));

    async function read(content) {
        await writeFile(join(folder, "file"), content);
        return readInputFile(join(folder, "file"));
    }

    it("reads the same with a byte order mark", async () => assert.equal(await read("\ufeff{}"), "{}"));

    it("is refused as UTF-16, with the remedy", () =>
        assert.rejects(read(Buffer.from("\ufeff{}", "utf16le")), /UTF-16.*Save it as UTF-8/));

    it("is refused past 2 MB", async () => {
        assert.equal((await read(" ".repeat(2 ** 21))).length, 2 ** 21);
        await assert.rejects(read(" ".repeat(2 ** 21 + 1)), /limit of 2 MB/);
    });
});

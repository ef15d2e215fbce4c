import fc from "fast-check";
import assert from "node:assert/strict";
import { OTHER_SKU, SKU, subscriptions } from "../buffer/world";
import { brief, centsIn, centsOf, entry, reportOf, seen, size, usage, zone } from "./log";

describe("a report's figures", () => {
    it("split the cost between subscriptions, hidden use and idle capacity", async () => {
        const { lines, headlines, rows, text } = await reportOf(
            [
                seen(0, [size(2, [zone(10, 0)])]),
                seen(4, [size(2, [zone(10, 6)])]),
                usage(4, { a: 3, b: 2, "": 1 }),
                usage(9, { b: 6 }),
            ],
            10,
        );
        assert.deepEqual(brief(lines), [
            "used a 15 30",
            "used b 16 32",
            "used-by-unknown unknown 5 10",
            "idle  64 128",
        ]);
        assert.deepEqual(headlines, ["$200.00", "$72.00", "$128.00", "100%"]);
        assert.ok(rows.includes("b | $32.00 | 16% | 16"));
        assert.match(text, /2027-03-01 00:00 to 2027-03-01 10:00 UTC \(10 hours\)/);
    });

    it("charge nobody for more VMs than they were seen to run, or for VMs beyond the reservation", async () => {
        const grown = [seen(0, [size(1, [zone(10, 2)])]), usage(0, { a: 2 }), seen(1, [size(1, [zone(10, 10)])])];
        assert.deepEqual(brief((await reportOf(grown, 2)).lines), [
            ...["used a 4 4", "used-by-unknown unknown 8 8", "idle  8 8"],
        ]);
        const over = [seen(0, [size(1, [zone(4, 8), zone(4, 0, { zone: "eastus-az2" })])]), usage(0, { a: 6, b: 2 })];
        assert.deepEqual(brief((await reportOf(over, 1)).lines), ["used a 3 3", "used b 1 1", "idle  4 4"]);
    });

    it("count capacity whose use was not read as neither used nor idle", async () => {
        const { lines, headlines } = await reportOf(
            [seen(0, [size(1, [zone(10, 0, { idle: 4, unknownRows: 1 })])])],
            1,
        );
        assert.deepEqual(brief(lines), ["use-unread unknown 6 6", "idle  4 4"]);
        assert.deepEqual(headlines.slice(0, 3), ["$10.00", "unknown", "at least $4.00"]);
    });

    it("leave an unknown price unknown, and price each hour as it was then", async () => {
        const log = [undefined, 1, 3].map((price, hours) => seen(hours, [size(price, [zone(5, 0)])]));
        const { lines, headlines, text } = await reportOf(log, 3);
        assert.deepEqual(brief(lines), ["idle  5 unknown", "idle  5 5", "idle  5 15"]);
        assert.equal(headlines[0], "at least $20.00");
        assert.match(text, new RegExp(`The price of ${SKU} is unknown for 5 VM hours`));
        assert.equal((await reportOf(log, 1)).headlines[0], "unknown");
    });

    it("leave a gap in the log unknown, and do not carry old usage over it", async () => {
        const sizes = [size(1, [zone(1, 1)])];
        const { lines, headlines, text } = await reportOf([seen(0, sizes), usage(0, { a: 1 }), seen(96, sizes)], 100);
        assert.deepEqual(brief(lines), ["used a 26 26", "used-by-unknown unknown 4 4", "gap  unknown unknown"]);
        assert.equal(headlines[0], "at least $30.00");
        assert.match(text, /no record of 2027-03-02 02:00 to 2027-03-05 00:00 \(storage\)/);
    });

    it("are unknown with no log, and for the time before it that was asked for", async () => {
        assert.deepEqual((await reportOf([], 0)).headlines, Array(4).fill("unknown"));
        const { lines } = await reportOf([seen(5, [size(1, [zone(1, 0)])])], 6, { since: 0, startAskedFor: true });
        assert.deepEqual(brief(lines), ["idle  1 1", "gap  unknown unknown"]);
    });

    it("follow a buffer through a rename, and end when it leaves the stack", async () => {
        const sizes = [size(1, [zone(1, 0)])];
        const log = [seen(0, sizes), seen(1, sizes, { buffer: "disks" }), seen(2, [], { buffer: "disks" })];
        const { lines } = await reportOf(log, 500);
        assert.deepEqual([brief(lines), lines[0].buffer], [["idle  2 2"], "disks"]);
    });

    it("give shortfalls by zone and cause, and count only the period's requests", async () => {
        const short = zone(4, 0, { target: 10, short: { capacity: 5, quota: 1 } });
        const asked = (hours, outcome) => entry("attempt", hours, { action: "acquire", outcome });
        const log = [seen(0, [size(1, [short])]), asked(0, "quota"), asked(2, "capacity"), asked(3, "succeeded")];
        const { rows, headlines, text } = await reportOf([...log, seen(3, [size(1, [zone(10, 0)])])], 5, { since: 1 });
        assert.ok(rows.includes(`${SKU} storage, eastus-az1 | Azure had no capacity | 5 | 10 | 25%`));
        assert.ok(rows.includes(`${SKU} storage, eastus-az1 | Not enough vCPU quota | 1 | 2 | 5%`));
        assert.equal(headlines[3], "70%");
        assert.match(text, /granted 1, and refused 1 for lack of capacity and 0 for lack of quota/);
    });

    it("add up to what was held, in the CSV and on the page, wherever the period starts", async () => {
        const few = fc.nat(30);
        const step = fc.record({ held: few, consumed: few, a: few, b: few, hidden: few, sampled: fc.boolean() });
        const property = fc.asyncProperty(fc.array(step, { minLength: 4 }), fc.nat(20), async (steps, since) => {
            const log = steps.flatMap(({ held, consumed, a, b, hidden, sampled }, n) => [
                seen(7 * n, [size(0.617, [zone(held, consumed)])]),
                ...(sampled ? [usage(7 * n, { a, b, "": hidden })] : []),
            ]);
            const { lines, headlines } = await reportOf(log, 7 * steps.length, { since });
            const within = (n) => Math.max(0, 7 * (n + 1) - Math.max(since, 7 * n));
            const hours = steps.reduce((sum, { held }, n) => sum + held * within(n), 0);
            assert.ok(Math.abs(centsIn(lines) - 61.7 * hours) < 0.501);
            assert.ok(lines.every((line) => line.instance_hours > 0 && line.cost_usd >= 0));
            assert.equal(centsOf(headlines[0]), centsIn(lines));
            assert.equal(centsOf(headlines[1]) + centsOf(headlines[2]), centsIn(lines));
        });
        await fc.assert(property, { seed: 1, numRuns: 15 });
    });

    it("keep the page short with a year of log and 2,000 users, who are all in the CSV", async () => {
        const users = Object.fromEntries(subscriptions(2000).map((id) => [id, 1]));
        function* year() {
            for (let hours = 0; hours < 8760; hours += 4) {
                yield seen(hours, [size(0.0001, [zone(3000, 2000)]), size(1, [zone(hours % 7, 0)], OTHER_SKU)]);
                if (hours % 24 === 0) yield usage(hours, users);
            }
        }
        const { html, lines, rows } = await reportOf(year(), 8760);
        const used = lines.filter(({ line }) => line === "used");
        // Each costs 87.6 cents, so lines that were rounded one by one would come to $8 too much.
        assert.deepEqual([used.length, centsIn(used)], [2000, 175_200]);
        assert.ok(rows.some((row) => row.startsWith("Other subscriptions (1,990) | $1,743.20")));
        assert.ok(html.length < 150_000, String(html.length));
    });
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { storeAt } from "../../autopilot/store";
import { stackLogOf } from "../../operations/report/stackLogs";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { type Azurite, startAzurite } from "../autopilot/azurite";
import { folders, pilot } from "../autopilot/pilot";
import { buffer, OTHER_SKU, pinned, SKU, subscription } from "../buffer/world";
import { brief, centsIn, centsOf, hour, reportOf, reportOn, seen, size, usage, zone } from "./log";

const team = (name: string, members: Record<string, number>, guaranteed?: number) => ({
    ...{ name, guaranteed, subscriptions: Object.keys(members) },
    used: Object.values(members).reduce((a, b) => a + b, 0),
});
const charged = (lines) =>
    lines.map((l) => [l.line, l.subscription, l.team, l.allocated_by, l.cost_usd].filter(Boolean).join(" "));
const log = (stack: string, entries: any[]) => ({ stack, snapshots: [], entries });
const hours = (from: number, to: number) => ({ from: hour(from), to: hour(to) });

describe("the chargeback", () => {
    /** For 10 hours at $1: 20 are held, of which 10 are idle. */
    const POOL = [
        seen(0, [size(1, [zone(20, 10)])]),
        usage(0, { a: 5, b: 2, c: 2, "": 1 }, { teams: [team("pay", { a: 5, b: 2 }, 12), team("search", {}, 4)] }),
    ];

    it("shows use by team in the CSV, the JSON and the page, as estimates", async () => {
        const { lines, json, rows, text } = await reportOf(POOL, 10);
        assert.deepEqual(charged(lines), [
            ...["used a pay 50", "used b pay 20", "used c 20", "used-by-unknown unknown 10", "idle 100"],
        ]);
        assert.deepEqual(
            json.estimated.teams.map(({ team, usedCost, idleCost }) => [team, usedCost, idleCost]),
            [
                ["pay", 70, 0],
                [null, 30, 100],
            ],
        );
        assert.ok(rows.includes("pay | $70.00 | 35% | 70"));
        assert.ok(rows.includes("In no team Subscriptions that no team lists | $20.00 | 10% | 20"));
        assert.match(text, /Cost by team estimated/);
        assert.ok(lines.every(({ basis }) => basis === "estimated"));
    });

    it("charges each hour to the team that the subscription was in then", async () => {
        const inTeam = (at, name) => usage(at, { a: 1 }, { teams: [team(name, { a: 1 })] });
        const { lines } = await reportOf([seen(0, [size(1, [zone(1, 1)])]), inTeam(0, "pay"), inTeam(3, "search")], 10);
        assert.deepEqual(charged(lines), ["used a pay 3", "used a search 7"]);
    });

    it("charges a team for members that the log has no room to name", async () => {
        const teams = [{ ...team("pay", { a: 2 }), used: 5 }];
        const { lines } = await reportOf([seen(0, [size(1, [zone(6, 6)])]), usage(0, { a: 2, "": 4 }, { teams })], 1);
        assert.deepEqual(charged(lines), [
            "used-by-unknown unknown pay 3",
            "used a pay 2",
            "used-by-unknown unknown 1",
        ]);
    });

    it("shares idle cost by usage, and leaves the part of unknown users with them", async () => {
        const { lines, rows, json } = await reportOf(POOL, 10, { allocateIdle: "usage" });
        assert.deepEqual(charged(lines.filter(({ line }) => line === "idle")), [
            ...["idle a pay usage 50", "idle b pay usage 20", "idle c usage 20", "idle unknown usage 10"],
        ]);
        assert.ok(rows.includes("pay | $140.00 | $70.00 | 70% | 140"));
        assert.equal(json.estimated.unallocatedIdleCost, 0);
    });

    it("shares by the whole period's use of a size, and says so if nobody used one", async () => {
        const held = (used) => [size(1, [zone(4, used)]), size(2, [zone(1, 0)], OTHER_SKU)];
        const entries = [seen(0, held(0)), seen(9, held(4)), usage(9, { a: 3, b: 1 })];
        const { lines, text } = await reportOf(entries, 10, { allocateIdle: "usage" });
        assert.deepEqual(charged(lines), ["used a 3", "used b 1", "idle a usage 27", "idle b usage 9", "idle 20"]);
        assert.match(text, /10 idle VM hours \(estimated cost: \$20.00\) are charged to nobody, because nobody used/);
    });

    it("shares idle cost by the guarantees of each hour, also with a team that ran nothing", async () => {
        const entries = [...POOL, usage(8, { a: 10 }, { teams: [team("pay", { a: 10 })] })];
        const { lines, text } = await reportOf(entries, 10, { allocateIdle: "guarantee" });
        assert.deepEqual(charged(lines.filter(({ line }) => line === "idle")), [
            ...["idle pay guarantee 60", "idle search guarantee 20", "idle 20"],
        ]);
        assert.match(text, /charged to nobody, because no team had a guarantee/);
    });

    it("keeps the released columns first, and tags and teams as text", async () => {
        const tags = { "=HYPERLINK(1)": "x", costCentre: "0047" };
        const entries = [
            seen(0, [size(1, [zone(1, 1)])], { tags }),
            usage(0, { a: 1 }, { teams: [team("@pay", { a: 1 })] }),
        ];
        const { lines, json } = await reportOf(entries, 1);
        assert.equal(
            Object.keys(lines[0]).join(),
            "from_utc,to_utc,stack,buffer,location,size,line,subscription,instance_hours,hourly_price_usd,cost_usd," +
                "emulated,tags,team,allocated_by,basis",
        );
        assert.deepEqual([lines[0].tags, lines[0].team], ["'=HYPERLINK(1)=x, costCentre=0047", "'@pay"]);
        assert.deepEqual([json.estimated.lines[0].tags, json.estimated.lines[0].team], [tags, "@pay"]);
    });

    it("has null in the JSON, and not 0, for a cost that is unknown", async () => {
        for (const entries of [[], [seen(0, [size(undefined, [zone(1, 0)])])]]) {
            const { totalCost, idleCost, complete } = (await reportOf(entries, 1)).json.estimated;
            assert.deepEqual([totalCost, idleCost, complete], [null, null, false]);
        }
    });

    describe("of several stacks", () => {
        it("names each line's stack, and the stack whose log starts late or is missing", async () => {
            const { lines, json, rows, text } = await reportOn(
                [
                    log("east", [seen(0, [size(1, [zone(2, 0)])], { emulated: false })]),
                    log("west", [seen(4, [size(3, [zone(1, 0)])], { instanceId: "two", emulated: true })]),
                    log("north", []),
                ],
                { window: hours(0, 10), startAskedFor: true },
            );
            assert.deepEqual(
                lines.map((l) => [l.stack, l.line, l.from_utc.slice(11, 13), l.cost_usd, l.emulated].join(" ")),
                [
                    "east idle 00 20 no",
                    "west idle 04 18 yes",
                    "west gap 00 unknown unknown",
                    "north gap 00 unknown unknown",
                ],
            );
            assert.deepEqual(
                json.estimated.stacks.map(({ stack, totalCost, complete }) => `${stack} ${totalCost} ${complete}`),
                ["east 20 true", "west 18 false", "north null false"],
            );
            assert.ok(rows.includes("west | at least $18.00 | at least $18.00 | 100%"));
            assert.ok(rows.includes("north | unknown | unknown | unknown"));
            assert.match(text, /Partly emulated.*west: storage/);
        });

        it("counts a buffer once that was moved from one to the other, whichever ticks first", async () => {
            const held = (at) => seen(at, [size(1, [zone(1, 0)])]);
            for (const leftAt of [2, 8]) {
                const logs = [log("old", [held(0), seen(leftAt, [])]), log("new", [held(0), held(5)])];
                const { lines } = await reportOn(logs, { window: hours(0, 10) });
                assert.deepEqual([brief(lines), lines[0].stack], [["idle  10 10"], "new"]);
            }
        });
    });

    it("adds up to the cent in every form and grouping, and no way of sharing changes a total", async () => {
        const few = fc.nat(40);
        const step = fc.record({
            ...{ held: few, consumed: few, a: few, b: few, c: few, hidden: few, pay: few, search: few },
            ...{ minutes: fc.integer({ min: 1, max: 1500 }), sampled: fc.boolean() },
            price: fc.constantFrom(0.0013, 0.617, 3.6731),
            costCentre: fc.constantFrom("1", "2"),
        });
        const stacks = fc.array(fc.array(step, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 3 });
        const property = fc.asyncProperty(stacks, async (stacks) => {
            let exact = 0;
            const logs = stacks.map((steps, n) => {
                const instanceId = `buffer${n}`;
                let minute = 0;
                const entries = steps.flatMap(({ held, consumed, a, b, c, hidden, price, costCentre, ...more }) => {
                    const at = minute / 60;
                    minute += more.minutes;
                    exact += (100 * price * held * more.minutes) / 60;
                    const teams = [team("pay", { a }, more.pay), team("search", { b }, more.search)];
                    return [
                        seen(at, [size(price, [zone(held, consumed)])], { instanceId, tags: { costCentre } }),
                        ...(more.sampled ? [usage(at, { a, b, c, "": hidden }, { instanceId, teams })] : []),
                    ];
                });
                const end = seen(minute / 60, [], { instanceId });
                return log(`stack${n}`, [...entries, { ...end, previousUntilUtc: end.atUtc }]);
            });
            const totals = new Set();
            for (const allocateIdle of [undefined, "usage", "guarantee"]) {
                const { lines, json, headlines } = await reportOn(logs, { window: hours(0, 200), allocateIdle });
                const { estimated } = json;
                const cents = centsIn(lines);
                const sumOf = (list, key) => centsIn(list.map((one) => ({ cost_usd: one[key] })));
                // The cost of each size at each price is rounded once.
                assert.ok(Math.abs(cents - exact) <= 0.501 * 3 * stacks.length);
                assert.ok(lines.every(({ cost_usd }) => /^\d+(\.\d\d?)?$/.test(cost_usd)));
                assert.equal(centsOf(headlines[0]), cents);
                assert.equal(sumOf(estimated.lines, "cost"), cents);
                assert.equal(sumOf([estimated], "usedCost") + sumOf([estimated], "idleCost"), cents);
                for (const list of [[estimated], estimated.stacks, estimated.buffers, estimated.teams])
                    if (list.length > 0) assert.equal(sumOf(list, "totalCost"), cents);
                totals.add([cents, estimated.idleCost].join());
            }
            assert.equal(totals.size, 1);
        });
        await fc.assert(property, { seed: 19, numRuns: 20 });
    });

    describe("from a table, on Azurite", () => {
        const folder = folders();
        let azurite: Azurite;
        before(async () => (azurite = await startAzurite("table")));
        after(() => azurite.stop());

        it("charges the teams of one stack, and a second stack whose buffer was deleted", async () => {
            const [a, b] = [subscription(1), subscription(2)];
            const [shared, deleted] = [pilot(folder()), pilot(folder())];
            await shared.stack.up(
                buffer(
                    [pinned(10, { hourlyPrice: 2, shares: { pay: { guaranteed: 6 }, search: { guaranteed: 2 } } })],
                    {
                        sharedWith: { subscriptions: [a, b] },
                        teams: { pay: { subscriptions: [a] }, search: { subscriptions: [b] } },
                        tags: { costCentre: "4711" },
                    },
                ),
            );
            const { groupId, zones } = shared.stack.placements[a].sizes[SKU];
            shared.azure.vms.deploy({ groupId, subscriptionId: a, sku: SKU, zone: zones[0], count: 2 });
            await shared.stack.refresh();
            // Both worlds have one seed, and so would give their first buffers one instance id.
            await deleted.stack.up(buffer([pinned(0)], { allowDestroy: true }));
            await deleted.stack.destroy();
            await deleted.stack.up(buffer([pinned(1, { hourlyPrice: 5 })], { allowDestroy: true }));

            const from = shared.clock.now() + HOUR;
            const logs = [];
            for (const [name, { stack, surroundings, clock, tick }] of Object.entries({ shared, deleted })) {
                const store = (surroundings.store = await storeAt(azurite.tableUrl("report"), `p@${name}`, {}));
                for (const at of [from, from + HOUR]) await clock.advance(at - clock.now()).then(() => tick());
                if (name === "deleted") await stack.destroy();
                const state = async () => (stack.stored ? [snapshotOf({ urn: "urn", state: stack.state })] : []);
                logs.push(await stackLogOf(name, store, state, from, from + DAY));
            }
            const window = { from, to: from + 10 * HOUR };
            const { lines } = await reportOn(logs, { window, allocateIdle: "guarantee" });
            assert.deepEqual(charged(lines), [
                ...[`used ${a} pay 40`, "idle pay guarantee 120", "idle search guarantee 40", "idle 5", "gap unknown"],
            ]);
            assert.deepEqual([lines[0].tags, lines[3].stack], ["costCentre=4711", "deleted"]);
        });
    });
});

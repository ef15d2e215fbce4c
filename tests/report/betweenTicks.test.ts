import assert from "node:assert/strict";
import { stackLogOf } from "../../operations/report/stackLogs";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { folders, pilot } from "../autopilot/pilot";
import { buffer, pinned } from "../buffer/world";
import { brief, entry, hour, reportOf, reportOn, seen, size, zone } from "./log";

describe("the report of what a plain deployment did between ticks", () => {
    const folder = folders();
    const declared = (count, more = {}, costCentre = "4711") =>
        buffer([pinned(count, { hourlyPrice: 0.5, ...more })], { allowDestroy: true, tags: { costCentre } });

    /** Holds 10, and ticks for an hour. */
    async function ticked() {
        const test = pilot(folder());
        const { stack, store, clock } = test;
        await stack.up(declared(10));
        const start = clock.now();
        await test.tick();
        await test.tickFor(HOUR);
        async function report(hours: number) {
            const window = { from: start, to: start + hours * HOUR };
            const state = async () => (stack.stored ? [snapshotOf({ urn: "urn", state: stack.state })] : []);
            return reportOn([await stackLogOf("dev", store, state, start, clock.now())], { window });
        }
        /** The report is the same before and after the next tick. */
        async function aroundTick(hours: number) {
            const before = await report(hours);
            await test.tick();
            assert.deepEqual((await report(hours)).lines, before.lines);
            return before;
        }
        return { ...test, start, report, aroundTick };
    }
    const hoursIn = (lines) => lines.map(({ instance_hours }) => Math.round(instance_hours));

    it("charges a deleted buffer until a tick last saw it, with its tags, and leaves the rest a gap", async () => {
        const { stack, clock, start, aroundTick } = await ticked();
        await stack.destroy();
        await clock.advance(start + 20 * HOUR - clock.now());
        const { lines, headlines, text } = await aroundTick(20);
        assert.deepEqual(brief(lines), ["idle  10 5", "gap  unknown unknown"]);
        for (const { tags, emulated } of lines) assert.deepEqual([tags, emulated], ["costCentre=4711", "yes"]);
        assert.equal(Date.parse(lines[1].from_utc), start + HOUR);
        assert.equal(headlines[0], "at least $5.00");
        assert.match(text, /Emulated: nothing was bought or billed/);
    });

    it("does so in a period that ends days before the delete is found", async () => {
        const { stack, clock, aroundTick } = await ticked();
        await stack.destroy();
        await clock.advance(5 * DAY);
        assert.deepEqual(brief((await aroundTick(12)).lines), ["idle  10 5", "gap  unknown unknown"]);
    });

    it("has no gap if the next tick comes on time", async () => {
        const { stack, tickFor, report } = await ticked();
        await stack.destroy();
        await tickFor(3 * HOUR);
        const { lines, json } = await report(4);
        assert.equal(json.estimated.complete, true);
        assert.ok(lines[0].instance_hours >= 10 && lines[0].instance_hours < 13, lines[0].instance_hours);
    });

    for (const [level, more] of [
        [2, { scaleDown: { floor: 2, reason: "Less is needed." } }],
        [30, {}],
    ] as const) {
        it(`charges a new level of ${level} from its deployment on`, async () => {
            const { stack, clock, start, aroundTick } = await ticked();
            await stack.up(declared(level, more));
            await clock.advance(start + 20 * HOUR - clock.now());
            const { lines } = await aroundTick(20);
            assert.equal(lines.length, 1);
            assert.ok(Math.abs(lines[0].instance_hours - (10 + 19 * level)) < 1, lines[0].instance_hours);
        });
    }

    it("leaves the hours between two such deployments a gap", async () => {
        const { stack, clock, start, aroundTick } = await ticked();
        await stack.up(declared(30));
        await clock.advance(start + 10 * HOUR - clock.now());
        await stack.up(declared(31));
        await clock.advance(start + 12 * HOUR - clock.now());
        assert.deepEqual(hoursIn((await aroundTick(12)).lines), [10 + 2 * 31, NaN]);
    });

    it("gives each hour the tags that were in force in it", async () => {
        const { stack, clock, start, tick, report } = await ticked();
        await stack.up(declared(10, {}, "0815"));
        await clock.advance(start + 90 * MINUTE - clock.now());
        await tick();
        await clock.advance(3 * HOUR);
        assert.deepEqual(
            (await report(4)).lines.map(({ tags, cost_usd }) => `${tags} ${cost_usd}`),
            ["costCentre=4711 7.5", "costCentre=0815 12.5"],
        );
    });

    it("does not take an old reading for a new one while ticks fail", async () => {
        const { clock, engine, tick, report } = await ticked();
        engine.failure = { outcome: "failed", reason: "The plugin is missing." };
        for (let hours = 1; hours < 72; hours++) await clock.advance(HOUR).then(() => tick());
        const [unread, idle] = (await report(72)).lines;
        assert.deepEqual(
            [unread.line, Number(unread.instance_hours) + Number(idle.instance_hours)],
            ["use-unread", 720],
        );
        // The last reading holds until the row's next one is a day overdue.
        assert.ok(idle.instance_hours > 240 && idle.instance_hours < 310, idle.instance_hours);
    });

    it("charges a buffer that release 0.1.0 found deleted until its last tick before that", async () => {
        const ticks = [entry("tick", 4, { outcome: "checked" }), entry("tick", 9, { outcome: "failed" })];
        const { lines } = await reportOf([seen(0, [size(1, [zone(1, 0)])]), ...ticks, seen(20, [])], 30);
        assert.deepEqual(brief(lines), ["idle  4 4", "gap  unknown unknown"]);
        assert.deepEqual([lines[1].from_utc, lines[1].to_utc].map(Date.parse), [hour(4), hour(20)]);
    });
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mock } from "node:test";
import { simulate } from "../../cli/commands/simulate";
import { seededRandom } from "../../emulator";
import { drawOffers, MARKETS, OpenOffers } from "../../emulator/whatIf/offers";
import { readQuestion } from "../../emulator/whatIf/readQuestion";
import { readTrace } from "../../emulator/whatIf/trace";
import { sum } from "../../provider/planning/apportion";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { folders } from "../autopilot/pilot";
import { buffer, pinned } from "../buffer/world";

describe("a trace", () => {
    const folder = folders();
    const clean = {
        steps: [
            [0, 0],
            [30 * MINUTE, 1200],
            [90 * MINUTE, 4],
        ],
        length: 150 * MINUTE,
    };

    for (const [how, text] of Object.entries({
        "with durations": "time,count\n0,0\n30m,1200\n1.5h,4\n",
        "with no heading": "2027-01-31T09:00Z,0\n2027-01-31T09:30Z,1200\n2027-01-31T11:30+01:00,4",
        "by Excel":
            '\ufeffsep=;\r\n"Time (UTC)";"Free"\r\n2027/1/31 9:00;0\r\n2027/1/31 9:30;1 200\r\n2027/1/31 10:30;4,0\r\n;\r\n',
        "with tabs, newest first": "Count\tTimestamp\n4\t1800005400\n1200\t1800001800\n0\t1800000000",
        "with other columns":
            'zone, available, time_ms\n# none yet\na,0,1800000000000\n\na,"1,200",1800001800000\na, 4.0 ,1800005400000',
        "with the unit in the heading": "hours;GPUs\r0;0\r0,5;1200\r1,5;4",
        "with the month first, as Azure Monitor saves it":
            '"TimeGenerated [UTC]",count_\n"1/31/2027, 11:30:00.000 PM",0\n"2/1/2027, 12:00:00.000 AM",1200\n"2/1/2027, 1:00:00.000 AM",4',
        "with the day first": "Zeit;Anzahl\n31.01.2027 23:30;0\n01.02.2027 00:00;1200\n01.02.2027 01:00;4",
        "on one day that could be either way round": "1/2/27 11:30 am,0\n1/2/27 12:00 pm,1200\n1/2/27 1:00 pm,4",
        "with months by name": '31-Jan-2027 23:30,0\n"February 1, 2027 0:00",1200\n1 feb 27 01:00 UTC,4',
        "with the date and the time apart":
            "Time,Date,Count\n23:30,2027-01-31,0\n0:00,2027-02-01,1200\n1:00,2027-02-01,4",
        "with a line twice": "elapsed_minutes,n\n0,0\n30,1200\n30,1200\n90,4",
    })) {
        it(`reads the same ${how}`, () => assert.deepEqual(readTrace(text), clean));
    }

    for (const [text, message] of [
        ["", /no samples/],
        ["time,count\n", /no samples/],
        ["time,count\n0,1\n5,2", /Line 3 has the time "5"\. Name its unit/],
        ["time,count\n01/02/2027 10:00,1\n01/03/2027 10:00,2", /line 2 could have the day or the month first/],
        ["31/01/2027 10:00,1\n30/01/2027 10:00,1\n01/31/2027 11:00,2", /Line 3 has the time "01\/31\/2027 11:00"/],
        ["2027-01-31 13:00 PM,1", /Line 1 has the time "2027-01-31 13:00 PM"\. Give a date/],
        ['minutes,count\n0,0\n"1,200",4', /Line 3 has the time "1,200"\. That could be thousands or a decimal/],
        ["time;count\n0;1.000", /Line 2 has the count "1.000"\. That could be thousands or a decimal/],
        ["time,count\n0,1\n\n5m,-2", /Line 4 has the count "-2"/],
        ["time,count\n0,1.5", /count "1.5"/],
        ["time,count\n0", /count ""/],
        ["time,count\n0,1,200", /Line 2 has more cells than the heading/],
        ["0,1\n2027-01-01,2", /Line 2 mixes dates/],
        ["0,1\n0,2", /Lines 1 and 2 have the same time/],
        ["0,a,1", /more than two columns/],
        ["when,where,what\n0,a,1", /must name one column "time"/],
        ['0,"1', /Quote Not Closed/],
    ] as const) {
        it(`is refused as ${JSON.stringify(text)}`, () => assert.throws(() => readTrace(text), message));
    }

    it("is refused past its limits", () => {
        assert.throws(() => readTrace("0,1\n".repeat(110_001)), /limit of 110000 samples/);
        const question = { buffer: buffer([pinned(1)]), market: { trace: "huge" } };
        assert.throws(() => readQuestion(question, new Map([["huge", readTrace("0,9000000")]])), /counts of a trace/);
    });

    it("offers each count once, less what the buyer has taken since it rose", () => {
        const offers = new OpenOffers(drawOffers(readTrace("0,16\n1h,16\n2h,8\n3h,0\n4h,5"), 0, DAY, Math.random));
        assert.equal(offers.freeAt(0), 16);
        offers.take(6);
        assert.deepEqual(
            [1, 2, 3, 4, 20].map((hours) => offers.freeAt(hours * HOUR)),
            [10, 2, 0, 5, 5],
        );
    });

    it("is replayed by `simulate` from beside the question, for as long as it lasts", async () => {
        const [here, print] = [folder(), mock.method(console, "log", () => undefined)];
        const ask = (trace: string) => {
            writeFileSync(join(here, "q.json"), JSON.stringify({ buffer: buffer([pinned(10)]), market: { trace } }));
            return simulate(join(here, "q.json"), { seed: 1, json: true });
        };
        writeFileSync(join(here, "free.csv"), "time,count\n0,0\n58m,4\n62m,0\n2h,16\n3h,0");
        await ask("free.csv").finally(() => print.mock.restore());
        const [{ held, heldHours }] = JSON.parse(print.mock.calls[0].arguments[0]).sizes;
        assert.deepEqual([held, heldHours.toFixed(1)], [10, (4 * 3 + 6 * 2).toFixed(1)]);
        await assert.rejects(ask("none.csv"), /The trace .*none\.csv cannot be used\. ENOENT/);
    });
});

describe("the market flicker", () => {
    it("starts dry, has spells with a median of 30 minutes and a mean of 140, and one in ten has only some", () => {
        const { lots } = drawOffers(MARKETS.flicker, 0, 4000 * DAY, seededRandom(1));
        const minutes = lots.map(({ at, takenAt }) => (takenAt[0] - at) / MINUTE).sort((a, b) => a - b);
        const near = (value: number, wanted: number) => assert.ok(Math.abs(value / wanted - 1) < 0.1, `${value}`);
        assert.ok(lots[0].at > 0 && lots.every(({ takenAt }) => takenAt.length <= 16 && new Set(takenAt).size === 1));
        near(minutes[minutes.length >> 1], 30);
        near(sum(minutes) / lots.length, 140);
        near((4000 * DAY) / MINUTE / lots.length, 280);
        near(lots.filter(({ takenAt }) => takenAt.length < 16).length / lots.length, 0.1);
    });
});

import assert from "node:assert/strict";
import { repeat, tickInChild } from "../../autopilot/tick/run";
import { DEFAULT_SCHEDULE, parseSchedule } from "../../autopilot/tick/schedule";
import { settingsFrom } from "../../autopilot/tick/settings";
import { VirtualClock } from "../../emulator";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";

/** A Tuesday. */
const NOW = Date.parse("2030-01-01T10:07:00Z");

describe("the schedule", () => {
    for (const [text, next, periodMs] of [
        [DEFAULT_SCHEDULE, "01-01T10:10:00", 5 * MINUTE],
        ["*/5 * * * *", "01-01T10:10:00", 5 * MINUTE],
        [' "30  0 9-17 * * Monday-friday" ', "01-01T11:00:30", HOUR],
        ["0 5/15 * * * *", "01-01T10:20:00", 15 * MINUTE],
        ["0 0 0 1-7 * Sun", "01-06T00:00:00", 28 * DAY],
    ] as const) {
        it(`reads ${text} in UTC`, () => {
            const schedule = parseSchedule(text, NOW);
            assert.deepEqual([schedule.next(NOW), schedule.periodMs], [Date.parse(`2030-${next}Z`), periodMs]);
        });
    }

    it("skips no day after a month that lacks one of its days", () => {
        for (const [text, days] of [
            ["0 0 0 1,16,31 * *", [1, 16, 31]],
            ["0 0 0 */10 * *", [1, 11, 21, 31]],
            ["0 0 0 2,29,30 * *", [2, 29, 30]],
        ] as const) {
            const schedule = parseSchedule(text, NOW);
            for (let today = Date.UTC(2027, 0); today < Date.UTC(2029, 0); today += DAY) {
                let next = today + DAY;
                while (!days.includes(new Date(next).getUTCDate())) next += DAY;
                assert.deepEqual(new Date(schedule.next(today)), new Date(next), text);
            }
        }
    });

    for (const text of ["15m", "0 61 * * * *", "0 0 0 30 2 *"]) {
        it(`refuses ${text}, and shows one that works`, () => {
            assert.throws(() => parseSchedule(text, NOW), /BUFFER_SCHEDULE.*such as "0 \*\/5/);
        });
    }

    it("starts at once, and skips the times that come during a long tick", async () => {
        const clock = new VirtualClock();
        await clock.advance(HOUR - (clock.now() % HOUR) + 7 * MINUTE);
        const stop = new AbortController();
        const minutes = [];
        const work = async () => {
            minutes.push(new Date(clock.now()).getUTCMinutes());
            if (minutes.length === 2) await clock.sleep(20 * MINUTE);
            if (minutes.length === 4) stop.abort();
        };
        await clock.run(repeat(parseSchedule(DEFAULT_SCHEDULE), clock, stop.signal, work));
        assert.deepEqual(minutes, [7, 10, 35, 40]);
    });

    it("goes on at the next time after the clock was set back by years", async () => {
        const clock = new VirtualClock();
        const start = clock.now();
        const errorMs = () => (clock.now() < start + 3 * MINUTE ? 20_000 * HOUR : 0);
        const host = { now: () => clock.now() + errorMs(), sleep: (ms: number) => clock.sleep(ms) };
        const stop = new AbortController();
        const work = async () => void (clock.now() > start && stop.abort());
        await clock.run(repeat(parseSchedule(DEFAULT_SCHEDULE), host, stop.signal, work));
        assert.equal(clock.now() - start, 5 * MINUTE);
    });
});

describe("a tick's settings", () => {
    it("come from the environment, as people type them", () => {
        const env = {
            BUFFER_SCHEDULE: "0 */5 * * * *",
            CAPACITY_BUFFER_SHORT_AFTER: "pt2h",
            CAPACITY_BUFFER_IDLE_BUDGET: "$12,500",
        };
        assert.deepEqual(settingsFrom({}, env, assert.fail), {
            periodMs: 5 * MINUTE,
            ...{ shortAfterMs: 2 * HOUR, idleBudget: 12_500 },
        });
    });

    it("fall back on the default, with a warning, where a variable is wrong", () => {
        const warnings = [];
        const env = { BUFFER_SCHEDULE: "often", CAPACITY_BUFFER_SHORT_AFTER: "6" };
        const { periodMs, shortAfterMs } = settingsFrom({}, env, (message) => warnings.push(message));
        assert.deepEqual([periodMs, shortAfterMs], [undefined, undefined]);
        assert.match(warnings.join("\n"), /BUFFER_SCHEDULE.*\nCAPACITY_BUFFER_SHORT_AFTER is ignored/);
    });
});

describe("a tick in a child process", () => {
    async function linesOf(script: string, limits = {}) {
        const lines = [];
        const tick = { stack: "prod", args: ["-e", script], env: {}, timeLimitMs: HOUR, ...limits };
        await tickInChild(tick, new AbortController().signal, (line) => lines.push(line));
        return lines;
    }

    it("is killed if it outlasts its time limit, and is reported as failed", async () => {
        const lines = await linesOf("process.on('SIGTERM', () => {}); for (;;);", { timeLimitMs: 200, graceMs: 100 });
        const reason = "The tick was killed at its time limit.";
        assert.deepEqual(lines.at(-1), { event: "tick", stack: "prod", outcome: "failed", reason });
    });

    it("has one tick line, whether it reports or crashes", async () => {
        const line = { event: "tick", outcome: "idle" };
        assert.deepEqual(await linesOf(`console.error('${JSON.stringify(line)}')`), [line]);
        const crashed = await linesOf("console.error('Out of memory'); process.exit(134)");
        assert.deepEqual(
            crashed.map(({ message, reason }) => message ?? reason),
            ["Out of memory", "The tick ended with exit code 134."],
        );
    });
});

import assert from "node:assert/strict";
import fc from "fast-check";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { DEFAULT_TIMING } from "../../provider/declaration/declaration";
import { capacityBackoff, faultBackoff, mayAttempt, nextCheckOf } from "../../provider/planning/clocks";
import { PERSON, TICK } from "../../provider/protocol/runContext";
import { times } from "../declaration/given";
import { forAll } from "./property";

const timing = { ...DEFAULT_TIMING, timeBackoff: ["PT15M", "PT30M"] };
const moment = { now: 0, draw: 0.5 };
const draw = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });

describe("a row's clocks", () => {
    it("repeat the last step of timeBackoff, within maxBackoff", () => {
        const waits = (timing) => [0, 1, 2, 9].map((runs) => capacityBackoff(timing, runs, moment).until / MINUTE);
        assert.deepEqual(waits(timing), [15, 15, 30, 30]);
        assert.deepEqual(waits({ ...timing, maxBackoff: "PT20M" }), [15, 15, 20, 20]);
    });

    it("double after other faults, up to maxBackoff", () => {
        let backoff;
        assert.deepEqual(
            times(9, () => (backoff = faultBackoff(DEFAULT_TIMING, backoff, moment)).until / HOUR),
            [0.25, 0.5, 1, 2, 4, 8, 16, 24, 24],
        );
    });

    it("let no tick come before Azure's Retry-After", () => {
        const backoff = faultBackoff(timing, undefined, moment, HOUR);
        assert.deepEqual(
            [HOUR - 1, HOUR].map((now) => mayAttempt({ backoff }, now, TICK)),
            [false, true],
        );
    });

    it("look ever later at a calm row, and soon again at one in trouble", () => {
        const row = { intervalMs: 0 };
        const look = (calm) => {
            Object.assign(row, nextCheckOf(row, { ...timing, maxInterval: "PT15M" }, calm, moment));
            return row.nextCheck / MINUTE;
        };
        assert.deepEqual([true, true, true, true, true, false].map(look), [5, 7.5, 11.25, 15, 15, 5]);
    });

    it("vary a wait by the jitter, either way", () => {
        assert.deepEqual(
            [0, 1].map((draw) => capacityBackoff(timing, 2, { now: 0, draw }).until / MINUTE),
            [27, 33],
        );
    });

    it("never lose or gain a tick through jitter", () =>
        forAll({ draw }, ({ draw }) => {
            const firstTick = (runs) =>
                [0, 15, 30, 45].find((minutes) =>
                    mayAttempt({ backoff: capacityBackoff(timing, runs, { now: 0, draw }) }, minutes * MINUTE, {
                        ...TICK,
                        periodMs: 15 * MINUTE,
                    }),
                );
            assert.deepEqual([1, 2].map(firstTick), [15, 30]);
        }));

    it("hold back neither a person nor a forced tick", () => {
        const backoff = capacityBackoff(timing, 2, moment);
        assert.deepEqual(
            [TICK, PERSON, { ...TICK, forced: true }].map((run) => mayAttempt({ backoff }, 0, run)),
            [false, true, true],
        );
    });
});

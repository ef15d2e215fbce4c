import assert from "node:assert/strict";
import { localFiles } from "../../autopilot/pulumi/backendFiles";
import { HISTORY_KEPT, pruneHistory } from "../../autopilot/pulumi/history";
import { tickMessage } from "../../autopilot/pulumi/locks";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { history, IDENTITY } from "../autopilot/historyFiles";
import { collect, folders, pilot } from "../autopilot/pilot";
import { buffer, pinned, pool } from "../buffer/world";

const DAYS = 30;

describe("a month-long drought", function () {
    this.timeout(900_000);
    const folder = folders();

    it("leaves the history, the state and the store's documents as small as after a day, and logs 250 KB a day at most", async () => {
        const { azure, clock, stack, store, engine, surroundings, tickFor } = pilot(folder());
        const root = folder();
        const { add, stems } = history(root);
        engine.onOperation = async (_kind, tick) => void add(tickMessage(tick));
        surroundings.prune = (after) => pruneHistory(localFiles(root), IDENTITY, after);
        azure.switches.refusal = "immediate";
        azure.capacity.set(pool(), 8);
        await stack.up(buffer([pinned(20)]));

        let first: number[] | undefined;
        for (let day = 0; day < DAYS; day++) {
            // Whatever grows with each tick still shows, in a seventh of the time.
            const period = day === 0 || day === DAYS - 1 ? 5 * MINUTE : HOUR;
            const ticks = DAY / period;
            const since = clock.now() + MINUTE;
            assert.deepEqual(new Set(await tickFor(DAY, period)), new Set(["updated"]));
            azure.calls.clear();
            assert.equal(stems().length, HISTORY_KEPT);

            const sizes = [stack.state, [...store.documents]].map((kept) => JSON.stringify(kept).length);
            first ??= sizes;
            assert.ok(
                sizes.every((size, index) => size < 1.05 * first![index]),
                `${sizes} after ${first}`,
            );

            const logged = await collect(store.entries({ since }));
            assert.equal(logged.filter(({ kind }) => kind === "attempt").length, ticks);
            assert.ok(logged.length < 2 * ticks + 10, `${logged.length} entries`);
            assert.ok(JSON.stringify(logged).length < 250_000, `${JSON.stringify(logged).length} bytes`);
        }
    });
});

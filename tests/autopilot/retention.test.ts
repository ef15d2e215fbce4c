import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { localFiles } from "../../autopilot/pulumi/backendFiles";
import { LOG_DAYS } from "../../autopilot/tick/recorder";
import { HISTORY_KEPT, pruneHistory } from "../../autopilot/pulumi/history";
import { tickMessage } from "../../autopilot/pulumi/locks";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { buffer, pinned, pool } from "../buffer/world";
import { history, IDENTITY } from "./historyFiles";
import { folders, pilot } from "./pilot";

describe("what the autopilot keeps", () => {
    const folder = folders();

    it("stays within its bounds through a month of ticks, with every deployment of a person", async () => {
        const { azure, stack, store, engine, surroundings, tickFor } = pilot(folder());
        const root = folder();
        const { add, stems } = history(root);
        const people = [];
        let operations = 0;
        let most = 0;
        engine.onOperation = async (_kind, tick) => void (operations++, add(tickMessage(tick)));
        surroundings.prune = (after) => pruneHistory(localFiles(root), IDENTITY, after);
        azure.capacity.set(pool(), 10);

        for (let day = 0; day < 30; day++) {
            if (day % 10 === 0) {
                await stack.up(buffer([pinned(20 + day)], { timeBackoff: ["30m"] }));
                people.push(add("Mention capacity-buffer tick in the runbook"));
            }
            if (day % 10 === 2) azure.capacity.add(pool(), 10);
            assert.ok(!(await tickFor(DAY)).includes("failed"));
            most = Math.max(most, stems().length - people.length);
        }

        assert.equal(azure.held(), 40);
        assert.ok(operations > 20 * HISTORY_KEPT, `${operations} operations`);
        assert.equal(most, HISTORY_KEPT);
        assert.deepEqual(stems().slice(0, 3), people);
        assert.ok(stack.state.attempts.length <= 100 && !stack.state.earlierAttempts);
        assert.deepEqual([...store.documents.keys()], ["memo"]);
        assert.ok(store.documents.get("memo")!.json.length < 2000);
    });

    it("prunes a compressed history in the old layout", async () => {
        const root = folder();
        const { add, stems } = history(root, ".pulumi/history/dev", "gz");
        const person = add("");
        const ticks = Array.from({ length: HISTORY_KEPT + 5 }, () => add(tickMessage(randomUUID())));
        await pruneHistory(localFiles(root), IDENTITY);
        assert.deepEqual(stems(), [person, ...ticks.slice(5)]);
    });

    it("prunes a history that is compressed with zstd", async () => {
        const root = folder();
        const { add, stems } = history(root, undefined, "zst");
        const person = add("");
        const ticks = Array.from({ length: HISTORY_KEPT + 5 }, () => add(tickMessage(randomUUID())));
        await pruneHistory(localFiles(root), IDENTITY);
        assert.deepEqual(stems(), [person, ...ticks.slice(5)]);
    });

    it("removes a tick's entry that a wrong clock dated in the future, and counts none among the newest", async () => {
        const root = folder();
        const { add, stems } = history(root);
        const now = Date.parse("2027-01-01");
        const ticks = Array.from({ length: HISTORY_KEPT + 2 }, () => add(tickMessage(randomUUID())));
        const misdated = add(tickMessage(randomUUID()), (now + 700 * DAY) * 1e6);
        const person = add("", (now + 701 * DAY) * 1e6);
        await pruneHistory(localFiles(root), IDENTITY, `${misdated}.history.json`, now);
        assert.deepEqual(stems(), [...ticks.slice(2), person]);
    });

    it(`drops log entries after ${LOG_DAYS} days`, async () => {
        const { stack, clock, tick, logged } = pilot(folder());
        await stack.up(buffer([pinned(2)]));
        await tick();
        await clock.advance(LOG_DAYS * DAY - HOUR);
        await tick();
        assert.equal((await logged("attempt")).length, 1);
        await clock.advance(DAY + HOUR);
        await tick();
        assert.equal((await logged("attempt")).length, 0);
    });

    it("is not written to by an idle tick, but for the lease and the time at which it saw each buffer", async () => {
        const { azure, clock, stack, store, tick } = pilot(folder());
        await stack.up(buffer([pinned(2)]));
        await tick();
        const memo = (await store.get("memo"))!.value;
        await clock.advance(1000);
        memo.bookmarks[stack.state.instanceId].seenAt = clock.now();
        let appends = 0;
        store.append = async () => void appends++;
        azure.calls.clear();

        assert.equal((await tick()).outcome, "idle");
        assert.deepEqual([[...store.documents.keys()], appends, azure.calls.all()], [["memo"], 0, []]);
        assert.deepEqual((await store.get("memo"))!.value, memo);
    });
});

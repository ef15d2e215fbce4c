import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { localFiles } from "../../autopilot/pulumi/backendFiles";
import { LOG_DAYS } from "../../autopilot/tick/recorder";
import { HISTORY_KEPT, pruneHistory } from "../../autopilot/pulumi/history";
import { tickMessage } from "../../autopilot/pulumi/locks";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { buffer, pinned, pool } from "../buffer/world";
import { folders, pilot } from "./pilot";

const IDENTITY = { project: "capacity", stack: "dev" };

/** Node 20 cannot compress with zstd. This is a frame of one raw block, for text of under 256 bytes (RFC 8878). */
function zstdFrame(text: string) {
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, 0, 0, 0]);
    header.writeUIntLE((text.length << 3) | 1, 6, 3);
    return Buffer.concat([header, Buffer.from(text)]);
}

/** A history on plain files, laid out as Pulumi does. */
function history(root: string, path = ".pulumi/history/capacity/dev", compression?: "gz" | "zst") {
    const folder = join(root, path);
    mkdirSync(folder, { recursive: true });
    let serial = 1e9;
    return {
        add(message: string, nanoseconds = serial++) {
            const stem = `dev-${nanoseconds}`;
            const json = JSON.stringify({ message });
            for (const part of ["history", "checkpoint"]) {
                const file = join(folder, `${stem}.${part}.json${compression ? `.${compression}` : ""}`);
                writeFileSync(file, compression ? { gz: gzipSync, zst: zstdFrame }[compression](json) : json);
                writeFileSync(`${file}.attrs`, "{}");
            }
            return stem;
        },
        stems: () => [...new Set(readdirSync(folder).map((name) => name.split(".")[0]))],
    };
}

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
                await stack.up(buffer([pinned(20 + day)]));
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

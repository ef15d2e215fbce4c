import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PlanFolder } from "../../provider/preview/planFolder";
import { recordIn } from "../../provider/state/inputs";
import { buffer, HUB, pinned, world } from "../buffer/world";

describe("the folder that a plan shares with the provider", () => {
    it("holds no id in plain text when it has a key", async () => {
        const { stack } = world();
        await stack.up(buffer([pinned(2)]));
        const record = JSON.parse(JSON.stringify(recordIn(stack.state)));
        const path = await mkdtemp(join(tmpdir(), "plan-test-"));
        try {
            await new PlanFolder(path, "ab".repeat(32)).putRecord(stack.owner, record);
            const [file] = await readdir(path);
            assert.ok(JSON.stringify(record).includes(HUB));
            assert.ok(!(await readFile(join(path, file))).includes(HUB));
            assert.deepEqual(await new PlanFolder(path, "ab".repeat(32)).record(stack.owner), record);
        } finally {
            await rm(path, { recursive: true });
        }
    });
});

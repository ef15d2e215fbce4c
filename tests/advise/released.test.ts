import assert from "node:assert/strict";
import { join } from "node:path";
import { FolderStore } from "../../autopilot/store/folder";
import { MemoryStore } from "../../emulator/simulation/memoryStore";
import { adviseStack } from "../../operations/advise/advise";
import { validate } from "../../provider/declaration/declaration";
import { DAY } from "../../provider/runtime/clock";
import { openState } from "../../provider/state/format";
import { declarationIn } from "../../provider/state/inputs";
import { BUFFER_TYPE } from "../../provider/state/state";
import { readJson, RELEASES, releases } from "../compatibility/recording";
import { changed } from "./stack";

for (const release of releases()) {
    describe(`advice on the state and the log of ${release}`, () => {
        const folder = join(RELEASES, release, "folder");
        const { now } = readJson(folder, "azure.json");
        const recorded = new FolderStore(join(folder, "store", "trial@trial"));
        // Only Pulumi can decrypt the one with a secret.
        const buffers = readJson(folder, "stack.json")
            .deployment.resources.filter(({ type, urn }) => type === BUFFER_TYPE && !urn.endsWith("guarded"))
            .map(({ urn, outputs }) => ({ urn, state: openState(outputs) }));
        const advise = async (store, to): Promise<any[]> =>
            (await adviseStack({ stack: "trial", buffers, store, window: { from: 0, to } })).sizes;

        it("declines on the recorded hours", async () => {
            const sizes = await advise(recorded, now);
            assert.equal(sizes.length, release === "0.1.0" ? 5 : 6);
            for (const { verdict, history } of sizes)
                assert.deepEqual([verdict, history.days], ["too-little-history", 0.3]);
        });

        it("proposes valid declarations once those hours have come again for a week", async () => {
            const store = new MemoryStore();
            for await (const entry of recorded.entries()) {
                const at = (day) => new Date(Date.parse(entry.atUtc) + day * DAY).toISOString();
                await store.append(Array.from({ length: 8 }, (_, day) => ({ ...entry, atUtc: at(day) })));
            }
            const sizes = await advise(store, now + 7 * DAY);
            assert.ok(sizes.some(({ verdict }) => verdict === "change"));
            for (const { buffer, sku, options } of sizes) {
                const { state } = buffers.find(({ urn }) => urn.endsWith(buffer));
                const size = state.sizes.find((one) => one.sku === sku);
                for (const { changes } of options) {
                    const args = { ...declarationIn(state), quota: undefined, sizes: [changed(size, changes)] };
                    assert.deepEqual((validate(args) as any).failures, undefined);
                }
            }
        });
    });
}

import assert from "node:assert/strict";
import { openState, storedState } from "../../provider/state/format";
import packed from "../compatibility/v2/packedState.json";
import { buffer, pinned, SKU, subscriptions, world } from "../buffer/world";
import { FAMILY, raising } from "../quota/world";

describe("the stored state", () => {
    it("of a small buffer is version 1, with its rows as a list", async () => {
        const { stack } = world();
        await stack.up(buffer([pinned(2)]));
        assert.deepEqual(storedState(stack.state), { ...stack.state, stateVersion: 1 });
    });

    it("of a buffer with fallbacks is version 2, which a release without them refuses", async () => {
        const { stack } = world();
        await stack.up(buffer([pinned(2, { fallbacks: [{ location: "eastus2" }] })]));
        assert.equal(storedState(stack.state).stateVersion, 2);
    });

    it("of a large buffer opens whole as release 0.2.0 compressed it", () => {
        const { rows, groups, quotas, attempts } = openState(packed);
        const held = rows.reduce((sum, { currentCount }) => sum + currentCount, 0);
        assert.deepEqual([rows.length, held, groups.length], [210, 588, 70]);
        assert.deepEqual(Object.keys(quotas).length, 70);
        assert.ok(attempts.some(({ outcome }) => outcome === "succeeded"));
    });

    it("of a large buffer takes under 100 bytes a row, opens whole, and shows no drift", async () => {
        const { azure, stack } = world();
        for (const id of subscriptions(60)) azure.subscription(id).setQuota("eastus", FAMILY, 24);
        await stack.up({
            ...raising(),
            sizes: [{ sku: SKU, desiredCount: 9 }],
            placedIn: { subscriptions: subscriptions(200) },
        });
        await stack.refresh();
        const stored = storedState(stack.state);
        assert.ok(JSON.stringify(stored).length / stack.state.rows.length < 100);
        assert.deepEqual(openState(stored), stack.state);
        await stack.refresh();
        assert.deepEqual(storedState(stack.state), stored);
    });
});

import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { buffer, OTHER_SKU, SKU, subscriptions, world } from "./world";

const sizes = (desiredCount: number) => [SKU, OTHER_SKU, "Standard_F8s_v2"].map((sku) => ({ sku, desiredCount }));
const throttled = (azure) => azure.calls.all().filter(({ status }) => status === 429);

describe("a large buffer under Azure's throttling", () => {
    it("waits for no refill while its writes fit in the hub's bucket", async () => {
        const { azure, clock, stack } = world({ throttle: true, operationMs: 150 });
        const start = clock.now();
        await stack.up(buffer(sizes(3000), { sharedWith: { subscriptions: subscriptions(1000) } }));
        assert.equal(stack.state.status, "healthy");
        assert.ok(clock.now() - start < MINUTE, "virtual time");
        assert.deepEqual(throttled(azure), []);
    });

    it("paces writes that do not fit, and meets no 429", async () => {
        const { azure, stack } = world({ throttle: true, operationMs: 150 });
        await stack.up(buffer(sizes(6000), { sharedWith: { subscriptions: subscriptions(2000) } }));
        assert.ok(azure.calls.writes().length > 200);
        assert.equal(stack.state.status, "healthy");
        assert.deepEqual(throttled(azure), []);
    });

    it("saves its progress at its deadline, and later ticks go on", async () => {
        const { azure, stack, tickFor } = world({ throttle: true, operationMs: 15_000 });
        await stack.up(buffer(sizes(6), { placedIn: { subscriptions: subscriptions(40) } }), { deadlineMs: MINUTE });
        assert.ok(azure.held() > 0 && azure.held() < 720, String(azure.held()));
        assert.equal(stack.state.currentCount, azure.held());
        await tickFor(15 * MINUTE);
        assert.deepEqual([stack.state.status, azure.held()], ["healthy", 720]);
    });

    it("reads a due group twice, and one that is not due not at all", async () => {
        const { azure, clock, stack } = world();
        await stack.up(
            buffer(sizes(6), { placedIn: { subscriptions: subscriptions(20) }, minInterval: "4h", jitter: 0.3 }),
        );
        await clock.advance(4 * HOUR);
        const due = new Set(
            stack.state.rows
                .filter((row) => row.nextCheck <= clock.now() + 2.5 * MINUTE)
                .map((row) => row.subscriptionId),
        );
        azure.calls.clear();
        assert.equal(await stack.tick(), "checked");

        assert.ok(due.size > 0 && due.size < 20);
        const calls = azure.calls.all().filter(({ kind }) => !kind.includes("Subscription"));
        assert.deepEqual(new Set(calls.map(({ id }) => id.split("/")[2])), due);
        assert.equal(calls.filter(({ kind }) => /Group|Reservation/.test(kind)).length, 2 * due.size);
    });

    it("looks for untracked groups once a day, with one call for each subscription", async () => {
        const { azure, stack, tickFor } = world();
        await stack.up(buffer(sizes(6), { placedIn: { subscriptions: subscriptions(5) } }));
        await tickFor(6 * HOUR);
        azure.calls.clear();
        await tickFor(30 * HOUR);
        const searched = azure.calls.all().filter(({ kind }) => kind === "listGroupsOfSubscription");
        assert.equal(searched.length, 6);
    });
});

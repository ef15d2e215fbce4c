import assert from "node:assert/strict";
import fc from "fast-check";
import { DAY } from "../../provider/runtime/clock";
import { UNKNOWN } from "../../provider/declaration/fields";
import { buffer, OTHER_SKU, pinned, pool, SKU, subscription, subscriptions, world } from "../buffer/world";
import { fullPreview } from "./review";

const approval = (floor: number, more = {}) => ({ scaleDown: { floor, reason: "The launch is over.", ...more } });

/** A deployed buffer. The emulator prices the size at $0.40 an hour, which is $292 a month. */
async function deployed(args, prepare = (_azure) => {}) {
    const it = world();
    prepare(it.azure);
    await it.stack.up(args);
    const preview = async (next = args) => {
        it.printed.length = 0;
        it.azure.calls.clear();
        const { plan } = await it.stack.preview(next);
        assert.deepEqual(it.azure.calls.writes(), []);
        return { plan, size: plan.sizes[0], text: it.printed.join("\n") };
    };
    return { ...it, preview };
}

describe("the plan that a preview prints", () => {
    it("says what a new buffer buys and costs", async () => {
        const { stack, printed } = world();
        await stack.preview(buffer([pinned(10)]));
        assert.deepEqual(printed.join("\n").split("\n"), [
            "storage: plan: new buffer. Monthly cost $2,920 (this change +$2,920).",
            `storage:   ${SKU}: level 0 -> 10, holds 0, target 10, acquire 10. $2,920 a month (+$2,920).`,
            "storage:   `location` is set to `eastus`.",
            "storage:   `resourceGroupName` is set to `capacity`.",
            `storage:   \`zoneStrategy\` of ${SKU} is set to \`pinned\`.`,
            `storage:   \`zones\` of ${SKU} is set to \`[1]\`.`,
        ]);
    });

    it("tells a release from surplus that stays billed", async () => {
        const { preview } = await deployed(buffer([pinned(10)]));
        assert.match((await preview(buffer([pinned(3)]))).text, /target 3, keep 7 as surplus\. \$2,920 a month\./);
        assert.match(
            (await preview(buffer([pinned(3, approval(5, { after: "1d", maxPerHour: 2 }))]))).text,
            /RELEASE 5 once spare for 1 day and at most 2 an hour, keep 2 as surplus\. \$1,460 a month \(-\$1,460\)/,
        );
    });

    it("releases neither what VMs use nor under an approval that has expired", async () => {
        const { preview, azure, clock } = await deployed(buffer([pinned(10)]));
        azure.vms.deploy({ groupId: azure.groups()[0].id, sku: SKU, zone: "1", count: 8 });
        assert.equal((await preview(buffer([pinned(3, approval(3))]))).size.release, 2);
        const expires = new Date(clock.now() - DAY).toISOString();
        assert.equal((await preview(buffer([pinned(3, approval(3, { expires }))]))).size.release, 0);
    });

    it("keeps a top-up that was pending anyway apart from the change", async () => {
        const { preview } = await deployed(buffer([pinned(10)]), (azure) => azure.capacity.set(pool(), 6));
        const { text } = await preview(buffer([pinned(12)]));
        assert.match(text, /Monthly cost \$3,504 \(this change \+\$584, and \+\$1,168 that was pending anyway\)/);
        assert.match(text, /holds 6, target 12, acquire 6 \(4 pending anyway\)/);
    });

    it("counts what Azure holds now, and puts none of it in the inputs", async () => {
        const { preview, stack, azure } = await deployed(buffer([pinned(10)]));
        const before = await stack.preview();
        azure.outside.resize(azure.reservations()[0].id, 4);
        assert.equal((await preview()).size.held, 4);
        assert.deepEqual((await stack.preview()).inputs, before.inputs);
    });

    it("still counts a size and a subscription that are removed", async () => {
        const placed = (count, sizes) => buffer(sizes, { placedIn: { subscriptions: subscriptions(count) } });
        const { preview } = await deployed(placed(3, [pinned(2), pinned(1, { sku: OTHER_SKU })]));
        const { plan, text } = await preview(placed(2, [pinned(2)]));
        assert.deepEqual(
            plan.sizes.map(({ sku, held, target, surplus }) => [sku, held, target, surplus]),
            [
                [SKU, 6, 4, 2],
                [OTHER_SKU, 3, 0, 3],
            ],
        );
        assert.match(text, new RegExp(`Subscriptions removed: 1 \\(${subscription(2)}\\)`));
    });

    it("says that maxCount leaves a move short", async () => {
        const { preview } = await deployed(buffer([pinned(4)]));
        const { text } = await preview(buffer([pinned(4, { zones: ["2"] })]));
        assert.match(text, /holds 4, target 4, keep 4 as surplus, stay 4 short/);
    });

    it("counts all of a move that maxCount lets through one instance at a time", async () => {
        const { preview } = await deployed(buffer([pinned(500)]));
        const { size } = await preview(buffer([pinned(500, { zones: ["2"], maxCount: 501, ...approval(500) })]));
        assert.deepEqual([size.acquire, size.release, size.surplus, size.lacking], [500, 500, 0, 0]);
    });

    it("counts the room under maxCount that a fall has just made", async () => {
        const { stack, azure } = await deployed(buffer([pinned(10, { maxCount: 10 })]));
        await stack.up(buffer([pinned(10, { zones: ["2"] })]));
        azure.outside.resize(azure.reservations()[0].id, 4);
        assert.equal((await fullPreview(stack, stack.checkout)).sizes[0].acquire, 6);
    });

    it("counts a pool that stayed in the hub when the buffer went over to placedIn", async () => {
        const { preview, stack } = await deployed(buffer([pinned(10)]));
        const placed = buffer([pinned(2, { maxCount: 20 })], { placedIn: { subscriptions: subscriptions(1) } });
        await stack.up(placed);
        assert.equal((await preview(placed)).size.surplus, 10);
    });

    for (const fault of [{ effect: "error", status: 403 }, { effect: "hang" }]) {
        it(`calls counts unknown, not zero, when their reads meet ${JSON.stringify(fault)}`, async () => {
            const { preview, azure } = await deployed(buffer([pinned(10)]));
            azure.faults.add({ kind: "listReservations", times: 99, ...fault } as never);
            const { text } = await preview(buffer([pinned(3, approval(3))]));
            assert.match(text, /Monthly cost unknown/);
            assert.match(text, /holds unknown, target 3, acquire unknown, RELEASE unknown\. .* changes by -\$2,044/);
            assert.match(text, /Some counts are unknown/);
        });
    }

    it("names quota that will not suffice, once for all subscriptions", async () => {
        const placed = (level) => buffer([pinned(level)], { placedIn: { subscriptions: subscriptions(3) } });
        const { preview, azure } = await deployed(placed(2));
        for (const id of subscriptions(2)) azure.subscription(id).setQuota("eastus", SKU, 48);
        assert.deepEqual((await preview(placed(6))).plan.quota, []);
        assert.match(
            (await preview(placed(10))).text,
            /Quota standardLASv3Family will not suffice for 8 instances: .* needs 80 vCPUs and has 48, and 1 more/,
        );
        const raising = (maxVcpus) => preview({ ...placed(10), quota: { autoRaise: true, maxVcpus } });
        assert.match((await raising(80)).text, /More will be asked for/);
        assert.match((await raising(79)).text, /maxVcpus \(79\) is too low/);
        azure.faults.add({ kind: "listUsages", effect: "hang", times: 99 });
        assert.match((await preview(placed(10))).text, /acquire 24[^]*Quota is unknown in 3 of 3 subscriptions/);
    });

    it("has no figures while a level is unknown", async () => {
        const { preview } = await deployed(buffer([pinned(10)]));
        assert.match((await preview(buffer([pinned(UNKNOWN as never)]))).text, /^storage: plan: not known until/);
    });

    it("is left out of an unattended run, with its reads", async () => {
        const { stack, azure, printed } = await deployed(buffer([pinned(10)]));
        azure.calls.clear();
        printed.length = 0;
        await stack.preview(undefined, { unattended: true });
        assert.deepEqual([printed, azure.calls.all()], [[], []]);
    });

    it("stays short for 1,000 consumers, and reads only their ten groups", async () => {
        const shared = (count) => buffer([pinned(100)], { sharedWith: { subscriptions: subscriptions(count) } });
        const { preview, azure } = await deployed(shared(901));
        const { text, size } = await preview(shared(1000));
        assert.ok(text.length < 500, text);
        assert.match(text, /Subscriptions added: 99 \(.* and 96 more\)/);
        assert.equal(size.held, 100);
        assert.equal(azure.calls.all().filter(({ kind }) => kind === "listReservations").length, 10);
    });

    it("reads no group of a buffer that has more than 100, and still prices the level", async () => {
        const placed = (level) => buffer([pinned(level)], { placedIn: { subscriptions: subscriptions(101) } });
        const { preview, azure } = await deployed(placed(1));
        const { text } = await preview(placed(2));
        assert.match(text, /level 101 -> 202, holds unknown, target 202.* \+\$29,492 a month/);
        assert.match(text, /101 groups are too many/);
        assert.ok(!azure.calls.all().some(({ kind }) => kind === "getGroup"));
    });

    it("foretells what `up` then holds", async () => {
        const size = fc.record({
            sku: fc.constant(SKU),
            desiredCount: fc.nat(12),
            zones: fc.subarray(["1", "2", "3"], { minLength: 1 }),
            bufferMode: fc.constantFrom("fixed-pool", "free-headroom"),
            maxCount: fc.nat(20),
            scaleDown: fc.option(fc.record({ floor: fc.nat(8), reason: fc.constant("Less is needed.") })),
        });
        const property = fc.asyncProperty(size, size, async (first, second) => {
            const { preview, stack, azure } = await deployed(buffer([first]));
            const { size } = await preview(buffer([second]));
            while ((await stack.up(buffer([second]))) !== "unchanged");
            assert.equal(azure.held(), size.held + size.acquire - size.release);
            assert.deepEqual([stack.state.surplus, stack.state.shortfall], [size.surplus, size.lacking]);
        });
        await fc.assert(property, { seed: 4, numRuns: 60 });
    }).timeout(60_000);
});

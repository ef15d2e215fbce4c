import assert from "node:assert/strict";
import { reportOn } from "../../autopilot/tick/report";
import { HOUR } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { A, approval, B, C, PERMUTED, placed, runVms, shared } from "./organisation";
import { buffer, HUB, OTHER_SKU, pinned, SKU, subscription, subscriptions, world } from "./world";

const profiles = (azure) => azure.groups().map((group) => group.consumers.toSorted());
const groupOf = (stack, id) => stack.placements[id].sizes[SKU].groupId;
const heldByShard = (azure) => azure.groups().map(({ id }) => azure.held({ groupId: id }));

describe("a shared buffer", () => {
    it("holds in the hub, in a zonal and a regional group that are both shared", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A, HUB, B], [pinned(6), { sku: OTHER_SKU, desiredCount: 2, zoneStrategy: "regional" }]));
        assert.deepEqual(profiles(azure), Array(2).fill([A, B]));
        assert.deepEqual(
            azure.groups().map(({ zones }) => zones.join()),
            ["1,2,3", ""],
        );
        assert.equal(azure.held({ subscriptionId: HUB }), 8);
    });

    it("gives a consumer its own zone numbers, with which a VM lands on the reservation", async () => {
        const { azure, stack } = world();
        azure.subscription(A).setZoneMap("eastus", PERMUTED);
        await stack.up(shared([A, B]));
        const { groupId, zones } = stack.placements[A].sizes[SKU];
        assert.deepEqual([zones, stack.placements[B].sizes[SKU].zones], [["2"], ["1"]]);
        assert.deepEqual(runVms(stack, 1, A), azure.reservations()[0].allocated);
        assert.throws(() => azure.vms.deploy({ groupId, subscriptionId: A, sku: SKU, zone: "1" }), /no reservation/);
    });

    it("clears the profile when the last consumer goes", async () => {
        for (const without of [shared([]), buffer([pinned(6)])]) {
            const { azure, stack } = world();
            await stack.up(shared([A]));
            await stack.up(without);
            assert.deepEqual([profiles(azure), azure.held()], [[[]], 6]);
        }
    });

    for (const hideConsumerVms of [false, true]) {
        it(`keeps a leaver with VMs shared until it is excluded, where their ids are ${hideConsumerVms ? "hidden" : "shown"}`, async () => {
            const { azure, stack, printed } = world({ hideConsumerVms });
            await stack.up(shared([A, B]));
            const vms = runVms(stack, 1, A);
            azure.vms.deallocate(vms);
            await stack.up(shared([B]));
            assert.match(printed.join(), RegExp(`warning: storage: ${A} left sharedWith and stays shared.*exclude`));
            azure.vms.start(vms);
            assert.equal(await stack.up(), "unchanged");
            await stack.up(shared([B], undefined, { exclude: [A] }));
            assert.deepEqual(profiles(azure), [[B]]);
        });
    }

    it("unshares a leaver at the first deployment after its VMs have gone", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A, B]));
        const vms = runVms(stack, 1, A);
        await stack.up(shared([B]));
        azure.vms.delete(vms);
        await stack.up();
        assert.deepEqual(profiles(azure), [[B]]);
    });

    for (const [what, bad, good, report] of [
        ["shared with", { shareable: false }, { shareable: true }, `is not shared with ${B}.*share/action`],
        ["read", { state: "forbidden" }, { state: "enabled" }, `Left out until they can be read: ${B}`],
    ] as const) {
        it(`reports a consumer that cannot be ${what}, serves the rest, and adds it in a later tick`, async () => {
            const { azure, stack, printed, tickFor } = world();
            Object.assign(azure.subscription(B), bad);
            await stack.up(shared([A, B, C]));
            assert.deepEqual([profiles(azure), azure.held()], [[[A, C]], 6]);
            assert.match(printed.join("\n"), RegExp(report));
            const notes = () => reportOn(snapshotOf({ urn: "urn", state: stack.state })).sharingNotes;
            assert.match(notes()!.join(), RegExp(`not shared with.* ${B}`, "i"));
            Object.assign(azure.subscription(B), good);
            await tickFor(HOUR);
            assert.deepEqual(notes(), []);
            assert.equal(runVms(stack, 1, B).length, 1);
        });
    }

    it("unshares nobody where Azure refuses a profile for one who is in it and may still run VMs, and names that one", async () => {
        const { azure, stack, printed } = world();
        await stack.up(shared([A]));
        azure.subscription(A).state = "forbidden";
        await stack.up(shared([A, B]));
        assert.deepEqual(profiles(azure), [[A]]);
        assert.match(printed.join(), RegExp(`not shared with ${B}.*${A}`));
        await stack.up(shared([A, B], undefined, { exclude: [A] }));
        assert.deepEqual(profiles(azure), [[B]]);
    });

    for (const adopted of [false, true]) {
        it(`says that a removal failed until a deployment has made it, in ${adopted ? "an adopted" : "its own"} group`, async () => {
            const { azure, stack, tickFor } = world();
            const id = `/subscriptions/${HUB}/resourceGroups/old/providers/Microsoft.Compute/capacityReservationGroups/old`;
            if (adopted) azure.outside.createGroup(id, { location: "eastus", zones: ["1", "2", "3"] });
            const sharing = (...ids) => ({ ...shared(ids), ...(adopted && { adopt: [id] }) });
            const notes = () => snapshotOf({ urn: "urn", state: stack.state }).sharingNotes!.join();
            await stack.up(sharing(A, B));
            const fault = azure.faults.add({ effect: "error", status: 403, kind: "patchGroup", times: Infinity });
            await stack.up(sharing(B));
            fault.release();
            await tickFor(2 * HOUR);
            assert.deepEqual(profiles(azure), [[A, B]]);
            assert.match(notes(), RegExp(`still shared with ${A}.*run \`pulumi up\``));
            await stack.up();
            assert.deepEqual([profiles(azure), notes()], [[[B]], ""]);
        });
    }

    it("keeps every group id through changes of level, tags and consumers", async () => {
        const { stack } = world();
        await stack.up(shared([B]));
        const before = stack.placements[B];
        for (const next of [shared([B], [pinned(9)]), { ...shared([C, B, A]), tags: { team: "a" } }, shared([B])]) {
            await stack.up(next);
            assert.deepEqual(stack.placements[B], before);
        }
    });
});

describe("shards", () => {
    it("split the level by consumer count, and new consumers fill free places before a new shard", async () => {
        const { azure, stack } = world();
        await stack.up(shared(subscriptions(250, 10), [pinned(50)]));
        assert.deepEqual(heldByShard(azure), [20, 20, 10]);
        const before = stack.placements;
        await stack.up(shared([A, ...subscriptions(249, 11).reverse()], [pinned(50)]));
        assert.equal(groupOf(stack, A), before[subscription(10)].sizes[SKU].groupId);
        for (const id of subscriptions(249, 11).slice(90, 110)) assert.deepEqual(stack.placements[id], before[id]);
        assert.deepEqual(
            profiles(azure).map((profile) => profile.length),
            [100, 100, 50],
        );
    });

    it("buy nothing past maxCount from 300 to 400 consumers, and move capacity once there is room", async () => {
        const { azure, stack } = world();
        await stack.up(shared(subscriptions(300), [pinned(60)]));
        await stack.up(shared(subscriptions(400), [pinned(60, approval(0))]));
        assert.deepEqual([heldByShard(azure), stack.state.status], [[20, 20, 20, 0], "capped"]);
        assert.match(stack.state.rows[3].reason!, /maxCount \(60\).*to 75.*buying first/);
        await stack.up(shared(subscriptions(400), [pinned(60, { maxCount: 75 })]));
        assert.deepEqual([heldByShard(azure), stack.state.rows[3].status], [[20, 20, 20, 15], "healthy"]);
        let least = Infinity;
        azure.onWrite(() => (least = Math.min(least, azure.held())));
        await stack.up(shared(subscriptions(400), [pinned(60, { maxCount: 75, ...approval(0) })]));
        assert.deepEqual([heldByShard(azure), least], [[15, 15, 15, 15], 60]);
    });

    it("warn in a preview of a share of 0", async () => {
        const { stack, printed } = world();
        await stack.preview(shared(subscriptions(101), [pinned(6)]));
        assert.match(printed.join(), /share of 0 in zone 1 of shard 1/);
    });

    it("keep the place of a leaver whose VMs are attached", async () => {
        const { azure, stack } = world();
        await stack.up(shared(subscriptions(100)));
        runVms(stack, 1, A);
        await stack.up(shared(subscriptions(100, 1)));
        assert.deepEqual(profiles(azure), [subscriptions(100), [subscription(100)]]);
    });

    it("seat at most 100 where one group's profile still lists newcomers who once had a place", async () => {
        const { azure, stack } = world();
        const sizes = [pinned(6), { sku: OTHER_SKU, desiredCount: 2, zoneStrategy: "regional" }];
        await stack.up(shared(subscriptions(100), sizes));
        azure.subscription(subscription(100));
        azure.outside.share(azure.groups()[0].id, subscriptions(100, 1));
        await stack.up(shared(subscriptions(101), sizes));
        assert.deepEqual(profiles(azure), [
            ...Array(2).fill(subscriptions(100)),
            ...Array(2).fill([subscription(100)]),
        ]);
    });

    it("seat at most 100 when a buffer goes from placedIn to sharedWith", async () => {
        const { azure, stack } = world();
        await stack.up(placed(subscriptions(101), [pinned(0)]));
        await stack.up(shared(subscriptions(101), [pinned(0)]));
        assert.notEqual(groupOf(stack, subscription(100)), groupOf(stack, A));
        const inHub = azure.groups().filter((group) => group.subscriptionId === HUB);
        assert.deepEqual(
            inHub.map((group) => group.consumers.length),
            [100, 1],
        );
    });

    it("let nobody join or leave while the profiles cannot be read", async () => {
        const { azure, stack, printed } = world();
        await stack.up(shared([A]));
        azure.faults.add({ kind: "listGroups", effect: "error", status: 403, times: 99 });
        await stack.up(shared([B]));
        assert.deepEqual(profiles(azure), [[A]]);
        assert.match(printed.join(), /no consumer joins or leaves/);
    });
});

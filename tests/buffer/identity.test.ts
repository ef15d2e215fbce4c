import assert from "node:assert/strict";
import { HOUR } from "../../provider/runtime/clock";
import { A, B, C, handMade, otherStack, placed, shared } from "./organisation";
import { buffer, HUB, OTHER_SKU, pinned, SKU, subscriptions, world } from "./world";

const adopting = (id, size: object = pinned(5)) => buffer([size], { adopt: [id] });

/** Tries without `adopt`, and gives the ids that the refusal says to adopt. */
async function toldToAdopt(stack, args): Promise<string[]> {
    const message = await stack.up(args).then(assert.fail, (error) => error.message);
    return JSON.parse(/adopt: (\[.*?\])/.exec(message)?.[1] ?? assert.fail(message));
}

describe("adopting", () => {
    it("does not lower a hand-made 8, grows it in place, and keeps its consumers and tags", async () => {
        const { azure, stack } = world({ scrambleCase: true });
        const id = handMade(azure, { resourceGroup: "legacy", consumers: [C], tags: { team: "db" } });
        await stack.up({ ...shared([A], [pinned(5)]), adopt: [id.toUpperCase()], tags: { team: "platform" } });
        assert.deepEqual([azure.held(), stack.state.surplus, stack.placements[A].sizes[SKU].groupId], [8, 3, id]);
        await stack.up(shared([B], [pinned(11)]));
        const [group, ...others] = azure.groups();
        assert.deepEqual([group.consumers.toSorted(), group.tags.team, others], [[B, C], "db", []]);
        assert.deepEqual(
            azure.reservations().map((each) => [each.id, each.held]),
            [[`${id}/capacityReservations/l8`, 11]],
        );
    });

    it("only reports a size that was not declared", async () => {
        const { azure, stack, printed } = world();
        const id = handMade(azure);
        await stack.up(adopting(id, pinned(2, { sku: OTHER_SKU })));
        assert.deepEqual(azure.calls.writes(`${id}/capacityReservations/l8`), []);
        assert.match(printed.join(), /also holds l8 \(8 of Standard_L8as_v3\)/);
    });

    it("keeps to the zones that the group has", async () => {
        const { azure, stack } = world();
        const id = handMade(azure, { zones: ["1", "3"] });
        await assert.rejects(
            stack.preview(adopting(id, pinned(5, { zones: ["2"] }))),
            /adopted group .* does not have/,
        );
        await stack.up(adopting(id, { sku: SKU, desiredCount: 16 }));
        assert.deepEqual([azure.held({ zone: "3" }), stack.placements[HUB].sizes[SKU].zones], [8, ["1", "3"]]);
    });

    it("takes a regional group for a regional size", async () => {
        const { azure, stack } = world();
        const id = handMade(azure, { zones: [] });
        await stack.up(adopting(id, { sku: SKU, desiredCount: 9, zoneStrategy: "regional" }));
        assert.deepEqual([azure.held({ groupId: id }), azure.groups().length], [9, 1]);
    });

    it("warns that a regional group is no use to a zonal size", async () => {
        const { azure, stack, printed } = world();
        await stack.preview(adopting(handMade(azure, { zones: [] }), { sku: SKU, desiredCount: 8 }));
        assert.match(printed.join(), /"old" is regional, and no size is.*zoneStrategy "regional"/);
    });

    it("seats nobody in a group that others have filled", async () => {
        const { azure, stack } = world();
        const id = handMade(azure, { consumers: subscriptions(100, 10) });
        await stack.up({ ...shared([A]), adopt: [id] });
        assert.deepEqual(
            azure.groups().map(({ consumers }) => consumers.length),
            [100, 1],
        );
    });

    const future = (azure) => {
        const id = handMade(azure, { capacity: null });
        const schedule = { start: "2099-01-01", minimumCommitmentDays: 30 };
        azure.outside.createReservation(`${id}/capacityReservations/later`, {
            sku: SKU,
            zone: "1",
            capacity: 4,
            schedule,
        });
        return id;
    };
    for (const [what, make, message] of [
        ["a Block group", (azure) => handMade(azure, { type: "Block", capacity: null }), /"old", whose type is Block/],
        ["an Open group", (azure) => handMade(azure, { type: "Open" }), /"old", whose type is Open/],
        ["a Future reservation", future, /"old", which holds the Future reservation "later"/],
        ["a group in another region", (azure) => handMade(azure, { location: "westeurope" }), /is in westeurope/],
        ["a group that is not there", (azure) => `${handMade(azure)}er`, /"older", which cannot be read/],
    ] as const) {
        it(`refuses ${what} by name`, async () => {
            const { azure, stack } = world();
            await assert.rejects(stack.up(adopting(make(azure))), message);
            assert.deepEqual(azure.calls.writes(), []);
        });
    }

    it("refuses a group that another buffer made or adopted, and names that buffer", async () => {
        const { azure, stack } = world();
        await stack.up(adopting(handMade(azure)));
        await otherStack(stack, { name: "web" }).up(buffer([pinned(1)]));
        for (const [index, name] of ["storage", "web"].entries()) {
            const third = otherStack(stack, { stack: "prod" });
            await assert.rejects(third.up(adopting(azure.groups()[index].id)), RegExp(`another buffer, "${name}"`));
        }
    });

    it("refuses a second zonal group in one subscription", async () => {
        const { azure, stack } = world();
        const adopt = [handMade(azure), handMade(azure, { name: "other", zones: ["2"] })];
        await assert.rejects(stack.up(buffer([pinned(8)], { adopt })), /"other".*Declare another buffer/);
    });

    const regional = { sku: OTHER_SKU, desiredCount: 1, zoneStrategy: "regional" };

    it("refuses a group where its own still holds surplus, and takes it once its own has gone", async () => {
        const { azure, stack } = world();
        await stack.up(buffer([regional, pinned(3)]));
        await stack.up(buffer([regional]));
        const own = azure.reservations().find(({ sku }) => sku === SKU)!;
        const args = buffer([regional, pinned(8)], { adopt: [handMade(azure)] });
        await assert.rejects(stack.up(args), /"old", but the buffer already has a zonal group/);

        azure.outside.delete(own.groupId);
        await stack.up(args);
        assert.deepEqual([azure.held(), stack.state.currentCount, azure.groups().length], [9, 9, 2]);
        assert.equal(await stack.up(), "unchanged");
    });

    it("keeps a size that was regional to the zones of the group that it moves to", async () => {
        const { azure, stack } = world();
        await stack.up(buffer([{ sku: SKU, desiredCount: 0, zoneStrategy: "regional" }]));
        await stack.up(adopting(handMade(azure), { sku: SKU, desiredCount: 9 }));
        assert.deepEqual(
            [stack.placements[HUB].sizes[SKU].zones, azure.held(), stack.state.status],
            [["1"], 9, "healthy"],
        );
    });

    it("leaves an undeclared size alone although it carries a former owner's tag", async () => {
        const { azure, stack } = world();
        const id = handMade(azure);
        const tags = { "capacity-buffer:owner": "0123456789" };
        const theirs = `${id}/capacityReservations/theirs`;
        azure.outside.createReservation(theirs, { sku: OTHER_SKU, zone: "1", capacity: 4, tags });
        await stack.up({ ...adopting(id), allowDestroy: true });
        await stack.destroy();
        assert.deepEqual([azure.held(), azure.calls.writes(theirs)], [4, []]);
    });
});

describe("a buffer's identity", () => {
    for (const [name, value] of Object.entries({ location: "westeurope", subscriptionId: A, resourceGroupName: "b" })) {
        it(`refuses a changed ${name} in a preview, with the way forward`, async () => {
            const { stack } = world();
            await stack.up(buffer([pinned(4)]));
            const refusal = RegExp(`${name} cannot change.*declare a second buffer`);
            await assert.rejects(stack.preview(buffer([pinned(4)], { [name]: value })), refusal);
        });
    }

    it("gives two stacks groups of their own", async () => {
        const { azure, stack } = world();
        const prod = otherStack(stack, { stack: "prod" });
        await stack.up(buffer([pinned(4)], { allowDestroy: true }));
        await prod.up(buffer([pinned(7)]));
        await stack.destroy();
        assert.deepEqual([azure.held(), await prod.up()], [7, "unchanged"]);
    });

    it("refuses the same stack on another backend, and stops the first once the second adopts", async () => {
        const { azure, stack, printed, tickFor } = world();
        await stack.up(buffer([pinned(4)], { allowDestroy: true }));
        const second = otherStack(stack);
        azure.calls.clear();
        const adopt = await toldToAdopt(second, buffer([pinned(4)]));
        assert.deepEqual(azure.calls.writes(), []);
        await second.up(buffer([pinned(4)], { adopt }));
        azure.outside.resize(azure.reservations()[0].id, 3);
        await tickFor(HOUR);
        await assert.rejects(stack.up(buffer([pinned(9)])), /Another instance .* Nothing was changed/);
        await stack.destroy();
        assert.equal(azure.held(), 3);
        assert.match(printed.join(), /left in Azure/);
    });

    describe("replaced while adopt names its group", () => {
        async function deployed(options = {}) {
            const { azure, stack, clock } = world(options);
            const args = { ...adopting(handMade(azure), pinned(8)), allowDestroy: true };
            await clock.advance(HOUR);
            await stack.up(args);
            await clock.advance(HOUR);
            // The engine creates the new instance, and deletes the old one only if that succeeds.
            const replace = (run = {}) =>
                otherStack(stack)
                    .up(args, run)
                    .then(() => stack.destroy());
            return { azure, replace };
        }

        it("loses nothing when the old instance's delete reads late", async () => {
            const { azure, replace } = await deployed({ readLagMs: 45_000 });
            await replace();
            assert.equal(azure.held(), 8);
        });

        it("goes through where only a read shows that the claim was written", async () => {
            const { azure, replace } = await deployed();
            azure.configure({ operationMs: 5000, pollNotFound: true });
            await replace();
            assert.equal(azure.held(), 8);
        });

        it("names the deadline where that passes before the group is read", async () => {
            const { azure, replace } = await deployed();
            await assert.rejects(replace({ deadlineMs: 0 }), /could not be taken over.* deadline came first/);
            assert.equal(azure.held(), 8);
        });

        for (const kind of ["getGroup", "patchGroup"]) {
            it(`fails, and loses nothing, when the new instance's ${kind} is throttled`, async () => {
                const { azure, replace } = await deployed();
                // The first read of the group is that of `check`.
                const skip = kind === "getGroup" ? 1 : 0;
                azure.faults.add({ kind, id: "/old", skip, effect: "error", status: 429, retryAfterMs: HOUR });
                await assert.rejects(replace(), /could not be taken over/);
                assert.equal(azure.held(), 8);
            });
        }
    });

    for (const [pattern, before, after] of [
        ["sharedWith", shared(subscriptions(110, 50), [pinned(22)]), shared(subscriptions(160), [pinned(22)])],
        ["placedIn", placed([A, B]), placed([A, B])],
    ] as const) {
        it(`recovers lost state under ${pattern} with adopt, where everyone stays in their group`, async () => {
            const { azure, stack } = world({ scrambleCase: true });
            await stack.up(before);
            const [{ placements }, held] = [stack, azure.held()];
            const again = otherStack(stack);
            await again.up({ ...after, adopt: await toldToAdopt(again, after) });
            const recovered = again.placements;
            for (const id of Object.keys(placements)) assert.deepEqual(recovered[id], placements[id]);
            assert.deepEqual([azure.held(), again.state.currentCount], [held, held]);
            await again.up(after);
            assert.equal(again.state.halted, undefined);
        });
    }

    it("does not buy an adopted group's capacity again after lost state", async () => {
        const { azure, stack } = world();
        const args = buffer([{ sku: OTHER_SKU, desiredCount: 1, zoneStrategy: "regional" }, pinned(8)]);
        await stack.up({ ...args, adopt: [handMade(azure)] });
        await stack.up(args);
        const again = otherStack(stack);
        await again.up({ ...args, adopt: await toldToAdopt(again, args) });
        assert.deepEqual([azure.held(), again.placements], [9, stack.placements]);
    });

    it("keeps its groups through a rename, and finds them under the new name after lost state", async () => {
        const { azure, stack } = world();
        await stack.up(shared([A]));
        const { placements } = stack;
        stack.owner = { ...stack.owner, name: "disks" };
        await stack.up();
        await assert.rejects(otherStack(stack).up(shared([A])), /belongs to buffer "disks"/);
        const again = otherStack(stack, { name: "disks" });
        await again.up({ ...shared([A]), adopt: await toldToAdopt(again, shared([A])) });
        assert.deepEqual([azure.held(), stack.placements, again.placements], [6, placements, placements]);
    });
});

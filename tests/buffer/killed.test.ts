import assert from "node:assert/strict";
import { Crashed } from "../../emulator";
import { DAY, HOUR, MINUTE, SECOND } from "../../provider/runtime/clock";
import { buffer, HUB, pinned, pool, SKU, subscription, world } from "./world";

/** Kills the run at its first call after Azure has come to hold this many. */
async function killAt({ azure, stack }, held, operation) {
    const remove = azure.beforeCall(() => void (azure.held() >= held && stack.crash()));
    await assert.rejects(operation(), Crashed);
    remove();
}

function watchForLowering(azure) {
    const lowered = [];
    azure.onWrite(({ resource, before, after }) => {
        if (resource === "reservation" && (after?.held ?? 0) < (before?.held ?? 0)) lowered.push([before, after]);
    });
    return lowered;
}

describe("a run straight after a killed one, while reads lag by a minute", () => {
    const declared = buffer([pinned(48, { blockSizes: [16, 8, 4, 2, 1] })]);

    async function killedAt36() {
        const it = world({ refusal: "immediate" });
        it.azure.capacity.set(pool(), 4);
        await it.stack.up(declared);
        await it.clock.advance(HOUR);
        it.azure.configure({ readLagMs: MINUTE });
        it.azure.capacity.add(pool(), 32);
        await killAt(it, 36, () => it.stack.up());
        return { ...it, lowered: watchForLowering(it.azure) };
    }

    it("lowers nothing as a rerun", async () => {
        const { azure, stack, lowered } = await killedAt36();
        await stack.up();
        assert.deepEqual([lowered, azure.held(), stack.state.currentCount], [[], 36, 36]);
    });

    it("lowers nothing as a tick", async () => {
        const { azure, stack, lowered } = await killedAt36();
        stack.cancel();
        await stack.tick({ forced: true });
        assert.deepEqual([lowered, azure.held(), stack.state.currentCount], [[], 36, 36]);
    });

    it("lowers nothing after a killed first deployment, whose group reads do not show", async () => {
        const it = world({ refusal: "immediate", readLagMs: MINUTE });
        it.azure.capacity.set(pool(), 36);
        await killAt(it, 32, () => it.stack.up(declared));
        const lowered = watchForLowering(it.azure);
        await it.stack.up();
        assert.deepEqual([lowered, it.azure.held()], [[], 36]);
    });

    it("does not destroy what reads do not show yet", async () => {
        const it = world({ refusal: "immediate" });
        it.azure.capacity.set(pool(), 0);
        await it.stack.up(declared);
        await it.clock.advance(HOUR);
        it.azure.configure({ readLagMs: MINUTE });
        it.azure.capacity.add(pool(), 16);
        await killAt(it, 16, () => it.stack.up());
        await assert.rejects(it.stack.destroy(), /would give up 16/);
        assert.equal(it.azure.held(), 16);
    });

    it("waits once for all groups, and the run after it not at all", async () => {
        const it = world({ readLagMs: MINUTE });
        const placed = (count) =>
            buffer([pinned(count)], { placedIn: { subscriptions: [0, 1, 2, 3].map(subscription) } });
        await it.stack.up(placed(2));
        await it.clock.advance(HOUR);
        await killAt(it, 12, () => it.stack.up(placed(4)));
        const took = async (count) => {
            const start = it.clock.now();
            await it.stack.up(placed(count));
            return it.clock.now() - start;
        };
        const first = await took(6);
        assert.ok(first > MINUTE && first < 100 * SECOND, `${first} ms`);
        await it.clock.advance(2 * MINUTE);
        assert.ok((await took(8)) < 30 * SECOND);
        assert.equal(it.azure.held(), 32);
    });
});

describe("what a killed deployment bought where the declaration no longer is", () => {
    const [A, B] = [subscription(1), subscription(2)];
    const placed = (...subscriptions) => buffer([pinned(5)], { placedIn: { subscriptions } });

    for (const listing of [true, false]) {
        it(`is tracked as surplus in a dropped subscription, ${listing ? "with" : "without"} a list of subscriptions`, async () => {
            const it = world();
            if (!listing)
                it.azure.faults.add({ kind: "listSubscriptions", effect: "error", status: 403, times: Infinity });
            await it.stack.up(placed(A));
            await killAt(it, 10, () => it.stack.up(placed(A, B)));
            assert.equal(await it.stack.up(placed(A)), "updated");
            const { currentCount, surplus, halted } = it.stack.state;
            assert.deepEqual([currentCount, surplus, halted], [10, 5, undefined]);
            await it.tickFor(HOUR);
            assert.equal(it.stack.state.halted, undefined);
            assert.equal(await it.stack.up(), "unchanged");
        });
    }

    for (const fault of [{ status: 429, retryAfterMs: HOUR }, { status: 403 }, { status: 403, access: undefined }]) {
        it(`is named where the only other group met ${JSON.stringify(fault)}, which delays a newcomer by one run`, async () => {
            const it = world();
            await it.stack.up(placed(A));
            await it.tickFor(DAY);
            it.azure.faults.add({
                id: it.azure.groups()[0].id,
                effect: "error",
                access: "write",
                times: Infinity,
                ...fault,
            });
            await it.stack.up(placed(A, B));
            assert.equal(it.azure.held(), 5);
            assert.match(it.printed.join(), /new ones are left to the next run/);
            await killAt(it, 10, () => it.stack.up(placed(A, B)));
            it.azure.faults.clear();
            await it.clock.advance(HOUR);
            await it.stack.up(placed(A));
            const { currentCount, stranded = [] } = it.stack.state;
            assert.equal(currentCount + (stranded[0]?.count ?? 0), 10);
        });
    }

    it("is no reason to put off a group that was deleted in Azure", async () => {
        const { azure, stack, clock } = world();
        await stack.up(placed(A));
        azure.outside.delete(azure.reservations()[0].id);
        await clock.advance(HOUR);
        azure.outside.delete(azure.groups()[0].id);
        await stack.up(placed(A, B));
        assert.equal(azure.held(), 10);
    });

    for (const edit of [{ resourceGroupName: "other" }, { location: "westeurope" }, { subscriptionId: B }]) {
        it(`is named with its cost and a command, before more is bought, after ${Object.keys(edit)} was edited`, async () => {
            const it = world();
            it.azure.prices.set({ sku: SKU, hourly: 0.5 });
            await killAt(it, 5, () => it.stack.up(buffer([pinned(5)], { subscriptionId: HUB })));
            const id = it.azure.reservations()[0].id.toLowerCase();
            const edited = buffer([pinned(5)], { subscriptionId: HUB, ...edit });
            const isNamed = () =>
                it.printed
                    .splice(0)
                    .some(
                        (line) => line.includes("$1,825 a month") && line.includes(`az resource delete --ids "${id}"`),
                    );

            await it.stack.preview(edited);
            assert.ok(isNamed());
            await it.stack.up(edited);
            assert.ok(isNamed());
            await it.stack.up();
            assert.ok(isNamed());

            await it.azure.port().deleteReservation(id, { signal: new AbortController().signal });
            await it.clock.advance(MINUTE);
            await it.stack.up();
            assert.equal(it.stack.state.stranded, undefined);
        });
    }

    for (const kind of ["getGroup", "listReservations"]) {
        it(`is named by its group while ${kind} is forbidden there, and counted afterwards`, async () => {
            const it = world();
            await killAt(it, 5, () => it.stack.up(buffer([pinned(5)])));
            const id = it.azure.groups()[0].id.toLowerCase();
            it.azure.faults.add({ kind, id, effect: "error", status: 403, times: Infinity });
            await it.stack.up(buffer([pinned(5)], { resourceGroupName: "other" }));
            await it.tickFor(3 * DAY);
            it.printed.length = 0;
            await it.stack.up();
            assert.ok(it.printed.some((line) => line.includes(`could not be read`) && line.includes(id)));
            it.azure.faults.clear();
            await it.stack.up();
            assert.deepEqual(
                it.stack.state.stranded.map(({ count }) => count),
                [5],
            );
        });
    }

    it("is named by an unchanged deployment once someone has filled what was left empty", async () => {
        const it = world();
        await it.stack.up(buffer([pinned(0)]));
        const [{ id }] = it.azure.reservations();
        it.stack.stored = undefined;
        await it.stack.up(buffer([pinned(5)], { resourceGroupName: "other" }));
        await it.tickFor(3 * DAY);
        assert.equal(await it.stack.up(), "unchanged");
        it.azure.outside.resize(id, 7);
        await it.stack.up();
        assert.match(it.printed.join(), /7 of \w+ in eastus, .* carry this buffer's tag/);
    });

    it("is named by an unchanged deployment if reads did not show it at the rerun", async () => {
        const it = world({ readLagMs: MINUTE });
        await killAt(it, 5, () => it.stack.up(buffer([pinned(5)])));
        await it.stack.up(buffer([pinned(5)], { resourceGroupName: "other" }));
        assert.equal(it.stack.state.stranded, undefined);
        await it.clock.advance(MINUTE);
        await it.stack.up();
        assert.match(it.printed.join(), /az resource delete --ids ".*resourcegroups\/capacity\//);
    });

    it("is named by a later tick if reads did not show it at the rerun", async () => {
        const it = world({ readLagMs: MINUTE });
        await killAt(it, 5, () => it.stack.up(buffer([pinned(5)])));
        await it.stack.up(buffer([pinned(5)], { resourceGroupName: "other" }));
        await it.tickFor(30 * MINUTE);
        assert.deepEqual(
            it.stack.state.stranded?.map(({ count }) => count),
            [5],
        );
    });
});

describe("a 404 that is not Compute's", () => {
    for (const access of [undefined, "read"]) {
        it(`leaves the row unknown and refuses a delete, on ${access ?? "every"} calls`, async () => {
            const { azure, stack, tickFor } = world();
            azure.capacity.set(pool(), 12);
            await stack.up(buffer([pinned(30)]));
            azure.calls.clear();
            azure.faults.add({ access, effect: "foreign404", times: Infinity });
            await tickFor(2 * HOUR);
            await assert.rejects(stack.destroy(), /cannot be read/);
            assert.deepEqual([azure.calls.writes(), azure.held(), stack.state.currentCount], [[], 12, 12]);
        });
    }
});

describe("a consumer that was deleted", () => {
    it("blocks neither a revocation nor a newcomer, and is named", async () => {
        const [A, B, C, D] = [1, 2, 3, 4].map(subscription);
        const shared = (...subscriptions) => buffer([pinned(4)], { sharedWith: { subscriptions } });
        const { azure, stack, printed } = world();
        await stack.up(shared(A, B, C));
        azure.subscription(A).state = "missing";
        await stack.up(shared(A, B, D));
        assert.deepEqual(azure.groups()[0].consumers.toSorted(), [B, D]);
        assert.match(printed.join("\n"), new RegExp(`no longer shared with ${A}`));
    });
});

import assert from "node:assert/strict";
import { Crashed } from "../../emulator";
import { HOUR } from "../../provider/runtime/clock";
import { approval, runVms } from "./organisation";
import { buffer, OTHER_SKU, pinned, pool, SKU, world } from "./world";

const balanced = (desiredCount, more = {}) => ({ sku: SKU, desiredCount, ...more });
const byZone = (azure) => ["1", "2", "3"].map((zone) => azure.held({ zone }));

async function holding(...sizes: object[]) {
    const made = world();
    await made.stack.up(buffer(sizes));
    return made;
}

describe("a level that falls from 40 to 10", () => {
    for (const [what, more, vms, end, reason] of [
        ["no approval", {}, 0, 40, /until scaleDown approves/],
        ["a floor of 20", approval(20), 0, 20, /floor/],
        ["a floor of 20 and 25 VMs running", approval(20), 25, 25, /VMs run on it/],
        ["an expired approval", approval(20, { expires: "2001-01-01" }), 0, 40, /expired/],
    ] as const) {
        it(`ends at ${end} with ${what}, and says why`, async () => {
            const { azure, stack, printed, tickFor } = await holding(pinned(40));
            runVms(stack, vms);
            await stack.up(buffer([pinned(10, more)]));
            assert.ok(!(await tickFor(2 * HOUR)).includes("updated"));
            assert.deepEqual([azure.held(), stack.state.surplus], [end, end - 10]);
            assert.match(stack.state.rows[0].reason!, reason);
            assert.match(printed.join(), RegExp(`surplus of ${end - 10}, at \\$[\\d,]+ a month`));
        });
    }

    it("counts the floor on the size's total, so an old approval covers no deeper cut", async () => {
        const { azure, stack } = await holding(balanced(40));
        await stack.up(buffer([balanced(10, approval(20))]));
        await stack.up(buffer([balanced(0, approval(20))]));
        assert.equal(azure.held(), 20);
    });

    it("releases in a tick once the surplus has lasted `after`", async () => {
        const { azure, stack, tickFor } = await holding(pinned(40));
        await stack.up(buffer([pinned(10, approval(0, { after: "2h" }))]));
        await tickFor(1.75 * HOUR);
        assert.equal(azure.held(), 40);
        await tickFor(HOUR / 2);
        assert.equal(azure.held(), 10);
    });

    it("waits `after` again for what VMs used meanwhile", async () => {
        const { azure, stack, tickFor } = await holding(pinned(40));
        await stack.up(buffer([pinned(10, { maxInterval: "15m", ...approval(0, { after: "2h" }) })]));
        const vms = runVms(stack, 30);
        await tickFor(HOUR);
        azure.vms.delete(vms);
        await tickFor(1.5 * HOUR);
        assert.equal(azure.held(), 30);
        await tickFor(HOUR);
        assert.equal(azure.held(), 10);
    });

    it("waits `after` again when the level was higher while use was unknown", async () => {
        const { azure, stack, tickFor } = await holding(pinned(40));
        const level = (count) => stack.up(buffer([pinned(count, approval(0, { after: "2h" }))]));
        await level(10);
        azure.configure({ missingInstanceView: true });
        await level(40);
        await tickFor(3 * HOUR);
        azure.configure({ missingInstanceView: false });
        await level(10);
        assert.equal(azure.held(), 40);
        await tickFor(3 * HOUR);
        assert.equal(azure.held(), 10);
    });

    it("releases maxPerHour in an hour, until the approval expires", async () => {
        const { azure, clock, stack, tickFor } = await holding(balanced(40));
        const expires = new Date(clock.now() + 3 * HOUR).toISOString();
        await stack.up(buffer([balanced(10, approval(0, { maxPerHour: 4, expires }))]));
        await stack.up();
        await tickFor(0.75 * HOUR);
        assert.equal(azure.held(), 36);
        await tickFor(6 * HOUR);
        assert.equal(azure.held(), 28);
    });

    it("is not bought back by a tick after the release died half-way", async () => {
        const { azure, stack, printed, tickFor } = await holding(balanced(40));
        const stop = azure.onWrite(({ resource }) => resource === "reservation" && stack.crash());
        await assert.rejects(stack.up(buffer([balanced(10, approval(10))])), Crashed);
        stop();
        const left = azure.held();
        assert.ok(left > 10 && left < 40, `${left} are left`);
        printed.length = 0;
        await stack.tick({ forced: true });
        await tickFor(5 * HOUR);
        assert.equal(azure.held(), left);
        assert.match(stack.state.halted!.message, /stopped half-way/);
        await stack.up();
        assert.deepEqual([azure.held(), stack.state.status], [10, "healthy"]);
    });

    it("stays halted when the deployment that would undo a killed one is killed too", async () => {
        const { azure, stack, tickFor } = await holding(balanced(40));
        let stop = azure.onWrite(({ resource }) => resource === "reservation" && stack.crash());
        await assert.rejects(stack.up(buffer([balanced(10, approval(10))])), Crashed);
        stop();
        stop = azure.onWrite(({ resource }) => resource === "reservation" && stack.crash());
        await assert.rejects(stack.up(buffer([balanced(40)])), Crashed);
        stop();
        stack.cancel();
        await tickFor(5 * HOUR);
        assert.equal(stack.state.halted?.kind, "interrupted");
    });
});

describe("capacity that is no longer declared", () => {
    it("stays held and tracked from balanced to pinned, where the pinned row is capped", async () => {
        const { azure, stack } = await holding(balanced(12));
        await stack.up(buffer([pinned(12)]));
        assert.deepEqual(byZone(azure), [4, 4, 4]);
        assert.deepEqual(stack.state.rows.map(({ status }) => status).join(), "capped,surplus,surplus");
    });

    it("moves by buying first, and gives nothing back that could not be bought", async () => {
        const { azure, stack, tickFor } = await holding(balanced(12));
        azure.capacity.set(pool(), 2);
        await stack.up(buffer([pinned(12, { maxCount: 20, ...approval(0) })]));
        assert.deepEqual(byZone(azure), [6, 3, 3]);
        azure.capacity.set(pool(), 9);
        await tickFor(HOUR);
        assert.deepEqual([byZone(azure), azure.reservations().length], [[12, 0, 0], 1]);
    });

    it("stays held and tracked when its size is removed, and counts again when it returns", async () => {
        const other = pinned(3, { sku: OTHER_SKU });
        const { azure, stack } = await holding(pinned(5), other);
        await stack.up(buffer([other]));
        assert.deepEqual([azure.held(), stack.state.currentCount, stack.state.surplus], [8, 8, 5]);
        await stack.up(buffer([pinned(5), other]));
        assert.deepEqual([azure.held(), stack.state.status], [8, "healthy"]);
    });

    it("is deleted once it is empty and no VM is attached", async () => {
        const other = pinned(3, { sku: OTHER_SKU });
        const { azure, stack, tickFor } = await holding(pinned(5), other);
        const vms = runVms(stack, 1);
        azure.vms.deallocate(vms);
        await stack.up(buffer([pinned(0, approval(0)), other]));
        await stack.up(buffer([other]));
        assert.deepEqual([azure.held({ sku: SKU }), stack.state.rows.length], [0, 2]);
        azure.vms.delete(vms);
        await tickFor(HOUR);
        assert.deepEqual([azure.reservations().length, stack.state.rows.length], [1, 1]);
    });
});

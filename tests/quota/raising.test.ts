import assert from "node:assert/strict";
import { Crashed, SimulatedStack } from "../../emulator";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { quotaNotes } from "../../provider/planning/quotaNotes";
import { buffer, HUB, pinned, SKU } from "../buffer/world";
import { CONTACT, FAMILY, limitedTo, raising } from "./world";

describe("raising the quota", () => {
    it("files one request, follows it without an update, and buys when it lands", async () => {
        const { azure, stack, tickFor, asked, family } = limitedTo(40, { quotaDecisionMs: 6 * HOUR + MINUTE });
        await stack.up(raising());
        assert.deepEqual(new Set(await tickFor(6 * HOUR)), new Set(["checked"]));
        assert.deepEqual([family().request?.state, family().request?.limit, azure.held()], ["pending", 110, 5]);

        await tickFor(15 * MINUTE);
        assert.deepEqual(family(), { subscriptionId: HUB, name: FAMILY, limit: 110, used: 80 });
        await tickFor(2 * DAY);
        assert.deepEqual([asked(), stack.state.status], [[110], "healthy"]);
    });

    it("asks ahead of need for a healthy buffer, and follows that without reading its groups", async () => {
        const { azure, stack, tickFor, asked, calls } = limitedTo(100, { quotaDecisionMs: DAY });
        await stack.up(raising());
        await tickFor(DAY);
        assert.deepEqual(asked(), [], "use is at the mark, and not past it");

        azure.vms.deploy({ subscriptionId: HUB, location: "eastus", sku: SKU, count: 2 });
        await tickFor(5 * HOUR);
        assert.equal(await stack.up(), "unchanged");
        azure.calls.clear();
        await tickFor(DAY);
        assert.ok(calls("listQuotaRequests").length > 2 * calls("getGroup").length);
        azure.calls.clear();
        await tickFor(DAY);
        assert.deepEqual([asked(), calls("listQuotaRequests")], [[130], []]);
    });

    it("files nothing in a tick straight after a killed deployment that reads do not show yet", async () => {
        const { azure, stack, clock, asked } = limitedTo(100, { readLagMs: MINUTE });
        await stack.up(raising());
        azure.vms.deploy({ subscriptionId: HUB, location: "eastus", sku: SKU, count: 2 });
        await clock.advance(5 * HOUR);
        const remove = azure.beforeCall(() => void (azure.held() < 10 && stack.crash()));
        const sizes = [pinned(9, { scaleDown: { floor: 0, reason: "The project has ended." } })];
        await assert.rejects(stack.up({ ...raising(), sizes }), Crashed);
        remove();
        stack.cancel();
        await stack.tick();
        assert.deepEqual([asked(), stack.state.halted?.kind], [[], "interrupted"]);
    });

    it("stops at maxVcpus, and says so", async () => {
        const { stack, tickFor, asked } = limitedTo(40);
        await stack.up(raising({ maxVcpus: 64 }));
        await tickFor(3 * HOUR);
        assert.deepEqual([asked(), stack.state.currentCount], [[64], 8]);
        assert.match(stack.state.rows[0].reason!, /A limit of 80 would do. quota.maxVcpus is 64/);
    });

    it("asks for the region's total only where the family's increase was not enough", async () => {
        for (const [cores, expected] of [
            [40, [FAMILY]],
            [16, [FAMILY, "cores"]],
        ] as const) {
            const { azure, stack, hub, tickFor } = limitedTo(40, { quotaDecisionMs: HOUR });
            hub.setQuota("eastus", "cores", cores);
            await stack.up(raising());
            await tickFor(6 * HOUR);
            assert.deepEqual([azure.quotaService.requests().map(({ name }) => name), azure.held()], [expected, 10]);
        }
    });

    it("waits out a 429 with a one-hour Retry-After, for a forced tick and a person too", async () => {
        const { azure, stack, tickFor, calls } = limitedTo(40);
        azure.faults.add({
            effect: "error",
            status: 429,
            code: "RequestThrottled",
            retryAfterMs: HOUR,
            kind: "requestQuota",
        });
        await stack.up(raising());
        await stack.tick({ forced: true });
        await stack.up();
        await tickFor(DAY);
        const [first, second, ...more] = calls("requestQuota");
        assert.ok(second.time - first.time >= HOUR && second.time - first.time < 80 * MINUTE);
        assert.deepEqual([more, azure.held()], [[], 10]);
    });

    it("keeps what it holds when the limit falls, and asks again", async () => {
        const { azure, stack, hub, tickFor, asked } = limitedTo(40);
        await stack.up(raising());
        await tickFor(30 * MINUTE);
        hub.setQuota("eastus", FAMILY, 16);
        await stack.tick({ forced: true });
        assert.deepEqual(asked(), [110], "an approved limit has an hour to show");
        await tickFor(DAY);
        assert.deepEqual([asked(), azure.held(), hub.quota("eastus", FAMILY).limit], [[110, 110], 10, 110]);
    });

    for (const [status, code, remedy, tries] of [
        [403, "AuthorizationFailed", /Quota Request Operator/, 3],
        [409, "MissingSubscriptionRegistration", /az provider register/, 9],
    ] as const) {
        it(`is off after ${code}, with one warning and ${tries} tries in two and a half days`, async () => {
            const { azure, stack, tickFor, warnings, calls, asked } = limitedTo(80);
            const fault = azure.faults.add({ effect: "error", status, code, kind: "requestQuota", times: Infinity });
            await stack.up(raising());
            assert.deepEqual([stack.state.status, await stack.up()], ["healthy", "unchanged"]);
            await tickFor(2.5 * DAY);
            assert.deepEqual(
                [warnings(/./).length, warnings(remedy).length, calls("requestQuota").length],
                [1, 1, tries],
            );
            fault.release();
            await stack.tick({ forced: true });
            assert.deepEqual(asked(), [110]);
        });
    }
});

describe("a want of rights to raise the quota", () => {
    it("is no longer reported once a person has raised it", async () => {
        const { azure, stack, hub, tickDays } = limitedTo(80);
        azure.faults.add({ effect: "error", status: 403, kind: "listQuotaRequests", times: Infinity });
        await stack.up(raising());
        assert.equal(quotaNotes(stack.state).length, 1);
        hub.setQuota("eastus", FAMILY, 200);
        await tickDays(1.5);
        assert.deepEqual(quotaNotes(stack.state), []);
    });
});

describe("one request at a time", () => {
    const slow = { quotaDecisionMs: 2 * DAY };

    it("holds across buffers, even when they are deployed at the same moment", async () => {
        const { azure, clock, stack, asked } = limitedTo(0, { ...slow, quotaListLagMs: MINUTE });
        const [twin, later] = ["twin", "later"].map((name) => new SimulatedStack(azure, clock, { owner: { name } }));
        await Promise.all([stack.up(raising()), twin.up(raising())]);
        await clock.advance(HOUR);
        await later.up(raising());
        assert.deepEqual(asked(), [110]);
        for (const { state } of [stack, twin, later]) assert.equal(state.quotas![HUB].raises![FAMILY].state, "pending");
    });

    it("holds after a crash between filing and saving", async () => {
        const { azure, clock, stack, tickFor, asked } = limitedTo(40, slow);
        await stack.up(buffer([pinned(1)]));
        const fault = azure.faults.add({ effect: "hang", applied: true, kind: "requestQuota" });
        void fault.struck.then(() => stack.crash());
        await assert.rejects(stack.up(raising()), Crashed);
        await clock.advance(10 * MINUTE);
        await stack.up();
        await tickFor(3 * HOUR);
        assert.deepEqual(asked(), [110]);
    });

    for (const effect of ["lose-reply", "drop"] as const) {
        it(`holds after a fault of the kind ${effect}, while the list lags`, async () => {
            const { azure, stack, tickFor, asked } = limitedTo(40, { ...slow, quotaListLagMs: 40 * MINUTE });
            azure.faults.add({ effect, kind: "requestQuota" });
            await stack.up(raising());
            await tickFor(3 * HOUR);
            assert.deepEqual(asked(), [110]);
        });
    }

    it("waits for a person's request, and for a list that cannot be read", async () => {
        const { azure, stack, tickFor, asked } = limitedTo(40, { quotaDecisionMs: 3 * HOUR });
        azure.quotaService.file(HUB, { location: "eastus", name: FAMILY, limit: 48 });
        azure.faults.add({ effect: "error", status: 500, kind: "listQuotaRequests", times: 8 });
        await stack.up(raising());
        await tickFor(2 * HOUR);
        assert.deepEqual(asked(), [48]);
        await tickFor(8 * HOUR);
        assert.deepEqual([asked(), azure.held()], [[48, 110], 10]);
    });
});

describe("nothing is filed", () => {
    const filed = ({ calls }) => [...calls("requestQuota"), ...calls("putSupportCase")];

    for (const [why, args] of [
        ["without autoRaise", raising({ autoRaise: false, supportCase: CONTACT })],
        ["while paused", raising({}, { paused: true })],
    ] as const) {
        it(why, async () => {
            const made = limitedTo(40);
            await made.stack.up(args);
            await made.tickFor(6 * HOUR);
            await made.stack.tick({ forced: true });
            assert.deepEqual([...filed(made), ...made.calls("listQuotaRequests")], []);
        });
    }

    it("in a preview or a refresh, though a request is due", async () => {
        const made = limitedTo(1000);
        const { azure, stack, hub } = made;
        azure.capacity.set({ location: "eastus", sku: SKU }, 0);
        await stack.preview(raising());
        await stack.up(raising());
        hub.setQuota("eastus", FAMILY, 0);
        await stack.refresh();
        await stack.preview();
        assert.deepEqual([stack.state.status, filed(made)], ["quota-blocked", []]);
        await stack.up();
        assert.deepEqual(made.asked(), [110]);
    });

    it("by a tick, on the word of a checkout that nobody deployed", async () => {
        const { stack, tickFor, asked } = limitedTo(40);
        await stack.up(raising({ maxVcpus: 48 }));
        stack.checkout = raising({ maxVcpus: 5000 });
        await tickFor(6 * HOUR);
        assert.deepEqual([asked(), stack.stored!.inputs.change.staleCheckout], [[48], ["quota"]]);
    });

    it("by a tick, after a deployment that died half-way", async () => {
        const made = limitedTo(1000);
        const { azure, stack, hub } = made;
        await stack.up(raising());
        const stop = azure.beforeCall(({ kind }) => kind === "listUsages" && stack.crash());
        await assert.rejects(stack.up(raising({ autoRaise: false })), Crashed);
        stop();
        hub.setQuota("eastus", FAMILY, 80);
        await made.tickFor(6 * HOUR);
        assert.deepEqual([stack.state.halted?.kind, filed(made)], ["interrupted", []]);
    });
});

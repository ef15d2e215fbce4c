import assert from "node:assert/strict";
import { contextOf, PERSON, TICK } from "../../provider/protocol/runContext";
import { runContextFrom, runVariableOf } from "../../provider/protocol/runVariable";
import { buffer, pinned, world } from "../buffer/world";

const read = (value) => runContextFrom({ CAPACITY_BUFFER_RUN: JSON.stringify(value) });
const granted = (context) => Object.keys(context).filter((key) => key.startsWith("may") && context[key]);
const OF_TICK = { readAll: true, logged: { a: 2 }, permit: { pid: 7, file: "permit" }, deployedFile: "deployed.json" };

describe("CAPACITY_BUFFER_RUN", () => {
    it("means a deployment when it is unset or blank", () => {
        for (const text of [undefined, "", " "])
            assert.deepEqual(runContextFrom({ CAPACITY_BUFFER_RUN: text }), PERSON);
    });

    it("accepts the JSON of release 0.1.0", () => {
        const times = { forced: false, periodMs: 900_000, deadlineMs: 600_000 };
        assert.deepEqual(read({ unattended: true, ...times, ...OF_TICK }), { ...TICK, ...times, ...OF_TICK });
        assert.equal(read({ unattended: false, ...times, planFolder: "plans" }).kind, "plan");
        assert.equal(read({ validateOnly: true }).kind, "validate");
    });

    it("carries each kind whole, with the flags that release 0.1.0 reads", () => {
        const [plan, validate] = [contextOf({ kind: "plan", planFolder: "plans" }), contextOf({ kind: "validate" })];
        for (const run of [PERSON, { ...TICK, ...OF_TICK, forced: true, dryRun: true }, plan, validate]) {
            assert.deepEqual(runContextFrom(runVariableOf(run)), run);
        }
        assert.equal(JSON.parse(runVariableOf(TICK).CAPACITY_BUFFER_RUN).unattended, true);
        assert.equal(JSON.parse(runVariableOf(validate).CAPACITY_BUFFER_RUN).validateOnly, true);
    });

    it("derives permissions from the kind alone", () => {
        assert.deepEqual(granted(read({ kind: "tick", mayCreate: true })), ["mayRelease", "mayCallAzure"]);
    });

    for (const [value, problem] of [
        [{ kind: "tock" }, /kind: /],
        [{ unattended: "true" }, /unattended: /],
        [{ kind: "deploy", unattended: true }, /kind: expected "tick"/],
        [{ kind: "plan" }, /planFolder: /],
        [{ kind: "tick", periodMs: "15m" }, /periodMs: /],
        [null, /expected object/],
    ] as const) {
        it(`refuses ${JSON.stringify(value)}, and names the cause`, () => assert.throws(() => read(value), problem));
    }

    it("refuses text that is not JSON", () => {
        assert.throws(
            () => runContextFrom({ CAPACITY_BUFFER_RUN: "tick" }),
            /CAPACITY_BUFFER_RUN .* not JSON.* unset it/,
        );
    });

    it("keeps a deployment that inherits the variable of a preview from writing", async () => {
        const { stack, azure } = world();
        const plan = { kind: "plan" } as const;
        await assert.rejects(stack.up(buffer([pinned(2)]), plan), /creates nothing/);
        await stack.up(buffer([pinned(2)]));
        await assert.rejects(stack.up(buffer([pinned(3)]), plan), /changes nothing/);
        assert.equal(azure.held(), 2);
    });
});

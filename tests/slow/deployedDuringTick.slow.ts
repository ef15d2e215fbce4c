import assert from "node:assert/strict";
import { STACK } from "../../scripts/trialProject";
import { engineStack, pinned, POOL } from "../engine/harness";

/** In a tick's preview it deploys itself, with `protect`. */
const PROGRAM = `
const { CAPACITY_BUFFER_RUN: run, ...env } = process.env;
if (run && JSON.parse(run).dryRun) {
    const own = Object.entries(env).filter(([name]) => !/^PULUMI_(NODEJS|CONFIG$|CONFIG_SECRET)/.test(name));
    const up = ["up", "--yes", "--skip-preview", "--stack", "${STACK}"];
    require("child_process").execFileSync("pulumi", up, { env: { ...Object.fromEntries(own), PROTECT: "yes" } });
}
new CapacityBuffer("pool", ${JSON.stringify(pinned(9))}, { protect: env.PROTECT === "yes" });`;

describe("a deployment during a tick's preview, on the real engine", function () {
    const stack = engineStack(this);

    it("keeps the options that it set", async () => {
        stack.azure.capacity.set(POOL, 3);
        await stack.program(PROGRAM);
        await stack.up();
        const { outcome, reason } = await stack.tick("--force");
        assert.equal((await stack.buffers())[0].protect, true);
        assert.deepEqual([outcome, reason], ["busy", "The stack was updated during the tick."]);
    });
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { assertKeeps, logEntries, readJson, restoreAzure, restoreStore } from "../compatibility/recording";
import { engineStack } from "../engine/harness";

const HOUR = 3_600_000;

describe("the earliest stack and store of state version 1, on the real engine", function () {
    const stack = engineStack(this);
    const { azure } = stack;
    const folder = join(__dirname, "..", "compatibility", "v1");
    const shown = readJson(folder, "shown.json");
    const held = () => Object.fromEntries(azure.reservations().map(({ id, held }) => [id, held]));

    it("show the rows, alerts and log that they showed then", async () => {
        restoreAzure(stack, folder);
        await restoreStore(stack, folder);
        await stack.declare(readJson(folder, "buffers.json"));
        await stack.pulumi("stack", "import", "--file", join(folder, "stack.json"));

        assertKeeps({ status: await stack.status(), log: await logEntries(stack) }, shown);
    });

    it("are topped up by a tick, in the same reservations, with the surplus kept", async () => {
        const expected = held();
        for (const { rows } of shown.status.buffers)
            for (const row of rows) expected[row.reservationId] = Math.max(row.currentCount, row.targetCount);
        assert.notDeepEqual(held(), expected);

        stack.elapse(7 * HOUR);
        const { outcome, alerts } = await stack.tick();
        assert.deepEqual([outcome, held(), alerts], ["updated", expected, []]);
    });

    it("take only the new default backoff when a person deploys the same program", async () => {
        const before = held();
        const changed = new Set((await stack.up()).stdout.match(/`\w+`(?= (of \w+ )?(goes from|is set to))/g));
        assert.deepEqual([[...changed], held()], [["`timeBackoff`"], before]);

        azure.calls.clear();
        await stack.up("--expect-no-changes");
        assert.deepEqual(azure.calls.writes(), []);
    });
});

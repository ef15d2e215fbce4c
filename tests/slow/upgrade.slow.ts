import assert from "node:assert/strict";
import { join } from "node:path";
import type { AppliedWrite } from "../../emulator";
import { type Azurite, startAzurite } from "../autopilot/azurite";
import {
    assertKeeps,
    logEntries,
    printed,
    readJson,
    RELEASES,
    releases,
    restore,
    SECRET,
    STORES,
} from "../compatibility/recording";
import { engineStack } from "../engine/harness";

const HOUR = 3_600_000;

for (const release of releases()) {
    for (const store of STORES) {
        describe(`an upgrade from ${release} with a ${store} store and no pulumi up, on the real engine`, function () {
            const stack = engineStack(this);
            const { azure } = stack;
            const folder = join(RELEASES, release, store);
            const shown = readJson(folder, "shown.json");
            const held = () => Object.fromEntries(azure.reservations().map(({ id, held }) => [id, held]));
            const writes: AppliedWrite[] = [];
            let tables: Azurite | undefined;

            before(async () => {
                if (store === "table") tables = await startAzurite("table");
                await restore(stack, folder, tables?.tableUrl("autopilot"));
                azure.onWrite((write) => writes.push(write));
            });
            after(() => tables?.stop());

            it("shows the status, the log and the chargeback that it showed then", async () => {
                const csv = await printed(stack, "report", "--csv", "--out=-", "--until", shown.report.until);
                assertKeeps(await stack.status(), shown.status);
                assertKeeps(await logEntries(stack), shown.log);
                // New columns come after the old ones.
                const lines = csv.split("\n").map((line, index) => line.slice(0, shown.report.csv[index]?.length));
                assert.deepEqual(lines, shown.report.csv);
            });

            it("previews no replacement, create or delete, and writes nothing", async () => {
                const { stdout, output } = await stack.preview("--json");
                const steps = JSON.parse(stdout).steps.filter(({ op }) => !["same", "update"].includes(op));
                assert.deepEqual([steps, azure.calls.writes()], [[], []]);
                assert.ok(!output.includes(SECRET));
            });

            it("buys each shortfall once in a tick, in the same reservations, and releases nothing", async () => {
                const expected = held();
                for (const { rows } of shown.status.buffers) {
                    // A buffer with a fallback has one row of its first choice, which now has capacity for the rest.
                    const covered = rows.reduce((sum, row) => sum + (row.weight ?? 0) * row.currentCount, 0);
                    for (const row of rows.filter(({ fallbackFor }) => !fallbackFor))
                        expected[row.reservationId] = Math.max(row.currentCount, row.targetCount - covered);
                }
                stack.elapse(7 * HOUR);
                const { outcome, reason, alerts } = await stack.tick();
                assert.deepEqual([outcome, held(), alerts], ["updated", expected, []], reason);

                let bought = 0;
                for (const write of writes) {
                    assert.ok(write.before && write.after, `${write.id} was created or deleted`);
                    if (write.resource === "group") continue;
                    assert.ok(write.after.held >= write.before.held, `${write.id} was lowered`);
                    bought += write.after.held - write.before.held;
                }
                assert.ok(shown.status.buffers.every(({ shortfall }) => shortfall > 0));
                assert.equal(
                    bought,
                    shown.status.buffers.reduce((sum, { shortfall }) => sum + shortfall, 0),
                );
            });

            it("keeps the groups' consumers and the users' tags", () => {
                for (const { id, consumers, tags } of readJson(folder, "azure.json").scenario.groups) {
                    const group = azure.group(id)!;
                    assert.deepEqual(group.consumers, consumers);
                    for (const name of ["team", "owner", "costCentre"]) assert.equal(group.tags[name], tags[name]);
                }
            });

            it("keeps each resource's id and protection in state, and the secret encrypted", async () => {
                const identities = ({ deployment }) =>
                    Object.fromEntries(deployment.resources.map(({ urn, id, protect }) => [urn, { id, protect }]));
                const { stdout } = await stack.pulumi("stack", "export");
                assert.deepEqual(identities(JSON.parse(stdout)), identities(readJson(folder, "stack.json")));
                assert.ok(!stdout.includes(SECRET));
            });

            it("writes no reservation in the next tick, even a forced one", async () => {
                writes.length = 0;
                stack.elapse(HOUR);
                const { outcome, reason } = await stack.tick("--force");
                assert.ok(["checked", "updated"].includes(outcome), `${outcome}: ${reason}`);
                assert.deepEqual(
                    writes.filter(({ resource }) => resource === "reservation"),
                    [],
                );
            });

            it("continues the log, repeats no attempt in it, and reports on every buffer", async () => {
                const log = await logEntries(stack);
                assertKeeps(log.slice(0, shown.log.length), shown.log);
                const attempts = log.slice(shown.log.length).filter(({ kind }) => kind === "attempt");
                assert.equal(
                    attempts.reduce((sum, { outcome, from, to }) => sum + (outcome === "succeeded" ? to - from : 0), 0),
                    shown.status.buffers.reduce((sum, { shortfall }) => sum + shortfall, 0),
                );

                const page = await printed(stack, "report", "--out=-");
                for (const { name } of shown.status.buffers) assert.ok(page.includes(name), name);
                assert.ok(![page, JSON.stringify(log)].some((text) => text.includes(SECRET)));
            });

            it("destroys the buffers that allow it, and leaves the protected one whole", async () => {
                const [{ reservationId, targetCount }] = shown.status.buffers.find(
                    ({ name }) => name === "guarded",
                ).rows;
                azure.vms.delete(azure.reservations().flatMap(({ associated }) => associated));
                await stack.destroy("--exclude-protected");
                assert.deepEqual([held(), azure.groups().length], [{ [reservationId]: targetCount }, 1]);
            });
        });
    }
}

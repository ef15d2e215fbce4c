import execa from "execa";
import assert from "node:assert/strict";
import { mkdtemp, open, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Emulator, RECORDED_SWITCHES } from "../../emulator";
import { groupId, reservationId } from "../../provider/azure/ids";
import { packedInstall } from "../../scripts/packedInstall";
import { OTHER_SKU, SKU, subscriptions } from "../buffer/world";
import { measure } from "./meter";
import { atMost } from "./verdict";

const VMS_A_SUBSCRIPTION = 100;

/** Every tenth subscription has a reservation of 12, of which 10 are in use. Zone numbers differ between them. */
function estate(count: number) {
    const azure = new Emulator(RECORDED_SWITCHES);
    const ids = subscriptions(count);
    azure.managementGroups.set("all", { subscriptions: ids });
    ids.forEach((subscriptionId, n) => {
        const location = ["eastus", "westeurope"][n % 2];
        const zones = [1, 2, 3].map((zone) => [zone, `${location}-az${1 + ((zone + n) % 3)}`]);
        azure.subscription(subscriptionId).setZoneMap(location, Object.fromEntries(zones));
        const run = (count: number, more: object) =>
            azure.vms.deploy({ subscriptionId, location, sku: OTHER_SKU, count, ...more });
        const group = n % 10 === 0 ? groupId(subscriptionId, "capacity", "storage") : undefined;
        if (group) {
            azure.outside.createGroup(group, { location, zones: ["1"] });
            azure.outside.createReservation(reservationId(group, "l8"), { sku: SKU, zone: "1", capacity: 12 });
        }
        run(10, { sku: SKU, zone: "1", groupId: group });
        for (const zone of ["1", "2", "3"]) run(15, { zone });
        run(5, { power: "deallocated" });
        run(10, { features: ["spot"] });
        run(10, { zone: "2", scaleSet: { name: "flexible", mode: "Flexible" } });
        run(10, { zone: "3", scaleSet: { name: "uniform" } });
        run(10, { zone: "1", nodePool: { cluster: "apps", name: "web" } });
    });
    return azure;
}

/** The installed command, with all its outputs, against an emulator that throttles. */
export async function discover(count: number) {
    const { nodeModules } = await packedInstall();
    const azure = estate(count);
    const server = await azure.listen();
    const cwd = await mkdtemp(join(tmpdir(), "discover-bench-"));
    try {
        const args = "discover --management-group all --json --report report.html --out project".split(" ");
        const output = await open(join(cwd, "found.json"), "w");
        const options = { cwd, stdout: output.fd, env: { CAPACITY_BUFFER_ENDPOINT: server.url } };
        const { seconds, megabytes } = await measure(() =>
            execa(join(nodeModules, ".bin/capacity-buffer"), args, options),
        );
        await output.close();
        const { totals } = JSON.parse(await readFile(join(cwd, "found.json"), "utf8"));
        const groups = Math.ceil(count / 10);
        assert.deepEqual(
            [totals.running + totals.stopped, totals.ineligible, totals.covered, totals.idle],
            [count * VMS_A_SUBSCRIPTION, count * 10, groups * 10, groups * 2],
        );
        const calls = azure.calls.all();
        const queries = calls.filter(({ kind }) => kind === "queryResources").length;
        console.table([{ subscriptions: count, vms: count * VMS_A_SUBSCRIPTION, requests: calls.length, queries }]);
        return [
            atMost("discover: seconds", seconds, 60),
            atMost("discover: MB", megabytes, 500),
            atMost("discover: 429s", calls.filter(({ status }) => status === 429).length, 0),
        ];
    } finally {
        await server.close();
        await rm(cwd, { recursive: true });
    }
}

import { parse } from "csv-parse/sync";
import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { renderDiscoveryPage } from "../../cli/render/html/discoveryPage";
import { SimulatedStack, VirtualClock } from "../../emulator";
import { seededRandom } from "../../emulator/random";
import { programText } from "../../operations/discover/project/program";
import { writeProject } from "../../operations/discover/project/write";
import { unpack } from "../../provider/planning/layout";
import { placementsOf } from "../../provider/planning/placements";
import { pageIn } from "../report/log";
import { D4, E16, HUB, LAB, SHIFTED, SHOP, worlds } from "./world";

/** Runs a generated program, and gives the arguments of its buffers by name. */
function declared({ proposal }, attaching?: boolean): Record<string, any> {
    const buffers = {};
    const modules = {
        Config: class {
            getBoolean = () => attaching;
        },
        log: { warn() {} },
        CapacityBuffer: class {
            constructor(name, args) {
                buffers[name] = JSON.parse(JSON.stringify(args));
            }
        },
    };
    runInNewContext(programText(proposal.buffers, "public", 1), { require: () => modules, exports: {} });
    return buffers;
}

describe("discover --out", () => {
    const world = worlds();
    let folder: string;
    beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), "discover-"))));
    afterEach(() => rm(folder, { recursive: true }));

    for (const seed of [1, 2, 3]) {
        it(`lowers nothing, and covers all once its steps are followed (seed ${seed})`, async () => {
            const random = seededRandom(seed, 1);
            const upTo = (most: number) => Math.floor(random() * (most + 1));
            const clock = new VirtualClock();
            const w = world({ clock });
            w.azure.subscription(SHOP).setZoneMap("eastus", SHIFTED);
            const shared = w.group("pool", { 1: upTo(9), 2: 0, 3: upTo(9) }, { consumers: [SHOP] });
            w.group("POOL", { 2: upTo(9) }, { holder: SHOP });
            w.group("second", { 1: upTo(3) });
            w.group("anywhere", { regional: upTo(5) });
            w.run(upTo(9), { groupId: shared });
            for (let n = 0; n < 12; n++) {
                const [subscriptionId, sku] = [[HUB, SHOP, LAB][upTo(2)], [D4, E16][upTo(1)]];
                w.run(1 + upTo(4), { subscriptionId, sku, zone: [undefined, "1", "2", "3"][upTo(3)] });
            }
            const before = w.azure.reservations();
            const found = await w.scan();

            const stacks = new Map<string, SimulatedStack>();
            const deploy = async (attaching: boolean) => {
                for (const [name, args] of Object.entries(declared(found, attaching))) {
                    if (!stacks.has(name)) stacks.set(name, new SimulatedStack(w.azure, clock, { owner: { name } }));
                    await stacks.get(name)!.up(args);
                }
                for (const { id, held } of before) assert.ok(w.azure.reservation(id)!.held >= held, id);
            };
            await deploy(true);
            assert.equal(w.azure.held(), found.totals.reserved);
            for (const { workload, buffer } of found.proposal.attachments) {
                const { id, subscriptionId, sku, zone } = workload;
                if (!zone) w.azure.vms.deallocate([id]);
                w.azure.vms.attach([id], placementsIn(stacks.get(buffer!)!)[subscriptionId].sizes[sku].groupId);
                if (!zone) w.azure.vms.start([id]);
            }
            await deploy(false);

            const after = await w.scan();
            assert.equal(after.totals.covered, found.totals.running);
            const grown = after.reservations.filter(
                ({ id, reserved }) => reserved > (before.find((old) => old.id.toLowerCase() === id)?.held ?? 0),
            );
            assert.deepEqual(
                grown.filter(({ idle }) => idle !== 0),
                [],
            );
            assert.deepEqual(after.proposal.buffers, []);
        });
    }

    it("gives a scale set one group for all its zones", async () => {
        const w = world();
        w.group("narrow", { 1: 5 });
        for (const zone of ["1", "2"]) w.run(2, { zone, scaleSet: { name: "web" } });
        const { attachments } = (await w.scan()).proposal;
        assert.deepEqual(
            attachments.map(({ buffer }) => buffer),
            [`${HUB}-eastus`, `${HUB}-eastus`],
        );
    });

    it("reserves 0 in a scale set's empty zones, so that it can still grow there once attached", async () => {
        const clock = new VirtualClock();
        const w = world({ clock });
        w.azure.subscription(SHOP).setZoneMap("eastus", SHIFTED);
        // It has room for the set's instances, and lacks the set's other zones.
        w.group("narrow", { 3: 5 }, { consumers: [SHOP] });
        const set = { subscriptionId: SHOP, scaleSet: { name: "web", zones: ["1", "2", "3"] } };
        w.run(2, set);
        const found = await w.scan();
        const [{ buffer, onIdle }] = found.proposal.attachments;
        assert.deepEqual([found.proposal.attachments.length, onIdle], [1, 0]);
        const stack = new SimulatedStack(w.azure, clock, { owner: { name: buffer } });
        await stack.up(declared(found)[buffer!]);
        const { groupId } = placementsIn(stack)[SHOP].sizes[E16];
        assert.deepEqual(
            w.azure
                .reservations({ groupId })
                .map(({ zone, held }) => `${zone}: ${held}`)
                .sort(),
            ["1: 2", "2: 0", "3: 0"],
        );
        assert.equal(w.run(1, { ...set, zone: "3", groupId }).length, 1);
    });

    it("leaves a group shared with the consumers that were not scanned", async () => {
        const clock = new VirtualClock();
        const w = world({ clock });
        const groupId = w.group("pool", { 1: 5 }, { consumers: [SHOP, LAB] });
        for (const subscription of [[HUB], [HUB, SHOP]]) {
            const [args] = Object.values(declared(await w.scan({ subscription })));
            assert.deepEqual(args.sharedWith?.subscriptions, subscription.length > 1 ? [SHOP] : undefined);
        }
        const [args] = Object.values(declared(await w.scan({ subscription: [HUB] })));
        await new SimulatedStack(w.azure, clock).up(args);
        assert.deepEqual(w.azure.group(groupId)!.consumers.toSorted(), [SHOP, LAB]);
    });

    it("splits sizes over buffers at the limit of one", async () => {
        const w = world();
        for (let vcpus = 1; vcpus <= 33; vcpus++) {
            w.azure.catalogue.addSize({ name: `Standard_D${vcpus}_v9`, family: "d", vcpus });
            w.run(1, { sku: `Standard_D${vcpus}_v9` });
        }
        assert.deepEqual(
            Object.values(declared(await w.scan())).map(({ sizes }) => sizes.length),
            [32, 1],
        );
    });

    it("says how each workload gets attached, and what was left out", async () => {
        const w = world();
        w.group("open", { 3: 1 }, { type: "Open" });
        w.group("spare", { 2: 1 });
        w.run(2, { zone: "2", scaleSet: { name: "api" } });
        w.run(1, { sku: D4 });
        w.run(2, { zone: undefined, scaleSet: { name: "web" } });
        w.run(3, { nodePool: { cluster: "k", name: "web" } });
        w.run(4, { features: ["spot"] });
        await writeProject(folder, await w.scan());
        const rows: any[] = parse(await readFile(join(folder, "attach.csv")), { columns: true });
        assert.deepEqual(rows.map((row) => `${row.kind} ${row.running} ${row.onIdle} ${row.disruption}`).sort(), [
            ...[
                "aks-pool 3 0 New node pool",
                "uniform-scale-set 2 0 Restart",
                "uniform-scale-set 2 1 None",
                "vm 1 0 None",
            ],
        ]);
        const readme = await readFile(join(folder, "README.md"), "utf8");
        assert.match(readme, /holds 8 instances, against 1 today.* \$4,234 a month/);
        assert.match(readme, /\| Scale sets with no zone \| 2 \| Restart \|/);
        assert.match(readme, /open`: `Its type is Open/);
    });

    it("writes nothing where one of its files exists, as a link to nowhere too", async () => {
        const w = world();
        w.run(1);
        const found = await w.scan();
        await writeFile(join(folder, "README.md"), "mine");
        await symlink(join(folder, "nowhere"), join(folder, "index.js"));
        await assert.rejects(writeProject(folder, found), /already holds index.js, README.md/);
        await assert.rejects(writeProject(join(folder, "README.md"), found), /--out must name a folder/);
        assert.deepEqual((await readdir(folder)).sort(), ["README.md", "index.js"]);
        assert.equal(await readFile(join(folder, "README.md"), "utf8"), "mine");
    });

    it("keeps a subscription's name as text, in the program and in the page", async () => {
        const w = world();
        const name = `"}; throw 1 //\n</td><script>alert(1)</script>`;
        w.azure.subscription(HUB).name = name;
        w.run(2);
        const found = await w.scan();
        assert.deepEqual(Object.keys(declared(found)), ["throw-1-td-script-alert-1-script-eastus"]);
        const page = pageIn(renderDiscoveryPage(found.discovery));
        assert.deepEqual(page.headlines, ["2", "0", "2", "0"]);
        assert.ok(page.text.includes(name) && page.text.includes(found.findings[0].message));
        assert.ok(!page.elements.some(({ tagName }) => tagName === "script"));
    });
});

function placementsIn({ stored }: SimulatedStack) {
    return placementsOf(stored!.inputs, unpack(stored!.inputs.placements));
}

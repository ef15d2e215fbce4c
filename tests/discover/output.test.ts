import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { discoveryView } from "../../cli/render/discoveryView";
import { renderDiscoveryPage } from "../../cli/render/html/discoveryPage";
import { requireSavable } from "../../cli/render/html/save";
import { pageIn } from "../report/log";
import { SHOP, worlds } from "./world";

describe("discover: what it prints", () => {
    const world = worlds();

    it("has tables that add up, also where they leave pools out", async () => {
        const w = world();
        for (let vcpus = 1; vcpus <= 23; vcpus++) {
            w.azure.catalogue.addSize({ name: `Standard_D${vcpus}_v9`, family: "d", vcpus });
            w.run(2, { sku: `Standard_D${vcpus}_v9` });
        }
        const { discovery } = await w.scan();
        const { rows } = discoveryView(discovery).sections[1].table!;
        assert.deepEqual(
            rows.slice(20).map(([label, , running]) => `${label}: ${running}`),
            ["3 more, in --json: 6", "Total: 46"],
        );
        const page = pageIn(renderDiscoveryPage(discovery));
        assert.match(page.rows[11], /^13 others \| {2}\| 26 \|/);
        assert.match(page.rows[12], /^Total \| {2}\| 46 \|/);
    });

    it("starts with what was not read and what costs money, and ends with doubts about single VMs", async () => {
        const w = world();
        w.group("pool", { 1: 1 });
        w.run(1, { power: "unreported" });
        w.azure.subscription(SHOP).indexed = false;
        assert.deepEqual(
            (await w.scan()).findings.map(({ message }) => message.split(":")[0]),
            ["Not read, and left out of every figure", "Paid for twice", "Uncovered", "Idle", "Counted as running"],
        );
    });

    it("says so where it finds nothing", async () => {
        const { discovery } = await world().scan({ subscription: [SHOP] });
        assert.match(discoveryView(discovery).headline, /No running VM or reserved capacity was found/);
    });

    it("can tell before a scan that --report cannot be saved", () => {
        const missing = join(tmpdir(), "discover-no-such-folder");
        for (const file of [join(missing, "page.html"), tmpdir(), ""])
            assert.throws(() => requireSavable("--report", file), /--report must name a file in a folder that exists/);
        requireSavable("--report", join(missing, "page.html"), missing);
    });
});

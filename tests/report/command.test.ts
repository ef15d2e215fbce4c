import { parse } from "csv-parse/sync";
import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mock } from "node:test";
import { newEntries } from "../../autopilot/log/journal";
import { FolderStore } from "../../autopilot/store/folder";
import { formatOf, reportText } from "../../cli/commands/report";
import { windowOf } from "../../cli/periodFlags";
import { figuresOf } from "../../operations/report/figures";
import { stackLogOf } from "../../operations/report/stackLogs";
import { save } from "../../cli/render/html/save";
import { simulate } from "../../cli/commands/simulate";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { A, B, placed, runVms } from "../buffer/organisation";
import { buffer, OTHER_SKU, pinned, SKU, subscription, world } from "../buffer/world";
import { pageIn } from "./log";

describe("writing a report", () => {
    let folder;
    beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), "capacity-report-"))));
    afterEach(() => rm(folder, { recursive: true }));

    /** A shared pool of 10 at $2, on which a team runs 3 VMs. It is logged once, 5 hours before the window. */
    async function logged(switches = {}) {
        const { azure, clock, stack } = world(switches);
        const team = subscription(1);
        const more = { sharedWith: { subscriptions: [team] }, tags: { owner: "finance" } };
        await stack.up(buffer([pinned(10, { hourlyPrice: 2 })], more));
        const { groupId, zones } = stack.placements[team].sizes[SKU];
        azure.vms.deploy({ groupId, subscriptionId: team, sku: SKU, zone: zones[0], count: 3 });
        await clock.advance(HOUR);
        await stack.refresh();
        const store = new FolderStore(folder);
        await store.append(newEntries([snapshotOf({ urn: "urn", state: stack.state })], {}, clock.now()).entries);
        const window = { from: clock.now() + 5 * HOUR, to: clock.now() + 15 * HOUR };
        return (flags, secrets: string[] = []) => written(flags, window, { state: stack.state, secrets }, store);
    }
    async function written(flags, window, stored, store) {
        const log = await stackLogOf("prod", store, async () => [snapshotOf(stored)], window.from, window.to);
        return reportText(await figuresOf([log], { window }), formatOf(flags));
    }
    const charged = (csv) => parse(csv, { bom: true, columns: true }).map((l) => [l.subscription, l.cost_usd, l.tags]);

    it("charges a team for what the provider saw it run, from the entry before the period", async () => {
        const report = await logged();
        assert.deepEqual(charged(await report({ csv: true })), [
            [subscription(1), "60", "owner=finance"],
            ["", "140", "owner=finance"],
        ]);
        const { text, rows } = pageIn(await report({}));
        assert.match(text, /Emulated: nothing was bought or billed/);
        assert.ok(rows.includes(`${SKU} storage, eastus, owner=finance | 10 | 10 | 3 | 0 | $14,600 | $14,600`));
        assert.ok(rows.some((row) => /^standardLASv3Family eastus, \S+ \| 80 \|/.test(row)));
    });

    it("says unknown where Azure hides the team", async () => {
        const report = await logged({ hideConsumerVms: true });
        assert.deepEqual(charged(await report({ out: "March.CSV" }))[0], ["unknown", "60", "owner=finance"]);
    });

    it("shows no tag where an argument is a secret", async () => {
        const report = await logged();
        for (const csv of [true, false]) assert.doesNotMatch(await report({ csv }, ["tags"]), /finance/);
    });

    it("covers 30 days unless told otherwise, and never the future", () => {
        const now = Date.parse("2027-03-10");
        assert.deepEqual(windowOf({}, now), { from: now - 30 * DAY, to: now });
        assert.deepEqual(windowOf({ until: "2027-03-01" }, now), { from: now - 39 * DAY, to: now - 9 * DAY });
        assert.deepEqual(windowOf({ since: " 2027-03-01", until: "2027-04-01" }, now), {
            from: now - 9 * DAY,
            to: now,
        });
    });

    it("takes a calendar month in UTC as people write it, up to now", () => {
        const now = Date.parse("2028-03-10");
        const february = { from: Date.parse("2028-02-01"), to: Date.parse("2028-03-01") };
        for (const month of [
            "2028-02",
            " 2028-2 ",
            "2028/02",
            "02.2028",
            "202802",
            "FEB 2028",
            "february, 2028",
            "Last",
        ])
            assert.deepEqual(windowOf({ month }, now), february, month);
        assert.deepEqual(windowOf({ month: "2028-03" }, now), { from: february.to, to: now });
        assert.equal(windowOf({ month: "last" }, Date.parse("2028-01-01")).from, Date.parse("2027-12-01"));
        for (const month of ["2028-13", "02/03", "February", "2028", "2028-02-15", ""])
            assert.throws(() => windowOf({ month }, now), /--month must be a year and a month/, month);
        assert.throws(() => windowOf({ month: "2028-04" }, now), /has not begun. In UTC it is now 2028-03/);
    });

    it("does not charge a subscription that runs more VMs than it holds for another's hours", async () => {
        const { clock, stack } = world();
        await stack.up(placed([A, B], [pinned(2, { hourlyPrice: 1 })]));
        runVms(stack, 10, A);
        runVms(stack, 2, B);
        await stack.refresh();
        const store = new FolderStore(folder);
        await store.append(newEntries([snapshotOf({ urn: "urn", state: stack.state })], {}, clock.now()).entries);
        const window = { from: clock.now(), to: clock.now() + 10 * HOUR };
        const csv = await written({ csv: true }, window, { state: stack.state }, store);
        assert.deepEqual(
            charged(csv).filter(([id]) => id),
            [
                [A, "20", ""],
                [B, "20", ""],
            ],
        );
    });

    it("names the flag that is wrong", async () => {
        assert.throws(() => windowOf({ since: "1M" }, DAY), /--since.*minutes or months/);
        assert.throws(() => windowOf({ since: "March" }, DAY), /--since must be a duration/);
        assert.throws(() => windowOf({ since: "1h", until: "2h" }, DAY), /--since must be before --until/);
        await assert.rejects(save("--out", join(folder, "no", "report.html"), ""), /--out must name a file/);
    });

    it("gives the same bytes for the same simulation, with its costs, no made-up price and no gap", async () => {
        const sizes = [pinned(6, { hourlyPrice: 2 }), pinned(1, { sku: OTHER_SKU })];
        const markets = [{ sku: SKU, market: "trickle" }];
        const question = { buffer: buffer(sizes, { maxInterval: "3d" }), market: "ample", markets, duration: "4d" };
        const file = join(folder, "question.json");
        await writeFile(file, JSON.stringify(question));
        const printed = mock.method(console, "log", () => undefined);
        mock.method(console, "error", () => undefined);
        const pages = [];
        try {
            for (const seed of [4, 4, 5]) {
                await simulate(file, { seed, json: true, report: join(folder, "page.html") });
                pages.push(await readFile(join(folder, "page.html"), "utf8"));
            }
        } finally {
            mock.restoreAll();
        }
        assert.equal(pages[1], pages[0]);
        const { headlines, text } = pageIn(pages[0]);
        assert.notEqual(pageIn(pages[2]).headlines[0], headlines[0]);
        const { cost } = JSON.parse(printed.mock.calls[0].arguments[0]).sizes.find(({ sku }) => sku === SKU);
        assert.ok(Math.abs(Number(headlines[0].replace(/[^\d.]/g, "")) / cost - 1) < 0.01, headlines[0]);
        assert.match(text, new RegExp(`The price of ${OTHER_SKU} is unknown for 96 VM hours`));
        assert.doesNotMatch(text, /The log has no record/);
    });
});

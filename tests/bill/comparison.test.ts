import execa from "execa";
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { newEntries } from "../../autopilot/log/journal";
import { FolderStore } from "../../autopilot/store/folder";
import { reportText } from "../../cli/commands/report";
import { billView } from "../../cli/render/billView";
import { renderText } from "../../cli/render/table";
import { isoDay } from "../../operations/report/bill/bill";
import { compare } from "../../operations/report/bill/comparison";
import { dayOf } from "../../operations/report/bill/readExports";
import { figuresOf } from "../../operations/report/figures";
import { stackLogOf } from "../../operations/report/stackLogs";
import { groupIdOf, reservationId } from "../../provider/azure/ids";
import { DAY } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { buffer, pinned, SKU, world } from "../buffer/world";
import { pageIn } from "../report/log";
import { csv, idle, idOf, other, used } from "./exports";
import { exportFolder } from "./folder";

describe("the bill beside the estimate", () => {
    const { bill, path } = exportFolder();
    let state, store, start, own;
    const day = (number: number) => isoDay(start + number * DAY);

    // An emulated buffer of 10 at $2 with 3 VMs, logged for four days: $336 idle and $144 used a day.
    before(async () => {
        const { azure, clock, stack } = world();
        await stack.up(buffer([pinned(10, { hourlyPrice: 2 })]));
        const [{ subscriptionId, zone, reservationId: id }] = stack.state.rows;
        azure.vms.deploy({ groupId: groupIdOf((own = id)), subscriptionId, sku: SKU, zone, count: 3 });
        await clock.advance(DAY);
        await stack.refresh();
        store = new FolderStore(path("store"));
        start = dayOf(clock.now()) + DAY;
        let cursors = {};
        for (let at = start; at < start + 4 * DAY; at += DAY) {
            await clock.advance(at - clock.now());
            await stack.tick();
            state = stack.state;
            const { entries, bookmarks } = newEntries([snapshotOf({ urn: "urn", state })], cursors, at);
            await store.append(entries);
            cursors = bookmarks;
        }
    });

    async function reportOn(rows: object[], more = {}) {
        const stored = [{ urn: "urn", state, ...more }];
        const now = start + 10 * DAY;
        const log = await stackLogOf("prod", store, async () => stored.map(snapshotOf), start, now);
        const compared = await compare(await bill([csv(rows, "focus")]), [{ ...log, stored, store }], now);
        const figures = await figuresOf([log], { window: { from: start, to: now } });
        const [html, json] = [reportText(figures, "html", compared), reportText(figures, "json", compared)];
        const text = renderText(billView(compared));
        return { ...JSON.parse(json).comparison, text, page: pageIn(html), ofTheBill: JSON.stringify(compared) };
    }

    it("estimates exactly the days that the files have", async () => {
        const rows = [0, 2].flatMap((number) => [idle(day(number), 300, { id: own }), used(day(number), 130)]);
        const { buffers, unowned, page } = await reportOn(rows);
        const [{ billed, estimated, idleDifference }] = buffers;
        assert.deepEqual([billed[0].idleCost, billed[0].usedCost], [600, 260]);
        assert.deepEqual([estimated.idleCost, estimated.usedCost, estimated.complete], [672, 288, true]);
        assert.deepEqual([idleDifference, unowned], [-72, []]);
        assert.ok(
            page.rows.includes("storage (emulated) | 600.00 USD | 672.00 USD | -72.00 USD | 260.00 USD | 288.00 USD"),
        );
    });

    it("names reservations that no buffer owns, and knows one that a buffer has deleted", async () => {
        const former = reservationId(groupIdOf(own), "Standard_F8s_v2-z1");
        const ids = [former, idOf("forgotten", "<b>old")];
        const { buffers, unowned, text, page } = await reportOn(ids.map((id) => idle(day(0), 5, { id, guid: id })));
        assert.equal(buffers[0].billed[0].idleCost, 5);
        assert.deepEqual(
            unowned.map(({ id, idleCost }) => [id, idleCost]),
            [[ids[1].toLowerCase(), 5]],
        );
        for (const said of [text, page.text]) assert.match(said, /no buffer of these stacks owns[^]*<b>old\/forgotten/);
    });

    it("does not give a buffer someone else's reservation in its group", async () => {
        const groups = state.groups.map((group) => ({ ...group, foreign: [{ name: "Theirs", sku: SKU, count: 1 }] }));
        const row = idle(day(0), 5, { id: reservationId(groupIdOf(own), "theirs") });
        const { buffers, unowned, text } = await reportOn([row], { state: { ...state, groups } });
        assert.deepEqual([buffers[0].billed, unowned.length], [[], 1]);
        assert.match(text, /no rows/);
    });

    it("gives no difference in another currency, or for days that the log lacks", async () => {
        const euros = await reportOn([idle(day(0), 300, { id: own, currency: "EUR" })]);
        assert.equal(euros.buffers[0].idleDifference, null);
        assert.match(euros.text, /300\.00 EUR │ +336\.00 USD/);

        const partly = await reportOn([idle(day(0), 300, { id: own }), other(day(-1), 1)]);
        assert.deepEqual([partly.buffers[0].idleDifference, partly.buffers[0].estimated.complete], [null, false]);
        assert.match(partly.text, /at least 336\.00 USD/);
        assert.equal((await reportOn([idle(day(-9), 1, { id: own })])).buffers[0].estimated.idleCost, null);
    });

    it("does not call a reservation unowned when only its GUID is known", async () => {
        const { unowned, text } = await reportOn([idle(day(0), 1, { id: own }), used(day(0), 9, { guid: "full" })]);
        assert.deepEqual(unowned, []);
        assert.match(text, /Billed use of 9\.00 USD is in the total and in no line/);
    });

    it("hides a subscription that is a secret of the stack", async () => {
        const rows = [idle(day(0), 1, { id: own })];
        const [{ subscriptionId }] = state.rows;
        assert.ok((await reportOn(rows)).ofTheBill.includes(subscriptionId));
        const { ofTheBill, buffers } = await reportOn(rows, { secretInputs: [["subscriptionId"]] });
        assert.ok(!ofTheBill.includes(subscriptionId));
        assert.equal(buffers[0].billed[0].idleCost, 1);
    });
});

describe("report --cost-export with no stack", () => {
    const { write, path } = exportFolder();
    const run = (...args: string[]) =>
        execa(process.execPath, ["--import", "tsx", "cli/main.ts", "report", ...args], {
            env: { PATH: "" },
            extendEnv: false,
        });

    it("needs no Pulumi, and takes the flag several times", async () => {
        const [one, two] = await Promise.all(["2023-09-20", "2023-10-20"].map((day) => write(csv([idle(day, 2.64)]))));
        const files = ["--cost-export", one, "--cost-export", two];
        const { billed } = JSON.parse((await run(...files, "--json")).stdout);
        assert.deepEqual([billed.currency, billed.idleCost, billed.usedCost], ["USD", 5.28, 0]);

        const { stdout } = await run(...files, "--month", "2023-09", "--out", path("bill.html"));
        const said = /Billed for capacity reservations: 2\.64 USD idle, 0\.00 USD in use\./;
        assert.match(stdout, said);
        assert.match(await readFile(path("bill.html"), "utf8"), said);
    });

    it("starts at the files' first day if only --until is given", async () => {
        const file = await write(csv(["2023-08-01", "2023-08-31", "2023-09-01"].map((day) => idle(day, 1))));
        const { stdout } = await run("--cost-export", file, "--until", "2023-09-01", "--json");
        assert.equal(JSON.parse(stdout).billed.idleCost, 2);
    });
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { csv, idle, idOf, other, used } from "./exports";
import { exportFolder } from "./folder";

describe("several cost exports", () => {
    const { billed } = exportFolder();
    const day = (number: number) => `2027-03-${20 + number}`;

    it("counts a row that is in two files once, whatever their formats", async () => {
        const rows = [idle(day(1), 2.64), used(day(1), 5)];
        const { idleCost, usedCost, notes } = await billed(csv(rows), csv(rows, "mca"), csv(rows, "focus"));
        assert.deepEqual([idleCost, usedCost, notes], [2.64, 5, ["Left out: 4 rows that another file has too."]]);
    });

    it("counts equal rows of one file each time", async () => {
        const row = idle(day(1), 2);
        assert.equal((await billed(csv([row, row]))).idleCost, 4);
        assert.equal((await billed(csv([row]), csv([row, row, row]), csv([row, row]))).idleCost, 6);
    });

    it("tells the VMs of one scale set apart", async () => {
        const [one, two] = ["web_1", "web_2"].map((vm) => csv([used(day(1), 5, { vm })]));
        const { usedCost, notes } = await billed(one, two);
        assert.deepEqual([usedCost, notes], [10, []]);
    });

    it("knows a row whose figures a spreadsheet has rounded", async () => {
        const exact = idle(day(1), 2.4838709677419368, { hours: 23.016666666 });
        assert.equal((await billed(csv([exact]), csv([idle(day(1), 2.48, { hours: 23.02 })]))).idleCost, 2.48);
    });

    it("takes the amortized cost of hours that the actual export has at 0, and adds nothing", async () => {
        const actual = csv([idle(day(1), 0), idle(day(1), 3, { hours: 6 })]);
        const amortized = csv([idle(day(1), 7), idle(day(1), 3, { hours: 6 })]);
        for (const files of [
            [actual, amortized],
            [amortized, actual],
        ]) {
            const [{ idleCost, idleHours }] = (await billed(...files)).byCurrency;
            assert.deepEqual([idleCost, idleHours], [10, 30]);
        }
        assert.match((await billed(actual)).notes[0], /Billed at 0: 24 VM hours.*amortized export/);
    });

    it("lets a later run of a month-to-date export replace the day that an earlier one has in part", async () => {
        const earlier = csv([idle(day(1), 12), idle(day(2), 5, { hours: 10 })]);
        const later = csv([idle(day(1), 12), idle(day(2), 12), other(day(3), 1)]);
        for (const files of [
            [earlier, later],
            [later, earlier],
        ]) {
            const { idleCost, notes } = await billed(...files);
            assert.equal(idleCost, 24);
            assert.match(notes[1], /1 row that a later run of the export has with other figures/);
        }
    });

    it("takes the fullest of several runs that end on the same day, in any order", async () => {
        const runs = [10, 24, 20].map((hours) => csv([idle(day(1), 12), idle(day(2), hours / 2, { hours })]));
        for (const files of [runs, runs.toReversed()]) {
            const { idleCost, notes } = await billed(...files);
            assert.equal(idleCost, 24);
            assert.match(notes[1], /2 rows that a later run/);
        }
    });

    it("does not take two parts for two runs because one day's rows happen to be alike", async () => {
        const days = [1, 2, 3, 4].map(day);
        const first = csv([idle(day(0), 6, { hours: 12 }), ...days.map((date) => idle(date, 9, { hours: 18 }))]);
        const second = [idle(day(0), 0, { hours: 12 }), ...days.map((date) => idle(date, 3, { hours: 6 }))];
        assert.equal((await billed(first, csv(second))).idleCost, 54);
        assert.equal((await billed(first, csv([...second, other(day(5), 1)]))).idleCost, 54);
    });

    it("has lines that add up to the total to the cent, each within a cent of its cost", async () => {
        const costs = fc.array(fc.integer({ min: -2000, max: 9000 }), { minLength: 1, maxLength: 30 });
        const property = fc.asyncProperty(costs, async (all) => {
            const exact = new Map(all.map((cost, index) => [idOf(`r${index}`), cost / 997]));
            const { idleCost, reservations } = await billed(
                csv([...exact].map(([id, cost]) => idle(day(1), cost, { id }))),
            );
            const cents = (amounts: number[]) => Math.round(amounts.reduce((sum, amount) => sum + 100 * amount, 0)) + 0;
            assert.equal(cents(reservations.map((line) => line.idleCost)), cents([idleCost]));
            assert.equal(cents([idleCost]), cents([...exact.values()]));
            for (const line of reservations) assert.ok(Math.abs(line.idleCost - exact.get(line.id)!) < 0.01);
        });
        await fc.assert(property, { seed: 1, numRuns: 30 });
    });

    it("adds different rows of one reservation and day from two parts, and says so", async () => {
        const first = csv([idle(day(1), 5, { hours: 10 })]);
        const { idleCost, notes } = await billed(first, csv([idle(day(1), 7, { hours: 14 }), idle(day(2), 12)]));
        assert.equal(idleCost, 24);
        assert.match(notes[0], /In 1 case, two files have different rows for one resource and day/);
    });

    it("gives the whole export's total for any split into parts, with any parts repeated", async () => {
        const charge = fc.record({ day: fc.nat(3), name: fc.nat(2), hours: fc.integer({ min: 1, max: 4 }) });
        const placed = fc.uniqueArray(fc.tuple(charge, fc.nat(2), fc.integer({ min: 1, max: 3 })), {
            selector: ([one]) => JSON.stringify(one),
        });
        const property = fc.asyncProperty(placed, fc.subarray([0, 1, 2, "whole"]), async (charges, again) => {
            const rowsIn = (part) =>
                charges
                    .filter(([, own]) => part === "whole" || own === part)
                    .flatMap(([{ day: number, name, hours }, , copies]) =>
                        Array(copies).fill(idle(day(number), hours / 2, { id: idOf(`r${name}`), hours })),
                    );
            const { idleCost } = await billed(...[...again, 0, 1, 2].map((part) => csv(rowsIn(part), "mca")));
            assert.equal(
                idleCost,
                rowsIn("whole").reduce((sum, { cost }) => sum + cost, 0),
            );
        });
        await fc.assert(property, { seed: 1, numRuns: 30 });
    });
});

import assert from "node:assert/strict";
import { mkdir, writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { billOf } from "../../operations/report/bill/bill";
import { billJson } from "../../operations/report/bill/json";
import { readExports } from "../../operations/report/bill/readExports";
import { csv, idle, idOf, other, used } from "./exports";
import { exportFolder } from "./folder";

describe("reading a cost export", () => {
    const { billed, bill, write, path } = exportFolder();
    const DAY = "2027-03-04";
    const ROWS = [other(DAY, 0.25), idle(DAY, 2.64), used(DAY, 12), idle("2027-03-05", 1.125, { hours: 10.5 })];
    const TEXT = csv(ROWS);
    const EXPECTED = {
        ...{ currency: "USD", idleCost: 3.77, usedCost: 12, notes: [] },
        days: [{ first: DAY, last: "2027-03-05" }],
    };
    const summary = ({ currency, idleCost, usedCost, days, notes }) => ({ currency, idleCost, usedCost, days, notes });

    for (const format of ["ea", "mca", "focus"] as const) {
        it(`finds idle and used cost in the ${format} format, plain or gzipped`, async () => {
            const text = csv([...ROWS, other("2027-03-20", 1)], format);
            for (const content of [text, gzipSync(text)]) {
                const [line, ...others] = (await billed(content)).reservations;
                assert.deepEqual(others, []);
                assert.deepEqual(
                    { ...line, id: line.id.toLowerCase() },
                    {
                        ...{ id: idOf("a").toLowerCase(), sku: "Standard_E8s_v5", location: "eastus", currency: "USD" },
                        ...{ idleCost: 3.77, idleHours: 34.5, usedCost: 12, usedHours: 24 },
                    },
                );
            }
        });
    }

    it("takes FOCUS's amortized cost, and its own columns for reservations where a file has them", async () => {
        assert.equal((await billed(csv([idle(DAY, 2, { actual: 0 })], "focus"))).idleCost, 2);
        const { reservations } = await billed(
            [
                "ChargePeriodStart,ResourceId,EffectiveCost,BillingCurrency,CapacityReservationId,CapacityReservationStatus",
                `${DAY},,3,USD,${idOf("a")},Unused`,
                `${DAY},/vm,5,USD,${idOf("a")},Used`,
                `${DAY},/disk,7,USD,NULL,NULL`,
            ].join("\n"),
        );
        assert.deepEqual(
            reservations.map(({ idleCost, usedCost, idleHours }) => [idleCost, usedCost, idleHours]),
            [[3, 5, null]],
        );
    });

    it("does not take an unused reserved instance for an idle reservation", async () => {
        const resource = "/providers/Microsoft.Capacity/reservationOrders/1/reservations/2";
        const result = await billed(csv([other(DAY, 9, { resource, chargeType: "UnusedReservation" })]));
        assert.deepEqual([result.currency, result.idleCost, result.reservations], ["USD", 0, []]);
    });

    it("subtracts a refund, and counts hours in the row's unit", async () => {
        const rows = [idle(DAY, 10, { hours: 2.4, unit: "10 Hours" }), idle(DAY, -4, { hours: "" })];
        const [{ idleCost, idleHours }] = (await billed(csv(rows))).byCurrency;
        assert.deepEqual([idleCost, idleHours], [6, 24]);
    });

    it("never adds currencies", async () => {
        const result = await billed(csv([idle(DAY, 2), idle(DAY, 300, { currency: "JPY" })]));
        assert.deepEqual([result.currency, result.idleCost, result.usedCost], [null, null, null]);
        assert.deepEqual(
            result.byCurrency.map(({ currency, idleCost }) => `${idleCost} ${currency}`),
            ["300 JPY", "2 USD"],
        );
    });

    it("says that use is unknown if the column that shows it is missing", async () => {
        const { idleCost, usedCost, notes } = await billed(TEXT.replace("AdditionalInfo", "Remarks"));
        assert.deepEqual([idleCost, usedCost], [3.77, null]);
        assert.match(notes[0], /no AdditionalInfo or x_SkuDetails column/);
    });

    it("says that a file has no rows", async () => {
        const { idleCost, notes } = await billed(csv([]));
        assert.equal(idleCost, 0);
        assert.match(notes[0], /\.csv: no rows below the header/);
    });

    it("counts only the days asked for, and still knows a VM's reservation from the others", async () => {
        const text = csv([idle("2027-03-01", 1), used("2027-03-02", 2), used("2027-03-03", 4)]);
        const window = { from: Date.parse("2027-03-02T06:00Z"), to: Date.parse("2027-03-03") };
        const [line] = (await bill([text], window)).reservations;
        assert.deepEqual([line.id, line.idleCost, line.usedCost], [idOf("a"), 0, 2]);
        await assert.rejects(bill([text], { from: 0, to: 1 }), /no row in the period.*cover 2027-03-01 to 2027-03-03/);
        const { notes } = await bill([text], { from: Date.parse("2027-03-01"), to: Date.parse("2027-04-01") });
        assert.deepEqual(notes, ["The files have no row for 28 days of the period."]);
    });

    it("reads the parts below a folder, and not their manifest", async () => {
        await mkdir(path("march/run"), { recursive: true });
        await writeFile(path("march/run/part_0.csv.gz"), gzipSync(csv(ROWS.slice(0, 2))));
        await writeFile(path("march/run/PART_1.CSV"), csv(ROWS.slice(2)));
        await writeFile(path("march/run/manifest.json"), "{}");
        assert.deepEqual(billJson(billOf(await readExports([path("march")]))).billed, await billed(TEXT));
    });

    it("reports progress over all files, in bytes as they are stored", async () => {
        const contents = [Buffer.from(csv(Array(1000).fill(ROWS[0]))), gzipSync(TEXT)];
        const seen: number[][] = [];
        await readExports(await Promise.all(contents.map(write)), (done, total) => seen.push([done, total]));
        const total = contents[0].length + contents[1].length;
        assert.ok(seen[0][0] < contents[0].length);
        assert.deepEqual(seen.at(-1), [total, total]);
    });

    describe("that a spreadsheet has saved", () => {
        const withDates = (spell: (day: string) => string) => TEXT.replace(/03\/(\d\d)\/2027/g, (_, day) => spell(day));
        const commas = { delimiter: ";", cast: { number: (value) => String(value).replace(".", ",") } };
        const SAME = {
            "semicolons and decimal commas": csv(ROWS, "ea", commas),
            "decimal commas in quotes": csv(ROWS, "ea", { ...commas, delimiter: "," }),
            "tabs in UTF-16": Buffer.from(csv(ROWS, "ea", { delimiter: "\t" }), "utf16le"),
            "spaces around separators": csv(ROWS, "ea", { delimiter: " , ", quoted: true }),
            "a title and a separator line": `sep=,\nCosts, "final"\n\n${TEXT.slice(1)}`,
            "empty rows and mixed line ends": TEXT.replace("\n", "\r\n\r\n  \n,,\r") + ",".repeat(54),
            "a total": TEXT + csv([other("Total", 16, { resource: "" })], "ea", { header: false, bom: false }),
            "two parts appended": csv(ROWS.slice(0, 2)) + csv(ROWS.slice(2)),
            "capital letters": TEXT.toUpperCase(),
            "small letters": TEXT.toLowerCase(),
            "column names as words": TEXT.replace("ResourceId", "Resource ID"),
            "currency signs": TEXT.replace(",2.64,", ",$2.64,").replace(",12,", ",12.00 USD,"),
            exponents: TEXT.replace(",2.64,", ",2.64E+00,"),
            "the day first": withDates((day) => `${day}/03/2027`),
            "the day first in one column only": TEXT.replace(/03\/(0[45])\/2027/g, "$1.03.2027"),
            "dates with points": withDates((day) => `${day}.03.27`),
            "dates with a time": withDates((day) => `3/${Number(day)}/2027 12:00:00 AM`),
            "ISO dates": withDates((day) => `2027-03-${day} 00:00:00`),
            "names of months": withDates((day) => `${Number(day)}-Mar-27`),
            "dates as counts of days": withDates((day) => String(46446 + Number(day))),
        };
        for (const [name, content] of Object.entries(SAME)) {
            it(`gives the same result with ${name}`, async () =>
                assert.deepEqual(summary(await billed(content)), EXPECTED));
        }

        it("learns from other numbers whether 1,234 has a decimal comma", async () => {
            const costWith = async (price: string) =>
                (await billed(csv([idle(DAY, "1,234", { price: 1 }), other(DAY, 1, { price })]))).idleCost;
            assert.deepEqual([await costWith("0,5"), await costWith("0.5")], [1.23, 1234]);
            assert.equal((await billed(csv([idle(DAY, "1.234,50")]))).idleCost, 1234.5);
        });

        it("says so when nothing shows that the month is first", async () => {
            const { days, notes } = await billed(csv(ROWS, "mca"));
            assert.deepEqual(days, EXPECTED.days);
            assert.match(notes[0], /dates such as 03\/04\/2027 were read with the month first/);
        });
    });

    describe("that cannot be trusted", () => {
        const REFUSED: [string, string | Buffer, RegExp][] = [
            ["an empty file", "", /It is empty/],
            ["Parquet", "PAR1\0\0", /Parquet file\. Export it as CSV/],
            ["a workbook", "PK\x03\x04", /workbook or a zip file/],
            ["a manifest", '{"blobs": []}', /JSON, such as an export's manifest/],
            ["another table", "name,age\nx,1", /None of its first 30 rows is a header/],
            [
                "a missing column",
                TEXT.replace(",Cost,", ",Amount,"),
                /row 1, has no column CostInBillingCurrency or Cost/,
            ],
            ["a download that stopped", TEXT.slice(0, -60), /Row 5 has \d+ cells, and the header has 55/],
            ["an open quote", `${TEXT}"x`, /cut short, or a quote is out of place/],
            ["a row with no end", `${TEXT}"${"x".repeat(2 ** 21)}`, /Row 6 is longer than 1 MB/],
            ["gzip that stops early", gzipSync(TEXT).subarray(0, -20), /gzip data is cut short/],
            ["a decimal comma with no quotes", TEXT.replace(",2.64,", ",2,64,"), /Row 3 has 56 cells/],
            ["an error for a cost", csv([idle(DAY, "#VALUE!")]), /row 2, Cost is "#VALUE!", which is not a number/],
            ["no cost", csv([idle(DAY, "")]), /Cost is "", which is not a number/],
            ["decimals taken for thousands", csv([idle(DAY, "2.640.000.001")]), /not a number/],
            ["an ambiguous number", csv([idle(DAY, "1,234", { price: 1 })]), /could be 1234 or 1\.234/],
            ["no currency", csv([idle(DAY, 1, { currency: "" })]), /BillingCurrency is "", which is not a code/],
            ["no date", csv([idle("#####", 1)]), /row 2, Date is "#####", which is not a date/],
            [
                "dates in both orders",
                csv([idle("20/03/2027", 1), idle("2027-03-21", 1)]),
                /has the month first, and "20\/03\/2027" in row 2/,
            ],
            ["an ambiguous date", csv([idle("04.03.2027", 1)], "mca"), /could have the day or the month first/],
        ];
        for (const [name, content, message] of REFUSED) {
            it(`names the file and the cause: ${name}`, async () => {
                await assert.rejects(billed(TEXT, content), (error: Error) => {
                    assert.match(error.message, /^Cannot read the cost export \S+part-\d+\.csv\. /);
                    assert.match(error.message, message);
                    return true;
                });
            });
        }

        it("names a file that is absent, and a folder with no export", async () => {
            await assert.rejects(readExports([path("absent.csv")]), /absent\.csv\. There is no such file/);
            await mkdir(path("empty"));
            await assert.rejects(readExports([path("empty")]), /empty has no cost export/);
        });
    });
});

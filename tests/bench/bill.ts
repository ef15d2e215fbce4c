import execa from "execa";
import assert from "node:assert/strict";
import { createWriteStream } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { packedInstall } from "../../scripts/packedInstall";
import { csv, idle, idOf, other, used } from "../bill/exports";
import { measure } from "./meter";
import { atMost, round } from "./verdict";

/** Two exports that have five days in common. */
const FILES = [
    { first: 1, last: 18 },
    { first: 14, last: 31 },
];

const DAY = "03/DD/2027";

/** With its default options, and nothing done with the records. */
const LIBRARY_ALONE = `
    const { parse } = require("csv-parse");
    (async () => {
        for (const file of process.argv.slice(1))
            await stream.promises.pipeline(fs.createReadStream(file), parse({ bom: true }).resume());
    })();`;

/** One reservation's rows for a day: one idle and four VMs, beside five rows of other things. */
function rowsOf(index: number) {
    const guid = `00000000-0000-4000-8000-${String(index).padStart(12, "0")}`;
    return [
        idle(DAY, 12.25, { id: idOf(`reservation-${index}`), guid }),
        ...[1, 2, 3, 4].map((vm) => used(DAY, 1.5, { guid, vm: `web_${index}_${vm}` })),
        ...[1, 2, 3, 4, 5].map((cost) => other(DAY, cost / 7)),
    ];
}

export async function bill(megabytes: number) {
    const { nodeModules } = await packedInstall();
    const folder = await mkdtemp(join(tmpdir(), "capacity-bill-"));
    try {
        const days = FILES.reduce((sum, { first, last }) => sum + last - first + 1, 0);
        const body = (rows: object[]) => csv(rows, "ea", { header: false, bom: false });
        const reservations = Math.ceil((megabytes * 2 ** 20) / days / body(rowsOf(0)).length);
        const oneDay = Array.from({ length: reservations }, (_, index) => body(rowsOf(index))).join("");
        const paths = FILES.map((_, index) => join(folder, `export-${index}.csv`));
        let bytes = 0;
        for (const [index, { first, last }] of FILES.entries()) {
            await pipeline(function* () {
                yield csv([]);
                for (let day = first; day <= last; day++) yield oneDay.replaceAll(DAY, `03/${day}/2027`);
            }, createWriteStream(paths[index]));
            bytes += (await stat(paths[index])).size;
        }

        const node = (...args: string[]) => execa(process.execPath, args, { cwd: join(nodeModules, "..") });
        const library = await measure(() => node("-e", LIBRARY_ALONE, ...paths));
        const product = await measure(async () => {
            const command = join(nodeModules, "pulumi-capacity-buffer/dist/cli/main.js");
            const { stdout } = await node(command, "report", "--json", "--cost-export", ...paths);
            const { idleCost, usedCost } = JSON.parse(stdout).billed;
            assert.deepEqual([idleCost, usedCost], [31 * reservations * 12.25, 31 * reservations * 6]);
        });
        console.log(
            `${Math.round(bytes / 2 ** 20)} MB, ${days * reservations * 10} rows, ${reservations} reservations`,
        );
        const line = ({ seconds, megabytes }) => ({ seconds: round(seconds), "memory, MB": round(megabytes) });
        console.table({ "csv-parse alone": line(library), "report --cost-export": line(product) });
        return [
            atMost("cost exports: memory, MB", product.megabytes, 300),
            atMost("cost exports: time, over csv-parse alone", product.seconds / library.seconds, 1.5),
        ];
    } finally {
        await rm(folder, { recursive: true });
    }
}

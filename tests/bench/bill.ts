import execa from "execa";
import assert from "node:assert/strict";
import { createWriteStream } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { packedInstall } from "../../scripts/packedInstall";
import { csv, idle, idOf, other, used } from "../bill/exports";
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

const PRINT_USAGE = `process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))`;

/** CPU time and peak memory are the system's own counts, which other work on the machine changes little. */
async function measuredNode(cwd: string, ...args: string[]) {
    const began = performance.now();
    const preload = ["--import", `data:text/javascript,${PRINT_USAGE}`];
    // A child of this process would start with this process's memory as its peak.
    const { stdout, stderr } = await execa("sh", ["-c", '"$@"; exit $?', "sh", process.execPath, ...preload, ...args], {
        cwd,
    });
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
    const seconds = (performance.now() - began) / 1000;
    return { stdout, seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 };
}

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

        const cwd = join(nodeModules, "..");
        const library = await measuredNode(cwd, "-e", LIBRARY_ALONE, ...paths);
        const command = join(nodeModules, "pulumi-capacity-buffer/dist/cli/main.js");
        const product = await measuredNode(cwd, command, "report", "--json", "--cost-export", ...paths);
        const { idleCost, usedCost } = JSON.parse(product.stdout).billed;
        assert.deepEqual([idleCost, usedCost], [31 * reservations * 12.25, 31 * reservations * 6]);
        console.log(
            `${Math.round(bytes / 2 ** 20)} MB, ${days * reservations * 10} rows, ${reservations} reservations`,
        );
        const line = ({ seconds, cpuSeconds, megabytes }) => ({
            seconds: round(seconds),
            "CPU seconds": round(cpuSeconds),
            "memory, MB": round(megabytes),
        });
        console.table({ "csv-parse alone": line(library), "report --cost-export": line(product) });
        return [
            atMost("cost exports: memory, MB", product.megabytes, 300),
            atMost("cost exports: time, over csv-parse alone", product.seconds / library.seconds, 1.5),
            atMost("cost exports: CPU time, over csv-parse alone", product.cpuSeconds / library.cpuSeconds, 1.5),
        ];
    } finally {
        await rm(folder, { recursive: true });
    }
}

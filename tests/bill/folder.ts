import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { billOf } from "../../operations/report/bill/bill";
import { billJson } from "../../operations/report/bill/json";
import { readExports } from "../../operations/report/bill/readExports";

/** Call it in a `describe`: a folder for exports, and the bill that files with these contents give. */
export function exportFolder() {
    let folder: string;
    let written = 0;
    before(async () => (folder = await mkdtemp(join(tmpdir(), "capacity-bill-"))));
    after(() => rm(folder, { recursive: true }));

    const path = (name: string) => join(folder, name);
    const write = async (content: string | Buffer) => {
        const file = path(`part-${written++}.csv`);
        await writeFile(file, content);
        return file;
    };
    const bill = async (contents: (string | Buffer)[], window?: { from: number; to: number }) =>
        billOf(await readExports(await Promise.all(contents.map(write))), window);
    const billed = async (...contents: (string | Buffer)[]): Promise<any> => billJson(await bill(contents)).billed;
    return { path, write, bill, billed };
}

import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { lock } from "proper-lockfile";

export const CHECKOUT = resolve(__dirname, "..");

/** What this checkout has fetched or built for its tests and its demo. Git ignores it. */
export const TOOLS = join(CHECKOUT, ".tools");

/** Test workers and the demo can all ask for the same tool at once. One prepares it while the others wait. */
export async function exclusively<T>(tool: string, prepare: () => Promise<T>): Promise<T> {
    await mkdir(TOOLS, { recursive: true });
    const release = await lock(join(TOOLS, tool), {
        realpath: false,
        stale: 30_000,
        retries: { retries: 2400, minTimeout: 250, maxTimeout: 250 },
    });
    try {
        return await prepare();
    } finally {
        await release();
    }
}

/** The folder of a tool that has to be installed where it is used. */
export function installOnce(name: string, install: (prefix: string) => Promise<unknown>): Promise<string> {
    const prefix = join(TOOLS, name);
    // An interrupted download must not pass for an installation, and a conda environment cannot be moved.
    const finished = join(prefix, "finished");
    return exclusively(name, async () => {
        if (!existsSync(finished)) await install(prefix);
        await writeFile(finished, "");
        return prefix;
    });
}

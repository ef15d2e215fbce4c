import execa from "execa";
import { mkdir } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { condaEnvironment } from "./findProgram";
import { installOnce } from "./tools";

/** The start of a PATH with what a new user has today: Node 22 or later, npm 12 and pnpm 12. */
export async function newerTools(): Promise<string> {
    const node = await findNode();
    const managers = await installOnce("package-managers", async (prefix) => {
        await mkdir(prefix, { recursive: true });
        const flags = ["--prefix", prefix, "--no-audit", "--no-fund", "--no-update-notifier"];
        await execa("npm", ["install", ...flags, "npm@12", "pnpm@12"]);
    });
    return [join(managers, "node_modules", ".bin"), node].join(delimiter);
}

async function findNode(): Promise<string> {
    if (parseInt(process.versions.node) >= 22) return dirname(process.execPath);
    return join(await condaEnvironment("node-22", "nodejs=22"), "bin");
}

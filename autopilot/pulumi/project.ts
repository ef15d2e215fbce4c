import execa from "execa";
import { loadAll } from "js-yaml";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Where a stack is: its project, its backend, and the Pulumi CLI that reaches it. */

export interface StackAddress {
    /** As `pulumi --stack` takes it. */
    stack: string;
    /**
     * The folder of the Pulumi project.
     * @default the working directory
     */
    cwd?: string;
}

export interface StackIdentity {
    project: string;
    stack: string;
}

/** The same for `prod`, `acme/prod` and `acme/capacity/prod`, so that they all share one lease. */
export async function identify({ stack: name, cwd = "." }: StackAddress): Promise<StackIdentity> {
    requireFolder(cwd);
    const parts = name.split("/");
    const project = parts.length === 3 ? parts[1] : undefined;
    return { project: project ?? (await projectName(resolve(cwd))), stack: parts.at(-1) ?? name };
}

/** Like Pulumi, it looks in the folder and then in those above it. */
async function projectName(start: string, folder = start): Promise<string> {
    const file = ["yaml", "yml", "json"].map((type) => join(folder, `Pulumi.${type}`)).find(existsSync);
    if (file) {
        const [project] = loadAll(await readFile(file, "utf8"), { filename: file }) as { name?: string }[];
        if (!project?.name) throw new Error(`${file} has no name.`);
        return project.name;
    }
    if (dirname(folder) !== folder) return projectName(start, dirname(folder));
    throw new Error(`There is no Pulumi.yaml in ${start} or above it. Name the project's folder with --cwd.`);
}

export async function backendUrl({ cwd }: Pick<StackAddress, "cwd">): Promise<string> {
    if (process.env.PULUMI_BACKEND_URL) return process.env.PULUMI_BACKEND_URL;
    return (JSON.parse(await pulumi(["whoami", "--json"], cwd, "find Pulumi's backend")) as { url: string }).url;
}

/** The folder of a `file://` backend. Pulumi also takes `file://~` and `file://./state`, which are no true URLs. */
export function backendFolder(url: string, { cwd = "." }: Pick<StackAddress, "cwd">): string | undefined {
    const path = /^file:\/\/([^?]*)/.exec(url)?.[1];
    if (path === undefined) return undefined;
    const expanded = decodeURI(path).replace(/^~/, homedir);
    return resolve(cwd, expanded.replace(/^\/(?=[a-z]:)/i, ""));
}

/**
 * Runs the bare CLI, since loading the Automation API costs several times as much as a whole idle tick.
 * @param purpose Completes "Cannot …".
 */
export async function pulumi(args: string[], cwd = ".", purpose: string): Promise<string> {
    requireFolder(cwd);
    const child = execa("pulumi", [...args, "--non-interactive"], {
        cwd,
        env: { PULUMI_SKIP_UPDATE_CHECK: "true" },
        maxBuffer: Infinity,
        reject: false,
    });
    // Node never clears the timer of the `timeout` option if the program is missing, which holds up the exit.
    const limit = setTimeout(() => child.kill(), 300_000);
    const result = await child.finally(() => clearTimeout(limit));
    if (!result.failed) return result.stdout;
    if ("code" in result && result.code === "ENOENT") {
        throw new Error("The Pulumi CLI is not on PATH. Install it from https://www.pulumi.com/docs/install/.");
    }
    const cause = result.stderr.replace(/^error: /, "").trim() || "Pulumi stopped without a message";
    throw new Error(`Cannot ${purpose}: ${cause}`);
}

function requireFolder(cwd: string): void {
    if (!existsSync(cwd)) throw new Error(`The folder ${cwd} does not exist. Name the one that holds Pulumi.yaml.`);
}

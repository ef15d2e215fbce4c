import { createWriteStream } from "node:fs";
import { lstat, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { create } from "tar";
import { sum } from "../../../provider/planning/apportion";
import type { Discovered } from "../index";
import { attachmentsCsv } from "./attaching";
import { programText } from "./program";
import { readmeText } from "./readme";

/** The package is on no registry, so the project gets a copy of the one that wrote it. */
const TARBALL = "pulumi-capacity-buffer.tgz";
const PACKED = ["package.json", "LICENSE", "README.md", "Dockerfile", "dist", "docs", "policy-pack"];
const MANIFEST = require.resolve("pulumi-capacity-buffer/package.json");

const TEXTS = ["Pulumi.yaml", "package.json", "index.js", "README.md", "attach.csv"] as const;

/** Call it before the scan too, so that a long one is not wasted. */
export async function requireRoom(folder: string): Promise<void> {
    if (folder.trim() === "") throw new Error("--out is empty. Name a folder.");
    const exists = (name: string): Promise<boolean> =>
        lstat(join(folder, name)).then(
            () => true,
            (cause: NodeJS.ErrnoException) => {
                if (cause.code === "ENOENT") return false;
                throw new Error(`--out must name a folder: ${cause.message}`, { cause });
            },
        );
    const taken = [];
    for (const name of [...TEXTS, TARBALL, "Pulumi.yml", "index.ts"]) if (await exists(name)) taken.push(name);
    if (taken.length > 0) {
        throw new Error(
            `--out ${folder} already holds ${taken.join(", ")}, and nothing is overwritten. Name a new folder.`,
        );
    }
}

export async function writeProject(folder: string, found: Discovered): Promise<void> {
    await requireRoom(folder);
    const { buffers, attachments } = found.proposal;
    const { devDependencies } = JSON.parse(await readFile(MANIFEST, "utf8")) as {
        devDependencies: Record<string, string>;
    };
    const dependencies = {
        "@pulumi/pulumi": devDependencies["@pulumi/pulumi"],
        "pulumi-capacity-buffer": `file:${TARBALL}`,
    };
    const unattached = sum(attachments.map(({ workload, onIdle }) => workload.running - onIdle));
    const texts: Record<(typeof TEXTS)[number], string> = {
        "Pulumi.yaml": "name: capacity\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n",
        "package.json": `${JSON.stringify({ name: "capacity", private: true, main: "index.js", dependencies }, null, 4)}\n`,
        "index.js": programText(buffers, found.cloud, unattached),
        "README.md": readmeText(found),
        "attach.csv": attachmentsCsv(attachments),
    };
    try {
        await mkdir(folder, { recursive: true });
        for (const name of TEXTS) await writeFile(join(folder, name), texts[name], { flag: "wx" });
        const cwd = dirname(MANIFEST);
        const names = (await readdir(cwd)).filter((name) => PACKED.includes(name));
        const packed = create({ cwd, prefix: "package", gzip: true, portable: true, linkCache: new NoLinks() }, names);
        await pipeline(packed, createWriteStream(join(folder, TARBALL), { flags: "wx" }));
    } catch (cause) {
        throw new Error(`--out ${folder} could not be written: ${(cause as Error).message}`, { cause });
    }
}

/** pnpm installs files as hard links. npm skips a tarball's link entries, so each file is packed in full. */
class NoLinks extends Map<`${number}:${number}`, string> {
    override set(): this {
        return this;
    }
}

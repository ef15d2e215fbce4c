import execa from "execa";
import { existsSync } from "node:fs";
import { copyFile, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import which from "which";
import { exclusively, installOnce, TOOLS } from "./tools";

/** Each way of installing puts the program in `root/bin`. */
export interface Sources {
    condaPackage: string;
    /** Adds what conda-forge's package lacks. */
    complete?: (bin: string) => Promise<void>;
    officialHost: string;
    installOfficial: (root: string) => Promise<unknown>;
}

/** The folder that holds a program of one file: one on PATH, else conda-forge's, else its makers' own. */
export async function findProgram(name: string, sources: Sources): Promise<string> {
    const onPath = await which(name, { nothrow: true });
    if (onPath) return dirname(onPath);
    const installed = join(TOOLS, name);
    if (!existsSync(installed)) await exclusively(name, () => install(name, sources, installed));
    return join(installed, "bin");
}

async function install(name: string, sources: Sources, installed: string): Promise<void> {
    if (existsSync(installed)) return;
    // An interrupted download must not pass for an installation.
    const partial = `${installed}.partial`;
    const [prefix, bin] = [join(partial, "conda"), join(partial, "bin")];
    await rm(partial, { recursive: true, force: true });
    await mkdir(bin, { recursive: true });
    const micromamba = await which("micromamba", { nothrow: true });
    console.error(`Installing ${name} into ${installed} from ${micromamba ? "conda-forge" : sources.officialHost}.`);
    if (micromamba) {
        await fromCondaForge(micromamba, prefix, [sources.condaPackage]);
        // Pulumi looks for plugins beside its real path, so a link would not do.
        await copyFile(join(prefix, "bin", name), join(bin, name));
        await rm(prefix, { recursive: true });
        await sources.complete?.(bin);
    } else {
        await sources.installOfficial(partial);
    }
    await rename(partial, installed);
}

/** The prefix of an environment with these packages, for programs of many files. Only conda-forge has them. */
export function condaEnvironment(name: string, ...packages: string[]): Promise<string> {
    return installOnce(name, async (prefix) => {
        const micromamba = await which("micromamba", { nothrow: true });
        if (!micromamba) throw new Error(`These tests need ${packages.join(", ")}. Put micromamba on PATH.`);
        await fromCondaForge(micromamba, prefix, packages);
    });
}

async function fromCondaForge(micromamba: string, prefix: string, packages: string[]): Promise<void> {
    const source = ["--override-channels", "--channel", "conda-forge", ...packages];
    await execa(micromamba, ["create", "--yes", "--quiet", "--prefix", prefix, ...source]);
}

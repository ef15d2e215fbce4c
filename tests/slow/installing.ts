import { cp, rm } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { newerTools } from "../../scripts/newerTools";
import { packedInstall } from "../../scripts/packedInstall";
import { CHECKOUT } from "../../scripts/tools";
import type { TrialProject } from "../../scripts/trialProject";

/** Every later command of the project, and all that Pulumi starts, runs on Node 22 or later. */
export async function useNewerTools({ env }: TrialProject) {
    // `npm run` passes its own settings on, which a user's install would not have.
    const inherited = /^npm_(package_|lifecycle_|execpath|node_execpath|config_(local_prefix|user_agent))/;
    for (const name of Object.keys(env)) if (inherited.test(name)) delete env[name];
    env.PATH = [await newerTools(), env.PATH].join(delimiter);
    env.npm_config_update_notifier = env.pnpm_config_update_notifier = "false";
}

/** Installs from nothing: the dependencies, and the newest Pulumi SDK. */
export async function installWith(manager: "npm" | "pnpm", project: TrialProject, dependencies: object) {
    for (const name of ["node_modules", "package-lock.json", "pnpm-lock.yaml"]) {
        await rm(join(project.folder, name), { recursive: true, force: true });
    }
    const manifest = { name: "trial", main: "index.js", dependencies: { "@pulumi/pulumi": "latest", ...dependencies } };
    await project.write({ "package.json": JSON.stringify(manifest) });
    const flags = manager === "npm" ? ["--no-audit", "--no-fund"] : ["--config.strict-dep-builds=false"];
    await project.start(manager, ["install", ...flags], { reject: true });
}

/** What a checkout holds after `npm ci`: the built package is the project itself. */
export async function installRootProject(project: TrialProject) {
    const { nodeModules } = await packedInstall();
    await cp(join(nodeModules, "pulumi-capacity-buffer"), project.folder, { recursive: true });
    await cp(join(CHECKOUT, "Pulumi.yaml"), join(project.folder, "Pulumi.yaml"));
    await project.useModules(nodeModules);
}

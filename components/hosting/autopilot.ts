import type { Job } from "@pulumi/azure-native/app";
import type { Vault } from "@pulumi/azure-native/keyvault";
import type { Workspace } from "@pulumi/azure-native/operationalinsights";
import * as pulumi from "@pulumi/pulumi";
import { digest } from "../../provider/planning/names";
import { readArguments } from "../access/arguments";
import { BUILT_IN, grant } from "../access/grant";
import { ARGUMENTS, type AutopilotArgs, type ChildContext } from "./args";
import { createEnvironment, createJob } from "./job";
import { createAlert, createWorkspace } from "./monitoring";
import { createStorage } from "./storage";

/**
 * Runs `capacity-buffer tick` for one stack as a scheduled Container Apps job, with a home for that stack's state and
 * an alert for when ticks stop. Declare it in another stack than the buffers: it holds their state.
 */
export class Autopilot extends pulumi.ComponentResource {
    /** For `pulumi login`, or `PULUMI_BACKEND_URL`. */
    readonly backendUrl: pulumi.Output<string>;
    /** For `pulumi stack init --secrets-provider`. Absent with an existing `backend`. */
    readonly secretsProvider?: pulumi.Output<string>;
    /** For `CAPACITY_BUFFER_STORE`, wherever the stack is deployed from. */
    readonly storeUrl: pulumi.Output<string>;
    /** Where the job's secrets go. */
    readonly vault: Vault;
    readonly workspace: Workspace;
    /** Absent until there is an `image`. */
    readonly job?: Job;

    constructor(name: string, args: AutopilotArgs, opts?: pulumi.ComponentResourceOptions) {
        const settings = readArguments(name, ARGUMENTS, args);
        super("capacity-buffer:index:Autopilot", name, {}, opts);
        const { resourceGroupName, location, tags } = args;
        const common = { resourceGroupName, location, tags };
        const context: ChildContext = { name, namePrefix: namePrefixOf(name), common, parent: this };
        const { identity, registry, image } = settings;

        const storage = createStorage(context, settings);
        const environment = createEnvironment(context);
        this.workspace = createWorkspace(context, environment);
        const pull =
            registry?.id && grant(`${name}-pull`, { to: identity, role: BUILT_IN.acrPull, scope: registry.id }, this);
        if (image) {
            const dependsOn = [...storage.assignments, ...(pull ? [pull] : [])];
            this.job = createJob(context, settings, { image, environment, storage, dependsOn });
            createAlert(context, settings, this.workspace, this.job);
        } else {
            void pulumi.log.warn("There is no image yet, so no job runs and nothing is topped up.", this);
        }

        this.backendUrl = storage.backendUrl;
        this.secretsProvider = storage.secretsProvider;
        this.storeUrl = storage.storeUrl;
        this.vault = storage.vault;
        this.registerOutputs();
    }
}

/** With the 8 characters that Pulumi adds, it fits the 24 of a storage account or a vault. */
function namePrefixOf(name: string): string {
    const letters = name
        .toLowerCase()
        .replace(/[^a-z0-9]/g, "")
        .replace(/^\d+/, "");
    return `${letters.slice(0, 10) || "autopilot"}${digest(name, 4)}`;
}

import * as pulumi from "@pulumi/pulumi";
import { redactorFor } from "../declaration/secrets";
import { findPlacement } from "./findPlacement";
import { BufferError } from "../runtime/host";
import type { Placement } from "../planning/placements";
import { secretPathsIn } from "../resource/markSecrets";
import { processHost } from "../runtime/processHost";
import { ProgramError } from "../resource/programError";
import { stackSignIn } from "../resource/stackSignIn";

export interface GetPlacementArgs {
    /**
     * The subscription that holds the buffer. A buffer with `placedIn` needs none.
     * @default subscriptionId
     */
    hub?: pulumi.Input<string>;
    /** The buffer's resource group. For an adopted group, the resource group that it is in. */
    resourceGroupName: pulumi.Input<string>;
    /** The buffer's name in the platform's program. */
    buffer: pulumi.Input<string>;
    /** @example "Standard_L8as_v3" */
    sku: pulumi.Input<string>;
    /** The subscription that the workload runs in. */
    subscriptionId: pulumi.Input<string>;
    /** Tells apart buffers of one name in several regions. */
    location?: pulumi.Input<string>;
    /** Tells apart buffers of one name in one region: the `capacity-buffer:owner` tag, which the error lists. */
    owner?: pulumi.Input<string>;
    /** @default azure-native's environment, else "public" */
    cloud?: pulumi.Input<"public" | "usgovernment" | "china">;
}

/**
 * The group that a workload should name, and the zones in its own subscription's numbers: what the buffer's
 * `placements` says, read from Azure with no access to the platform's stack. It only reads, in a preview too.
 * `held` and `free` are live counts: a resource whose inputs depend on them changes whenever they do.
 *
 * @example
 * const { groupId, zones } = getPlacement({
 *     hub,
 *     resourceGroupName: "capacity",
 *     buffer: "storage",
 *     sku: "Standard_L8as_v3",
 *     subscriptionId: teamA,
 * });
 */
export function getPlacement(args: GetPlacementArgs): pulumi.Output<Placement> {
    const signIn = stackSignIn("getPlacement");
    return pulumi.output(args).apply((given) =>
        findPlacement(processHost(new AbortController().signal), signIn, given).catch(async (error: unknown) => {
            if (!(error instanceof BufferError)) throw error;
            const secrets = await secretPathsIn(args);
            throw new ProgramError(redactorFor(secrets, given)(error.message));
        }),
    );
}

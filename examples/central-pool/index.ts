import * as pulumi from "@pulumi/pulumi";
import { CapacityBuffer } from "pulumi-capacity-buffer";

const config = new pulumi.Config();

const pool = new CapacityBuffer("storage", {
    location: "eastus",
    resourceGroupName: "capacity",
    // A subscription that joins the management group is added by the next ticks, with no deployment.
    sharedWith: { managementGroups: [config.require("managementGroup")] },
    // Each team is a management group below that one. A team gives no access: it says whose use is whose.
    teams: {
        payments: { managementGroups: [config.require("paymentsGroup")] },
        search: { managementGroups: [config.require("searchGroup")] },
    },
    sizes: [
        {
            sku: "Standard_L8as_v3",
            desiredCount: 48,
            // The room above the level lets a new shard fill once there are more than 100 consumers.
            maxCount: 72,
            // Azure cannot enforce these. The autopilot alerts when a guarantee is at risk or a team passes its max.
            shares: { payments: { guaranteed: 20, max: 30 }, search: { guaranteed: 12, max: 24 } },
        },
    ],
});

export const { status, shortfall } = pool;
export const hub = pool.subscriptionId;

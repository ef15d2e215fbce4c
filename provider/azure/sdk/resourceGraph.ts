import { z } from "zod";
import { CLOUDS, endpointOverride } from "../endpoint";
import { sameName } from "../ids";
import type { GraphRows, GraphScope, ResourceGraphPort } from "../resourceGraph";
import { credentialFor, type Target } from "./credential";
import { listOf, readBody } from "./replies";
import { resourceManagerAt } from "./resourceManager";
import { pathOf } from "./service";

export const RESOURCE_GRAPH = pathOf("/providers/Microsoft.ResourceGraph/resources", "2022-10-01");

const MOST_ROWS = 1000;

/** Signs in as the provider does, at the first call. */
export function connectResourceGraph(target: Target, env: NodeJS.ProcessEnv): ResourceGraphPort {
    const origin = endpointOverride(env)?.url ?? CLOUDS[target.cloud].resourceManager;
    const arm = resourceManagerAt(origin, target.cloud, credentialFor(target, env));
    return {
        async query(kind, scope, $skipToken, call) {
            const body = {
                subscriptions: scope.subscriptions,
                query: queryText(kind, scope),
                options: { $top: MOST_ROWS, $skipToken, resultFormat: "objectArray" },
            };
            const reply = await arm.send({ method: "POST", url: RESOURCE_GRAPH, body }, call);
            const page = readBody(reply, PAGE.extend({ data: z.array(QUERIES[kind].row) }));
            const truncated = !page.$skipToken && String(page.resultTruncated).toLowerCase() === "true";
            return { rows: page.data, total: page.totalRecords, skipToken: page.$skipToken, truncated };
        },
    };
}

/** Pages are cut by position, so only an order by a unique column keeps a row from being skipped. */
function queryText(kind: keyof GraphRows, { locations }: GraphScope): string {
    const { table, type, columns } = QUERIES[kind];
    // Kusto reads a double-quoted literal as JSON does.
    const regions = locations.map((location) => JSON.stringify(location));
    return [
        table,
        `where type =~ "${type}"`,
        ...(regions.length > 0 && kind !== "subscriptions" ? [`where location in~ (${regions.join(", ")})`] : []),
        `project ${["id", ...columns].join(", ")}`,
        "order by id asc",
    ].join(" | ");
}

const TEXT = z
    .string()
    .nullish()
    .transform((text) => text || undefined);

/** Whether a setting is there and not switched off. */
const SET = z.unknown().optional().transform(Boolean);

const SPOT = TEXT.transform((priority) => /^(spot|low)$/i.test(priority ?? ""));

const COUNT = z
    .number()
    .nullish()
    .transform((count) => count ?? 0);

const PAGE = z.object({
    totalRecords: z.number(),
    resultTruncated: z.union([z.string(), z.boolean()]),
    $skipToken: TEXT,
});

const MACHINE_COLUMNS = [
    "location",
    "zones",
    'nodePool = tags["aks-managed-poolName"]',
    "proximityPlacementGroup = properties.proximityPlacementGroup.id",
    "ultraDisk = properties.additionalCapabilities.ultraSSDEnabled",
];

const POWER_STATE = "powerState = properties.extended.instanceView.powerState.code";

const MACHINES = z.object({
    id: z.string(),
    location: z.string().transform((location) => location.toLowerCase()),
    zones: listOf(z.string()),
    sku: TEXT,
    nodePool: TEXT,
    groupId: TEXT,
    spot: SPOT,
    proximityPlacementGroup: SET,
    dedicatedHost: SET,
    ultraDisk: SET,
});

const VM = MACHINES.extend({ powerState: TEXT, scaleSetId: TEXT, availabilitySet: SET, hostGroup: SET }).transform(
    ({ hostGroup, ...vm }) => ({ ...vm, dedicatedHost: vm.dedicatedHost || hostGroup }),
);

const SCALE_SET = MACHINES.extend({
    flexible: TEXT.transform((mode) => sameName(mode, "Flexible")),
    capacity: COUNT,
    singlePlacementGroup: SET,
    instanceMix: SET,
    faultDomains: COUNT,
});

const POOL = z
    .object({
        name: z.string(),
        type: TEXT,
        capacityReservationGroupID: TEXT,
        scaleSetPriority: SPOT,
        proximityPlacementGroupID: SET,
        hostGroupID: SET,
        enableUltraSSD: SET,
    })
    .transform((pool) => ({
        name: pool.name,
        groupId: pool.capacityReservationGroupID,
        spot: pool.scaleSetPriority,
        availabilitySet: sameName(pool.type, "AvailabilitySet"),
        proximityPlacementGroup: pool.proximityPlacementGroupID,
        dedicatedHost: pool.hostGroupID,
        ultraDisk: pool.enableUltraSSD,
    }));

const CLUSTER = z.object({
    id: z.string(),
    nodeResourceGroup: TEXT.transform((name) => name ?? ""),
    systemAssignedIdentity: TEXT.transform((type) => sameName(type, "SystemAssigned")),
    pools: listOf(POOL),
});

interface Query<Row> {
    table: string;
    type: string;
    /** Beside `id`. A path that a resource lacks gives null. */
    columns: string[];
    row: z.ZodType<Row>;
}

const QUERIES: { [Kind in keyof GraphRows]: Query<GraphRows[Kind]> } = {
    subscriptions: {
        table: "ResourceContainers",
        type: "microsoft.resources/subscriptions",
        columns: ["name"],
        row: z.object({ id: z.string(), name: z.string() }),
    },
    groups: {
        table: "Resources",
        type: "microsoft.compute/capacityreservationgroups",
        columns: [],
        row: z.object({ id: z.string() }),
    },
    vms: {
        table: "Resources",
        type: "microsoft.compute/virtualmachines",
        columns: [
            ...MACHINE_COLUMNS,
            POWER_STATE,
            "sku = properties.hardwareProfile.vmSize",
            "groupId = properties.capacityReservation.capacityReservationGroup.id",
            "scaleSetId = properties.virtualMachineScaleSet.id",
            "spot = properties.priority",
            "availabilitySet = properties.availabilitySet.id",
            "dedicatedHost = properties.host.id",
            "hostGroup = properties.hostGroup.id",
        ],
        row: VM,
    },
    uniformMembers: {
        table: "ComputeResources",
        type: "microsoft.compute/virtualmachinescalesets/virtualmachines",
        columns: ["location", "zones", POWER_STATE, "sku = sku.name"],
        row: VM.transform((vm) => ({ ...vm, scaleSetId: vm.id.replace(/\/virtualMachines\/[^/]*$/i, "") })),
    },
    scaleSets: {
        table: "Resources",
        type: "microsoft.compute/virtualmachinescalesets",
        columns: [
            ...MACHINE_COLUMNS,
            "capacity = sku.capacity",
            "sku = sku.name",
            "groupId = properties.virtualMachineProfile.capacityReservation.capacityReservationGroup.id",
            "spot = properties.virtualMachineProfile.priority",
            "dedicatedHost = properties.hostGroup.id",
            "flexible = properties.orchestrationMode",
            "singlePlacementGroup = properties.singlePlacementGroup",
            "instanceMix = properties.skuProfile",
            "faultDomains = properties.platformFaultDomainCount",
        ],
        row: SCALE_SET,
    },
    clusters: {
        table: "Resources",
        type: "microsoft.containerservice/managedclusters",
        columns: [
            "nodeResourceGroup = properties.nodeResourceGroup",
            "systemAssignedIdentity = identity.type",
            "pools = properties.agentPoolProfiles",
        ],
        row: CLUSTER,
    },
};

import { cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { applyScenario, type Emulator } from "../../emulator";
import { buffer, OTHER_SKU, pinned, pool, SKU, subscriptions } from "../buffer/world";
import { type EngineStack, HUB } from "../engine/harness";
import { CONTACT } from "../quota/world";
import { logEntries, printed, SECRET, STACK_CONFIG, tableAt } from "./recording";

const HOUR = 3_600_000;

/** Long before any test run, so that a test that depends on today's date fails at once, and not months later. */
const STARTS_AT = Date.parse("2026-03-02T15:00:00Z");

const [teamA, teamB] = subscriptions(2);
const PLACED_SKU = "Standard_F8s_v2";
const RANKED_SKU = "Standard_L16as_v3";
const PINNED_SKU = "Standard_E16s_v5";

const START = {
    subscriptions: [{ id: teamB, zoneMaps: { eastus: { 1: "eastus-az3", 2: "eastus-az1", 3: "eastus-az2" } } }],
    quota: [{ subscriptionId: teamA, location: "eastus", name: PLACED_SKU, vcpus: 16 }],
};

const HAND_MADE = {
    id: `/subscriptions/${HUB}/resourceGroups/capacity/providers/Microsoft.Compute/capacityReservationGroups/by-hand`,
    ...{ location: "eastus", zones: ["3"], tags: { owner: "databases" } },
    reservations: [{ name: "first", sku: PINNED_SKU, zone: "3", capacity: 4 }],
};

const inZone = (zone: string, level: number) => [pinned(level, { sku: PINNED_SKU, zones: [zone] })];

const buffers = (placedLevel: number) => ({
    plain: buffer(inZone("1", 8), { allowDestroy: true }),
    adopted: buffer(inZone("3", 6), { allowDestroy: true, adopt: [HAND_MADE.id] }),
    shared: buffer(
        [
            { sku: SKU, desiredCount: 12, schedule: [{ from: "2099-11-20", until: "2099-12-01", desiredCount: 24 }] },
            {
                sku: OTHER_SKU,
                desiredCount: 3,
                bufferMode: "free-headroom",
                maxCount: 30,
                scaleDown: { floor: 3, after: "3d", reason: "Give back what has been idle for three days" },
            },
        ],
        { allowDestroy: true, sharedWith: { subscriptions: [teamA, teamB] }, tags: { team: "storage" } },
    ),
    ranked: buffer(
        [
            pinned(6, {
                ...{ sku: RANKED_SKU, fallbacks: [{ location: "eastus2" }], minFree: 1 },
                shares: { search: { guaranteed: 2, max: 4 } },
            }),
        ],
        { allowDestroy: true, sharedWith: { subscriptions: [teamA] }, teams: { search: { subscriptions: [teamA] } } },
    ),
    placed: buffer(
        [{ sku: PLACED_SKU, desiredCount: placedLevel, zoneStrategy: "regional", hourlyPrice: 0.3, maxCount: 12 }],
        {
            allowDestroy: true,
            placedIn: { subscriptions: [teamA, teamB] },
            quota: { autoRaise: true, maxVcpus: 200, supportCase: CONTACT },
        },
    ),
});

/** The buffer `guarded` has a secret argument and Pulumi's `protect`, and may not be destroyed. */
const program = (placedLevel: number) => `const declared = ${JSON.stringify(buffers(placedLevel), null, 1)};
for (const [name, args] of Object.entries(declared)) {
    const made = new CapacityBuffer(name, args);
    const { location, resourceGroupName, subscriptionId, rows, quotas, placements } = made;
    const { status, currentCount, shortfall, surplus } = made;
    exports[name] = { location, resourceGroupName, subscriptionId, rows, quotas, placements };
    Object.assign(exports[name], { status, currentCount, shortfall, surplus });
}
const tags = { costCentre: new pulumi.Config().requireSecret("costCentre") };
new CapacityBuffer("guarded", { ...${JSON.stringify(buffer(inZone("2", 3)))}, tags }, { protect: true });
`;

function groupsOf(azure: Emulator) {
    return azure.groups().map(({ id, location, zones, tags, consumers }) => ({
        ...{ id, location, zones, tags, consumers },
        reservations: azure
            .reservations({ groupId: id })
            .map(({ id, sku, zone, held, tags }) => ({ name: id.split("/").pop(), sku, zone, capacity: held, tags })),
    }));
}

async function entitiesIn(tableUrl: string) {
    const entities = [];
    for await (const entity of tableAt(tableUrl).listEntities()) {
        // The service sets these at each write.
        entities.push({ ...entity, etag: undefined, timestamp: undefined });
    }
    return entities;
}

/**
 * Leaves rows that are healthy, short, quota-blocked, in surplus and on a fallback, an open quota request and firing alerts.
 * @param tableUrl The store. Without it the store is a folder.
 */
export async function recordStack(stack: EngineStack, folder: string, tableUrl?: string) {
    const { azure } = stack;
    await mkdir(folder);
    stack.elapse(STARTS_AT - stack.now());
    stack.project.env.CAPACITY_BUFFER_STORE = tableUrl ?? join(folder, "store");
    azure.configure({ quotaDecisionMs: 20 * HOUR });
    applyScenario(azure, { ...START, groups: [HAND_MADE] });
    azure.capacity.set(pool(1), 1);
    [5, 2, 1].forEach((free, index) => azure.capacity.set(pool(index + 1, PINNED_SKU), free));
    azure.capacity.set(pool(1, RANKED_SKU), 2);
    for (const zone of [1, 2, 3])
        azure.capacity.set({ location: "eastus2", sku: RANKED_SKU, zone: `eastus2-az${zone}` }, zone === 1 ? 1 : 0);

    await stack.pulumi("config", "set", "--secret", "costCentre", SECRET);
    await stack.program(program(5));
    await stack.up();
    const groupId = azure.reservations({ sku: OTHER_SKU })[0].groupId;
    const vms = [{ groupId, subscriptionId: teamB, sku: OTHER_SKU, zone: "1", count: 1 }];
    applyScenario(azure, { vms });
    await stack.program(program(4));
    await stack.up();
    for (let tick = 0; tick < 2; tick++) {
        stack.elapse(7 * HOUR);
        await printed(stack, "tick");
    }

    const state = JSON.parse((await stack.pulumi("stack", "export")).stdout);
    // The engine's note of where the package happened to be installed.
    for (const resource of state.deployment.resources) {
        delete resource.sourcePosition;
        delete resource.stackTrace;
    }
    const until = new Date(stack.now()).toISOString();
    const files = {
        "stack.json": state,
        "shown.json": {
            status: await stack.status(),
            log: await logEntries(stack),
            report: { until, csv: (await printed(stack, "report", "--csv", "--out=-", "--until", until)).split("\n") },
        },
        "azure.json": {
            now: stack.now(),
            scenario: { ...START, groups: groupsOf(azure), vms },
            quotaRequests: azure.quotaService.requests(),
        },
        ...(tableUrl && { "table.json": await entitiesIn(tableUrl) }),
    };
    for (const [name, content] of Object.entries(files))
        await writeFile(join(folder, name), JSON.stringify(content, null, 1) + "\n");
    await writeFile(join(folder, "program.txt"), program(4));
    await cp(join(stack.project.folder, STACK_CONFIG), join(folder, STACK_CONFIG));
}

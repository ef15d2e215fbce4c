import assert from "node:assert/strict";
import type { Assignment } from "../../emulator";
import { requiredFor } from "../../emulator/gate/requiredActions";
import { HOUR } from "../../provider/runtime/clock";
import { buffer, HUB, pinned, pool, SKU, subscription, world } from "../buffer/world";
import { CONTACT } from "../quota/world";
import { deployAccess, without } from "./roles";

const TEAM = subscription(1);
const SHARED = { sharedWith: { managementGroups: ["platform"] } };

/** No call in the emulator needs these. docs/guides/permissions.md gives the source of each. */
const NEEDED_BY_SOURCE = ["Microsoft.Management/managementGroups/read", "Microsoft.Resources/subscriptions/read"];
/** tests/access/doctor.test.ts takes each of these away. */
const FOR_DOCTOR = ["Microsoft.Authorization/permissions/read", "Microsoft.Resources/subscriptions/providers/read"];

function estate(assignments?: Assignment[]) {
    const it = world({ operationMs: 1000 });
    it.azure.managementGroups.set("platform", { subscriptions: [HUB], groups: ["teams"] });
    it.azure.managementGroups.set("teams", { subscriptions: [TEAM] });
    it.azure.roles.set(assignments);
    return { ...it, denied: () => it.azure.calls.all().filter(({ status }) => status === 403) };
}

/** Preview, a partial fill with its repair, a top-up, a refresh, a release and a destroy. */
async function wholeLife({ azure, stack, tickFor }: ReturnType<typeof estate>) {
    azure.capacity.set(pool(), 3);
    await stack.preview(buffer([pinned(8)], SHARED));
    await stack.up(buffer([pinned(8)], SHARED));
    assert.equal(azure.held(), 3);
    assert.deepEqual(azure.groups()[0].consumers, [TEAM]);
    azure.capacity.add(pool(), 5);
    await tickFor(HOUR);
    assert.equal(azure.held(), 8);
    await stack.refresh();
    await stack.up(buffer([pinned(2, { scaleDown: { floor: 2, reason: "over" } })], { ...SHARED, allowDestroy: true }));
    assert.equal(azure.held(), 2);
    await stack.destroy();
    assert.deepEqual(azure.groups(), []);
}

describe("the roles that BufferAccess makes, on the emulator", () => {
    let operator: Assignment[];
    let reader: Assignment[];
    before(async () => {
        const access = await deployAccess({ scope: { managementGroup: "platform" }, preview: true });
        operator = access.heldBy("access-autopilot");
        reader = access.heldBy("access-preview");
    });

    it("carry a shared buffer through its whole life with no call denied", async () => {
        const azure = estate(operator);
        await wholeLife(azure);
        assert.deepEqual(azure.denied(), []);
    });

    it("hold no action that this life does without", async () => {
        const spare = [];
        for (const action of operator[0].actions) {
            const azure = estate(without(operator, action));
            await wholeLife(azure).catch(() => undefined);
            if (azure.denied().length === 0) spare.push(action);
        }
        assert.deepEqual(
            spare.filter((action) => !FOR_DOCTOR.includes(action)),
            NEEDED_BY_SOURCE,
        );
    });

    it("raise quota and open a support case on request, with each added action and none to spare", async () => {
        const access = await deployAccess({ scope: { managementGroup: "platform" }, quota: true, support: true });
        const full = access.heldBy("access-autopilot");
        const escalate = async (assignments: Assignment[]) => {
            const { azure, stack, tickFor, denied } = estate(assignments);
            azure.configure({ quotaOutcome: "denied" });
            azure.subscription(HUB).setQuota("eastus", SKU, 8);
            await stack.up(buffer([pinned(4)], { quota: { autoRaise: true, maxVcpus: 100, supportCase: CONTACT } }));
            await tickFor(3 * HOUR);
            return { cases: azure.quotaService.cases().length, denied: denied().length };
        };
        assert.deepEqual(await escalate(full), { cases: 1, denied: 0 });
        const added = full[0].actions.filter((action) => !operator[0].actions.includes(action));
        assert.equal(added.length, 5);
        for (const action of added) assert.notEqual((await escalate(without(full, action))).denied, 0, action);
    });

    it("serve a buffer that is placed in each of some subscriptions", async () => {
        const access = await deployAccess({ scope: { subscriptions: [HUB, TEAM] } });
        const { azure, stack, denied } = estate(access.heldBy("access-autopilot"));
        await stack.up(buffer([pinned(2)], { placedIn: { subscriptions: [HUB, TEAM] } }));
        assert.equal(azure.held(), 4);
        assert.deepEqual(denied(), []);
    });

    it("let the reader preview a new buffer, and preview and refresh a deployed one", async () => {
        const { azure, stack, denied, printed } = estate(reader);
        await stack.preview(buffer([pinned(4)], SHARED));
        azure.roles.set(operator);
        await stack.up(buffer([pinned(4)], SHARED));
        azure.roles.set(reader);
        assert.equal((await stack.preview(buffer([pinned(6)], SHARED))).changes, true);
        await stack.refresh();
        assert.equal(stack.state.status, "healthy");
        assert.deepEqual(denied(), [], printed.join("\n"));
    });

    it("let a consumer look its placement up, given the zone numbers of its own subscription", async () => {
        const resourceGroupId = `/subscriptions/${HUB}/resourceGroups/capacity`;
        const consumers = { team: { principalId: "team", resourceGroupId } };
        const access = await deployAccess({ scope: { managementGroup: "platform" }, consumers });
        const { azure, stack } = estate();
        await stack.up(buffer([pinned(4)], SHARED));
        const atHome = {
            scope: `/subscriptions/${TEAM}`,
            actions: ["Microsoft.Resources/subscriptions/locations/read"],
        };
        azure.roles.set([...access.heldBy("team"), atHome]);
        const query = { hub: HUB, resourceGroupName: "capacity", buffer: "storage", sku: SKU, subscriptionId: TEAM };
        assert.deepEqual(await stack.getPlacement(query), {
            ...stack.placements[TEAM].sizes[SKU],
            held: { 1: 4 },
            free: { 1: 4 },
        });
    });

    it("do not let the reader buy", async () => {
        const { azure, stack } = estate(operator);
        await stack.up(buffer([pinned(4)]));
        azure.roles.set(reader);
        await stack.up(buffer([pinned(6)])).catch(() => undefined);
        assert.equal(azure.held(), 4);
        assert.match(JSON.stringify(stack.state), /lacks Microsoft.Compute\/capacityReservationGroups\/write/);
    });
});

describe("roles in the emulator", () => {
    const call = { signal: new AbortController().signal };
    const resourceGroup = `/subscriptions/${HUB}/resourceGroups/capacity`;

    it("know the action of every call on the ports, and fail on a call that they do not know", () => {
        const { azure } = estate();
        for (const kind of Object.keys({ ...azure.port(), ...azure.inspection() })) requiredFor({ kind, id: "" });
        assert.throws(() => requiredFor({ kind: "newCall", id: "" }), /No action is listed for newCall/);
    });

    it("take wildcards in any letter case, and let notActions narrow only their own role", async () => {
        const narrowed = { scope: `/subscriptions/${HUB}`, actions: ["*/READ"], notActions: ["microsoft.compute/*"] };
        const { azure } = estate([narrowed]);
        await azure.port().listLocations(HUB, call);
        await assert.rejects(azure.port().listSkus(HUB, "eastus", call), { code: "AuthorizationFailed" });
        azure.roles.add({ scope: `/subscriptions/${HUB}`, actions: ["Microsoft.Compute/skus/read"] });
        await azure.port().listSkus(HUB, "eastus", call);
    });

    it("reach down from a scope, and neither up nor sideways", async () => {
        const { azure } = estate([
            { scope: resourceGroup, actions: ["*"] },
            { scope: "/providers/Microsoft.Management/managementGroups/teams", actions: ["*"] },
        ]);
        const port = azure.port();
        await port.listLocations(TEAM, call);
        await port.putResourceGroup(resourceGroup, { location: "eastus", tags: {} }, call);
        await assert.rejects(port.getResourceGroup(`${resourceGroup}2`, call), { status: 403 });
        await assert.rejects(port.listLocations(HUB, call), { status: 403 });
        await assert.rejects(port.listMembers("platform", call), { status: 403 });
    });
});

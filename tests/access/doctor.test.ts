import assert from "node:assert/strict";
import { examine } from "../../operations/doctor/examine";
import { doctorText } from "../../cli/commands/doctor";
import type { Assignment } from "../../emulator";
import { Gateway } from "../../provider/azure/gateway";
import { HOUR } from "../../provider/runtime/clock";
import { validate } from "../../provider/declaration/declaration";
import { snapshotOf } from "../../provider/state/snapshot";
import { buffer, HUB, OTHER_SKU, pinned, SKU, subscription, subscriptions, world } from "../buffer/world";
import { CONTACT } from "../quota/world";
import { deployAccess, without } from "./roles";

const TEAM = subscription(1);
const SHARED = { sharedWith: { managementGroups: ["platform"] } };
const at = (id: string) => `/subscriptions/${id}`;

function clinic(assignments?: Assignment[]) {
    const { azure, clock, stack } = world();
    azure.managementGroups.set("platform", { subscriptions: [HUB, TEAM] });
    azure.roles.set(assignments);
    /** Also checks that nothing was written. */
    async function doctor(args: object, readOnly = false) {
        const validated = validate(args);
        assert.ok("declaration" in validated, JSON.stringify(validated));
        const declaration = { subscriptionId: HUB, cloud: "public" as const, ...validated.declaration };
        const gateway = new Gateway(azure.port(), clock, new AbortController().signal, clock.now() + HOUR);
        azure.calls.clear();
        const toCheck = {
            declaration,
            rows: stack.stored ? snapshotOf({ urn: "urn", state: stack.state }).rows : [],
            readOnly,
        };
        const result = await clock.run(
            examine(toCheck, { azure: gateway, inspection: azure.inspection(), now: clock.now() }),
        );
        assert.deepEqual(azure.calls.writes(), []);
        return { ...result, text: doctorText({ stack: "dev", ok: false, buffers: [{ name: "storage", ...result }] }) };
    }
    return { azure, stack, doctor };
}

describe("doctor", () => {
    let operator: Assignment[];
    let reader: Assignment[];
    before(async () => {
        const access = await deployAccess({ scope: { managementGroup: "platform" }, preview: true, listVms: true });
        operator = access.heldBy("access-autopilot");
        reader = access.heldBy("access-preview");
    });

    it("finds nothing under the role that BufferAccess makes, before a first deployment and after", async () => {
        const { stack, doctor } = clinic(operator);
        assert.deepEqual((await doctor(buffer([pinned(4)], SHARED))).findings, []);
        await stack.up(buffer([pinned(4)], SHARED));
        const { findings, passed } = await doctor(buffer([pinned(4)], SHARED));
        assert.deepEqual(findings, []);
        assert.deepEqual(passed, ["sign-in", "subscriptions", "permissions", "registration", "sizes", "quota", "vms"]);
    });

    it("names a team's management group that the role does not reach", async () => {
        const { azure, doctor } = clinic(operator);
        azure.managementGroups.set("elsewhere", {});
        const teams = { web: { managementGroups: ["elsewhere"] } };
        const { text } = await doctor(buffer([pinned(4)], { ...SHARED, teams }));
        assert.match(text, /descendants\/read[^]*elsewhere/);
    });

    it("names each right that is taken away, and no other", async () => {
        // No call of a buffer needs these two.
        for (const action of operator[0].actions.filter(
            (name) => !/(managementGroups|subscriptions)\/read$/.test(name),
        )) {
            const { findings, text } = await clinic(without(operator, action)).doctor(buffer([pinned(4)], SHARED));
            assert.ok(text.includes(/virtualMachine/.test(action) ? "listVms" : action), `${action}\n${text}`);
            assert.deepEqual(
                findings.filter((found) => found.action && found.action !== action),
                [],
            );
        }
    });

    it("asks of a consumer only what sharing needs there", async () => {
        const { findings } = await clinic([
            { scope: at(HUB), actions: ["*"] },
            { scope: at(TEAM), actions: ["*/read"] },
        ]).doctor(buffer([pinned(4)], { sharedWith: { subscriptions: [TEAM] } }));
        assert.deepEqual(
            findings.map(({ action, where }) => [action, where]),
            [["Microsoft.Compute/capacityReservationGroups/share/action", [at(TEAM)]]],
        );
    });

    it("counts a grant on a resource group that exists, and does not ask to create it", async () => {
        const { azure, stack, doctor } = clinic();
        await stack.up(buffer([pinned(1)]));
        azure.roles.set([
            { scope: at(HUB), actions: ["*/read"] },
            { scope: `${at(HUB)}/resourceGroups/CAPACITY`, actions: ["Microsoft.Compute/*"] },
        ]);
        assert.deepEqual((await doctor(buffer([pinned(1)]))).findings, []);
    });

    it("passes the reader only when asked about previews", async () => {
        const { doctor } = clinic(reader);
        assert.deepEqual((await doctor(buffer([pinned(4)], SHARED), true)).findings, []);
        assert.match((await doctor(buffer([pinned(4)], SHARED))).text, /Grant \S+capacityReservations\/write/);
    });

    it("lists all that is needed for an identity with no role, and calls nothing ok", async () => {
        const { text, passed } = await clinic([]).doctor(buffer([pinned(4)]));
        assert.match(text, /probably has no role here.*skus\/read.*capacityReservations\/write/);
        assert.deepEqual(passed, []);
    });

    it("names a deny assignment, and does not ask for a grant", async () => {
        const { azure, doctor } = clinic();
        const [code, message] = ["DenyAssignmentAuthorizationFailed", "Denied by the deny assignment 'stack-1'."];
        azure.faults.add({ kind: "listLocations", effect: "error", status: 403, code, message });
        assert.match((await doctor(buffer([pinned(1)]))).text, /^(?![^]*Grant )[^]*stack-1.*No grant overrides/);
    });

    it("reports a failed sign-in once for many subscriptions", async () => {
        const { azure, doctor } = clinic();
        azure.faults.add({ effect: "error", status: 401, code: "SignInFailed", message: "Signed out", times: 1e6 });
        const { findings, passed } = await doctor(
            buffer([pinned(1)], { placedIn: { subscriptions: subscriptions(50) } }),
        );
        assert.deepEqual([findings.map(({ check }) => check), passed], [["sign-in"], []]);
        assert.match(findings[0].message, /az login/);
    });

    it("gives the command that registers a provider", async () => {
        const { azure, doctor } = clinic();
        azure.subscription(HUB).state = "unregistered";
        assert.match(
            (await doctor(buffer([pinned(4)]))).text,
            /problem +registration: .*az provider register .*Microsoft.Compute/,
        );
    });

    it("names a misspelt region or size, and a zone that is closed", async () => {
        const { azure, doctor } = clinic();
        azure.subscription(HUB).restrict("eastus", SKU, ["1"]);
        assert.match((await doctor(buffer([pinned(1)], { location: "eastuss" }))).text, /Did you mean "eastus"/);
        const { text } = await doctor(buffer([pinned(1), { sku: "Standard_D4s_v55", desiredCount: 1 }]));
        assert.match(text, /Did you mean "Standard_D4s_v5"/);
        assert.match(text, /Standard_L8as_v3 is not offered in zone 1 of eastus/);
        assert.deepEqual((await doctor(buffer([{ sku: SKU, desiredCount: 2 }]))).findings, []);
    });

    it("gives the quota that would do, over all of a family's sizes, and does not count what is held twice", async () => {
        const { azure, stack, doctor } = clinic();
        azure.subscription(HUB).setQuota("eastus", SKU, 32).setQuota("eastus", "cores", 60);
        await stack.up(buffer([pinned(4)]));
        assert.deepEqual((await doctor(buffer([pinned(4)]))).findings, []);
        const { text } = await doctor(buffer([pinned(6), { sku: "Standard_L16as_v3", desiredCount: 1 }]));
        assert.match(
            text,
            /standardLASv3Family quota in eastus is 32 vCPUs, with 32 in use and 32 still to buy. Raise it to 64/,
        );
        assert.match(text, /regional quota in eastus is 60 .* Raise it to 64/);
    });

    it("counts a peak that is scheduled, and not what is held in a zone that is left", async () => {
        const { azure, stack, doctor } = clinic();
        azure.subscription(HUB).setQuota("eastus", SKU, 32);
        await stack.up(buffer([pinned(4)]));
        const peak = (year) => ({ schedule: [{ from: `${year}-01-01`, until: `${year}-02-01`, desiredCount: 40 }] });
        assert.match((await doctor(buffer([pinned(4, peak(2099))]))).text, /warning.*288 still to buy at the peak/);
        assert.deepEqual((await doctor(buffer([pinned(4, peak(2020))]))).findings, []);
        assert.match((await doctor(buffer([pinned(4, { zones: ["2"], maxCount: 8 })]))).text, /32 still to buy\./);
    });

    it("counts what an adopted group holds, before and after the adoption", async () => {
        const { azure, stack, doctor } = clinic();
        const id = `${at(HUB)}/resourceGroups/old/providers/Microsoft.Compute/capacityReservationGroups/g`;
        azure.outside.createGroup(id, { location: "eastus", zones: ["1"] });
        azure.outside.createReservation(`${id}/capacityReservations/r`, { sku: SKU, zone: "1", capacity: 4 });
        azure.subscription(HUB).setQuota("eastus", SKU, 32);
        assert.deepEqual((await doctor(buffer([pinned(4)], { adopt: [id] }))).findings, []);
        await stack.up(buffer([pinned(4)], { adopt: [id] }));
        assert.match((await doctor(buffer([pinned(5)], { adopt: [id] }))).text, /8 still to buy/);
    });

    it("asks for the quota and support rights and providers only where the buffer uses them", async () => {
        const { azure, doctor } = clinic(operator);
        azure.subscription(HUB).setQuota("eastus", SKU, 8).unregistered = ["Microsoft.Quota"];
        const quota = { autoRaise: true, maxVcpus: 100, supportCase: CONTACT };
        const { text, findings } = await doctor(buffer([pinned(4)], { quota }));
        assert.deepEqual(findings.flatMap(({ action }) => action?.replace("Microsoft.", "") ?? []).sort(), [
            "Quota/quotaRequests/read",
            "Quota/quotas/write",
            "Support/operationsstatus/read",
            "Support/supportTickets/read",
            "Support/supportTickets/write",
        ]);
        assert.match(text, /Microsoft.Quota is NotRegistered/);
        assert.match(text, /warning +quota: .* quota.autoRaise will ask for more/);
        assert.deepEqual((await doctor(buffer([pinned(1)], { quota: { ...quota, autoRaise: false } }))).findings, []);
    });

    it("lists the running VMs of a declared size that name no group, in consumers too", async () => {
        const { azure, stack, doctor } = clinic();
        await stack.up(buffer([pinned(4)], SHARED));
        const vm = { subscriptionId: TEAM, location: "eastus", sku: SKU, zone: "1" };
        const loose = azure.vms.deploy({ ...vm, count: 12 });
        azure.vms.deploy({ ...vm, groupId: azure.groups()[0].id });
        azure.vms.deploy({ ...vm, sku: OTHER_SKU });
        azure.vms.deploy({ ...vm, location: "westeurope" });
        azure.vms.deallocate(azure.vms.deploy(vm));
        azure.vms.deploy({ ...vm, features: ["availabilitySet"] });
        const { findings, text } = await doctor(buffer([pinned(4)], SHARED));
        assert.deepEqual(
            findings.map(({ severity, where }) => [severity, where]),
            [["warning", loose.toSorted()]],
        );
        assert.match(text, /and 2 more, which --json lists/);
    });

    it("does not call a check ok whose read failed, and keeps Azure's text from steering the terminal", async () => {
        const { azure, doctor } = clinic();
        azure.faults.add({ kind: "listUsages", effect: "error", status: 500, message: "\u001b[2JOops", times: 99 });
        const { passed, text } = await doctor(buffer([pinned(4)]));
        assert.ok(!passed.includes("quota") && passed.includes("sizes"));
        assert.match(text, /unchecked +quota: Not checked. Oops/);
    });
});

describe("doctor, on fallbacks", () => {
    const [BIG, FAR] = ["Standard_L16as_v3", "eastus2"];
    const backed = (...fallbacks: object[]) => buffer([{ sku: SKU, desiredCount: 6, fallbacks }]);
    const brief = ({ findings }) =>
        findings.map(({ severity, check, message }) => `${severity} ${check}: ${message}`).join("\n");

    for (const [fallback, expected] of [
        [{ location: FAR }, /^$/],
        [{ location: "eastus9" }, /^problem sizes: .* in eastus9 is in none of the subscription's regions/],
        [{ sku: "Standard_L16as_v9" }, /^problem sizes: .*Did you mean "Standard_L16as_v3"/],
        [{ sku: "Standard_ND96asr_v4" }, /^problem sizes: .*not reservable/],
    ] as const) {
        it(`judges ${JSON.stringify(fallback)}`, async () =>
            assert.match(brief(await clinic().doctor(backed(fallback))), expected));
    }

    it("only warns of a closed choice while another is open", async () => {
        const { azure, doctor } = clinic();
        azure.subscription(HUB).restrict("eastus", SKU).restrict(FAR, SKU);
        const severities = async (args) => (await doctor(args)).findings.map(({ severity }) => severity);
        assert.deepEqual(await severities(backed({ location: FAR }, { sku: BIG })), ["warning", "warning"]);
        assert.deepEqual(await severities(backed({ location: FAR })), ["problem", "warning"]);
    });

    it("weighs the need against the quota of the fallback's region, and counts what fallbacks hold", async () => {
        const { azure, stack, doctor } = clinic();
        azure.subscription(HUB).setQuota(FAR, BIG, 32);
        const args = backed({ sku: BIG }, { sku: BIG, location: FAR });
        assert.match(
            brief(await doctor(args)),
            /^warning quota: .* in eastus2 is 32 vCPUs, with 0 in use and 48 still to buy if the fallback .* Raise it to 48\.$/,
        );
        azure.capacity.set({ location: "eastus", sku: SKU }, 0);
        await stack.up(args);
        assert.deepEqual([stack.state.onFallback, brief(await doctor(args))], [6, ""]);
    });

    it("finds VMs that could use a fallback in its region", async () => {
        const { azure, doctor } = clinic();
        azure.vms.deploy({ subscriptionId: HUB, location: FAR, sku: BIG, zone: "1" });
        assert.equal(brief(await doctor(backed({ sku: BIG }))), "");
        assert.match(
            brief(await doctor(backed({ sku: BIG, location: FAR }))),
            /^warning vms: These run as Standard_L16as_v3/,
        );
    });
});

describe("doctor, on consumers' quota", () => {
    const OTHER = subscription(2);
    const pool = (size: object) => buffer([size], { sharedWith: { subscriptions: [TEAM, OTHER] } });
    const brief = ({ findings }) => findings.map(({ severity, check, where }) => [severity, check, where]);

    it("names those that cannot start one VM, by the quota that stops them, and counts what they use", async () => {
        const { azure, doctor } = clinic();
        azure.subscription(TEAM).setQuota("eastus", SKU, 7);
        const { text, ...result } = await doctor(pool(pinned(4)));
        assert.deepEqual(brief(result), [["warning", "quota", [at(TEAM)]]]);
        assert.match(text, /cannot start another Standard_L8as_v3.* standardLASv3Family quota in eastus .* 8 vCPUs/);

        azure.subscription(TEAM).setQuota("eastus", SKU, 32).setQuota("eastus", "cores", 8);
        assert.deepEqual(brief(await doctor(pool(pinned(4)))), []);
        azure.vms.deploy({ subscriptionId: TEAM, location: "eastus", sku: OTHER_SKU });
        assert.match((await doctor(pool(pinned(4)))).text, /cannot start another .* regional quota/);
    });

    it("asks no single consumer for the whole pool, but all of them for what is unused", async () => {
        const { azure, stack, doctor } = clinic();
        for (const id of [TEAM, OTHER]) azure.subscription(id).setQuota("eastus", SKU, 23);
        await stack.up(pool(pinned(4)));
        assert.deepEqual(brief(await doctor(pool(pinned(4)))), []);
        assert.match((await doctor(pool(pinned(5)))).text, /for 4 more Standard_L8as_v3 in eastus, .* keep 5 unused/);

        azure.vms.deploy({ subscriptionId: TEAM, groupId: azure.groups()[0].id, sku: SKU, zone: "1" });
        await stack.refresh();
        assert.deepEqual(brief(await doctor(pool(pinned(4)))), []);
        const headroom = pinned(4, { bufferMode: "free-headroom", maxCount: 9 });
        assert.match((await doctor(pool(headroom))).text, /for 3 more .* keep 4 unused/);
    });

    it("asks a team's subscriptions for the rest of its guarantee", async () => {
        const { azure, stack, doctor } = clinic();
        azure.managementGroups.set("payments", { subscriptions: [TEAM] });
        azure.subscription(TEAM).setQuota("eastus", SKU, 16);
        const args = (guaranteed) => ({
            ...pool(pinned(4, { shares: { payments: { guaranteed } } })),
            teams: { payments: { managementGroups: ["payments"] } },
        });
        await stack.up(args(2));
        azure.vms.deploy({ subscriptionId: TEAM, groupId: azure.groups()[0].id, sku: SKU, zone: "1" });
        await stack.refresh();
        assert.deepEqual(brief(await doctor(args(2))), []);
        const result = await doctor(args(4));
        assert.deepEqual(brief(result), [["warning", "quota", [at(TEAM)]]]);
        assert.match(result.text, /team payments have quota for 1 more .* 3 of its guarantee .* 16 more vCPUs/);
    });

    it("looks in a fallback's region", async () => {
        const { azure, doctor } = clinic();
        azure.subscription(OTHER).setQuota("eastus2", SKU, 0);
        const result = await doctor(pool(pinned(4, { fallbacks: [{ location: "eastus2" }] })));
        assert.deepEqual(brief(result), [["warning", "quota", [at(OTHER)]]]);
        assert.match(result.text, /another Standard_L8as_v3, a fallback: .* in eastus2/);
    });

    it("does not take a quota that it cannot read for none", async () => {
        const { azure, doctor } = clinic();
        azure.subscription(TEAM).setQuota("eastus", SKU, 8);
        azure.faults.add({ kind: "listUsages", id: OTHER, effect: "error", status: 500, times: 99 });
        assert.deepEqual(brief(await doctor(pool(pinned(4)))), [["unchecked", "quota", [at(OTHER)]]]);
    });
});

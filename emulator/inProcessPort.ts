import { nameOf, parseId, subscriptionOf } from "../provider/azure/ids";
import type { Accepted, AzurePort, Call, OperationStatus, Tags } from "../provider/azure/port";
import { withoutUndefined } from "../provider/json";
import { Arm, operationPath } from "./arm";
import type { Gate } from "./gate/gate";
import type { OperationRecord } from "./model/operations";
import { describeGroup, describeReservation } from "./model/reads";
import * as quota from "./quotaCalls";

/** The emulator's port for code in the same process: no HTTP and no JSON, and every answer is a copy. */
export function inProcessPort(gate: Gate): AzurePort {
    const { model } = gate;
    const arm = (call: Call): Arm => new Arm(gate, call);

    /** A request for each page, so the list can change between two of them. */
    async function allPages<Item>(list: () => Promise<Item[]>): Promise<Item[]> {
        const items: Item[] = [];
        for (;;) {
            const all = await list();
            items.push(...all.slice(items.length, items.length + model.switches.pageSize));
            if (items.length >= all.length) return items;
        }
    }

    return {
        listSubscriptions: (call) => allPages(() => arm(call).listSubscriptions()),
        listLocations: (subscriptionId, call) => arm(call).listLocations(subscriptionId),
        listSkus: async (subscriptionId, location, call) =>
            (await allPages(() => arm(call).listSkus(subscriptionId, location))).map(([, sku]) => sku),
        listUsages: (subscriptionId, location, call) => allPages(() => arm(call).listUsages(subscriptionId, location)),
        listMembers: async (managementGroup, call) =>
            (await allPages(() => arm(call).listMembers(managementGroup)))
                .filter(({ kind }) => kind === "subscription")
                .map(({ name }) => name),
        listPrices: (location, sku, call) => arm(call).listPrices(location, sku),
        getEvictionRate: (location, sku, call) => arm(call).getEvictionRate(location, sku),

        getResourceGroup: async (id, call) => void (await arm(call).getResourceGroup(id)),
        putResourceGroup: async (id, body, call) => void (await arm(call).putResourceGroup(id, body)),

        async listGroups(scope, call) {
            const groups = await allPages(() =>
                parseId(scope)
                    ? arm(call).listGroups(scope)
                    : arm(call).listGroupsOfSubscription(subscriptionOf(scope), "CreatedInSubscription"),
            );
            return groups.map((seen) => describeGroup(model, seen, false));
        },
        getGroup: async (id, call) => describeGroup(model, await arm(call).getGroup(id), true),
        putGroup: (id, body, call) => arm(call).putGroup(id, body).then(accepted),
        patchGroup: (id, body, call) => arm(call).patchGroup(id, body).then(accepted),
        deleteGroup: (id, call) => arm(call).deleteGroup(id).then(accepted),

        listReservations: async (id, call) =>
            (await allPages(() => arm(call).listReservations(id))).map((seen) =>
                describeReservation(model, seen, false),
            ),
        getReservation: async (id, call) => describeReservation(model, await arm(call).getReservation(id), true),
        putReservation: (id, body, call) => arm(call).putReservation(id, body).then(accepted),
        patchReservation: (id, body, call) => arm(call).patchReservation(id, body).then(accepted),
        deleteReservation: (id, call) => arm(call).deleteReservation(id).then(accepted),

        listQuotaRequests: async (subscriptionId, location, call) =>
            (await allPages(() => quota.listQuotaRequests(arm(call), subscriptionId, location))).map(
                ({ id, name, limit, state, code, submittedAt }) =>
                    withoutUndefined({ id, name: name.toUpperCase(), limit, state, submittedAt, code }),
            ),
        requestQuota: async (subscriptionId, ask, call) =>
            void (await quota.requestQuota(arm(call), subscriptionId, ask)),
        getSupportCase: (subscriptionId, name, call) =>
            quota.getSupportCase(arm(call), subscriptionId, name).then(({ number, open }) => ({ number, open })),
        putSupportCase: (subscriptionId, name, body, call) =>
            quota
                .putSupportCase(arm(call), subscriptionId, name, body)
                .then((path) => ({ operation: { url: `emulator:${path}`, kind: "async" } })),

        pollOperation: ({ url }, call) =>
            (url.includes("/Microsoft.Support/")
                ? quota.pollSupportCase(arm(call), subscriptionOf(url), nameOf(url))
                : arm(call).pollOperation(subscriptionOf(url), nameOf(url))
            ).then(statusOf),
    };
}

function accepted(written: { operation: OperationRecord; seen?: { state: { tags: Tags } } } | undefined): Accepted {
    if (!written) return {};
    const tags = written.seen && { ...written.seen.state.tags };
    return { operation: { url: `emulator:${operationPath(written.operation)}`, kind: "async" }, tags };
}

function statusOf({ status, error }: Pick<OperationRecord, "status" | "error">): OperationStatus {
    if (status === "InProgress") return { state: "running" };
    return error ? { state: "failed", error } : { state: "succeeded" };
}

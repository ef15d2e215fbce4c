import { resourceGroupId, parseId } from "../provider/azure/ids";
import type { InspectionPort } from "../provider/azure/inspection";
import type { Gate } from "./gate/gate";
import type { Channel } from "./gate/request";
import { regionName } from "./model/catalogue";
import type { Vms } from "./model/vms";

/** The reads that `doctor` makes, in process and over HTTP. Lists come in one page. */
export function inspectionOf(gate: Gate, vms: Vms): InspectionPort {
    const { model } = gate;
    const read = <T>(kind: string, id: string, channel: Channel, serve: () => T): Promise<T> =>
        gate.pass({ kind, access: "read", id }, {}, channel, serve);
    return {
        listPermissions: (scope, call) =>
            read("listPermissions", scope, call, () => {
                const parts = parseId(scope);
                if (parts)
                    model.inventory.resourceGroupOf(resourceGroupId(parts.subscriptionId, parts.resourceGroupName));
                return gate.roles.at(scope);
            }),
        getRegistration: (id, namespace, call) =>
            read("getRegistration", `/subscriptions/${id}`, call, () =>
                model.subscriptions.get(id).isRegistered(namespace) ? "Registered" : "NotRegistered",
            ),
        listVms: (id, location, call) =>
            read("listVms", `/subscriptions/${id}`, call, () =>
                vms.in(id).flatMap(({ location: where, running, ...vm }) => (where === regionName(location) ? vm : [])),
            ),
        listAllocatedVms: (id, call) =>
            read("listAllocatedVms", `/subscriptions/${id}`, call, () =>
                vms.in(id).flatMap((vm) => (vm.running ? vm.id : [])),
            ),
        listScaleSets: (id, location, call) =>
            read("listScaleSets", `/subscriptions/${id}`, call, () =>
                vms
                    .uniformSetsIn(id)
                    .flatMap(({ location: where, ...set }) => (where === regionName(location) ? set : [])),
            ),
    };
}

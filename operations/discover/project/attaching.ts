import { stringify } from "csv-stringify/sync";
import { sum } from "../../../provider/planning/apportion";
import { groupBy } from "../../../provider/planning/collections";
import { plainText } from "../../plainText";
import type { Attachment } from "../proposal";
import type { Workload } from "../workloads";

export interface Way {
    what: string;
    disruption: string;
    how: string;
}

const SET_GROUP = "`az vmss update --ids ID --capacity-reservation-group GROUP`";
const VM_GROUP = "`az vm update --ids ID --capacity-reservation-group GROUP`";
const NEW_POOL =
    "The cluster's identity needs rights on the group: see `guides/permissions.md` in the manual. Add a node pool with `az aks nodepool add --crg-id GROUP`, drain the old one and delete it.";

/** How each kind of running workload comes to name a group. */
const WAYS = {
    vm: {
        zonal: { what: "VMs in a zone", disruption: "None", how: `${VM_GROUP}. Azure labels this a preview.` },
        regional: { what: "VMs with no zone", disruption: "Restart", how: `Deallocate, run ${VM_GROUP}, and start.` },
    },
    set: {
        zonal: {
            what: "Scale sets in zones",
            disruption: "None",
            how: `${SET_GROUP}. Under a manual upgrade policy, then bring each instance to the new model.`,
        },
        regional: {
            what: "Scale sets with no zone",
            disruption: "Restart",
            how: `Deallocate the set, run ${SET_GROUP}, and start it.`,
        },
    },
    pool: {
        zonal: {
            what: "AKS pools in zones",
            disruption: "New node pool",
            how: `${NEW_POOL} Updating it in place is a preview, and drains and restarts every node.`,
        },
        regional: {
            what: "AKS pools with no zone",
            disruption: "New node pool",
            how: `${NEW_POOL} Updating it in place is a preview, and needs the pool at 0 nodes.`,
        },
    },
} satisfies Record<string, Record<"zonal" | "regional", Way>>;

function wayOf({ kind, zone }: Workload): Way {
    return WAYS[kind === "vm" ? "vm" : kind === "aks-pool" ? "pool" : "set"][zone ? "zonal" : "regional"];
}

/** The ways that these workloads need, each with its number of running VMs. */
export function waysOf(attachments: Attachment[]): (Way & { vms: number })[] {
    const byWay = groupBy(attachments, ({ workload }) => wayOf(workload));
    return Object.values(WAYS)
        .flatMap(({ zonal, regional }) => [zonal, regional])
        .map((way) => ({ ...way, vms: sum((byWay.get(way) ?? []).map(({ workload }) => workload.running)) }))
        .filter(({ vms }) => vms > 0);
}

export function attachmentsCsv(attachments: Attachment[]): string {
    const lines = attachments.map(({ workload, buffer, groupId, onIdle }) => {
        const { id, kind, sku, location, zone, running } = workload;
        return [plainText(id), kind, sku, location, zone, running, onIdle, wayOf(workload).disruption, buffer, groupId];
    });
    const columns = ["id", "kind", "sku", "location", "zone", "running", "onIdle", "disruption", "buffer", "groupId"];
    return stringify(lines, { columns, header: true, escape_formulas: true });
}

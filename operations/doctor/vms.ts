import { sameName } from "../../provider/azure/ids";
import type { Machines } from "../../provider/azure/inspection";
import { AzureError } from "../../provider/azure/port";
import { isRefusal, type Examination } from "./examination";

/** Finds running VMs of a declared size that name no group. Azure does not match them to a reservation by itself. */
export async function checkVms(
    exam: Examination,
    subscriptionId: string,
    location: string,
    choices: { sku: string }[],
): Promise<void> {
    const declared = (sku: string): string | undefined => choices.find((one) => sameName(one.sku, sku))?.sku;
    const answered = <T>(result: T[] | AzureError): T[] => {
        if (!(result instanceof AzureError)) return result;
        if (isRefusal(result)) {
            const message =
                "Not checked: the identity may not list VMs or scale sets. BufferAccess allows it with listVms.";
            exam.note({ check: "vms", severity: "unchecked", message }, `/subscriptions/${subscriptionId}`);
        } else {
            exam.recordUnchecked("vms", result, subscriptionId);
        }
        return [];
    };
    const isLoose = ({ sku, ineligible, groupId, count }: Machines): boolean =>
        count > 0 && !ineligible && !groupId && declared(sku) !== undefined;

    const sets = answered(await exam.inspect((port, call) => port.listScaleSets(subscriptionId, location, call)));
    const listed = await exam.inspect((port, call) => port.listVms(subscriptionId, location, call));
    const vms = answered(listed).filter(isLoose);
    const allocated =
        vms.length > 0 ? await exam.inspect((port, call) => port.listAllocatedVms(subscriptionId, call)) : [];
    const running = new Set(answered(allocated).map((id) => id.toLowerCase()));

    for (const { id, sku } of [...sets.filter(isLoose), ...vms.filter((vm) => running.has(vm.id.toLowerCase()))]) {
        const message =
            `These run as ${declared(sku)} and name no reservation group, so each is paid for ` +
            "beside a reserved place that it could fill. Attach them to their subscription's placement.";
        exam.note({ check: "vms", severity: "warning", message }, id);
    }
}

import { sameName } from "../provider/azure/ids";
import { AzureError, type NewSupportCase, type QuotaAsk } from "../provider/azure/port";
import type { Arm } from "./arm";
import type { ArmCall } from "./gate/request";
import { regionName } from "./model/catalogue";
import type { FiledCase, FiledRequest, Opening } from "./model/quotaService";

/** The calls of Microsoft.Quota and Microsoft.Support, one request each, as {@link Arm} has Compute's. */

export function quotaScope(subscriptionId: string, location: string): string {
    return `/subscriptions/${subscriptionId}/providers/Microsoft.Compute/locations/${location}/providers/Microsoft.Quota`;
}

function supportScope(subscriptionId: string): string {
    return `/subscriptions/${subscriptionId}/providers/Microsoft.Support`;
}

export function listQuotaRequests(arm: Arm, subscriptionId: string, location: string): Promise<FiledRequest[]> {
    const { clock, quotaService, switches } = arm.model;
    const id = quotaScope(subscriptionId, location);
    const isListed = (request: FiledRequest): boolean =>
        sameName(request.subscriptionId, subscriptionId) &&
        request.location === regionName(location) &&
        request.submittedAt + switches.quotaListLagMs <= clock.now();
    return arm.read("listQuotaRequests", id, {}, () => quotaService.requests().filter(isListed).reverse());
}

export function requestQuota(arm: Arm, subscriptionId: string, ask: QuotaAsk): Promise<FiledRequest> {
    const id = `${quotaScope(subscriptionId, ask.location)}/quotas/${ask.name}`;
    const call: ArmCall = { kind: "requestQuota", access: "write", id, body: { limit: ask.limit } };
    return arm.change(call, () => arm.model.quotaService.file(subscriptionId, ask));
}

export function getSupportCase(arm: Arm, subscriptionId: string, name: string): Promise<FiledCase> {
    const id = `${supportScope(subscriptionId)}/supportTickets/${name}`;
    return arm.read("getSupportCase", id, {}, () => {
        const found = arm.model.quotaService.findCase(subscriptionId, name);
        if (found) return found;
        throw new AzureError(404, "ResourceNotFound", `The support ticket '${name}' was not found.`);
    });
}

/** Gives the path that its operation is polled at. */
export function putSupportCase(arm: Arm, subscriptionId: string, name: string, body: NewSupportCase): Promise<string> {
    const scope = supportScope(subscriptionId);
    const id = `${scope}/supportTickets/${name}`;
    const call: ArmCall = { kind: "putSupportCase", access: "write", id, body: { limit: body.limit } };
    return arm.change(call, ({ failure }) => {
        return `${scope}/operationsStatus/${arm.model.quotaService.openCase(subscriptionId, name, body, failure)}`;
    });
}

export function pollSupportCase(arm: Arm, subscriptionId: string, name: string): Promise<Opening> {
    return arm.read("pollSupportCase", supportScope(subscriptionId), {}, () => {
        const opening = arm.model.quotaService.opening(Number(name));
        if (opening && !arm.model.switches.pollNotFound) return opening;
        throw new AzureError(404, "NotFound", `The operation '${name}' was not found.`);
    });
}

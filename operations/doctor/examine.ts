import pLimit from "p-limit";
import { RIGHTS } from "../../provider/azure/actions";
import { describeFinalFault } from "../../provider/azure/errors";
import type { Gateway } from "../../provider/azure/gateway";
import { sameName } from "../../provider/azure/ids";
import type { InspectionPort } from "../../provider/azure/inspection";
import { AzureError } from "../../provider/azure/port";
import type { Declaration } from "../../provider/declaration/declaration";
import { groupBy } from "../../provider/planning/collections";
import { declaredFallbacks, type Offered } from "../../provider/planning/offerings";
import type { RowSnapshot } from "../../provider/state/snapshot";
import { checkConsumerQuota } from "./consumerQuota";
import { CHECKS, Examination, isRefusal, type Check, type Finding } from "./examination";
import { checkRegistration, checkRights, recordMissing } from "./rights";
import { checkSizes } from "./sizes";
import { checkVms } from "./vms";
import { nearestRegion } from "./fallbacks";

export interface BufferToCheck {
    declaration: Declaration;
    /** As last deployed. Empty before a first deployment. */
    rows: RowSnapshot[];
    /** Check only the rights that a preview needs. */
    readOnly?: boolean;
}

export interface Diagnosis {
    /** The checks that were made everywhere and found nothing. */
    passed: Check[];
    findings: Finding[];
}

/** A limit, so that the size and VM lists of many subscriptions are not all in memory at once. */
const SUBSCRIPTIONS_AT_ONCE = 16;

/** Checks one buffer against Azure, with reads only. Azure's refusals are findings, not errors. */
export async function examine(
    { declaration, rows, readOnly = false }: BufferToCheck,
    { azure, inspection, now }: { azure: Gateway; inspection: InspectionPort; now: number },
): Promise<Diagnosis> {
    const exam = new Examination(declaration, rows, azure, inspection);
    const subscriptions = await subscriptionsOf(exam);
    const limit = pLimit(SUBSCRIPTIONS_AT_ONCE);
    const reached = await Promise.all(
        subscriptions.map((id) => limit(() => examineSubscription(exam, id, readOnly, now))),
    );
    if (declaration.sharedWith) {
        const consumers = subscriptions.filter((id, index) => reached[index] && id !== declaration.subscriptionId);
        await checkConsumerQuota(exam, consumers, limit, now);
    }
    const everywhere = reached.length > 0 && !exam.hasFound("subscriptions");
    const made = everywhere && reached.every(Boolean) ? CHECKS : [];
    return { passed: made.filter((check) => !exam.hasFound(check)), findings: exam.findings() };
}

async function subscriptionsOf(exam: Examination): Promise<string[]> {
    const { placedIn, sharedWith, subscriptionId, teams = {} } = exam.declaration;
    const served = placedIn ?? sharedWith;
    for (const name of new Set([served, ...Object.values(teams)].flatMap((set) => set?.managementGroups ?? []))) {
        const scope = `/providers/Microsoft.Management/managementGroups/${name}`;
        const members = await exam.azure.read((port, call) => port.listMembers(name, call));
        if (members instanceof AzureError) {
            if (isRefusal(members)) recordMissing(exam, RIGHTS.members[0]!, scope);
            recordUnreachable(exam, members, scope);
        } else exam.members.set(name, members);
    }
    const found = exam.subscriptionsIn(served);
    return [...(placedIn ? found : found.add(subscriptionId))];
}

/** False where the subscription could not be reached, so that nothing else was checked in it. */
async function examineSubscription(
    exam: Examination,
    subscriptionId: string,
    readOnly: boolean,
    now: number,
): Promise<boolean> {
    const { location: home, placedIn, sizes, subscriptionId: hub } = exam.declaration;
    const scope = `/subscriptions/${subscriptionId}`;
    const holds = Boolean(placedIn) || subscriptionId === hub;
    const locations = await exam.azure.read((port, call) => port.listLocations(subscriptionId, call));
    if (locations instanceof AzureError) {
        recordUnreachable(exam, locations, scope);
        if (isRefusal(locations)) await checkRights(exam, subscriptionId, holds, readOnly);
        return false;
    }
    await checkRights(exam, subscriptionId, holds, readOnly);

    const region = locations.find(({ name }) => sameName(name, home));
    if (!region) {
        const hint = nearestRegion(home, locations);
        const message = `"${home}" is not one of the subscription's regions. ${hint}`;
        exam.note({ check: "subscriptions", severity: "problem", message }, scope);
        return false;
    }
    if (holds) {
        await checkRegistration(exam, subscriptionId);
        await checkSizes(exam, { subscriptionId, shard: 0, zoneMap: region.zoneMap }, locations, now);
    }
    const choices = sizes.flatMap((size): Offered[] => [size, ...declaredFallbacks(home, size)]);
    for (const [location, there] of groupBy(choices, (choice) => choice.location ?? home)) {
        if (!locations.some(({ name }) => sameName(name, location))) continue;
        await checkVms(exam, subscriptionId, location, there);
    }
    return true;
}

function recordUnreachable(exam: Examination, error: AzureError, scope: string): void {
    if (error.status === 401)
        return exam.note({ check: "sign-in", severity: "problem", message: describeFinalFault(error) });
    // Without the scope, the same refusal in many subscriptions is one finding.
    const cause = describeFinalFault(error).replaceAll(
        scope,
        scope.startsWith("/subscriptions/") ? "the subscription" : "the management group",
    );
    const message = `These cannot be read, so their sizes, quota and VMs are not checked. ${cause}`;
    exam.note({ check: "subscriptions", severity: "problem", message }, scope);
}

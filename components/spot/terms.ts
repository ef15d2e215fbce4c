import type * as pulumi from "@pulumi/pulumi";
import { amend, withDefaults } from "../arguments/defaults";
import { is, isOtherThan, type Known, type Findings } from "../arguments/review";
import type { Machine } from "../arguments/scaleSet";

export const NO_RESERVATION =
    "cannot be used with Spot, which never runs on a reservation. Remove it, or use onBuffer or ReservedWithSpotBurst.";

export function withSpotTerms<T extends Machine>(machine: T): T {
    return {
        ...machine,
        ...withDefaults<Machine>(machine, { priority: "Spot", evictionPolicy: "Delete" }),
        billingProfile: amend(machine.billingProfile, (billing) => ({ maxPrice: priceCap(billing?.maxPrice) })),
    };
}

/** -1 pays the Spot price up to the regular one, and is never evicted for price. Config may give a number as text. */
export function priceCap(given: pulumi.Input<number | undefined>): pulumi.Input<number> {
    return amend(given, (cap) => (cap == null ? -1 : Number.isFinite(Number(cap)) ? Number(cap) : cap));
}

type Term<T> = [path: string, value: T | null | undefined];

export function checkTerms(
    [priorityPath, priority]: Term<string>,
    [evictionPath, eviction]: Term<string>,
    [capPath, cap]: Term<number>,
    { refuse }: Findings,
): void {
    refuse(
        isOtherThan(priority, "Spot"),
        `${priorityPath} can only be "Spot" here. Remove it, or use azure-native's own resource.`,
    );
    refuse(isOtherThan(eviction, "Delete", "Deallocate"), `${evictionPath} must be "Delete" or "Deallocate".`);
    refuse(
        cap != null && cap !== -1 && !(typeof cap === "number" && cap > 0 && Number(cap.toFixed(5)) === cap),
        `${capPath} must be -1 for no cap, or US dollars an hour above 0 with at most 5 decimals.`,
    );
}

/** @param at The path to the machine's fields, with its final dot. */
export function checkMachine(at: string, machine: Known<Machine> | undefined, findings: Findings): void {
    if (!machine) return;
    checkTerms(
        [`${at}priority`, machine.priority],
        [`${at}evictionPolicy`, machine.evictionPolicy],
        [`${at}billingProfile.maxPrice`, machine.billingProfile?.maxPrice],
        findings,
    );
    const { refuse } = findings;
    refuse(machine.capacityReservation?.capacityReservationGroup, `${at}capacityReservation ${NO_RESERVATION}`);
    refuse(
        machine.storageProfile?.osDisk?.diffDiskSettings && is(machine.evictionPolicy, "Deallocate"),
        `${at}evictionPolicy must be "Delete" with an ephemeral OS disk, which cannot be deallocated.`,
    );
    refuse(
        machine.scheduledEventsProfile?.terminateNotificationProfile?.enable,
        `${at}scheduledEventsProfile.terminateNotificationProfile cannot be enabled for Spot. Remove it.`,
    );
}

/** Only a warning: Microsoft's pages disagree on the B-series. */
export function checkSize(path: string, size: string | null | undefined, { warn }: Findings): void {
    warn(
        /^Standard_B\d|_Promo$/i.test(size ?? ""),
        `${path} is a B-series or promotional size, which Azure may not offer as Spot.`,
    );
}

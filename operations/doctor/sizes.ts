import { sameName, subscriptionOf } from "../../provider/azure/ids";
import { AzureError, type Location, type Reservation, type Sku } from "../../provider/azure/port";
import type { Size } from "../../provider/declaration/declaration";
import { nearestSize } from "../../provider/layout/offers";
import { sum } from "../../provider/planning/apportion";
import { isRegional, logicalZone, namedZones, type Member } from "../../provider/planning/layout";
import { declaredFallbacks } from "../../provider/planning/offerings";
import { weighted } from "../../provider/planning/rows";
import { highestLevel, levelAt, levelIn } from "../../provider/planning/shares";
import type { RowSnapshot } from "../../provider/state/snapshot";
import type { Examination, Finding } from "./examination";
import { fallbackChecker } from "./fallbacks";
import { addNeed, checkQuota, type Need } from "./quota";

/** Whether a subscription is offered each size where it is declared, and has the quota for what it has yet to buy. */
export async function checkSizes(exam: Examination, holder: Member, regions: Location[], now: number): Promise<void> {
    const { location, sizes } = exam.declaration;
    const { subscriptionId } = holder;
    const skus = await exam.azure.read((port, call) => port.listSkus(subscriptionId, location, call));
    if (skus instanceof AzureError) {
        exam.recordUnchecked("sizes", skus, subscriptionId);
        const message = "Not checked, because each size's family comes from the list of sizes.";
        return exam.note({ check: "quota", severity: "unchecked", message }, `/subscriptions/${subscriptionId}`);
    }
    const note = (severity: Finding["severity"], message: string): void =>
        exam.note({ check: "sizes", severity, message }, `/subscriptions/${subscriptionId}`);

    const adopting = await toBeAdopted(exam, subscriptionId);
    const vcpusToBuy = new Map<string, Need>();
    const isOpen = fallbackChecker(exam, holder, regions, skus);
    for (const size of sizes) {
        const sku = skus.find(({ name }) => sameName(name, size.sku));
        const adopted = sum(adopting.map((found) => (sameName(found.sku, size.sku) ? found.capacity : 0)));
        const own = rowsTowardLevel(exam, size, holder);
        const lacking = (level: number): number =>
            Math.max(0, yetToBuy(size, own, levelIn(size, subscriptionId, level)) - adopted);
        const toBuy: Need = { today: lacking(levelAt(size, now)), peak: lacking(highestLevel(size, now)) };
        let isBacked = false;
        for (const fallback of declaredFallbacks(location, size))
            if (await isOpen(size, fallback, toBuy)) isBacked = true;
        if (!sku) {
            note("problem", `Azure lists no size "${size.sku}" in ${location}. ${nearestSize(size.sku, skus)}`.trim());
            continue;
        }
        const closed = closedPlaces(size, sku, holder);
        if (closed) {
            const remedy = "Ask Azure support for access to it, or declare other zones or another size.";
            const severity = isBacked && !namedZones(size) ? "warning" : "problem";
            note(severity, `${sku.name} is not offered in ${closed} ${location}. ${remedy}`);
        }
        if (!sku.reservable)
            note("warning", `Azure lists ${sku.name} as not reservable. That list is not always right.`);
        if (!closed) exam.openChoices.push({ size, sku, location, isFallback: false });
        if (!(closed && isBacked)) addNeed(vcpusToBuy, sku, toBuy);
    }
    await checkQuota(exam, subscriptionId, location, vcpusToBuy);
}

function closedPlaces(size: Size, sku: Sku, holder: Member): string | undefined {
    const named = namedZones(size)?.map(([zone]) => zone);
    if (sku.restricted) return "all of";
    if (isRegional(size, holder) && !named) return undefined;
    const open = sku.zones.filter((zone) => !sku.restrictedZones.includes(zone));
    if (!named) return open.length === 0 ? "any zone of" : undefined;
    const closed = named.filter((zone) => !open.includes(logicalZone(zone, holder.zoneMap) ?? ""));
    return closed.length > 0 ? `zone ${closed.join(", ")} of` : undefined;
}

/** Adopted reservations use quota already, and the state does not count them yet. */
async function toBeAdopted(exam: Examination, subscriptionId: string): Promise<Reservation[]> {
    const tracked = new Set(exam.rows.map((row) => row.reservationId?.toLowerCase()));
    const found: Reservation[] = [];
    for (const id of (exam.declaration.adopt ?? []).filter((each) => subscriptionOf(each) === subscriptionId)) {
        const listed = await exam.azure.read((port, call) => port.listReservations(id, call), subscriptionId);
        if (listed instanceof AzureError) exam.recordUnchecked("quota", listed, subscriptionId);
        else found.push(...listed.filter((reservation) => !tracked.has(reservation.id.toLowerCase())));
    }
    return found;
}

/** What is held in another zone is surplus, and does not count toward the level. */
function rowsTowardLevel({ rows, declaration }: Examination, size: Size, holder: Member): RowSnapshot[] {
    const { subscriptionId } = holder;
    const named = namedZones(size)?.map(([zone]) => logicalZone(zone, holder.zoneMap));
    const isDeclared = (zone: string | undefined): boolean =>
        zone === undefined ? isRegional(size, holder) : !isRegional(size, holder) && (named?.includes(zone) ?? true);
    const fallbacks = declaredFallbacks(declaration.location, size);
    const counts = (row: RowSnapshot): boolean =>
        row.fallbackFor
            ? fallbacks.some(
                  ({ sku, location = declaration.location }) => sameName(sku, row.sku) && location === row.location,
              )
            : sameName(row.sku, size.sku) && isDeclared(row.zone);
    return rows.filter((row) => row.subscriptionId === subscriptionId && counts(row));
}

function yetToBuy(size: Size, own: RowSnapshot[], level: number): number {
    const consumed = size.bufferMode === "free-headroom" ? weighted(own, (row) => row.consumedCount ?? 0) : 0;
    const target = Math.min(level + consumed, size.maxCount ?? Infinity);
    return Math.max(0, target - weighted(own, (row) => row.held));
}

import type { Limit } from "p-limit";
import { AzureError, REGIONAL_QUOTA, type Sku, type Usage } from "../../provider/azure/port";
import type { Size } from "../../provider/declaration/declaration";
import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { demandKey } from "../../provider/planning/demands";
import { weighted } from "../../provider/planning/rows";
import { levelAt } from "../../provider/planning/shares";
import type { RowSnapshot } from "../../provider/state/snapshot";
import type { Examination, OpenChoice } from "./examination";
import { quotaName, usageOf } from "./quota";

/** By consumer, how many more VMs its quota allows. */
type Rooms = Map<string, number>;

/**
 * A consumer's VMs need quota of their own, beside the hub's for the reservation. No consumer needs enough for the whole
 * pool: each needs room for one VM, a team for its guarantee, and all together for what is unused. The buffer works
 * without, so these are warnings.
 */
export async function checkConsumerQuota(
    exam: Examination,
    consumers: string[],
    limit: Limit,
    now: number,
): Promise<void> {
    if (consumers.length === 0) return;
    for (const [location, choices] of groupBy(exam.openChoices, (choice) => choice.location)) {
        const read = await Promise.all(consumers.map((id) => limit(() => checkConsumer(exam, id, location, choices))));
        // A consumer that was not read may have all the room that is needed.
        if (exam.hasFound("subscriptions") || read.includes(undefined)) continue;
        for (const choice of choices.filter(({ isFallback }) => !isFallback)) {
            const rooms = new Map(consumers.map((id, index) => [id, read[index]?.get(choice) ?? 0]));
            checkPool(exam, choice, rooms, now);
            checkGuarantees(exam, choice, rooms);
        }
    }
}

function checkPool(exam: Examination, { size, sku, location }: OpenChoice, rooms: Rooms, now: number): void {
    const used = weighted(rowsOf(exam, size), (row) => row.consumedCount ?? 0);
    const level = levelAt(size, now) + (size.bufferMode === "free-headroom" ? used : 0);
    const unused = Math.floor(Math.min(level, size.maxCount ?? Infinity) - used);
    const room = sum([...rooms.values()]);
    // With no room at all, each consumer has been named already.
    if (room === 0 || room >= unused) return;
    const message =
        `All consumers together have quota for ${room} more ${sku.name} in ${location}, and the buffer is to keep ` +
        `${unused} unused. Only the hub could use the rest. ${remedy(sku, unused - room)}, or lower the level.`;
    exam.note({ check: "quota", severity: "warning", message }, ...[...rooms.keys()].map(scopeOf));
}

function checkGuarantees(exam: Examination, { size, sku, location }: OpenChoice, rooms: Rooms): void {
    const { teams = {}, subscriptionId: hub } = exam.declaration;
    for (const [name, { guaranteed = 0 }] of Object.entries(size.shares ?? {})) {
        const members = exam.subscriptionsIn(teams[name]);
        const own = [...members].filter((id) => rooms.has(id));
        // The hub's VMs need no quota beside the reservation's.
        if (members.has(hub) || own.length === 0) continue;
        // A VM whose id Azure hides may be the team's.
        const used = weighted(rowsOf(exam, size), ({ consumers }) =>
            sum([...own, "hidden"].map((id) => consumers?.[id] ?? 0)),
        );
        const [room, unused] = [sum(own.map((id) => rooms.get(id) ?? 0)), Math.floor(guaranteed - used)];
        if (room >= unused) continue;
        const message =
            `The subscriptions of the team ${name} have quota for ${room} more ${sku.name} in ${location}, and ` +
            `${unused} of its guarantee are unused. ${remedy(sku, unused - room)}, or lower the guarantee.`;
        exam.note({ check: "quota", severity: "warning", message }, ...own.map(scopeOf));
    }
}

function remedy({ family, vcpus }: Sku, instances: number): string {
    return `Make room for ${instances * vcpus} more vCPUs in their ${family} and regional quotas`;
}

/** How many more VMs of each choice its quota allows, or undefined if that cannot be read. */
async function checkConsumer(
    exam: Examination,
    subscriptionId: string,
    location: string,
    choices: OpenChoice[],
): Promise<Map<OpenChoice, number> | undefined> {
    const usages = await exam.azure.read((port, call) => port.listUsages(subscriptionId, location, call));
    if (usages instanceof AzureError) {
        exam.recordUnchecked("quota", usages, subscriptionId);
        return undefined;
    }
    const rooms = new Map<OpenChoice, number>();
    for (const choice of choices) {
        const { sku, isFallback } = choice;
        const roomIn = ({ limit, used }: Usage): number => Math.max(0, Math.floor((limit - used) / sku.vcpus));
        const quotas = [sku.family, REGIONAL_QUOTA].map((name) => usageOf(usages, name));
        rooms.set(choice, Math.min(...quotas.map(roomIn)));
        for (const { name } of quotas.filter((quota) => roomIn(quota) === 0)) {
            const message =
                `These consumers cannot start another ${sku.name}${isFallback ? ", a fallback" : ""}: their own ` +
                `${quotaName(name)} quota in ${location} has less than its ${sku.vcpus} vCPUs left. ` +
                "Raise it in each of them. The hub's quota covers only the reservation.";
            exam.note({ check: "quota", severity: "warning", message }, scopeOf(subscriptionId));
        }
    }
    return rooms;
}

/** As they were last read, with those of its fallbacks. */
function rowsOf({ rows }: Examination, size: Size): RowSnapshot[] {
    return rows.filter((row) => demandKey(row) === demandKey(size));
}

function scopeOf(subscriptionId: string): string {
    return `/subscriptions/${subscriptionId}`;
}

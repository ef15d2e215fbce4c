import { describeFault } from "../azure/errors";
import { sameName } from "../azure/ids";
import { AzureError, type Sku } from "../azure/port";
import { cached } from "../cached";
import type { Declaration, Size } from "../declaration/declaration";
import { suggest } from "../declaration/fields";
import { adoptedAt, holders, zoneMapIn, type Layout, type Member } from "../planning/layout";
import { declaredFallbacks, offeringKey, weightKey, type Offered } from "../planning/offerings";
import type { Resolving } from "./members";
import { nearestSize } from "./offers";

/** Where each fallback is offered, and what it weighs. Like a first choice's zones, these stay fixed once known. */

interface Choice extends Offered {
    size: Size;
    weight?: number;
    rank: number;
    /** Its path in the arguments. */
    property: string;
}

function choicesIn(declaration: Declaration): Choice[] {
    return declaration.sizes.flatMap((size, index) =>
        declaredFallbacks(declaration.location, size).map((fallback, rank) => ({
            ...fallback,
            ...{ size, rank, property: `sizes[${index}].fallbacks[${rank}]` },
        })),
    );
}

function isOpen(layout: Layout, holder: Member, choice: Choice): boolean {
    const weight = choice.weight ?? layout.weights?.[weightKey(choice.size, choice)];
    return weight === undefined || !holder.fallbacks?.[offeringKey(choice)];
}

/** Whether another look at Azure's lists could place more fallbacks. */
export function lacksFallbacks(declaration: Declaration, layout: Layout): boolean {
    const choices = choicesIn(declaration);
    return (
        holders(declaration, layout).some((holder) => choices.some((choice) => isOpen(layout, holder, choice))) ||
        layout.members.some((member) => choices.some(({ location }) => location && !member.zoneMaps?.[location]))
    );
}

/** Fills in `layout.weights`, each member's `zoneMaps` and each holder's `fallbacks`. */
export async function resolveFallbacks(resolving: Resolving, layout: Layout): Promise<void> {
    const { declaration, previous } = resolving;
    const choices = choicesIn(declaration);
    if (choices.length === 0) return;
    const found = new Findings(resolving);
    const keep = <T>(map: Record<string, T> = {}, keyOf: (choice: Choice) => string | undefined): Record<string, T> =>
        Object.fromEntries(Object.entries(map).filter(([key]) => choices.some((choice) => keyOf(choice) === key)));
    layout.weights = keep(previous?.weights, (choice) => weightKey(choice.size, choice));
    for (const choice of choices) {
        const known = Object.entries(previous?.skus ?? {}).find(([name]) => sameName(name, choice.sku));
        if (known) recordSku(resolving, layout, choice, ...known);
    }
    const before = new Map(previous?.members.map((member) => [member.subscriptionId, member]));
    const holding = new Set(holders(declaration, layout));
    const resolve = async (member: Member): Promise<void> => {
        const earlier = before.get(member.subscriptionId);
        member.zoneMaps = keep(earlier?.zoneMaps, ({ location }) => location);
        await readZoneMaps(resolving, member, choices, holding.has(member) ? found : undefined);
        if (!holding.has(member)) return;
        member.fallbacks = keep(earlier?.fallbacks, offeringKey);
        await readOffers(resolving, layout, member, choices, found);
    };
    await Promise.all(layout.members.map(resolve));
    found.report();
}

/** One finding for each fallback, however many subscriptions it is true of. */
class Findings {
    private readonly notes = new Map<string, string>();
    private readonly refusals = new Map<string, string>();

    constructor(private readonly resolving: Resolving) {}

    note({ property }: Choice, text: string): void {
        this.notes.set(property, `${property} is left out for now: ${text}`);
    }

    /** A tick keeps the deployed declaration, so it only leaves the fallback out. */
    refuse(choice: Choice, reason: string): void {
        if (this.resolving.growOnly) this.note(choice, `it ${reason}`);
        else this.refusals.set(choice.property, reason);
    }

    report(): void {
        this.resolving.warnings.push(...this.notes.values());
        this.resolving.failures.push(...[...this.refusals].map(([property, reason]) => ({ property, reason })));
    }
}

async function readZoneMaps({ azure }: Resolving, member: Member, choices: Choice[], found?: Findings): Promise<void> {
    const lacking = choices.filter(({ location }) => location && !member.zoneMaps?.[location]);
    if (lacking.length === 0) return;
    const regions = await azure.read((port, call) => port.listLocations(member.subscriptionId, call));
    for (const { location = "", ...choice } of lacking) {
        if (regions instanceof AzureError) {
            found?.note(choice, `the regions cannot be read. ${describeFault(regions)}`);
            continue;
        }
        const region = regions.find(({ name }) => sameName(name, location));
        if (region) member.zoneMaps = { ...member.zoneMaps, [location]: region.zoneMap };
        else {
            const names = regions.map(({ name }) => name.toLowerCase());
            const hint = suggest(location, names);
            found?.refuse(choice, `names "${location}", which is not one of the subscription's regions. ${hint}`);
        }
    }
}

async function readOffers(
    resolving: Resolving,
    layout: Layout,
    holder: Member,
    choices: Choice[],
    found: Findings,
): Promise<void> {
    const { azure, declaration } = resolving;
    const lists = new Map<string, Promise<Sku[] | AzureError>>();
    const skusIn = (location = declaration.location): Promise<Sku[] | AzureError> =>
        cached(lists, location, () => azure.read((port, call) => port.listSkus(holder.subscriptionId, location, call)));
    const adoptedZones = adoptedAt(layout, { subscriptionId: holder.subscriptionId, shard: 0, regional: false })?.zones;

    for (const choice of choices.filter(
        (one) => isOpen(layout, holder, one) && (!one.location || holder.zoneMaps?.[one.location]),
    )) {
        const { size, location } = choice;
        const [atHome, there] = [await skusIn(), await skusIn(location)];
        if (atHome instanceof AzureError || there instanceof AzureError) {
            const error = atHome instanceof AzureError ? atHome : (there as AzureError);
            found.note(choice, `Azure's list of sizes cannot be read. ${describeFault(error)}`);
            continue;
        }
        const named = (name: string, skus: Sku[]): Sku | undefined => skus.find((sku) => sameName(sku.name, name));
        const offered = named(choice.sku, there);
        const sku = offered ?? named(choice.sku, atHome);
        const where = location ?? declaration.location;
        if (!sku) {
            found.refuse(
                choice,
                `names "${choice.sku}", which Azure does not list in ${where}. ${nearestSize(choice.sku, there) || "Check the name."}`,
            );
            continue;
        }
        if (!sku.reservable && !sameName(sku.name, size.sku)) {
            found.refuse(choice, `names ${sku.name}, which Azure lists as not reservable. Choose another size.`);
            continue;
        }
        const weight =
            choice.weight === undefined ? defaultWeight(size, named(size.sku, [...atHome, ...there]), sku) : undefined;
        if (weight === 0) {
            found.refuse(choice, `needs a weight, because Azure's list gives no ratio of ${sku.name} to ${size.sku}.`);
            continue;
        }
        if (weight) layout.weights = { ...layout.weights, [weightKey(size, choice)]: weight };
        recordSku(resolving, layout, choice, sku.name, { family: sku.family, vcpus: sku.vcpus });

        const isUsable = (zone: string): boolean =>
            !offered?.restrictedZones.includes(zone) && (Boolean(location) || (adoptedZones?.includes(zone) ?? true));
        const zones = offered?.zones.filter(isUsable).sort() ?? [];
        const isZonal = size.zoneStrategy !== "regional" && Object.keys(zoneMapIn(holder, location)).length > 0;
        if (!offered || offered.restricted || (isZonal && zones.length === 0))
            found.note(
                choice,
                `Azure does not offer ${sku.name} to subscription ${holder.subscriptionId} in ${where}.`,
            );
        else holder.fallbacks = { [offeringKey(choice)]: zones, ...holder.fallbacks };
    }
}

/** The ratio of GPUs if the first choice has any, else of vCPUs. 0 if there is none. */
export function defaultWeight(size: Size, first: Sku | undefined, fallback: Sku): number {
    if (sameName(size.sku, fallback.name)) return 1;
    if (!first) return 0;
    return first.gpus ? fallback.gpus / first.gpus : fallback.vcpus / first.vcpus;
}

function recordSku(
    { growOnly }: Resolving,
    layout: Layout,
    choice: Choice,
    name: string,
    facts: Layout["skus"][string],
): void {
    const declared = choice.size.fallbacks?.[choice.rank];
    // An unattended run keeps the deployed declaration to the letter.
    if (!growOnly && declared?.sku) choice.sku = declared.sku = name;
    layout.skus[choice.sku] ??= facts;
}

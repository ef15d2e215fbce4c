import { findSize, type Declaration, type Size } from "../declaration/declaration";
import { millis } from "../declaration/durations";
import { hasUnknown, UNKNOWN } from "../declaration/fields";
import { ARGUMENT_NAMES } from "../declaration/schema";
import { nonEmpty } from "../planning/collections";
import { growthOf } from "../planning/cost";
import { unpack, type Layout } from "../planning/layout";
import { declaredFallbacks, offeringKey, weightKey } from "../planning/offerings";
import { levelAt, maxCountOf, totalAt } from "../planning/shares";
import type { Change, Deployed, FallbackChange, Period, SizeChange } from "../state/state";
import { differences } from "../state/inputs";

/**
 * The stamp that policies read. It follows from two declarations and their layouts, and from no count, price or
 * clock: `up --plan` refuses inputs that differ from those of the preview.
 */

interface Side {
    declaration: Declaration;
    layout: Layout;
}

/** The `change` input of a deployment that follows another. */
export function changeFrom(olds: Deployed, declaration: Declaration, layout: Layout): Change {
    if (hasUnknownLevel(declaration)) return UNKNOWN as never;
    // Who joins or leaves a management group is not the doing of the person who deploys next.
    const sameMembers = differences(olds, declaration, ["placedIn"]).length === 0;
    const before = {
        declaration: olds,
        layout: sameMembers ? { ...layout, weights: olds.placements.weights } : unpack(olds.placements),
    };
    const removed = olds.sizes.filter(({ sku }) => !findSize(declaration, sku));
    return {
        unattended: false,
        changed: changedIn(olds, declaration, ARGUMENT_NAMES),
        sizes: [...declaration.sizes, ...removed].map(({ sku }) => sizeChange(sku, before, { declaration, layout })),
    };
}

/** The `change` input of a buffer with no state. `tagged` are the last deployed totals in its groups' tags. */
export function firstChange(tagged: Map<string, number>, declaration: Declaration, layout: Layout): Change {
    if (hasUnknownLevel(declaration)) return UNKNOWN as never;
    const before = { declaration: { ...declaration, sizes: [] }, layout };
    const levels = new Map([...tagged].map(([sku, level]) => [findSize(declaration, sku)?.sku ?? sku, level]));
    const sizes = [...new Set([...declaration.sizes.map(({ sku }) => sku), ...levels.keys()])].map((sku) => {
        const previousLevel = levels.get(sku) ?? 0;
        const change = sizeChange(sku, before, { declaration, layout });
        const periods = change.periods?.map((period) => ({ ...period, previousLevel }));
        return { ...change, previousLevel, previousMaxCount: previousLevel, periods };
    });
    return { unattended: false, created: true, sizes };
}

function hasUnknownLevel({ sizes }: Declaration): boolean {
    return sizes.some((size) =>
        hasUnknown([size.desiredCount, size.desiredCountBySubscription, size.schedule, size.maxCount]),
    );
}

function changedIn(before: object, after: object, names: string[]): string[] | undefined {
    return hasUnknown(after) ? (UNKNOWN as never) : nonEmpty(differences(before, after, names));
}

function sizeChange(sku: string, before: Side, after: Side): SizeChange {
    const [old, size] = [before, after].map(({ declaration }) => findSize(declaration, sku));
    const total = ({ declaration, layout }: Side, of: Size | undefined, at?: number): number =>
        of ? totalAt(declaration, layout, of, levelAt(of, at)) : 0;
    const most = ({ declaration, layout }: Side, of: Size | undefined): number =>
        of ? maxCountOf(declaration, layout, of) : 0;

    const windows = [...(old?.schedule ?? []), ...(size?.schedule ?? [])];
    const edges = [...new Set(windows.flatMap(({ from, until }) => [from, until]))];
    edges.sort((a, b) => Date.parse(a) - Date.parse(b));
    const periods = [undefined, ...edges].map((from, index): Period => {
        const at = from === undefined ? -Infinity : Date.parse(from);
        return { from, until: edges[index], level: total(after, size, at), previousLevel: total(before, old, at) };
    });
    const [maxCount, previousMaxCount] = [most(after, size), most(before, old)];
    const moved = maxCount !== previousMaxCount || periods.some(({ level, previousLevel }) => level !== previousLevel);
    const approval = approvalChange(old?.scaleDown, size?.scaleDown);
    return {
        sku,
        level: total(after, size),
        previousLevel: total(before, old),
        maxCount,
        previousMaxCount,
        previousCouldGrow: old && growthOf(before.declaration, old) ? true : undefined,
        periods: edges.length > 0 && moved ? periods : undefined,
        added: size && !old ? true : undefined,
        removed: size ? undefined : true,
        changed: old && size && changedIn(old, size, Object.keys({ ...old, ...size }).sort()),
        approval,
        previousFloor: approval && approval !== "kept" ? old?.scaleDown?.floor : undefined,
        fallbacks: fallbackChanges(fallbacksIn(before, old), fallbacksIn(after, size)),
    };
}

/** By offering key, in order of preference. */
type Fallbacks = Map<string, Pick<FallbackChange, "sku" | "location" | "weight">>;

function fallbacksIn({ declaration, layout }: Side, size: Size | undefined): Fallbacks {
    if (!size) return new Map();
    return new Map(
        declaredFallbacks(declaration.location, size).map((fallback) => [
            offeringKey(fallback),
            {
                sku: fallback.sku,
                location: fallback.location ?? declaration.location,
                weight: fallback.weight ?? layout.weights?.[weightKey(size, fallback)],
            },
        ]),
    );
}

function fallbackChanges(before: Fallbacks, after: Fallbacks): FallbackChange[] | undefined {
    const [formerOrder, order] = [[...before.keys()], [...after.keys()]];
    const formerRank = (key: string): number => (before.has(key) ? formerOrder.indexOf(key) : Infinity);
    const declared = [...after].map(([key, fallback], rank): FallbackChange => ({
        ...fallback,
        previousWeight: before.get(key)?.weight,
        added: before.has(key) ? undefined : true,
        promoted: order.slice(rank + 1).some((later) => formerRank(later) < formerRank(key)) || undefined,
    }));
    const removed = [...before]
        .filter(([key]) => !after.has(key))
        .map(([, { weight, ...offered }]): FallbackChange => ({ ...offered, previousWeight: weight, removed: true }));
    return before.size + after.size > 0 ? [...declared, ...removed] : undefined;
}

function approvalChange(old: Size["scaleDown"], approval: Size["scaleDown"]): SizeChange["approval"] {
    if (!approval) return undefined;
    if (!old) return "given";
    if (hasUnknown(approval)) return UNKNOWN as never;
    const reach = ({ floor, after, maxPerHour = Infinity, expires }: typeof old): number[] => [
        -floor,
        after ? -millis(after) : 0,
        maxPerHour,
        expires ? Date.parse(expires) : Infinity,
    ];
    const former = reach(old);
    const wider = reach(approval).some((value, index) => value > (former[index] ?? 0));
    return wider || approval.reason !== old.reason ? "given" : "kept";
}

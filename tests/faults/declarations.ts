import { isDeepStrictEqual } from "node:util";
import { DAY, HOUR } from "../../provider/runtime/clock";
import { addFallbacks, editFallbacks } from "./fallbacks";
import { randomQuota, type QuotaDeclared } from "./quota";
import { HUB, MANAGEMENT_GROUP, RESOURCE_GROUP, SKUS, type World } from "./world";

/** What a person writes, and how they change it. The checker reads these, and not what the product makes of them. */

export type SizeDeclared = {
    sku: string;
    desiredCount: number;
    desiredCountBySubscription?: Record<string, number>;
    schedule?: { from: string; until: string; desiredCount: number }[];
    bufferMode?: "free-headroom";
    maxCount?: number;
    zoneStrategy?: "weighted" | "pinned" | "regional";
    zones?: string[];
    zoneWeights?: Record<string, number>;
    allowZoneRebalance?: boolean;
    scaleDown?: { floor: number; reason: string; after?: "30m" | "6h"; maxPerHour?: number; expires?: string };
    fallbacks?: { sku?: string; location?: string; weight?: number }[];
    fallbackAfter?: string;
    blockSizes?: number[];
    maxInterval?: string;
};

export type Subscriptions = { subscriptions: string[]; managementGroups: string[]; exclude: string[] };

export type Declared = {
    location: string;
    resourceGroupName: string;
    sharedWith?: Subscriptions;
    placedIn?: Subscriptions;
    sizes: SizeDeclared[];
    quota?: QuotaDeclared;
    adopt?: string[];
    paused?: boolean;
    allowDestroy?: boolean;
    tags?: Record<string, string>;
};

/** A switch that is off says the same as one that is left out. */
export function isSameDeclaration(one?: Declared, other?: Declared): boolean {
    const said = (declared = {}) =>
        JSON.parse(JSON.stringify(declared, (_, value) => (value === false ? undefined : value)));
    return isDeepStrictEqual(said(one), said(other));
}

export function randomDeclaration(world: World): Declared {
    const { rng, location } = world;
    const declared: Declared = {
        ...{ location, resourceGroupName: RESOURCE_GROUP },
        ...randomPattern(world),
        sizes: rng
            .shuffled(SKUS)
            .slice(0, rng.pick([1, 1, 2]))
            .map((sku) => randomSize(world, sku)),
        quota: randomQuota(world),
        adopt: rng.maybe(0.25, () => [world.handMade]),
        allowDestroy: rng.chance(0.3),
    };
    addFallbacks(world, declared);
    return madeValid(world, declared);
}

/** A copy with one or two changes. */
export function edited(world: World, former: Declared): Declared {
    const { rng } = world;
    const declared = structuredClone(former);
    for (let edits = rng.between(1, 2); edits > 0; edits--) {
        const size = rng.pick(declared.sizes) ?? randomSize(world, SKUS[0]);
        const sku = rng.pick(SKUS);
        const others = declared.sizes.filter((other) => other.sku !== sku);
        const pattern = declared.placedIn ? "placedIn" : "sharedWith";
        rng.pick<() => unknown>([
            () => (size.desiredCount = randomLevel(world)),
            () => (size.desiredCount += rng.between(1, 10)),
            () => Object.assign(size, { desiredCount: rng.between(0, 5), scaleDown: randomScaleDown(world) }),
            () => (size.scaleDown = rng.maybe(0.5, () => randomScaleDown(world))),
            () => (size.maxCount = rng.maybe(0.7, () => rng.between(0, 80))),
            () => (size.schedule = randomSchedule(world)),
            () => Object.assign(size, randomZones(world)),
            () => (declared.sizes = [...others, randomSize(world, sku)]),
            () => (declared.sizes = others.length > 0 ? others : declared.sizes),
            () => (declared[pattern] = randomSubscriptions(world, pattern)),
            () => rng.chance(0.3) && Object.assign(declared, randomPattern(world)),
            () => (declared.paused = !declared.paused && rng.chance(0.4)),
            () => (declared.quota = randomQuota(world)),
            () => (declared.allowDestroy = !declared.allowDestroy),
            () => (declared.tags = rng.maybe(0.7, () => ({ [rng.pick(["team", "env"])]: rng.pick(["a", "b"]) }))),
        ])();
    }
    editFallbacks(world, declared);
    return madeValid(world, declared);
}

function madeValid({ rng }: World, declared: Declared): Declared {
    const { placedIn } = declared;
    if (placedIn && declared.adopt && !placedIn.subscriptions.includes(HUB)) placedIn.subscriptions.push(HUB);
    for (const size of declared.sizes) {
        const open = size.bufferMode ?? (size.allowZoneRebalance || placedIn?.managementGroups.length);
        if (open) size.maxCount ??= rng.pick([rng.between(10, 120), size.desiredCount + rng.between(0, 10)]);
        const named = Object.keys(size.desiredCountBySubscription ?? {});
        if (!placedIn || !named.every((id) => placedIn.subscriptions.includes(id)))
            size.desiredCountBySubscription = undefined;
    }
    return declared;
}

function randomPattern(world: World): Pick<Declared, "sharedWith" | "placedIn"> {
    const pattern = world.rng.pick([undefined, "sharedWith", "placedIn"] as const);
    const none = { sharedWith: undefined, placedIn: undefined };
    if (world.crowd.length > 0) return { ...none, sharedWith: randomSubscriptions(world, "sharedWith") };
    return pattern ? { ...none, [pattern]: randomSubscriptions(world, pattern) } : none;
}

function randomSubscriptions({ rng, teams, crowd }: World, pattern: "sharedWith" | "placedIn"): Subscriptions {
    const named = rng.some(pattern === "placedIn" ? [HUB, ...teams] : teams);
    const subscriptions = [
        ...(named.length > 0 ? named : teams.slice(0, 1)),
        ...rng.some(crowd, rng.pick([1, 1, 0.8])),
    ];
    const unnamed = teams.filter((id) => !subscriptions.includes(id));
    return { subscriptions, managementGroups: rng.some([MANAGEMENT_GROUP], 0.4), exclude: rng.some(unnamed, 0.2) };
}

function randomLevel({ rng }: World): number {
    return rng.pick([0, rng.between(1, 6), rng.between(1, 30), rng.between(1, 30)]);
}

function randomSize(world: World, sku: string): SizeDeclared {
    const { rng, teams } = world;
    return {
        sku,
        desiredCount: randomLevel(world),
        desiredCountBySubscription: rng.maybe(0.4, () => ({ [rng.pick(teams) ?? HUB]: randomLevel(world) })),
        schedule: rng.maybe(0.2, () => randomSchedule(world)),
        bufferMode: rng.maybe(0.25, () => "free-headroom" as const),
        maxCount: rng.maybe(0.3, () => rng.between(5, 80)),
        ...randomZones(world),
        scaleDown: rng.maybe(0.4, () => randomScaleDown(world)),
        blockSizes: rng.maybe(0.2, () =>
            rng.pick([
                [16, 8, 4, 2, 1],
                [5, 1],
            ]),
        ),
        maxInterval: rng.maybe(0.5, () => rng.pick(["2h", "12h"])),
    };
}

function randomZones({ rng, zones }: World): Partial<SizeDeclared> {
    const none = { zoneStrategy: undefined, zones: undefined, zoneWeights: undefined, allowZoneRebalance: undefined };
    if (zones.length === 0) return none;
    const named = rng.chance(0.7) ? zones : zones.map((zone) => `eastus-az${zone}`);
    const several = rng.shuffled(named).slice(0, rng.between(2, 3));
    const zoneWeights = Object.fromEntries(several.map((zone) => [zone, rng.between(1, 3)]));
    const allowZoneRebalance = rng.chance(0.3);
    const chosen = rng.pick<Partial<SizeDeclared>>([
        { allowZoneRebalance },
        { allowZoneRebalance, zones: several },
        { allowZoneRebalance, zoneStrategy: "weighted", zoneWeights },
        { zoneStrategy: "pinned", zones: several.slice(0, 1) },
        { zoneStrategy: "regional" },
    ]);
    return { ...none, ...chosen };
}

function randomScaleDown({ rng, clock }: World): SizeDeclared["scaleDown"] {
    return {
        floor: rng.pick([0, rng.between(0, 20)]),
        reason: "The project has ended.",
        after: rng.maybe(0.3, () => rng.pick(["30m", "6h"] as const)),
        maxPerHour: rng.maybe(0.3, () => rng.between(2, 8)),
        expires: rng.maybe(0.3, () => hoursFrom(clock.now(), rng.between(-2, 48))),
    };
}

function randomSchedule(world: World): SizeDeclared["schedule"] {
    const { rng, clock } = world;
    const opens = rng.between(-2, 24);
    const [from, until] = [hoursFrom(clock.now(), opens), hoursFrom(clock.now(), opens + rng.between(1, DAY / HOUR))];
    return [{ from, until, desiredCount: randomLevel(world) }];
}

function hoursFrom(now: number, hours: number): string {
    return new Date((Math.floor(now / HOUR) + hours) * HOUR).toISOString();
}

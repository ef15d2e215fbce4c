import { z } from "zod";
import { parseId, reservationId } from "../provider/azure/ids";
import { AzureError } from "../provider/azure/port";
import { requireBoundedSize } from "./documentSize";
import type { EmulatedAzure } from "./emulatedAzure";
import { SUBSCRIPTION_STATES } from "./model/subscriptions";
import { workloadSchema } from "./model/workloads";
import { milliseconds, someSwitches, type Switches } from "./switches";

const MOST_ENTRIES = 10_000;
/** Each call, or each further entry, goes through all the entries of these lists. */
const SHORT_LISTS: string[] = ["regions", "sizes", "managementGroups", "vms", "roles", "faults"];
const MOST_IN_SHORT_LIST = 500;
const MOST_VMS = 100_000;

const name = z.string().min(1);
const count = z.int().min(0);
const price = z.number().positive().max(1e12);
const guid = z.guid();
const zone = z.union([name, z.int().min(1).transform(String)]);
const tags = z.record(z.string(), z.string());
const groupId = z.string().refine((id) => {
    const parts = parseId(id);
    return parts?.group !== undefined && parts.reservation === undefined;
}, "Expected the id of a capacity reservation group");

const match = z.strictObject({
    kind: z.union([name, z.array(name)]).optional(),
    access: z.enum(["read", "write", "delete"]).optional(),
    id: name.optional(),
    skip: count.optional(),
    times: count.optional(),
    probability: z.number().min(0).max(1).optional(),
});
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "Expected the name of a header");
const headerValue = z.string().regex(/^[\t -~]*$/, "Expected one line of ASCII");
const wording = { code: name.optional(), message: name.optional() };

/** One entry of each list in a scenario. The control API takes the same entries, one at a time. */
export const ENTRIES = {
    regions: z.strictObject({ name, zones: count.max(9) }),
    sizes: z.strictObject({
        name,
        family: name,
        vcpus: z.int().min(1),
        reservable: z.boolean().optional(),
        flaggedReservable: z.boolean().optional(),
    }),
    subscriptions: z.strictObject({
        id: guid,
        name: name.optional(),
        indexed: z.boolean().optional(),
        state: z.enum(SUBSCRIPTION_STATES).optional(),
        shareable: z.boolean().optional(),
        zoneMaps: z.record(name, z.record(name, name)).optional(),
        restrictions: z
            .array(z.strictObject({ location: name, sku: name, zones: z.array(zone).optional() }))
            .optional(),
    }),
    managementGroups: z.strictObject({
        name,
        subscriptions: z.array(guid).optional(),
        groups: z.array(name).optional(),
    }),
    groups: z.strictObject({
        id: groupId,
        location: name,
        zones: z.array(zone).optional(),
        tags: tags.optional(),
        consumers: z.array(guid).optional(),
        type: z.enum(["Targeted", "Block", "Open"]).optional(),
        reservations: z
            .array(
                z.strictObject({
                    name,
                    sku: name,
                    zone: zone.optional(),
                    capacity: count,
                    tags: tags.optional(),
                    schedule: z
                        .strictObject({ start: name, end: name.optional(), minimumCommitmentDays: count.optional() })
                        .optional(),
                }),
            )
            .optional(),
    }),
    vms: workloadSchema.extend({
        groupId: groupId.optional(),
        subscriptionId: guid.optional(),
        location: name.optional(),
        sku: name,
        zone: zone.optional(),
        count: count.max(MOST_VMS).optional(),
    }),
    capacity: z
        .strictObject({
            location: name,
            sku: name,
            zone: name.optional(),
            free: count.optional(),
            add: z.int().optional(),
        })
        .refine(({ free, add }) => (free === undefined) !== (add === undefined), "Give either free or add"),
    quota: z.strictObject({ subscriptionId: guid, location: name, name, vcpus: count }),
    prices: z.strictObject({
        sku: name,
        location: name.optional(),
        hourly: price.nullable(),
        spot: price.nullable().optional(),
    }),
    roles: z.strictObject({ scope: name, actions: z.array(name), notActions: z.array(name).optional() }),
    evictionRates: z.strictObject({
        location: name,
        sku: name,
        band: z.enum(["0-5", "5-10", "10-15", "15-20", "20+"]),
    }),
    faults: z.discriminatedUnion("effect", [
        match.extend({
            effect: z.literal("error"),
            status: z.int().min(400).max(599),
            retryAfterMs: milliseconds.optional(),
            ...wording,
        }),
        match.extend({
            effect: z.literal("reply"),
            status: z.int().min(200).max(599).optional(),
            headers: z.record(headerName, headerValue).optional(),
            body: z.unknown().optional(),
            applied: z.boolean().optional(),
        }),
        match.extend({ effect: z.literal(["lose-reply", "drop", "foreign404"]) }),
        match.extend({ effect: z.literal("stale"), ageMs: milliseconds.optional() }),
        match.extend({ effect: z.literal("hang"), applied: z.boolean().optional() }),
        match.extend({ effect: z.literal("fail-operation"), ...wording }),
    ]),
};

export type Section = keyof typeof ENTRIES;
type Entries = { [S in Section]: z.output<(typeof ENTRIES)[S]> };

/** In the order that a scenario is applied: `capacity` is what stays free once its groups and VMs exist. */
const APPLY: { [S in Section]: (emulator: EmulatedAzure, entry: Entries[S]) => unknown } = {
    regions: (emulator, region) => emulator.catalogue.addRegion(region.name, region.zones),
    sizes: (emulator, size) => emulator.catalogue.addSize(size),
    subscriptions(emulator, { id, name, indexed, state, shareable, zoneMaps = {}, restrictions = [] }) {
        const subscription = emulator.subscription(id);
        subscription.name = name ?? subscription.name;
        subscription.indexed = indexed ?? subscription.indexed;
        subscription.state = state ?? subscription.state;
        subscription.shareable = shareable ?? subscription.shareable;
        for (const [location, zoneMap] of Object.entries(zoneMaps)) subscription.setZoneMap(location, zoneMap);
        for (const { location, sku, zones } of restrictions) subscription.restrict(location, sku, zones);
    },
    managementGroups: (emulator, group) => emulator.managementGroups.set(group.name, group),
    groups(emulator, { id, reservations = [], ...group }) {
        emulator.outside.createGroup(id, group);
        for (const each of reservations) emulator.outside.createReservation(reservationId(id, each.name), each);
    },
    vms: (emulator, request) => ({ ids: emulator.vms.deploy(request) }),
    capacity(emulator, { free, add = 0, ...pool }) {
        if (free === undefined) emulator.capacity.add(pool, add);
        else emulator.capacity.set(pool, free);
        const left = emulator.capacity.free(pool);
        return { free: Number.isFinite(left) ? left : "unlimited" };
    },
    quota: (emulator, { subscriptionId, location, name, vcpus }) =>
        emulator.subscription(subscriptionId).setQuota(location, name, vcpus).quota(location, name),
    prices: (emulator, change) => emulator.prices.set(change),
    roles: (emulator, assignment) => emulator.roles.add(assignment),
    evictionRates: (emulator, rate) => emulator.evictionRates.set(rate),
    faults: (emulator, fault) => void emulator.faults.add(fault),
};

export const SECTIONS = Object.keys(APPLY) as Section[];

/** A starting state, as data. */
export type Scenario = { seed?: number; switches?: Partial<Switches> } & {
    [S in Section]?: Entries[S][];
};

function listOf(section: Section): z.ZodType {
    const most = SHORT_LISTS.includes(section) ? MOST_IN_SHORT_LIST : MOST_ENTRIES;
    return z.array(z.unknown()).max(most, `More than the limit of ${most} entries`).pipe(z.array(ENTRIES[section]));
}

const scenarioSchema = z.strictObject({
    seed: z.int().optional(),
    switches: someSwitches.optional(),
    ...Object.fromEntries(SECTIONS.map((section) => [section, listOf(section).optional()])),
});

/** Throws with every problem and its path. */
export function parseScenario(json: unknown): Scenario {
    requireBoundedSize(json);
    const parsed = scenarioSchema.safeParse(json);
    if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
    if (vmsIn(parsed.data) > MOST_VMS) throw new Error(`vms come to more than the limit of ${MOST_VMS} VMs.`);
    return parsed.data;
}

export function vmsIn({ vms = [] }: Scenario): number {
    return vms.reduce((total, { count = 1 }) => total + count, 0);
}

/** Applies all but `seed`, which only the emulator's constructor takes. */
export function applyScenario(emulator: EmulatedAzure, scenario: Scenario): void {
    emulator.configure(scenario.switches ?? {});
    for (const section of SECTIONS) {
        scenario[section]?.forEach((entry, index) => {
            try {
                applyEntry(emulator, section, entry);
            } catch (cause) {
                if (!(cause instanceof AzureError)) throw cause;
                throw new Error(`${section}[${index}]: ${cause.message}`, { cause });
            }
        });
    }
}

export function applyEntry<S extends Section>(emulator: EmulatedAzure, section: S, entry: Entries[S]): unknown {
    return APPLY[section](emulator, entry);
}

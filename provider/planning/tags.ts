import type { Tags, ZoneMap } from "../azure/port";
import { TAG_PREFIX } from "../declaration/limits";
import { digest } from "./names";
import type { Role } from "./offerings";

/**
 * The buffer's own tags, which hold what must outlive Pulumi's state. Their names and formats are permanent.
 *
 * On a group: `owner`, `stack`, `name`, `zones` if it is zonal, `levels` (continued in `levels2` and so on), `deployment`,
 * `run`, and on some `claim`, `pending` and `adding`. On a reservation: `owner`, and `from`, `to` and `at` of its latest write,
 * and `for` if it is a fallback's.
 */
export type OwnTag =
    | "owner"
    | "stack"
    | "name"
    | "zones"
    | "deployment"
    | "claim"
    | "pending"
    | "run"
    | "adding"
    | "from"
    | "to"
    | "at"
    | "for"
    | `${ListTag}${number | ""}`;

/** Their values go on in `levels2`, `fallbacks2` and so on. */
type ListTag = "levels" | "fallbacks";

export type OwnTags = Partial<Record<OwnTag, string>>;

const VALUE_LENGTH = 256;

/** Tag names are compared without case, as Azure does. */
export function ownTags(tags: Tags): OwnTags {
    const own: Record<string, string> = {};
    for (const [name, value] of Object.entries(tags)) {
        const lower = name.toLowerCase();
        if (lower.startsWith(TAG_PREFIX)) own[lower.slice(TAG_PREFIX.length)] = value;
    }
    return own;
}

/** Azure replaces the whole set, so everyone else's tags are sent again. */
export function mergeTags(live: Tags, own: OwnTags, declared: Tags = {}, retired: string[] = []): Tags {
    const replaced = new Set([...Object.keys(declared), ...retired].map((name) => name.toLowerCase()));
    const others = Object.entries(live).filter(([name]) => {
        const lower = name.toLowerCase();
        return !lower.startsWith(TAG_PREFIX) && !replaced.has(lower);
    });
    const ours = Object.entries(own).flatMap(([name, value]) =>
        value === undefined ? [] : [[TAG_PREFIX + name, value]],
    );
    return { ...Object.fromEntries(others), ...declared, ...(Object.fromEntries(ours) as Tags) };
}

/** The names, in lower case, that the two sets do not have with the same value. */
export function differingTags(a: Tags, b: Tags): string[] {
    const values = new Map(Object.entries(a).map(([name, value]) => [name.toLowerCase(), value]));
    for (const [name, value] of Object.entries(b)) {
        if (values.get(name.toLowerCase()) === value) values.delete(name.toLowerCase());
        else values.set(name.toLowerCase(), value);
    }
    return [...values.keys()];
}

export function sameTags(a: Tags, b: Tags, ignored: string[] = []): boolean {
    return differingTags(a, b).every((name) => ignored.includes(name));
}

export function nameTag(name: string): string {
    return name.slice(0, VALUE_LENGTH);
}

/** `1=eastus-az3,2=eastus-az1`: the holder's zone numbers, which a consumer may have no right to ask Azure for. */
export function zonesTag(zoneMap: ZoneMap): string {
    return Object.entries(zoneMap)
        .map((pair) => pair.join("="))
        .join();
}

export function taggedZones({ zones = "" }: OwnTags): ZoneMap {
    return Object.fromEntries(
        [...zones.matchAll(/(\d+)=([\w-]+)/g)].map(([, logical = "", physical = ""]) => [logical, physical]),
    );
}

/** Where a run may create groups that the saved state lacks. `regions` are those besides the buffer's own. */
export interface Adding {
    subscriptions: string[];
    regions: string[];
}

/** As many of the names as one tag has room for. */
export function addingTag({ subscriptions, regions }: Adding): string | undefined {
    const text = `${[...regions, ...subscriptions].join()},`.slice(0, VALUE_LENGTH);
    return text.slice(0, text.lastIndexOf(",")) || undefined;
}

export function taggedAdding({ adding = "" }: OwnTags): Adding {
    const names = adding.split(",");
    return {
        subscriptions: names.filter((name) => /^[0-9a-f-]{36}$/.test(name)),
        regions: names.filter((name) => /^[a-z][a-z0-9]{1,31}$/.test(name)),
    };
}

/** A size as it was last deployed to one group. */
export interface TaggedLevel {
    sku: string;
    /** The holding subscription's level, over all its shards. */
    level: number;
    /** In the holding subscription's numbers. Empty if regional. */
    zones: string[];
}

/** `Standard_L8as_v3=48@1.2.3,Standard_D4s_v5=6@2`, cut into as many tags as it needs. */
export function levelTags(levels: TaggedLevel[]): OwnTags {
    return listTags(
        "levels",
        levels.map(({ sku, level, zones }) => `${sku}=${level}${zonesSuffix(zones)}`),
    );
}

export function taggedLevels(tags: OwnTags): TaggedLevel[] {
    const text = listIn(tags, "levels");
    return [...text.matchAll(/([\w-]+)=(\d+)(?:@([\d.]+))?/g)].map(([, sku = "", level, zones]) => ({
        sku,
        level: Number(level),
        zones: zones?.split(".") ?? [],
    }));
}

/** A fallback that a group holds. */
export interface TaggedFallback extends Omit<TaggedLevel, "level"> {
    /** The {@link sizeTag} of its first choice. */
    size: string;
    rank: number;
    weight: number;
}

/** A digest, since a tag has little room. */
export function sizeTag(sku: string): string {
    return digest(sku.toLowerCase(), 6);
}

/** `3f9a1c:1:Standard_L16as_v3=2@1.2.3`: the first choice, the rank, the size, its weight and its zones. */
export function fallbackTags(fallbacks: TaggedFallback[]): OwnTags {
    return listTags(
        "fallbacks",
        fallbacks.map(
            ({ size, rank, sku, weight, zones }) =>
                `${size}:${rank}:${sku}=${Number(weight.toPrecision(6))}${zonesSuffix(zones)}`,
        ),
    );
}

export function taggedFallbacks(tags: OwnTags): TaggedFallback[] {
    return [...listIn(tags, "fallbacks").matchAll(/(\w+):(\d+):([\w-]+)=([\d.]+)(?:@([\d.]+))?/g)].map(
        ([, size = "", rank, sku = "", weight, zones]) => ({
            size,
            rank: Number(rank),
            sku,
            weight: Number(weight),
            zones: zones?.split(".") ?? [],
        }),
    );
}

/** `3f9a1c:2`: the first choice that a fallback's reservation counts toward, and its weight. */
export function roleTag({ fallbackFor, weight = 1 }: Role): string | undefined {
    return fallbackFor && `${sizeTag(fallbackFor)}:${weight}`;
}

/** Undefined unless the tag names one of these sizes. */
export function taggedRole(tags: OwnTags, sizes: { sku: string }[]): Role | undefined {
    const [digested, weight] = tags.for?.split(":") ?? [];
    const size = digested && sizes.find(({ sku }) => sizeTag(sku) === digested);
    return size && Number(weight) > 0 ? { fallbackFor: size.sku, weight: Number(weight) } : undefined;
}

function zonesSuffix(zones: string[]): string {
    return zones.length > 0 ? `@${zones.join(".")}` : "";
}

function listTags(name: ListTag, items: string[]): OwnTags {
    const text = items.join();
    const tags: OwnTags = {};
    for (let part = 0; part * VALUE_LENGTH < text.length; part++)
        tags[partName(name, part)] = text.slice(part * VALUE_LENGTH, (part + 1) * VALUE_LENGTH);
    return tags;
}

function listIn(tags: OwnTags, name: ListTag): string {
    let text = "";
    for (let part = 0; tags[partName(name, part)] !== undefined; part++) text += tags[partName(name, part)];
    return text;
}

function partName(name: ListTag, part: number): OwnTag {
    return part === 0 ? name : `${name}${part + 1}`;
}

/** Reads `deployment` (`{revision}:{digest}`) and `pending` (`{epoch}:{highest count}`). */
export function numberedTag(text: string | undefined): { number: number; rest: string } | undefined {
    const [, number, rest] = /^(\d+):(\w+)$/.exec(text ?? "") ?? [];
    return rest === undefined ? undefined : { number: Number(number), rest };
}

export function countTag(text: string | undefined): number | undefined {
    return /^\d+$/.test(text ?? "") ? Number(text) : undefined;
}

export function runTagIn(group: { tags: Tags } | undefined): number | undefined {
    return group && countTag(ownTags(group.tags).run);
}

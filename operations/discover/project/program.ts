import type { Cloud } from "../../../provider/azure/endpoint";
import { sum } from "../../../provider/planning/apportion";
import type { Level, ProposedBuffer } from "../proposal";

/** Every value goes through this, so that a name from Azure stays text. */
const literal = JSON.stringify;

/** A zone's weight must be above 0. At this one its share is 0, and its empty reservation stays declared. */
const EMPTY_ZONE_WEIGHT = 0.001;

/** Never below what is held, so that nothing that is reserved today becomes surplus. */
export function countOf({ held, wanted }: Level): number {
    return Math.max(held, wanted);
}

/** The text of `index.js`. */
export function programText(buffers: ProposedBuffer[], cloud: Cloud, unattached: number): string {
    const warning =
        `${unattached} of the VMs that these levels count named no reservation when they were found. Until they are ` +
        "attached, each is billed beside the instance that is reserved for it. README.md says how to avoid that.";
    return [
        "// Written by `capacity-buffer discover`. It is yours to edit: README.md gives the next steps.",
        'const pulumi = require("@pulumi/pulumi");',
        'const { CapacityBuffer } = require("pulumi-capacity-buffer");',
        "",
        "// While `attaching` is true, nothing is bought or released, and the reservations exist for VMs to name.",
        'const attaching = new pulumi.Config().getBoolean("attaching");',
        "const level = (count) => (attaching ? 0 : count);",
        ...(unattached > 0 ? ["if (attaching === undefined) {", `    pulumi.log.warn(${literal(warning)});`, "}"] : []),
        "",
        "const buffers = {",
        ...buffers.flatMap((buffer) => indented(bufferLines(buffer, cloud))),
        "};",
        "",
        "exports.placements = Object.fromEntries(",
        "    Object.entries(buffers).map(([name, args]) => [name, new CapacityBuffer(name, args).placements]),",
        ");",
        "",
    ].join("\n");
}

function bufferLines(buffer: ProposedBuffer, cloud: Cloud): string[] {
    const { name, location, resourceGroupName, subscriptionId, adopt, consumers, levels } = buffer;
    const sizes = [...levels].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([sku, zones]) => sizeLines(sku, zones));
    const args = [
        `location: ${literal(location)},`,
        `subscriptionId: ${literal(subscriptionId)},`,
        `resourceGroupName: ${literal(resourceGroupName)},`,
        ...(cloud === "public" ? [] : [`cloud: ${literal(cloud)},`]),
        ...(adopt ? [`adopt: [${literal(adopt)}],`] : []),
        ...(consumers.length > 0
            ? [`sharedWith: { subscriptions: [${consumers.map((id) => literal(id)).join(", ")}] },`]
            : []),
        "sizes: [",
        ...indented(sizes),
        "],",
    ];
    return [`${literal(name)}: {`, ...indented(args), "},"];
}

function sizeLines(sku: string, levels: Map<string | null, Level>): string[] {
    const total = (figure: (level: Level) => number): number => sum([...levels.values()].map(figure));
    const args = [`sku: ${literal(sku)}`, `desiredCount: level(${total(countOf)})`, ...zoneArguments(levels)];
    return [
        `// Reserved today: ${total(({ held }) => held)}. Needed, once all is attached: ${total(({ wanted }) => wanted)}.`,
        `{ ${args.join(", ")} },`,
    ];
}

/** Weights that add up to the level give each zone exactly its weight. */
function zoneArguments(levels: Map<string | null, Level>): string[] {
    if (levels.has(null)) return ['zoneStrategy: "regional"'];
    const zones = [...levels].map(([zone, level]) => ({ name: literal(zone), count: countOf(level) }));
    zones.sort((a, b) => (a.name < b.name ? -1 : 1));
    if (zones.length === 1) return ['zoneStrategy: "pinned"', `zones: [${zones[0]?.name}]`];
    const weights = zones.map(({ name, count }) => `${name}: ${count || EMPTY_ZONE_WEIGHT}`);
    return ['zoneStrategy: "weighted"', `zoneWeights: { ${weights.join(", ")} }`];
}

function indented(lines: string[]): string[] {
    return lines.map((line) => `    ${line}`);
}

import { isDeepStrictEqual } from "node:util";
import type { Cloud } from "../azure/endpoint";
import { millis } from "./durations";
import { failureOf, type Failure } from "./failure";
import { UNKNOWN } from "./fields";
import { bufferSchema, TIMING_NAMES, type GivenBuffer, type GivenSize, type GivenTiming } from "./schema";
import type { Path } from "./secrets";
import { respeltShares } from "./teams";

export type Timing = Required<Omit<GivenTiming, "blockSizes">> & Pick<GivenTiming, "blockSizes">;

export type Size = Omit<GivenSize, keyof Timing> & Timing;

/** A buffer's arguments, valid, in one spelling, with every default filled and all timing moved onto the sizes. */
export interface Declaration extends Omit<GivenBuffer, keyof Timing | "sizes" | "subscriptionId" | "cloud"> {
    subscriptionId: string;
    cloud: Cloud;
    sizes: Size[];
}

/** The hub and the cloud take their defaults from the environment, which validation does not see. */
export type Validated = Omit<Declaration, "subscriptionId" | "cloud"> & Pick<GivenBuffer, "subscriptionId" | "cloud">;

export type { Failure };

export const DEFAULT_TIMING: Timing = {
    timeBackoff: ["PT0S"],
    maxBackoff: "PT24H",
    minInterval: "PT5M",
    maxInterval: "PT4H",
    growthFactor: 1.5,
    jitter: 0.1,
};

/** What release 0.1.0 stored for a size with no `timeBackoff`. */
const FORMER_TIME_BACKOFF = ["PT15M", "PT30M"];

/** For a size whose use matters, since VMs can start at any time. */
const USE_MAX_INTERVAL = "PT15M";

/**
 * In a preview the result may hold {@link UNKNOWN} in place of any value.
 * @param secrets Where the arguments are secret. No failure repeats what is there.
 */
export function validate(args: unknown, secrets: Path[] = []): { declaration: Validated } | { failures: Failure[] } {
    const parsed = bufferSchema.safeParse(args);
    if (!parsed.success) return { failures: parsed.error.issues.map((issue) => failureOf(issue, args, secrets)) };
    const entries = Object.entries(parsed.data);
    const isTiming = ([key]: [string, unknown]): boolean => TIMING_NAMES.includes(key);
    const shared: Partial<Timing> = Object.fromEntries(entries.filter(isTiming));
    const rest = Object.fromEntries(entries.filter((entry) => !isTiming(entry))) as Validated;
    const given = parsed.data.sizes;
    const completed = (size: GivenSize): Size => ({
        ...withTiming(size, shared),
        ...(size.shares && { shares: respeltShares(size.shares, rest.teams) }),
    });
    const sizes = isKnown(given) ? given.map((size) => (isKnown(size) ? completed(size) : size)) : given;
    return { declaration: { ...rest, sizes: sizes as Size[] } };
}

function isKnown(value: unknown): boolean {
    return value !== UNKNOWN;
}

function defaultMaxInterval({ bufferMode, minFree, shares }: GivenSize): string {
    // A preview must not promise a value that `up` then changes.
    if (!isKnown(bufferMode) || !isKnown(minFree) || !isKnown(shares)) return UNKNOWN;
    return bufferMode === "free-headroom" || minFree || shares ? USE_MAX_INTERVAL : DEFAULT_TIMING.maxInterval;
}

function withTiming(size: GivenSize, shared: Partial<Timing>): Size {
    const filled = { ...DEFAULT_TIMING, maxInterval: defaultMaxInterval(size), ...shared, ...size };
    const { minInterval, maxInterval } = filled;
    if (!isKnown(minInterval) || !isKnown(maxInterval) || millis(minInterval) <= millis(maxInterval)) return filled;
    // The two intervals were set at different levels. The one set closer to the size adjusts the other.
    const minWins = size.minInterval !== undefined || (size.maxInterval ?? shared.maxInterval) === undefined;
    return minWins ? { ...filled, maxInterval: minInterval } : { ...filled, minInterval: maxInterval };
}

/** The declaration as the release that deployed `deployed` would have filled it in. */
export function withDeployedDefaults<T extends Validated>(declaration: T, deployed: Declaration): T {
    if (!isKnown(declaration.sizes)) return declaration;
    const sizes = declaration.sizes.map((size) =>
        isDeepStrictEqual(size.timeBackoff, DEFAULT_TIMING.timeBackoff) &&
        isDeepStrictEqual(findSize(deployed, size.sku)?.timeBackoff, FORMER_TIME_BACKOFF)
            ? { ...size, timeBackoff: FORMER_TIME_BACKOFF }
            : size,
    );
    return { ...declaration, sizes };
}

export function findSize(declaration: Pick<Declaration, "sizes">, sku: string): Size | undefined {
    const name = sku.toLowerCase();
    return declaration.sizes.find((size) => size.sku === sku || size.sku.toLowerCase() === name);
}

/** The size whose level a row counts toward. */
export function sizeOf(
    declaration: Pick<Declaration, "sizes">,
    row: { sku: string; fallbackFor?: string },
): Size | undefined {
    return findSize(declaration, row.fallbackFor ?? row.sku);
}

/** What one run has learnt about the free hardware that some rows share. */
export interface Probe {
    /** A row ended an earlier run short, so a drought is likely and should cost one refusal. */
    starved: boolean;
    gained: number;
    successes: number;
    /** The smallest block that Azure refused. */
    refused?: number;
    /** Azure has fewer instances than this: a refused block, less what was bought after it. */
    ceiling?: number;
}

const MOST_AT_ONCE = 16;

/**
 * The next block for a row that lacks `need`, while `rows` rows are short in all. Undefined when nothing more is worth
 * trying in this run.
 */
export function nextBlock(probe: Probe, need: number, rows: number, blockSizes?: number[]): number | undefined {
    if (blockSizes) return blockSizes.find((block) => block <= need && block < (probe.refused ?? Infinity));
    if (probe.ceiling !== undefined) {
        if (probe.ceiling <= 1) return undefined;
        const below = 2 ** Math.floor(Math.log2(Math.max(1, (probe.ceiling - 1) / rows)));
        // In a starved pool a small lot is likelier than a large one, so blocks still grow by doubling.
        return Math.min(need, below, probe.starved ? probe.gained + 1 : Infinity);
    }
    // Capacity often comes back all at once and soon goes again, so a row that got its first instance asks for the rest.
    if (!probe.starved || (rows === 1 && probe.gained > 0)) return need;
    // Several rows grow slowly, so that a small lot is spread among them.
    return Math.min(need, Math.max(1, Math.floor(probe.gained / (2 * rows))));
}

/** How many rows may ask at once. Each of them is refused if the hardware runs out, so this grows with success. */
export function writesAtOnce(probe: Probe): number {
    if (probe.refused !== undefined) return 1;
    return Math.min(MOST_AT_ONCE, 1 + Math.floor(probe.successes / (probe.starved ? 8 : 1)));
}

/** @param afterRefusal The write began after the refusal that set the ceiling, so its gain came out of what was left. */
export function recordGain(probe: Probe, block: number, afterRefusal: boolean): void {
    probe.gained += block;
    probe.successes++;
    if (afterRefusal && probe.ceiling !== undefined) probe.ceiling -= block;
}

export function recordRefusal(probe: Probe, block: number): void {
    probe.refused = Math.min(block, probe.refused ?? block);
    probe.ceiling = Math.min(block, probe.ceiling ?? block);
}

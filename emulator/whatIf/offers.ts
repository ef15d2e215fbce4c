import { Heap } from "heap-js";
import { DAY, HOUR, MINUTE, type Random } from "../../provider/runtime/clock";

/** How free machines of one size come and go in one zone. Times are in milliseconds. */
export type MarketShape =
    /** Lots arrive at exponential gaps, with exponential sizes rounded up. Rivals take each instance after an exponential wait. */
    | { meanGap: number; meanLot: number; meanWait: number }
    /** Nothing for a time drawn evenly from this range, then plenty. */
    | { dryFor: [least: number, most: number] }
    | Spells
    | Trace;

/** Dry and wet spells of log-normal length take turns, from a dry one. A wet one has `count` free, or at times fewer. */
interface Spells {
    medianSpell: number;
    meanSpell: number;
    count: number;
    /** The share of wet spells that have fewer. */
    partial: number;
}

/** How many are free for a buyer who holds none, from each time since the start on. The last count stays. */
export interface Trace {
    steps: [after: number, count: number][];
    length: number;
}

export const MARKETS = {
    trickle: { meanGap: HOUR, meanLot: 1, meanWait: 2 * HOUR },
    bursts: { meanGap: 8 * HOUR, meanLot: 20, meanWait: HOUR },
    drought: { dryFor: [DAY, 3 * DAY] },
    ample: { dryFor: [0, 0] },
    flicker: { medianSpell: 30 * MINUTE, meanSpell: 140 * MINUTE, count: 16, partial: 0.1 },
} satisfies Record<string, MarketShape>;

/** All that a market will offer, drawn in advance, so that every buyer meets the same. */
export interface Offers {
    /** In order. `takenAt` has, for each instance, the moment at which a rival takes it if it is still free. */
    lots: { at: number; takenAt: number[] }[];
    plentyFrom: number;
}

export function drawOffers(shape: MarketShape, start: number, end: number, random: Random): Offers {
    if ("steps" in shape) return replay(shape, start);
    if ("medianSpell" in shape) return replay(drawSpells(shape, end - start, random), start);
    if ("dryFor" in shape) {
        const [least, most] = shape.dryFor;
        return { lots: [], plentyFrom: start + least + random() * (most - least) };
    }
    const exponential = (mean: number): number => -mean * Math.log(1 - random());
    const lots = [];
    for (let at = start + exponential(shape.meanGap); at < end; at += exponential(shape.meanGap)) {
        const length = Math.ceil(exponential(shape.meanLot));
        lots.push({ at, takenAt: Array.from({ length }, () => at + exponential(shape.meanWait)) });
    }
    return { lots, plentyFrom: Infinity };
}

function drawSpells({ medianSpell, meanSpell, count, partial }: Spells, length: number, random: Random): Trace {
    const sigma = Math.sqrt(2 * Math.log(meanSpell / medianSpell));
    // The Box-Muller transform.
    const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const spell = (): number => medianSpell * Math.exp(sigma * normal());
    const steps: Trace["steps"] = [];
    for (let after = spell(); after < length; after += spell()) {
        steps.push([after, random() < partial ? 1 + Math.floor(random() * (count - 1)) : count]);
        after += spell();
        steps.push([after, 0]);
    }
    return { steps, length };
}

/** Each rise is a lot. A fall takes the newest instances, so what the buyer has taken stays out of the later counts. */
function replay({ steps }: Trace, start: number): Offers {
    const lots: Offers["lots"] = [];
    const free: { takenAt: number[]; index: number }[] = [];
    for (const [after, count] of steps) {
        for (const { takenAt, index } of free.splice(count)) takenAt[index] = start + after;
        if (count === free.length) continue;
        const takenAt = Array<number>(count - free.length).fill(Infinity);
        lots.push({ at: start + after, takenAt });
        for (const index of takenAt.keys()) free.push({ takenAt, index });
    }
    return { lots, plentyFrom: Infinity };
}

/** One buyer's view of the offers, as time moves forward. */
export class OpenOffers {
    private arrived = 0;
    private free = 0;
    /** For each instance that has appeared, in order, whether it is still free. */
    private readonly isFree: boolean[] = [];
    private oldest = 0;
    private readonly rivals = new Heap<{ at: number; instance: number }>((a, b) => a.at - b.at);

    constructor(private readonly offers: Offers) {}

    freeAt(now: number): number {
        const { lots, plentyFrom } = this.offers;
        if (now >= plentyFrom) return Infinity;
        for (let lot = lots[this.arrived]; lot && lot.at <= now; lot = lots[++this.arrived]) {
            for (const at of lot.takenAt) this.rivals.push({ at, instance: this.isFree.push(true) - 1 });
            this.free += lot.takenAt.length;
        }
        for (let next = this.rivals.peek(); next && next.at <= now; next = this.rivals.peek()) {
            this.remove(next.instance);
            this.rivals.pop();
        }
        return this.free;
    }

    /** The oldest go first, which says nothing about when a rival would have come for them. */
    take(count: number): void {
        const left = Math.max(0, this.free - count);
        while (this.free > left) this.remove(this.oldest++);
    }

    private remove(instance: number): void {
        if (this.isFree[instance]) this.free--;
        this.isFree[instance] = false;
    }
}

import type { Stranded } from "../state/state";
import { perMonth } from "./cost";

/** One line for each reservation, since each needs its own command, and one of advice. */
export function strandedLines(stranded: Stranded[] = []): string[] {
    const lines = stranded.map(({ id, location, sku, count, monthlyCost, command }) =>
        sku === undefined
            ? `A group in ${location} carries this buffer's tag, is not managed by it and could not be read, so it may hold capacity that is billed: ${id}. Let the buffer's identity read it, or to see its reservations run: ${command}`
            : `${count} of ${sku} in ${location}, at ${perMonth(monthlyCost)}, carry this buffer's tag and are not managed by it: ${id}. To give them back, run: ${command}`,
    );
    return lines.length > 0 ? [...lines, ADVICE] : [];
}

const ADVICE =
    "A deployment that was killed can leave such reservations. To keep them, remove the capacity-buffer: tags from " +
    "their group and adopt it with another buffer. If they belong to this stack on another backend, do not delete " +
    "them: give one of the two buffers another name.";

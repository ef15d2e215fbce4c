/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
    const groups = new Map<K, T[]>();
    for (const item of items) {
        const key = keyOf(item);
        const group = groups.get(key);
        if (group) group.push(item);
        else groups.set(key, [item]);
    }
    return groups;
}

/** The first few of a list, for a message that must stay short. */
export function firstFew(items: string[], most = 5): string {
    const rest = items.length - most;
    return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Such as "1 VM" and "2 VMs". */
export function counted(count: number, noun: string): string {
    return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A list in pieces of at most `size`. */
export function chunks<T>(items: T[], size: number): T[][] {
    return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

/** State leaves an empty list out. */
export function nonEmpty<T>(items: T[] | undefined): T[] | undefined {
    return items?.length ? items : undefined;
}

/** The map's value for the key, which is made and kept if it has none. */
export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
    if (!map.has(key)) map.set(key, make());
    return map.get(key) as V;
}

import { groupIdOf, nameOf, parseId, reservationId } from "../../../provider/azure/ids";
import { parseOwnName } from "../../../provider/planning/names";
import type { BufferState } from "../../../provider/state/state";

/** Gives a function that finds the buffer that manages a reservation, or that did until the reservation was deleted. */
export function ownersAmong<T extends { state: BufferState }>(buffers: T[]): (id: string) => T | undefined {
    const tracked = new Map<string, T>();
    const unmanaged = new Set<string>();
    for (const buffer of buffers) {
        const { rows, groups, stranded = [] } = buffer.state;
        for (const { reservationId } of rows) if (reservationId) tracked.set(reservationId.toLowerCase(), buffer);
        const foreign = groups.flatMap(({ id, foreign = [] }) => foreign.map(({ name }) => reservationId(id, name)));
        for (const id of [...foreign, ...stranded.map(({ id }) => id)]) unmanaged.add(id.toLowerCase());
    }

    // A size or a subscription that has left a buffer is still on the bill. Its group's name says whose it was.
    const byGroupName = (id: string): T | undefined => {
        if (unmanaged.has(id) || !parseId(id)) return undefined;
        const name = nameOf(groupIdOf(id));
        const region = /-([a-z0-9]+)-\d+(?:-regional)?$/.exec(name)?.[1] ?? "";
        return buffers.find(({ state }) => parseOwnName(name, state.placements.stem, [region]));
    };
    return (id) => tracked.get(id.toLowerCase()) ?? byGroupName(id.toLowerCase());
}

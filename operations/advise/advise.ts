import type { LogEntry } from "../../autopilot/store/entries";
import { groupBy } from "../../provider/planning/collections";
import { hidingSecretNames } from "../../provider/state/secretNames";
import type { StoredBuffer } from "../../provider/state/snapshot";
import type { Store } from "../../autopilot/store/store";
import { HOLDS_FOR } from "../report/account";
import type { Span } from "../report/timeline";
import type { StackAdvice } from "./advice";
import { HistoryReader, isWrite } from "./history";
import { recommend } from "./recommend";
import { SizeRows } from "./rows";

export interface Sources {
    stack: string;
    buffers: StoredBuffer[];
    store: Pick<Store, "entries">;
    /** It ends now. */
    window: Span;
}

/** Advice for each declared size, from the stack's state and its log. It reads no clock and calls no Azure API. */
export async function adviseStack({ stack, buffers, store, window }: Sources): Promise<StackAdvice> {
    const sizes = buffers.flatMap(({ state, displayName = state.bufferOwner.name }) =>
        state.sizes.map((size) => ({
            name: displayName,
            reader: new HistoryReader(new SizeRows(state, size), window),
        })),
    );
    const byBuffer = groupBy(
        sizes.map(({ reader }) => reader),
        ({ size }) => size.state.instanceId,
    );
    const readersOf = (entry: LogEntry): HistoryReader[] =>
        ("instanceId" in entry && byBuffer.get(entry.instanceId)) || [];
    const range = { since: Math.max(0, window.from - HOLDS_FOR), until: window.to };

    if (sizes.some(({ reader }) => reader.rowUse.isEstimate)) {
        for await (const entry of store.entries(range))
            if (isWrite(entry)) for (const { rowUse } of readersOf(entry)) rowUse.recordWrite(entry, -1);
    }
    for await (const entry of store.entries(range)) for (const reader of readersOf(entry)) reader.read(entry);

    const advice = sizes.map(({ name, reader }) => recommend(name, reader.size, reader.finish(), window.to));
    return hidingSecretNames(buffers)({ stack, sizes: advice });
}

import { decompress } from "fzstd";
import { gunzipSync } from "node:zlib";
import { isFuture } from "../../provider/runtime/clock";
import type { BackendFiles } from "./backendFiles";
import { isTickMessage } from "./locks";
import type { StackIdentity } from "./project";

/** Each entry of a self-managed backend's history comes with a full copy of the state. */
export const HISTORY_KEPT = 20;

/** A limit for each tick, so that a backlog is removed over several ticks. */
const MOST_AT_ONCE = 200;

/**
 * Removes the entries that ticks made, but for those among the newest. Anyone else's are kept.
 * @param after What an earlier call returned, so that a person's entry is read only once.
 * @param now Given if it was checked against Azure's clock. An entry that is dated later is not among the newest.
 */
export async function pruneHistory(
    files: BackendFiles,
    { project, stack }: StackIdentity,
    after = "",
    now = Infinity,
): Promise<string> {
    // A name ends in its time, in nanoseconds.
    const isMisdated = (name: string): boolean =>
        isFuture(Number(/-(\d+)\.history\.[^-]*$/.exec(name)?.[1]) / 1e6, now);
    if (isMisdated(after)) after = "";
    // Backends from before Pulumi 3.61 have no folder for the project.
    for (const folder of [`.pulumi/history/${project}/${stack}`, `.pulumi/history/${stack}`]) {
        const names = (await files.list(folder)).filter((name) => /\.history\.json(\.gz|\.zst)?$/.test(name)).sort();
        if (names.length === 0) continue;
        const old = names
            .filter((name) => !isMisdated(name))
            .slice(0, -HISTORY_KEPT)
            .filter((name) => name > after)
            .slice(0, MOST_AT_ONCE);
        for (const name of [...old, ...names.filter(isMisdated).slice(0, MOST_AT_ONCE)]) {
            const path = `${folder}/${name}`;
            if (!isTickMessage(messageIn(await files.read(path)))) continue;
            // The copy goes first: without its entry, nothing would say whose it is.
            await files.remove(path.replace(/\.history(?=\.json(\.gz|\.zst)?$)/, ".checkpoint"));
            await files.remove(path);
        }
        return old.at(-1) ?? after;
    }
    return after;
}

/** An entry that cannot be read is not known to be a tick's. */
function messageIn(entry: Buffer): string | undefined {
    try {
        const json = entry[0] === 0x1f ? gunzipSync(entry) : entry[0] === 0x28 ? Buffer.from(decompress(entry)) : entry;
        return (JSON.parse(json.toString()) as { message?: string }).message;
    } catch {
        return undefined;
    }
}

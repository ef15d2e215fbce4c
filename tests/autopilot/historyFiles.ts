import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

export const IDENTITY = { project: "capacity", stack: "dev" };

/** Node 20 cannot compress with zstd. This is a frame of one raw block, for text of under 256 bytes (RFC 8878). */
function zstdFrame(text: string) {
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, 0, 0, 0]);
    header.writeUIntLE((text.length << 3) | 1, 6, 3);
    return Buffer.concat([header, Buffer.from(text)]);
}

/** A history on plain files, laid out as Pulumi does. */
export function history(root: string, path = ".pulumi/history/capacity/dev", compression?: "gz" | "zst") {
    const folder = join(root, path);
    mkdirSync(folder, { recursive: true });
    let serial = 1e9;
    return {
        add(message: string, nanoseconds = serial++) {
            const stem = `dev-${nanoseconds}`;
            const json = JSON.stringify({ message });
            for (const part of ["history", "checkpoint"]) {
                const file = join(folder, `${stem}.${part}.json${compression ? `.${compression}` : ""}`);
                writeFileSync(file, compression ? { gz: gzipSync, zst: zstdFrame }[compression](json) : json);
                writeFileSync(`${file}.attrs`, "{}");
            }
            return stem;
        },
        stems: () => [...new Set(readdirSync(folder).map((name) => name.split(".")[0]))],
    };
}

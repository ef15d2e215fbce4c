import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";

/** The text of a file that a user wrote, without its byte order mark. A pipe has no size to ask for beforehand. */
export async function readInputFile(path: string, mostMegabytes = 2): Promise<string> {
    const mostBytes = mostMegabytes * 2 ** 20;
    const bytes = await buffer(createReadStream(path, { end: mostBytes }));
    if (bytes.length > mostBytes) throw new Error(`It is larger than the limit of ${mostMegabytes} MB.`);
    if (bytes.includes(0)) throw new Error("It is UTF-16, or not text. Save it as UTF-8.");
    return new TextDecoder().decode(bytes);
}

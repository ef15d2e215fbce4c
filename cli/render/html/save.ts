import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { plainText } from "../../../operations/plainText";

/** For before a long job. @param planned A folder that the job will make. */
export function requireSavable(flag: string, file: string, planned?: string): void {
    const isFolder = (path: string): boolean =>
        (planned !== undefined && path === resolve(planned)) ||
        Boolean(statSync(path, { throwIfNoEntry: false })?.isDirectory());
    if (!isFolder(dirname(resolve(file))) || isFolder(resolve(file)))
        throw new Error(`${flag} must name a file in a folder that exists, and is "${file}".`);
}

/** Reports the saved file on standard error, since standard output may be JSON. */
export async function save(flag: string, file: string, text: string): Promise<void> {
    try {
        await writeFile(file, text);
    } catch (cause) {
        throw new Error(`${flag} must name a file in a folder that exists: ${(cause as Error).message}`, { cause });
    }
    console.error(plainText(`Wrote ${resolve(file)}`));
}

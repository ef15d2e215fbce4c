import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ownerId, type Owner } from "../planning/names";
import type { BufferPlan } from "./bufferPlan";
import type { BufferRecord } from "../state/state";

const PLAN = ".plan.json";
const CIPHER = "aes-256-ctr";
const IV_BYTES = 16;

/**
 * Files that `capacity-buffer plan` and the provider exchange. The command has the state, which `check` is not
 * shown. `check` has the declaration and the program's sign-in, also where a policy or a secret hides them.
 */
export class PlanFolder {
    /** @param key 32 bytes in hex. Records are encrypted with it, since a killed command leaves its files behind. */
    constructor(
        private readonly path: string,
        private readonly key?: string,
    ) {}

    putRecord(owner: Owner, record: BufferRecord): Promise<void> {
        const json = JSON.stringify(record);
        if (!this.key) return writeFile(this.recordFile(owner), json);
        const iv = randomBytes(IV_BYTES);
        return writeFile(this.recordFile(owner), [
            iv,
            createCipheriv(CIPHER, Buffer.from(this.key, "hex"), iv).update(json),
        ]);
    }

    async record(owner: Owner): Promise<BufferRecord | undefined> {
        const file = this.recordFile(owner);
        if (!existsSync(file)) return undefined;
        const stored = await readFile(file);
        const [iv, encrypted] = [stored.subarray(0, IV_BYTES), stored.subarray(IV_BYTES)];
        const json = this.key ? createDecipheriv(CIPHER, Buffer.from(this.key, "hex"), iv).update(encrypted) : stored;
        return JSON.parse(json.toString()) as BufferRecord;
    }

    putPlan(owner: Owner, plan: BufferPlan): Promise<void> {
        return writeFile(join(this.path, ownerId(owner) + PLAN), JSON.stringify(plan));
    }

    /** By the id of the owner. */
    async plans(): Promise<Map<string, BufferPlan>> {
        const plans = new Map<string, BufferPlan>();
        for (const name of (await readdir(this.path)).filter((entry) => entry.endsWith(PLAN))) {
            plans.set(name.replace(PLAN, ""), JSON.parse(await readFile(join(this.path, name), "utf8")) as BufferPlan);
        }
        return plans;
    }

    private recordFile(owner: Owner): string {
        return join(this.path, `${ownerId(owner)}.record.${this.key ? "bin" : "json"}`);
    }
}

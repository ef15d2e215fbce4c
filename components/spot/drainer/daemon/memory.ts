import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isEvent, isText, type ScheduledEvent } from "./events";
import { log, messageOf } from "./log";

export interface StepResult {
    step: string;
    ok: boolean;
    error?: string;
}

/** From the first event that is due until the last has gone and all is undone. Events that overlap share one. */
export interface Drain {
    /** The boot in which it began, where that is known. */
    boot?: string;
    phase: "draining" | "drained" | "recovering";
    events: ScheduledEvent[];
    /** Of the current phase. A step is entered as failed before it starts, in case the drainer dies. */
    results: StepResult[];
    stoppedUnits: string[];
}

type List = (typeof LISTS)[number];
type Saved = Record<List, string[]> & { drain?: Drain };

const LISTS = ["received", "handled", "acknowledged"] as const;
const KEPT_IDS = 200;
const BOOT_ID = "/proc/sys/kernel/random/boot_id";

/** What has to outlive the process. A disk that is full or a file that is damaged never holds up a drain. */
export class Memory {
    readonly boot = existsSync(BOOT_ID) ? readFileSync(BOOT_ID, "utf8").trim() : "";
    private saved: Saved = { received: [], handled: [], acknowledged: [] };

    /** Without a file, nothing is read or written. */
    constructor(private readonly file: string | undefined) {
        try {
            if (file && existsSync(file)) this.saved = checked(JSON.parse(readFileSync(file, "utf8")) as Saved);
        } catch (error) {
            log(`warning: starting afresh, as ${file} cannot be read: ${messageOf(error)}`);
        }
        this.save();
    }

    get drain(): Drain | undefined {
        return this.saved.drain;
    }

    set drain(drain: Drain | undefined) {
        this.saved.drain = drain;
        this.save();
    }

    has(list: List, id: string): boolean {
        return this.saved[list].includes(id);
    }

    /** Is written by the next save, together with what was done about it. */
    add(list: List, id: string): void {
        this.saved[list] = [...this.saved[list], id].slice(-KEPT_IDS);
    }

    save(): void {
        if (!this.file) return;
        try {
            mkdirSync(dirname(this.file), { recursive: true });
            writeFileSync(`${this.file}.new`, JSON.stringify(this.saved), { mode: 0o600 });
            renameSync(`${this.file}.new`, this.file);
        } catch (error) {
            log(`warning: a restart may repeat a drain, as --state-file cannot be written: ${messageOf(error)}`);
        }
    }
}

function checked(saved: Saved): Saved {
    const { drain } = saved;
    const isWhole =
        LISTS.every((list) => Array.isArray(saved[list])) &&
        (!drain ||
            (drain.events.length > 0 &&
                drain.events.every(isEvent) &&
                drain.results.every(({ step }) => isText(step)) &&
                drain.stoppedUnits.every(isText)));
    if (!isWhole) throw new Error("it is not the drainer's state");
    return saved;
}

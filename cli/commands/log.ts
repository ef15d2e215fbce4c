import { once } from "node:events";
import { DateTime } from "luxon";
import { type LogEntry, type LogFilter, openStore, readLog, type StoreAddress } from "../../autopilot";
import { durationIn } from "../../autopilot/tick/settings";
import { couldMeanMonths } from "../../provider/declaration/durations";
import { ENTRY_KINDS } from "../../autopilot/store";
import { sum } from "../../provider/planning/apportion";
import { firstFew } from "../../provider/planning/collections";
import { plainText } from "../../operations/plainText";

export interface LogFlags extends StoreAddress, Pick<LogFilter, "buffer" | "sku" | "outcome"> {
    json?: boolean;
    since: string;
    until?: string;
    kind?: string;
}

/** One line an entry, as it is read, since a year of them would not fit a table. */
export async function log(flags: LogFlags): Promise<void> {
    const filter = {
        since: timeFlag("--since", flags.since),
        until: flags.until === undefined ? undefined : timeFlag("--until", flags.until),
        kinds: flags.kind?.split(",").map(kindIn),
        ...{ buffer: flags.buffer?.trim(), sku: flags.sku?.trim(), outcome: flags.outcome?.trim() },
    };
    let count = 0;
    for await (const entry of readLog(await openStore(flags), filter)) {
        count++;
        if (!process.stdout.writable) return;
        const line = flags.json ? JSON.stringify(entry) : lineOf(entry);
        if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain").catch(() => undefined);
    }
    if (count === 0) console.error(plainText(`The log of ${flags.stack} has no such entry since ${flags.since}.`));
}

/** A time in UTC unless it says otherwise, or a duration before now. */
export function timeFlag(flag: string, text: string, now = Date.now()): number {
    if (couldMeanMonths(text))
        throw new Error(
            `${flag} is "${text}", which could be minutes or months. Write minutes as 5m, and a month as 30d.`,
        );
    const ago = durationIn(text);
    if (ago !== undefined) return Math.max(0, now - ago);
    const time = DateTime.fromISO(text.trim().replace(" ", "T"), { zone: "utc" });
    if (time.isValid && /^\d{4}-/.test(text.trim())) return time.toMillis();
    throw new Error(`${flag} must be a duration such as 7d, or a time such as 2030-01-31T12:00Z, and is "${text}".`);
}

function kindIn(text: string): LogEntry["kind"] {
    const kind = ENTRY_KINDS.find((kind) => kind === text.trim().toLowerCase().replace(/s$/, ""));
    if (!kind) throw new Error(`--kind takes ${ENTRY_KINDS.join(", ")}, and not "${text}".`);
    return kind;
}

export function lineOf(entry: LogEntry): string {
    const buffer = "buffer" in entry && entry.buffer !== undefined ? `${entry.buffer}: ` : "";
    const line = `${entry.atUtc.slice(0, 19).replace("T", " ")}  ${entry.kind.padEnd(11)}  ${buffer}${summaryOf(entry)}`;
    return plainText(line)
        .replace(/\s*\n\s*/g, " ")
        .trimEnd();
}

function summaryOf(entry: LogEntry): string {
    switch (entry.kind) {
        case "attempt": {
            const { action, sku, zone, subscriptionId, from, to, by, outcome, detail = "" } = entry;
            const place = [entry.location, zone && `zone ${zone}`].filter(Boolean).join(", ") || "the region";
            const row = `${sku} in ${place} of ${subscriptionId}`;
            return `${action} ${row}, ${from} to ${to}, by a ${by}: ${outcome === "capacity" ? "no capacity" : outcome}. ${detail}`;
        }
        case "observation": {
            const sizes = entry.sizes.map(({ sku, zones }) => {
                const total = (count: "held" | "target" | "consumed"): number => sum(zones.map((zone) => zone[count]));
                const unknown = zones.some((zone) => zone.unknownRows) ? "at least " : "";
                return `${sku} holds ${total("held")} of ${total("target")}, ${unknown}${total("consumed")} in use`;
            });
            return sizes.join("; ") || "no longer in the stack";
        }
        case "usage": {
            const users = Object.entries(entry.consumers).map(([id, count]) => `${id || "others"} (${count})`);
            const teams = entry.teams?.map(({ name, used }) => `${name} (${used})`);
            return `${entry.sku} is used by ${firstFew(users) || "nobody"}${teams ? `. By team: ${firstFew(teams)}` : ""}`;
        }
        case "alert":
            return `${entry.alert} ${entry.state}. ${entry.message}`;
        case "tick":
            return `${entry.outcome}. ${entry.reason ?? ""}`;
        case "note":
            return entry.message;
    }
}

import { HOUR } from "../../provider/runtime/clock";
import { TICK } from "../../provider/protocol/runContext";
import type { RowStatus } from "../../provider/state/state";
import type { BufferSnapshot } from "../../provider/state/snapshot";
import { type Alert, firingIn } from "../../autopilot/alerts/alerts";
import { type LastTick, readLastTick } from "../../autopilot/metrics/lastTick";
import { readTickState } from "../../autopilot/tick/recorder";
import { type BufferReport, reportOn } from "../../autopilot/tick/report";
import { settingsFrom } from "../../autopilot/tick/settings";
import { readSnapshots } from "../../autopilot/pulumi/stackState";
import { findStore, type Store, type StoreAddress } from "../../autopilot/store";
import { byTeamOf, type SizeByTeam } from "./byTeam";

export interface StackStatus {
    stack: string;
    /** `byTeam` is there if it was asked for. */
    buffers: (BufferReport & { byTeam?: SizeByTeam[] })[];
    /** The alerts that were firing at the last tick. Absent where there is no store. */
    alerts?: Alert[];
    /** Why a person should look. Empty if all is well. */
    concerns: string[];
}

const AS_DECLARED: RowStatus[] = ["healthy", "surplus", "paused"];

/** What the state and the store say at one moment. The text, the JSON and the metrics are all made from it. */
export interface StackReading extends Omit<StackStatus, "buffers"> {
    now: number;
    buffers: BufferSnapshot[];
    /** Absent where there is none, or it cannot be read. */
    store?: Store;
    lastTick?: LastTick;
    warn: (message: string) => void;
}

/** What the stack's buffers held when they were last read. It does not ask Azure. */
export async function status({ byTeam, ...address }: StoreAddress & { byTeam?: boolean }): Promise<StackStatus> {
    return statusOf(await readStatus(address), byTeam);
}

export function statusOf({ stack, buffers, alerts, concerns }: StackReading, byTeam = false): StackStatus {
    const reports = buffers.map((buffer) => ({ ...reportOn(buffer), ...(byTeam && { byTeam: byTeamOf(buffer) }) }));
    return { stack, buffers: reports, alerts, concerns };
}

export async function readStatus(address: StoreAddress): Promise<StackReading> {
    const { stack, warn = (message) => console.error(`warning: ${message}`) } = address;
    const buffers = await readSnapshots(address);
    const now = Date.now();
    const { periodMs = TICK.periodMs } = settingsFrom({}, process.env, () => undefined);
    const concerns = buffers.flatMap((buffer) => concernsOf(buffer, now, periodMs));
    let stored: Pick<StackReading, "store" | "alerts" | "lastTick"> = {};
    try {
        const store = await findStore(address);
        if (store) {
            const alerts = firingIn((await readTickState(store)).watched);
            stored = { store, alerts, lastTick: await readLastTick(store) };
        }
    } catch (error) {
        concerns.push(`The alerts cannot be read: ${(error as Error).message}`);
    }
    for (const { alert, buffer = stack, message } of stored.alerts ?? []) {
        concerns.push(`${buffer}: the alert ${alert} is firing. ${message}`);
    }
    return { stack, now, buffers, concerns, warn, ...stored };
}

/** An autopilot that is not running raises no alert, so this goes by the state alone. */
export function concernsOf(buffer: BufferSnapshot, now: number, periodMs: number): string[] {
    const { name, status, halted } = buffer;
    const lateMs = Math.max(HOUR, 2 * periodMs);
    const overdue = buffer.rows.some(
        (row) => !row.unplaced && Math.max(row.nextCheck, row.backoff?.until ?? 0) < now - lateMs,
    );
    return [
        !AS_DECLARED.includes(status) && `${name}: its status is ${status}.`,
        halted && `${name}: ${halted}`,
        ...[...buffer.strandedNotes, ...(buffer.teamNotes ?? [])].map((line) => `${name}: ${line}`),
        overdue && `${name}: it has been due for over an hour, and no tick has served it.`,
    ].filter((concern) => typeof concern === "string");
}

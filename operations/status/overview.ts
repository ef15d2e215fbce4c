import { newAttempts } from "../../autopilot/log/journal";
import { type SizeCounts, sizeCountsOf } from "../../autopilot/metrics/counts";
import type { AttemptEntry, LogEntry } from "../../autopilot/store";
import { type BufferReport, reportOn } from "../../autopilot/tick/report";
import { sameName } from "../../provider/azure/ids";
import { sum } from "../../provider/planning/apportion";
import { DAY } from "../../provider/runtime/clock";
import { byTeamOf, type SizeByTeam } from "./byTeam";
import type { StackReading } from "./status";

/** What `status` tells a person. */
export type StackOverview = Omit<StackReading, "buffers"> & { buffers: BufferOverview[] };

export interface BufferOverview {
    report: BufferReport;
    byTeam: SizeByTeam[];
    /** `arrived`: the instances that were bought in the last day. */
    sizes: (SizeCounts & { arrived: number })[];
}

export async function overviewOf(reading: StackReading): Promise<StackOverview> {
    const purchases = await recentPurchases(reading);
    const buffers = reading.buffers.map((buffer) => ({
        report: reportOn(buffer),
        byTeam: byTeamOf(buffer),
        sizes: sizeCountsOf(buffer).map((size) => {
            const own = purchases.filter(
                ({ instanceId, sku, location = buffer.location }) =>
                    instanceId === buffer.instanceId && sameName(sku, size.sku) && location === size.location,
            );
            return { ...size, arrived: sum(own.map(({ from, to }) => to - from)) };
        }),
    }));
    return { ...reading, buffers };
}

/** Those of the last day: in the log, or still in the state until a tick has logged them. */
async function recentPurchases({ buffers, store, now, warn }: StackReading): Promise<AttemptEntry[]> {
    const since = now - DAY;
    const purchases = new Map<string, AttemptEntry>();
    const take = (entry: LogEntry): void => {
        if (entry.kind !== "attempt" || entry.action !== "acquire" || entry.outcome !== "succeeded") return;
        if (Date.parse(entry.atUtc) >= since) purchases.set(`${entry.atUtc} ${entry.id}`, entry);
    };
    try {
        for await (const entry of store?.entries({ since }) ?? []) take(entry);
    } catch (error) {
        warn(`The log cannot be read, so more may have arrived than is shown: ${(error as Error).message}`);
    }
    newAttempts(buffers, {}, now).entries.forEach(take);
    return [...purchases.values()];
}

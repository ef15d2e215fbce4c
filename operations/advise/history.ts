import type { AttemptEntry, LogEntry, ObservationEntry } from "../../autopilot/store/entries";
import { apportion, sum } from "../../provider/planning/apportion";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { HOLDS_FOR } from "../report/account";
import type { Span } from "../report/timeline";
import { RefillRecorder, type Refills } from "./refills";
import type { SizeRows } from "./rows";
import { RowUse, type ZoneReading } from "./rowUse";

/** What the log says about one size, in instances of the first choice. Its size does not grow with the log's length. */
export interface UseHistory {
    /** From the size's first reading in the window. */
    period: Span;
    stepMs: number;
    /** For each step, the hours for which use is known. Schedule windows are left out. */
    hours: Float64Array;
    /** For each row, its highest use in each step. Where nothing is known, the use before stands. */
    use: Float32Array[];
    /** For each step, the highest use of all rows together. */
    totals: Float32Array;
    /** For each row, whether it had nothing free at its peak. */
    fullAtPeak: boolean[];
    /** The rows' use is estimated from sums. */
    isEstimate: boolean;
    peak: number;
    /** Over the known hours. `fullHours` are those in which a row had nothing free. */
    logged: { idleHours: number; exposedHours: number; fullHours: number };
    /** Inside schedule windows, which have levels of their own. */
    scheduled: { hours: number; peak: number; exposedHours: number };
    refills: Refills;
    /** The first choice's last logged price. */
    hourlyPrice?: number;
}

const SHORTEST_STEP = 15 * MINUTE;

/** A size with many rows gets longer steps, so that time and memory stay bounded. */
const STEPS = { least: 200, most: 3000, overAllRows: 500_000 };

/** With more of what is held unread than this, a reading does not count as history. */
const MOST_UNREAD = 0.1;

/** Builds one size's {@link UseHistory} from its buffer's entries, oldest first. */
export class HistoryReader {
    readonly rowUse: RowUse;
    private readonly refills = new RefillRecorder();
    private history?: Omit<UseHistory, "refills">;
    private readonly peaks: number[];
    /** For each step in which Azure kept rows short, their indexes. */
    private readonly shortRows = new Map<number, Set<number>>();
    private last?: ObservationEntry;
    /** Since the last observation, which does not show them yet. */
    private readonly writes: AttemptEntry[] = [];
    private readTo = 0;

    constructor(
        readonly size: SizeRows,
        private readonly window: Span,
    ) {
        this.rowUse = new RowUse(size);
        this.peaks = size.rows.map(() => 0);
    }

    read(entry: LogEntry): void {
        const at = Date.parse(entry.atUtc);
        if (isWrite(entry) && this.rowUse.weightOfSku(entry.sku) !== undefined) {
            if (entry.action === "acquire" && at >= this.window.from) this.refills.recordPurchase(at);
            this.writes.push(entry);
        } else if (entry.kind === "usage" && this.size.choices.has(entry.sku.toLowerCase())) {
            this.accrue(at);
            this.rowUse.recordUsage(entry);
        } else if (entry.kind === "observation") {
            this.accrue(at);
            for (const write of this.writes.splice(0)) this.rowUse.recordWrite(write, 1);
            this.last = entry;
        }
    }

    /** Undefined if the log has no reading of the size in the window. */
    finish(): UseHistory | undefined {
        this.accrue(this.window.to);
        const { history } = this;
        if (!history) return undefined;
        if (!history.isEstimate) spreadAsUsual(history, this.shortRows);
        history.use.forEach((use, index) => {
            // Workloads that moved onto a new buffer and stayed are no rise that will come again.
            const firstUse = use.findIndex((count) => count > 0);
            if (firstUse > 0 && !use.includes(0, firstUse)) use.fill(-1, 0, firstUse);
            let known = use.find((count) => count >= 0) ?? 0;
            for (let step = 0; step < use.length; step++) known = use[step] = use[step]! < 0 ? known : use[step]!;
            // The state has each row's own use, which an estimate must not fall below.
            const { consumed = 0 } = this.size.rows[index]!;
            if (history.isEstimate && !this.isScheduled(this.window.to))
                use[use.length - 1] = Math.max(known, consumed);
        });
        return { ...history, refills: this.refills.refills };
    }

    private accrue(until: number): void {
        const from = Math.max(this.readTo, this.window.from);
        this.readTo = until;
        if (!this.last || until <= from) return;
        const readAt = Date.parse(this.last.atUtc);
        const to = Math.min(until, readAt + HOLDS_FOR);
        const zones = this.rowUse.zonesIn(this.last.sizes);
        if (zones && to > from) {
            const choices = this.last.sizes.filter(({ sku }) => this.size.choices.has(sku.toLowerCase()));
            this.refills.recordSpan(from, to, choices);
            this.history ??= this.emptyHistory(from);
            const first = choices.find(({ sku }) => sku.toLowerCase() === this.size.size.sku.toLowerCase());
            this.history.hourlyPrice = first?.hourlyPrice ?? this.history.hourlyPrice;
            this.record(this.history, { from, to }, zones, this.isScheduled(readAt));
        }
        if (!zones || to < until) this.refills.recordSpan(to, until, []);
    }

    private record(
        history: Omit<UseHistory, "refills">,
        span: Span,
        zones: Map<string, ZoneReading>,
        isScheduled: boolean,
    ): void {
        const total = (key: keyof ZoneReading): number => sum([...zones.values()].map((zone) => zone[key]));
        const [covered, exposed, idle, unread] = [total("covered"), total("exposed"), total("idle"), total("unread")];
        const length = (span.to - span.from) / HOUR;
        if (isScheduled) {
            history.scheduled.hours += length;
            history.scheduled.exposedHours += length * exposed;
            history.scheduled.peak = Math.max(history.scheduled.peak, covered + exposed);
            return;
        }

        const rows = this.rowUse.rowsIn(zones);
        history.peak = Math.max(history.peak, covered + exposed);
        rows.forEach(({ use, full }, index) => {
            const peak = this.peaks[index]!;
            if (use >= peak) history.fullAtPeak[index] = full && (use > peak || history.fullAtPeak[index]!);
            this.peaks[index] = Math.max(peak, use);
        });
        // What did run is a lower bound, so it counts toward the peak even where too much is unread.
        const isKnown = unread <= MOST_UNREAD * (covered + idle + unread);
        const { period, stepMs, hours, logged } = history;
        const short =
            isKnown && !history.isEstimate
                ? this.size.rows.flatMap(({ zone }, index) => (this.refills.isShort(zone) ? index : []))
                : [];
        const [from, to] = [span.from - period.from, span.to - period.from];
        for (let step = Math.floor(from / stepMs); step * stepMs < to; step++) {
            if (isKnown) hours[step]! += (Math.min(to, (step + 1) * stepMs) - Math.max(from, step * stepMs)) / HOUR;
            history.totals[step] = Math.max(history.totals[step]!, covered + exposed);
            if (short.length > 0) this.shortRows.set(step, new Set([...(this.shortRows.get(step) ?? []), ...short]));
            rows.forEach(({ use }, index) => {
                const steps = history.use[index]!;
                if (isKnown || use >= this.peaks[index]!) steps[step] = Math.max(steps[step]!, use);
            });
        }
        if (!isKnown) return;
        logged.idleHours += length * idle;
        logged.exposedHours += length * exposed;
        if (rows.some(({ full }) => full)) logged.fullHours += length;
    }

    private emptyHistory(from: number): Omit<UseHistory, "refills"> {
        const { to } = this.window;
        const most = Math.max(STEPS.least, Math.min(STEPS.most, STEPS.overAllRows / this.size.rows.length));
        const stepMs = SHORTEST_STEP * Math.ceil((to - from) / most / SHORTEST_STEP);
        const steps = Math.ceil((to - from) / stepMs);
        return {
            ...{ period: { from, to }, stepMs, isEstimate: this.rowUse.isEstimate, peak: 0 },
            hours: new Float64Array(steps),
            totals: new Float32Array(steps),
            use: this.size.rows.map(() => new Float32Array(steps).fill(-1)),
            fullAtPeak: this.size.rows.map(() => true),
            logged: { idleHours: 0, exposedHours: 0, fullHours: 0 },
            scheduled: { hours: 0, peak: 0, exposedHours: 0 },
        };
    }

    private isScheduled(at: number): boolean {
        return (this.size.size.schedule ?? []).some(
            ({ from, until }) => Date.parse(from) <= at && at < Date.parse(until),
        );
    }
}

/**
 * While a zone is short, VMs go wherever there is room, which says nothing of where they would be otherwise. So their
 * total is spread as the peaks of the other steps are, provided that those are the larger part of the history.
 * A short zone keeps its own VMs: they did not come for its room.
 */
function spreadAsUsual({ use, totals }: Pick<UseHistory, "use" | "totals">, shortRows: Map<number, Set<number>>): void {
    const usual = use.map((row) => row.filter((count, step) => count >= 0 && !shortRows.has(step)));
    const peaks = usual.map(peakOf);
    if (shortRows.size >= (usual[0]?.length ?? 0) || sum(peaks) === 0) return;
    for (const [step, short] of shortRows) {
        const counts = apportion(Math.round(totals[step]!), peaks);
        use.forEach((row, index) => (row[step] = Math.max(counts[index]!, short.has(index) ? row[step]! : 0)));
    }
}

export function peakOf(use: Float32Array): number {
    return use.reduce((a, b) => Math.max(a, b), 0);
}

export function isWrite(entry: LogEntry): entry is AttemptEntry {
    return entry.kind === "attempt" && entry.outcome === "succeeded";
}

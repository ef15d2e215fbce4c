import { groupIdOf } from "../../provider/azure/ids";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import { sum } from "../../provider/planning/apportion";
import { firstFew, groupBy } from "../../provider/planning/collections";
import { dollars } from "../../provider/planning/cost";
import { isLossRecent } from "../../provider/planning/losses";
import { type BufferSnapshot, monthlyCostOfRows, type RowSnapshot } from "../../provider/state/snapshot";
import { shownCount, useBySize } from "../metrics/teamUse";
import type { AlertKind, Condition, Finding } from "./alerts";
import { figuresOf, freeIn, sizeKey } from "./figures";
import { guaranteeAtRisk, overMax } from "./teams";
import { weighted } from "../../provider/planning/rows";

export interface Thresholds {
    /**
     * Milliseconds that a buffer may be short before `short` fires.
     * @default 6 hours
     */
    shortAfterMs?: number;
    /**
     * US dollars a month that a buffer's unused instances may cost. Without it, only unused surplus counts.
     */
    idleBudget?: number;
}

/** By default a failed read is tried again after 15 minutes, so this is two of them. */
const UNREADABLE_AFTER_MS = 30 * MINUTE;

/** How much of a trouble is in a row: 0 if none. */
type Measure = (row: RowSnapshot) => number;

/** One condition covers all of a buffer's rows, so that a shortage in a thousand subscriptions is one message. */
export function conditionsOf(
    buffer: BufferSnapshot,
    thresholds: Thresholds,
    missing: boolean,
    now: number,
): Condition[] {
    const { urn, name, location, halted } = buffer;
    const { shortAfterMs = 6 * HOUR, idleBudget } = thresholds;
    const when = (alert: AlertKind, finding: Finding | undefined, afterMs = 0): Condition[] =>
        finding ? [{ alert, urn, buffer: name, location, ...finding, afterMs }] : [];
    const rows = (measure: Measure): Finding | undefined => inRows(buffer, measure, describeRows);
    const withStatus =
        (status: RowSnapshot["status"]): Measure =>
        (row) =>
            row.status === status && !row.unread ? Math.max(1, row.missing) : 0;
    // A row that cannot be read, or is under repair, has not stopped being short.
    const shortIn: Measure = (row) => (["short", "repairing", "error"].includes(row.status) ? row.missing : 0);
    const failedIn: Measure = (row) => Number(row.condition === "failed");
    const unreadIn: Measure = (row) => Number(row.unread);
    const use = buffer.teams ? useBySize(buffer) : [];

    return [
        ...when("short", rows(shortIn), shortAfterMs),
        ...when("quota-blocked", rows(withStatus("quota-blocked"))),
        ...when("capped", rows(withStatus("capped"))),
        ...when("failed-reservation", rows(failedIn)),
        ...when("overallocated", overallocated(buffer)),
        ...when("low-free", lowFree(buffer)),
        ...when("guarantee-at-risk", guaranteeAtRisk(buffer, use)),
        ...when("team-over-max", overMax(buffer, use)),
        ...when("capacity-lost", capacityLost(buffer, now)),
        ...when("unreadable", rows(unreadIn), UNREADABLE_AFTER_MS),
        ...when("error", rows(withStatus("error")), HOUR),
        ...when("unshared", unshared(buffer), HOUR),
        ...when("halted", halted === undefined ? undefined : { message: halted }),
        ...when("stranded", stranded(buffer)),
        ...when("idle-spend", idleSpend(buffer, idleBudget), DAY),
        ...when("stale-checkout", staleCheckout(buffer, missing)),
    ];
}

/** @param describe Gets the rows that have the trouble, the worst first. */
function inRows(
    buffer: BufferSnapshot,
    measure: Measure,
    describe: (rows: RowSnapshot[]) => string,
): Finding | undefined {
    const rows = buffer.rows.filter(measure).sort((a, b) => measure(b) - measure(a));
    return rows.length > 0 ? { message: describe(rows), ...figuresOf(buffer, rows, measure) } : undefined;
}

function describeRows(rows: RowSnapshot[]): string {
    const counts = rows.map(
        (row) => `${row.label} ${row.unread ? "last held" : "holds"} ${row.currentCount ?? "?"} of ${row.targetCount}`,
    );
    return `${firstFew(counts, 3)}. ${rows[0]?.reason ?? ""}`.trim();
}

function overallocated(buffer: BufferSnapshot): Finding | undefined {
    const excessIn: Measure = (row) => Math.max(0, (row.consumedCount ?? 0) - row.held);
    return inRows(buffer, excessIn, (rows) => {
        const counts = rows.map((row) => `${row.label} runs ${row.consumedCount} on ${row.held} reserved`);
        const excess = sum(rows.map(excessIn));
        return `${excess} ${excess === 1 ? "VM has" : "VMs have"} no capacity guarantee: ${firstFew(counts, 3)}.`;
    });
}

function lowFree(buffer: BufferSnapshot): Finding | undefined {
    const low = Object.entries(buffer.minFree).flatMap(([sku, minFree]) => {
        const rows = buffer.rows.filter((row) => (row.fallbackFor ?? row.sku) === sku);
        // All that an unread row holds may be free, so it raises no alert that a read would not.
        const free = shownCount(weighted(rows, (row) => (row.unread ? row.held : freeIn(row))));
        return free < minFree ? [{ sku, minFree, free, rows }] : [];
    });
    if (low.length === 0) return undefined;
    const counts = low.map(({ sku, free, rows }) => {
        const bound = rows.some((row) => row.unread) ? "at most " : "";
        return `${sku} has ${bound}${free} free of ${shownCount(weighted(rows, (row) => row.held))} held`;
    });
    const extent: Record<string, number> = {};
    for (const { sku, minFree, free } of low) {
        extent[sku] = minFree - free;
        // Running out is news, however small the last step was.
        if (free === 0) extent[`${sku} none`] = 1;
    }
    const rows = low.flatMap(({ rows }) => rows);
    // The argument may be a secret, so its value is left out.
    const message = `Fewer than minFree are free: ${firstFew(counts, 3)}.`;
    return { ...figuresOf(buffer, rows, (row) => row.held), message, extent };
}

function capacityLost(buffer: BufferSnapshot, now: number): Finding | undefined {
    const lostIn: Measure = (row) => (row.lost && isLossRecent(row, now) ? row.lost.from - row.lost.to : 0);
    return inRows(buffer, lostIn, (rows) => {
        const falls = rows.map(
            ({ label, lost, held }) => `${label} fell from ${lost?.from} to ${lost?.to} and now holds ${held}`,
        );
        return `Capacity was lost that this stack did not release: ${firstFew(falls, 3)}. ${rows[0]?.reason ?? ""}`.trim();
    });
}

function unshared({ sharingNotes = [], unsharedCount }: BufferSnapshot): Finding | undefined {
    if (sharingNotes.length === 0) return undefined;
    return { message: sharingNotes.join(" "), extent: { consumers: unsharedCount } };
}

function stranded({ stranded, strandedNotes }: BufferSnapshot): Finding | undefined {
    if (stranded.length === 0) return undefined;
    const extent = [...groupBy(stranded, ({ location, sku = "unread" }) => sizeKey({ location, sku }))].map(
        ([key, found]) => [key, Math.max(1, sum(found.map(({ count = 1 }) => count)))] as const,
    );
    const groups = [...new Set(stranded.map(({ id }) => groupIdOf(id)))];
    const summary = stranded.length > 1 ? [`The reservations are in ${groups.join(", ")}.`] : [];
    return { message: [...summary, ...strandedNotes].join(" "), extent: Object.fromEntries(extent) };
}

/** A buffer is there to stand idle, so by default only what nobody asks for counts. */
function idleSpend(buffer: BufferSnapshot, budget: number | undefined): Finding | undefined {
    const unusedIn: Measure = (row) =>
        budget === undefined ? Math.min(row.idle, Math.max(0, row.held - row.targetCount)) : row.idle;
    const count = sum(buffer.rows.map(unusedIn));
    const cost = monthlyCostOfRows(buffer.rows, unusedIn);
    if (budget !== undefined && cost !== undefined && cost <= budget) return undefined;
    return inRows(buffer, unusedIn, () => {
        if (budget === undefined)
            return `A surplus of ${count} is unused, at ${cost === undefined ? "an unknown cost" : `${dollars(cost)} a month`}.`;
        return cost === undefined
            ? `${count} unused instances have no known price. Set hourlyPrice.`
            : `${count} unused instances cost ${dollars(cost)} a month, over the budget of ${dollars(budget)}.`;
    });
}

function staleCheckout({ staleCheckout: stale }: BufferSnapshot, missing: boolean): Finding | undefined {
    if (missing) {
        const message = "The autopilot's checkout does not declare this buffer, so it cannot be topped up.";
        return { message, extent: { missing: 1 } };
    }
    return stale && { message: `The autopilot's checkout differs from the last deployment in ${stale.join(", ")}.` };
}

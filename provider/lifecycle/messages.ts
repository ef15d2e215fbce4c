import { nameOf } from "../azure/ids";
import { sum } from "../planning/apportion";
import { firstFew } from "../planning/collections";
import { heldCostOf, perMonth } from "../planning/cost";
import { quotaNotes } from "../planning/quotaNotes";
import { describeRow, held, rowKey } from "../planning/rows";
import { whyOvershared, whyUnshared } from "../planning/sharingNotes";
import { strandedLines } from "../planning/stranded";
import { STATUSES, type Attempt, type Backoff, type BufferState, type Row } from "../state/state";
import type { Host } from "../runtime/host";

/** A thousand subscriptions must not print a thousand lines. */
const MOST_LINES = 10;

/** Tells the person at the terminal what a run did, and what is not as declared. */
export function printResult({ log }: Host, state: BufferState, attempts: Attempt[]): void {
    const { name } = state.bufferOwner;
    const weights = new Map(state.rows.filter((row) => row.weight).map((row) => [rowKey(row), row.weight]));
    const succeeded = attempts.filter(({ outcome }) => outcome === "succeeded");
    const amount = (attempt: Attempt): number =>
        Math.abs(attempt.to - attempt.from) * (weights.get(rowKey(attempt)) ?? 1);
    const moved = (action: Attempt["action"]): number => sum(succeeded.filter((a) => a.action === action).map(amount));
    const target = state.currentCount + state.shortfall - state.surplus;
    const released = moved("release") > 0 ? `, released ${moved("release")}` : "";
    log.info(`${name}: holds ${state.currentCount} of ${target}. This run bought ${moved("acquire")}${released}.`);
    if (state.onFallback) log.info(`${name}: ${state.onFallback} of that is on fallbacks, counted by weight.`);
    if (state.surplus > 0) log.info(`${name}: ${surplusLine(state)}`);

    for (const line of strandedLines(state.stranded)) log.warn(`${name}: ${line}`);

    const rows = state.rows
        .filter((row) => row.reason !== undefined)
        .sort((a, b) => STATUSES.indexOf(b.status) - STATUSES.indexOf(a.status));
    const lines = [
        ...(state.halted ? [state.halted.message] : []),
        ...groupLines(state),
        ...rows.map((row) => rowLine(state, row)),
    ];
    for (const line of lines.slice(0, MOST_LINES)) log.warn(`${name}: ${line}`);
    if (lines.length > MOST_LINES)
        log.warn(`${name}: and ${lines.length - MOST_LINES} more. \`capacity-buffer status\` lists every row.`);
}

export function printOverriddenTags({ log }: Host, state: BufferState, before: BufferState): void {
    const added = state.overriddenTags?.filter((name) => !before.overriddenTags?.includes(name)) ?? [];
    if (added.length === 0) return;
    log.warn(
        `${state.bufferOwner.name}: something else, such as an Azure Policy with the Modify effect, sets these tags ` +
            `at every write: ${firstFew(added)}. The buffer no longer writes them back. Declare the value that Azure keeps, or take them out of tags.`,
    );
}

/** A tick prints each quota note only once. */
export function printQuotaNotes(
    { log, context }: Host,
    state: BufferState,
    before: BufferState,
    more: string[] = [],
): void {
    const said = new Set(context.unattended ? quotaNotes(before).map(({ text }) => text) : []);
    const news = quotaNotes(state).flatMap(({ text, line }) => (said.has(text) ? [] : [line]));
    for (const line of [...news.slice(0, MOST_LINES), ...more]) log.warn(`${state.bufferOwner.name}: ${line}`);
}

function surplusLine(state: BufferState): string {
    const cost = heldCostOf(state, state.rows, (row) => Math.max(0, held(row) - row.targetCount));
    return `keeps a surplus of ${state.surplus}, at ${perMonth(cost)}.`;
}

function rowLine(state: BufferState, row: Row): string {
    const holds =
        row.currentCount === undefined ? `wants ${row.targetCount}` : `holds ${held(row)} of ${row.targetCount}`;
    const next = row.backoff ? ` Next attempt at ${endOf(row.backoff)}.` : "";
    return `${describeRow(state, row)} ${holds}. ${row.reason}${next}`;
}

function endOf({ waitMs, until }: Backoff): string {
    return waitMs === 0 ? "the next tick" : `${new Date(until).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

function groupLines(state: BufferState): string[] {
    return state.groups.flatMap((group) => {
        const { id, unshared, foreign, fault, outdated, overshared, deletedConsumers } = group;
        const others = foreign?.map(({ name, sku, count }) => `${name} (${count} of ${sku})`);
        return [
            deletedConsumers &&
                `${nameOf(id)} is no longer shared with ${firstFew(deletedConsumers)}, which Azure does not find. Take what is gone for good out of sharedWith.`,
            whyUnshared(group),
            overshared && fault && `${whyOvershared(group)} ${fault.message}`,
            !unshared &&
                outdated &&
                fault &&
                fault.kind !== "unread" &&
                `The tags of ${nameOf(id)} are not up to date. ${fault.message}`,
            others && `${nameOf(id)} also holds ${firstFew(others)}, which the buffer leaves alone.`,
        ].filter((line) => typeof line === "string");
    });
}

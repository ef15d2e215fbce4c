import { Duration } from "luxon";
import type { Counts, SizeCounts } from "../../autopilot/metrics/counts";
import type { BufferOverview, StackOverview } from "../../operations/status/overview";
import { firstFew } from "../../provider/planning/collections";
import { DAY, HOUR, MINUTE } from "../../provider/runtime/clock";
import type { BufferRow } from "../../provider/state/state";
import { noteOn, teamSection } from "./teamsView";
import { quotaSections, rowsSection, type Section, summaryOf, UNKNOWN, type View, writesSections } from "./view";

/** A drought in a thousand subscriptions must not push the first line off the screen. */
const MOST_ROWS = 12;

/** The verdict, a line for each size, and the rows that are in trouble. With `all`, every row, write and quota too. */
export function statusView(
    { stack, buffers, concerns, lastTick, now }: StackOverview,
    all = false,
    byTeam = false,
): View {
    const isTight = buffers.some(
        (buffer) => buffer.sizes.some((size) => warningsOf(size).length > 0) || shareLines(buffer).length > 0,
    );
    const verdict =
        concerns.length > 0 || isTight ? "needs attention" : buffers.length > 0 ? "is all right" : "has no buffers";
    const ticked = lastTick
        ? `The last tick ${lastTick.outcome === "failed" ? "failed" : "ran"} ${span(now - lastTick.at)} ago.`
        : "No tick is on record.";
    return {
        headline: [`Stack ${stack} ${verdict}. ${ticked}`, ...concerns.map((concern) => `! ${concern}`)].join("\n"),
        sections: buffers.flatMap((buffer) => [
            ...bufferSections(buffer, now, all),
            ...(byTeam ? buffer.byTeam : []).map((size) => teamSection(buffer.report.name, size, all)),
        ]),
    };
}

function bufferSections(buffer: BufferOverview, now: number, all: boolean): Section[] {
    const { report, sizes } = buffer;
    const title = [summaryOf(report), ...sizes.map((size) => sizeLine(size, now)), ...shareLines(buffer)].join("\n  ");
    if (all) return [{ ...rowsSection(report), title }, ...writesSections(report), ...quotaSections(report)];

    const troubled = report.rows.filter(isInTrouble).sort((a, b) => Number(isCalm(a)) - Number(isCalm(b)));
    const { table, notes } = rowsSection(report, troubled.slice(0, MOST_ROWS));
    if (troubled.length > MOST_ROWS) notes.push(`And ${troubled.length - MOST_ROWS} more. Add --all to see every row.`);
    const quotaMatters = report.quotaNotes?.length || troubled.some(({ status }) => status === "quota-blocked");
    return [
        { title, table: troubled.length > 0 ? table : undefined, notes },
        ...(quotaMatters ? quotaSections(report) : []),
    ];
}

function shareLines({ byTeam }: BufferOverview): string[] {
    return byTeam.flatMap(({ sku, teams }) => {
        const notes = teams.filter(noteOn).map((team) => `${team.name} (${noteOn(team)})`);
        return notes.length > 0 ? `Shares of ${sku}: ${firstFew(notes)}` : [];
    });
}

function isInTrouble(row: BufferRow): boolean {
    return !isCalm(row) || row.currentCount !== row.targetCount;
}

/** It may be off its target, but by a person's choice. */
function isCalm({ status, availableCount = 0 }: BufferRow): boolean {
    return ["healthy", "surplus", "paused"].includes(status) && availableCount >= 0;
}

function sizeLine(size: BufferOverview["sizes"][number], now: number): string {
    const { sku, location, target, short, shortSince, arrived, readAt } = size;
    const { held = UNKNOWN, used = UNKNOWN, free = UNKNOWN } = size;
    const full = size.free ? size.zones.filter(isFull).map(({ zone }) => zone) : [];
    const parts = [
        `${held} of ${target} held, ${used} in use, ${free} free`,
        ...warningsOf(size),
        full.length > 0 && `none free in ${firstFew(full)}`,
        short && `${short} short${shortSince === undefined ? "" : ` for ${span(now - shortSince)}`}`,
        arrived > 0 && `${arrived} arrived in the last day`,
        readAt === undefined ? "age of the reading unknown" : `read ${span(now - readAt)} ago`,
    ];
    return `${sku} in ${location}: ${parts.filter(Boolean).join("; ")}`;
}

/** What a row's status does not tell: a reservation that holds its target is `healthy`, however it is used. */
function warningsOf(size: SizeCounts): string[] {
    const { overallocated, free, minFree = 0 } = size;
    return [
        overallocated ? `${overallocated} overallocated` : undefined,
        isFull(size) ? "nothing is free" : undefined,
        free !== undefined && free < minFree ? `below minFree (${minFree})` : undefined,
    ].filter((warning) => warning !== undefined);
}

function isFull({ held = 0, free }: Counts): boolean {
    return held > 0 && free === 0;
}

function span(ms: number): string {
    if (ms < MINUTE) return "under a minute";
    const unit = ms >= 2 * DAY ? "days" : ms >= 2 * HOUR ? "hours" : "minutes";
    return Duration.fromObject({ [unit]: Math.floor(Duration.fromMillis(ms).as(unit)) }, { locale: "en" }).toHuman();
}

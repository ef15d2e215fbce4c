import { millis } from "../declaration/durations";
import { nextBlock, recordGain, recordRefusal, writesAtOnce, type Probe } from "../planning/blocks";
import { capacityBackoff, mayAttempt } from "../planning/clocks";
import { groupBy } from "../planning/collections";
import type { Purpose } from "../planning/goals";
import { offeringKey } from "../planning/offerings";
import { plan } from "../planning/plan";
import { isQuotaBlocked } from "../planning/quotaLimits";
import { held, poolKey, timingOf } from "../planning/rows";
import { mostForUse } from "../planning/targets";
import { recordDecision, recordFault, recordFilled, recordShort } from "../state/rowLife";
import type { Row } from "../state/state";
import { backOff, eachInTime, hasTime, isWritable, momentOf } from "./run";
import type { Update } from "./update";

/** Buys what the short rows lack, each capacity pool on its own. Says whether anything was tried. */
export async function acquire(run: Update, purpose: Purpose, pass: number): Promise<boolean> {
    const next = plan(run.state, run.clock.now(), pass);
    for (const [row, { spare, ...target }] of next.targets) recordDecision(row, target);
    const goals = next.purchases(purpose, run.observed.mostHeld);
    const open = [...goals.keys()].filter(
        (row) => isWritable(run, row) && !run.observed.faulted.has(row) && !isQuotaBlocked(run.state, row),
    );
    const pools = [...groupBy(open, poolKey)].flatMap(([key, rows]) => {
        const due = new Set(rows.filter((row) => mayAttempt(row, run.clock.now(), run.context)));
        // Whoever probes does so for all that wait on the same hardware.
        return due.size === 0 && !run.probes.has(key) ? [] : [rows.filter((row) => due.has(row) || !row.fault)];
    });
    const wanted = new Map(pools.flat().map((row) => [row, goals.get(row) ?? 0]));
    const attempts = run.writer.attempts.length;
    await run.quotaUse.buyWithin(await run.groupWriter.writePendingTag(wanted), async (allowed) => {
        const toFill = pools.map((rows) => rows.filter((row) => allowed.has(row)));
        const inTurns = new Set(toFill.flat().filter((row) => takesTurns(run, row)));
        const others = toFill.filter((rows) => !rows.some((row) => inTurns.has(row)));
        await Promise.all([
            eachInTime(run, others, (rows) => fillPool(run, rows, allowed)),
            eachInTime(run, groupBy([...inTurns], offeringKey), ([key, rows]) => fillInTurns(run, key, rows, allowed)),
        ]);
    });
    return run.writer.attempts.length > attempts;
}

/** Azure picks a regional group's zone and does not name it, so starved regional rows may or may not share hardware. */
function takesTurns({ context, state, probes }: Update, row: Row): boolean {
    if (!context.unattended || context.forced || row.physicalZone !== undefined || !row.starved) return false;
    return !probes.has(poolKey(row)) && timingOf(state, row).timeBackoff.every((step) => millis(step) === 0);
}

/** More than a region has zones, so that the tries go on where only one zone has capacity. */
const TURNS_FOR_A_FILL = 5;

/** Tries one row, and more for each that is filled, so that a drought costs one refusal however many rows wait. */
async function fillInTurns(run: Update, offering: string, rows: Row[], goals: Map<Row, number>): Promise<void> {
    const turns = run.probes.turnsOf(offering);
    const waiting = fromRandomStart(run, rows);
    while (waiting.length > 0 && turns.left > 0) {
        const next = waiting.splice(0, turns.left);
        turns.left -= next.length;
        await eachInTime(run, next, async (row) => {
            await fillPool(run, [row], goals);
            const { refused, gained } = run.probes.of(poolKey(row), [row]);
            if (refused === undefined) turns.left += gained > 0 ? TURNS_FOR_A_FILL : 1;
        });
    }
}

/** So that no subscription always wins a tie or always probes. */
function fromRandomStart(run: Update, rows: Row[]): Row[] {
    const start = Math.floor(run.random() * rows.length);
    return [...rows.slice(start), ...rows.slice(0, start)];
}

/** Fills rows that want the same size in the same physical zone, the emptiest first. */
async function fillPool(run: Update, rows: Row[], goals: Map<Row, number>): Promise<void> {
    const [first] = rows;
    if (!first) return;
    const timing = timingOf(run.state, first);
    const probe = run.probes.of(poolKey(first), rows);

    const need = (row: Row): number => (goals.get(row) ?? 0) - held(row);
    const filled = (row: Row): number => held(row) / row.targetCount;
    const waiting = new Set(fromRandomStart(run, rows));
    const buying = new Set<Promise<void>>();
    while (buying.size > 0 || (waiting.size > 0 && hasTime(run))) {
        if (waiting.size === 0 || buying.size >= writesAtOnce(probe) || !hasTime(run)) {
            await Promise.race(buying);
            continue;
        }
        const row = [...waiting].reduce((a, b) => (filled(b) < filled(a) ? b : a));
        const block = (): number | undefined =>
            need(row) > 0
                ? nextBlock(probe, need(row), Math.max(1, waiting.size + buying.size), timing.blockSizes)
                : undefined;
        const worthTrying = block() !== undefined;
        waiting.delete(row);
        if (!worthTrying) continue;
        const purchase = buyBlock(run, row, probe, goals, block).then((goesOn) => {
            buying.delete(purchase);
            if (goesOn && need(row) > 0) waiting.add(row);
        });
        buying.add(purchase);
    }

    if (probe.refused === undefined && !hasTime(run)) return;
    // A row that stays short with no refusal, as where no block fits, would gain nothing from the next tick.
    const cautious = probe.refused === undefined || rows.some((row) => row.leftFailed);
    const backoff = capacityBackoff(timing, probe.gained > 0 ? 0 : probe.runs + 1, momentOf(run), cautious);
    for (const row of rows.filter((row) => need(row) > 0 && !run.observed.faulted.has(row))) {
        recordShort(row, backoff, probe.refused !== undefined);
    }
}

/** Says whether the row may try again. */
async function buyBlock(
    run: Update,
    row: Row,
    probe: Probe,
    goals: Map<Row, number>,
    block: () => number | undefined,
): Promise<boolean> {
    const afterRefusal = probe.ceiling !== undefined;
    let [asked, goal] = [0, 0];
    const changed = await run.writer.change(row, "acquire", () => {
        goal = Math.min(goals.get(row) ?? 0, mostForUse(run.state, row));
        goals.set(row, goal);
        // Where the row may hold more than was read, only that very count is safe to write: Azure then either
        // confirms it or, by refusing, proves the read right.
        const doubted = Math.max(row.atMost ?? 0, row.unproven?.count ?? 0);
        asked = doubted > held(row) ? doubted - held(row) : (block() ?? 0);
        return asked > 0 && held(row) + asked <= goal ? held(row) + asked : undefined;
    });
    if (changed.outcome === "succeeded") {
        recordFault(row, undefined, row.backoff);
        if (row.fallbackFor && held(row) >= goal) recordFilled(row);
        recordGain(probe, asked, afterRefusal);
    }
    if (changed.outcome !== "refused") return changed.outcome === "succeeded";
    const closed = probe.refused === undefined && (await run.probes.whyClosed(row, changed.error));
    if (closed) {
        backOff(run, row, { kind: "unsupported", message: closed });
        return false;
    }
    recordRefusal(probe, changed.block);
    return isWritable(run, row) && !run.observed.faulted.has(row) && row.atMost === undefined;
}

/** Creates at 0 what could not be bought, which takes neither hardware nor quota. VMs can then name the group. */
export function createEmpty(run: Update): Promise<void> {
    const missing = run.state.rows.filter((row) => !row.undeclared && !row.reservationId && isWritable(run, row));
    const isWorthTrying = (row: Row): boolean =>
        run.observed.faulted.has(row)
            ? row.fault?.kind === "quota"
            : !row.fault || mayAttempt(row, run.clock.now(), run.context);
    return eachInTime(run, missing.filter(isWorthTrying), async (row) => {
        const { outcome } = await run.writer.change(row, "create-empty", () =>
            row.reservationId || row.unproven ? undefined : 0,
        );
        if (outcome === "succeeded" && !run.observed.faulted.has(row)) recordFault(row, undefined, row.backoff);
    });
}

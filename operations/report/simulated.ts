import { type LogCursors, newEntries } from "../../autopilot/log/journal";
import type { LogEntry } from "../../autopilot/store/entries";
import type { Question } from "../../emulator/whatIf/question";
import { type Answer, whatIf } from "../../emulator/whatIf/whatIf";
import { HOUR } from "../../provider/runtime/clock";
import { type BufferSnapshot, snapshotOf } from "../../provider/state/snapshot";
import { type Figures, figuresOf } from "./figures";

/** Runs a what-if, and keeps the log that the autopilot would have kept of it. */
export async function whatIfWithFigures(question: Question, seed: number): Promise<[Answer, Figures]> {
    const window = { from: question.start, to: question.start + question.duration };
    const entries: LogEntry[] = [];
    let bookmarks: LogCursors = {};
    let snapshots: BufferSnapshot[] = [];
    let loggedAt = window.from;

    const log = (at: number): void => {
        const added = newEntries(snapshots, bookmarks, (loggedAt = at));
        for (const entry of added.entries) entries.push(entry);
        bookmarks = added.bookmarks;
    };
    // Idle ticks are not observed, and they too keep the log from having gaps.
    const idleUntil = (at: number): void => {
        while (loggedAt + HOUR < at) log(loggedAt + HOUR);
    };

    const answer = await whatIf(question, seed, (state, observedAt) => {
        // The answer counts what the deployment bought from the start on.
        const at = snapshots.length === 0 ? window.from : observedAt;
        idleUntil(at);
        // The emulator's prices are made up.
        snapshots = [snapshotOf({ urn: "", state: { ...state, retailPrices: undefined } })];
        log(at);
    });
    idleUntil(window.to);
    return [answer, await figuresOf([{ stack: `simulation with seed ${seed}`, snapshots, entries }], { window })];
}

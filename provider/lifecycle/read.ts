import { dropLoggedAttempts } from "../planning/attempts";
import { isMemberCheckDue, isRowDue, windowMoved } from "../planning/due";
import { hasWrongTimes } from "../planning/wrongTimes";
import { conclude, schedule } from "../reconcile/conclude";
import { recordControlTags } from "../reconcile/control";
import { observe } from "../reconcile/observe";
import { refreshQuota, refreshQuotaOfShortRows } from "../reconcile/quota/refresh";
import { replan, startRun, type Run } from "../reconcile/run";
import { search } from "../reconcile/search";
import { recordDecision } from "../state/rowLife";
import { withoutUndefined, type BufferState } from "../state/state";
import { withState, type Host } from "../runtime/host";
import { differences } from "../state/inputs";
import { nextMemberCheck } from "../layout/memberCheck";
import { printQuotaNotes } from "./messages";
import { grownLayout } from "../layout/resolveLayout";

/** Observes, and writes nothing. The buffer is never reported as gone: missing groups are a shortfall. */
export async function read(host: Host, olds: BufferState): Promise<BufferState> {
    return withState(host, olds, async (deps, state, clockChecked) => {
        const { clock, context } = deps;
        const timesInDoubt = clock.offsetMs !== 0 || hasWrongTimes(state, clock.now());
        const everything =
            !context.unattended ||
            context.readAll ||
            timesInDoubt ||
            windowMoved(state, clock.now()) ||
            state.halted?.kind === "claimed";
        const run = startRun(deps, state);
        const groups = run.observed.groups;
        await observe(
            run,
            groups.filter((group) => everything || group.rows.some((row) => isRowDue(row, clock.now(), context))),
        );
        if (context.unattended) await search(run);
        recordControlTags(run);
        replan(run);
        await (context.unattended ? refreshQuota(run) : refreshQuotaOfShortRows(run));
        conclude(run);
        if (context.unattended) {
            schedule(run);
            dropLoggedAttempts(state, context.logged?.[state.instanceId]);
            await checkMembers(run);
            if (clockChecked()) state.azureTime = clock.now();
            state.clockOffsetMs = clock.offsetMs || undefined;
            printQuotaNotes(host, state, olds);
        } else {
            // A person's refresh leaves the clocks alone, so that an unchanged buffer shows no drift.
            for (const row of state.rows.filter((row) => run.observed.fallen.has(row)))
                recordDecision(row, { nextCheck: Math.min(row.nextCheck, clock.now()) });
        }
        return withoutUndefined(state);
    });
}

/** Only `check` can change the layout. This flag tells `diff` that the layout is outdated. */
async function checkMembers({ state, azure, clock, context }: Run): Promise<void> {
    if (!isMemberCheckDue(state, clock.now(), context)) return;
    const grown = await grownLayout(azure, state);
    state.layoutOutdated = differences(state, grown, ["placements"]).length > 0 || undefined;
    state.unreadTeams = grown.unreadTeams;
    state.memberCheck = nextMemberCheck(state, clock.now());
}

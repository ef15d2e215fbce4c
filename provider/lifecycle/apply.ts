import { addAttempts } from "../planning/attempts";
import { nonEmpty } from "../planning/collections";
import { digest } from "../planning/names";
import { describeRun } from "../protocol/runContext";
import { conclude, schedule } from "../reconcile/conclude";
import { INTERRUPTED } from "../reconcile/control";
import { consumersWithoutQuota } from "../reconcile/quota/consumers";
import { reconcile } from "../reconcile/reconcile";
import { startRun, type Former } from "../reconcile/run";
import { startUpdate } from "../reconcile/update";
import { withoutUndefined, type BufferInputs, type BufferState } from "../state/state";
import { BufferError, withState, type Host } from "../runtime/host";
import { deploymentDigest, emptyRecord, inputsIn, recordIn } from "../state/inputs";
import { nextMemberCheck } from "../layout/memberCheck";
import { printResult, printQuotaNotes, printOverriddenTags } from "./messages";
import { retailPrices } from "../preview/prices";
import { redactingHost } from "../runtime/redactingHost";

/** A run that was interrupted by an error. `state` holds what it had done, so that nothing is left untracked. */
export class Unfinished extends BufferError {
    constructor(
        readonly state: BufferState,
        override readonly cause: unknown,
    ) {
        super(state.bufferOwner.name, `the run stopped with an error, and what it had done is saved. ${String(cause)}`);
    }
}

export async function create(host: Host, inputs: BufferInputs): Promise<BufferState> {
    const { bufferOwner } = inputs;
    if (!host.context.mayCreate) {
        throw new BufferError(
            bufferOwner.name,
            `${describeRun(host.context)} creates nothing. Deploy it with \`pulumi up\`.`,
        );
    }
    const record = emptyRecord(digest([bufferOwner, host.clock.now(), host.random()], 16));
    return apply(
        redactingHost(host, inputs.change.secrets, inputs),
        { ...inputsIn(inputs), ...record },
        { bufferOwner },
    );
}

export async function update(plainHost: Host, olds: BufferState, inputs: BufferInputs): Promise<BufferState> {
    if (!plainHost.context.mayRelease) {
        throw new BufferError(olds.bufferOwner.name, `${describeRun(plainHost.context)} changes nothing.`);
    }
    const host = redactingHost(plainHost, inputs.change.secrets, inputs, olds);
    // The engine can hold one deployment's inputs beside another's outputs, after an update that broke off.
    if (!host.context.mayRedeclare && deploymentDigest(inputs) !== olds.deployment.digest) {
        return apply(host, { ...olds, halted: olds.halted ?? { kind: "interrupted", message: INTERRUPTED } }, olds);
    }
    const declared = new Set(Object.keys(inputs.tags ?? {}).map((name) => name.toLowerCase()));
    const everDeclared = new Set([...(olds.retiredTags ?? []), ...Object.keys(olds.tags ?? {})]);
    const retiredTags = nonEmpty([...everDeclared].filter((name) => !declared.has(name.toLowerCase())));
    const waits = host.context.unattended ? [olds.ambiguousWaits ?? [], inputs.change.ambiguousWaits ?? []].flat() : [];
    const ambiguousWaits = nonEmpty([...new Set(waits)]);
    return apply(
        host,
        { ...inputsIn(inputs), ...recordIn(olds), retiredTags, ambiguousWaits, layoutOutdated: undefined },
        olds,
    );
}

async function apply(host: Host, given: BufferState, former: Former): Promise<BufferState> {
    const { unattended } = host.context;
    return withState(host, given, async (deps, state) => {
        const run = startUpdate(startRun(deps, state, former));
        // Prices are looked up beside the work, and nothing that goes wrong with them may lose its result.
        const prices = unattended ? undefined : retailPrices(host, state, state.rows).catch(() => undefined);
        const broke = await reconcile(run, unattended ? undefined : deploymentDigest(state)).then(
            () => undefined,
            (cause: unknown) => ({ cause }),
        );
        if (state.halted?.kind === "claimed" && !unattended && run.writer.attempts.length === 0) {
            throw new BufferError(state.bufferOwner.name, `${state.halted.message} Nothing was changed.`);
        }
        state.retailPrices = { ...state.retailPrices, ...(await prices) };
        conclude(run);
        schedule(run);
        state.memberCheck = nextMemberCheck(state, run.clock.now());
        addAttempts(state, [...run.writer.attempts]);
        // Writes that were still on their way are not in this state.
        if (broke) for (const group of state.groups) group.runTag = undefined;
        if (broke) throw new Unfinished(withoutUndefined(state), broke.cause);
        printResult(host, state, [...run.writer.attempts]);
        printOverriddenTags(host, state, given);
        printQuotaNotes(host, state, given, await consumersWithoutQuota(run).catch(() => []));
        return withoutUndefined(state);
    });
}

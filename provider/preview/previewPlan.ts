import { sameName } from "../azure/ids";
import { findSize, type Size } from "../declaration/declaration";
import { hasUnknown } from "../declaration/fields";
import { isRecord, withoutUndefined } from "../json";
import { firstFew } from "../planning/collections";
import { declaredFallbacks } from "../planning/offerings";
import { strandedLines } from "../planning/stranded";
import { isApproved } from "../planning/surplus";
import { teamMoves } from "../planning/teams";
import type { Host } from "../runtime/host";
import { inputsIn } from "../state/inputs";
import type { BufferInputs, BufferState } from "../state/state";
import { accessRisks } from "./accessRisks";
import { argumentChanges } from "./argumentChanges";
import {
    emptyPlan,
    membersMoving,
    sizePlans,
    type ArgumentChange,
    type BufferPlan,
    type Risk,
    type SizePlan,
} from "./bufferPlan";
import { idleWarnings } from "./idleReservations";
import { retailPrices } from "./prices";
import { quotaOutlook } from "./quotaOutlook";
import { formerGroups, readCounts, type Deployment, type Effort } from "./readCounts";
import { releaseRisks, switchRisks } from "./risks";
import { redacted, secrecyOf, type Secrecy } from "./secrecy";

/** Reads what Azure holds, and says what the deployment would do. It writes nothing, and no read can fail it. */
export async function previewPlan(host: Host, deployment: Deployment, effort: Effort): Promise<BufferPlan> {
    const { olds, inputs } = deployment;
    const secrecy = secrecyOf(olds, inputs);
    const changes = argumentChanges(olds, inputs, secrecy);
    const { sizes, paused, placements } = inputs;
    const { plan, retail } = hasUnknown([sizes, paused, placements])
        ? await unknownPlan(host, deployment, changes)
        : await readPlan(host, deployment, effort, secrecy);
    const switches = switchRisks({ olds, inputs, plan, changes, retail, secrecy, now: host.clock.now() });
    const risks = [...releaseRisks(plan.sizes, changes), ...plan.risks, ...switches.risks];
    const isShown = (change: ArgumentChange): boolean =>
        switches.explained.has(change) || showsInFigures(change, olds, inputs, plan);
    return withoutUndefined(
        redacted({ ...plan, risks, changes: changes.filter((one) => !isShown(one)) }, secrecy.redact),
    );
}

/** A plan, and the retail prices that were found for it. */
type Priced = { plan: BufferPlan; retail: Record<string, number> };

/** There are no figures, but what the known arguments put at risk can still be said. */
async function unknownPlan(host: Host, { olds, inputs }: Deployment, changes: ArgumentChange[]): Promise<Priced> {
    const { sizes, placements, location, cloud, signIn } = inputs;
    const moving = hasUnknown(placements) ? {} : membersMoving(olds, inputs);
    const mayApprove = (size: Size): boolean =>
        !isRecord(size) || hasUnknown(size.scaleDown) || isApproved(size, host.clock.now());
    const release: Risk = {
        kind: "release",
        message: "May release capacity under a `scaleDown`. How much is not known until the update.",
    };
    const risks = [
        ...(olds && (!Array.isArray(sizes) || sizes.some(mayApprove)) ? [release] : []),
        ...accessRisks(olds?.sharedWith ? (moving.leaving?.ids ?? []) : [], undefined),
    ];
    const repriced = changes.flatMap(({ argument, sku }) => (argument === "hourlyPrice" && sku) || []);
    return {
        plan: { ...emptyPlan(inputs.bufferOwner.name, "unknown"), ...moving, risks },
        retail: hasUnknown([location, cloud, signIn]) ? {} : await retailPrices(host, inputs, repriced),
    };
}

/** All of a plan that needs Azure. */
async function readPlan(host: Host, deployment: Deployment, effort: Effort, secrecy: Secrecy): Promise<Priced> {
    const { olds, inputs, record } = deployment;
    const state: BufferState = withoutUndefined({ ...inputsIn(inputs), ...(record ?? formerGroups(host, olds)) });
    const declared = [...inputs.sizes, ...(olds?.sizes ?? [])];
    const skus = [...declared, ...state.rows].map(({ sku }) => sku);
    const fallbacks = declared.flatMap((size) => declaredFallbacks(inputs.location, size));
    const needsRetail = (sku: string): boolean => {
        const price = findSize(inputs, sku)?.hourlyPrice;
        return price === undefined || price !== (olds && findSize(olds, sku)?.hourlyPrice);
    };
    const [prices, { isRead, why, run }] = await Promise.all([
        retailPrices(host, inputs, [...skus.filter(needsRetail), ...fallbacks]),
        readCounts(host, state, effort, deployment),
    ]);
    const retail = (state.retailPrices = { ...state.retailPrices, ...prices });

    const now = host.clock.now();
    const { sizes, growing } = sizePlans(olds, state, now, isRead, secrecy.hides);
    const buying = new Set(sizes.filter(({ acquire }) => acquire).map(({ sku }) => sku));
    for (const { sku, fallbackFor } of state.rows) if (fallbackFor && buying.has(fallbackFor)) buying.add(sku);
    const bought = growing.filter(([row]) => buying.has(row.sku));

    const boughtAtHome = bought.flatMap(([row]) => (row.location ? [] : row));
    const half = { ...effort, ms: effort.ms / 2 };
    const [quota, idle] = await Promise.all([
        quotaOutlook(host, state, bought, half),
        idleWarnings(host, state, boughtAtHome, half),
    ]);
    const approves = inputs.change.sizes.some(({ approval }) => approval === "given");
    const notes = [
        sizes.some(({ sku }) => !isRead(sku)) && `Some counts are unknown. ${why}`,
        ...strandedLines(state.stranded),
        ...memberNotes(olds, inputs),
        ...teamMoves(olds?.placements, inputs.placements),
        inputs.paused && "The buffer is paused, so nothing is bought or released.",
        !record &&
            olds?.placedIn &&
            approves &&
            "The approval also covers surplus in subscriptions that left earlier, which only `capacity-buffer plan` counts.",
    ].filter((note) => typeof note === "string");
    const action = !olds ? "create" : inputs.change.changed ? "change" : "keep";
    const moving = membersMoving(olds, inputs);
    // Pulumi calls `update`, which refuses, only for a change or where the state already has the halt.
    const isRefused = record && state.halted?.kind === "claimed" && (action === "change" || record.halted);
    const plan: BufferPlan = {
        ...{ ...emptyPlan(inputs.bufferOwner.name, action), ...moving, sizes, notes, quota },
        refusals: isRefused && state.halted ? [state.halted.message] : [],
        risks: accessRisks(olds?.sharedWith ? (moving.leaving?.ids ?? []) : [], run),
        warnings: [...idle, ...inputs.sizes.flatMap((size) => keptDespiteCut(size, sizes, now))],
    };
    return { plan, retail };
}

/** Where the members are not as declared. */
function memberNotes(olds: BufferInputs | undefined, { placements }: BufferInputs): string[] {
    const earlier = new Set(olds?.placements.retained.map(({ subscriptionId }) => subscriptionId));
    const staying = placements.retained.flatMap(({ subscriptionId: id, why }) =>
        why === "attached" && !earlier.has(id) ? id : [],
    );
    const skipped = Object.keys(placements.skipped).sort();
    return [
        staying.length > 0 &&
            `Still shared with ${firstFew(staying, 3)}, whose VMs are or may be attached. Only \`sharedWith.exclude\` ends that.`,
        skipped.length > 0 && `Left out until they can be read: ${firstFew(skipped, 3)}.`,
    ].filter((note) => note !== false);
}

/** A lower level looks like a saving, and is none without an approval in force. */
function keptDespiteCut(size: Size, plans: SizePlan[], now: number): string[] {
    const { level = 0, previousLevel = 0, surplus } = plans.find(({ sku }) => sameName(sku, size.sku)) ?? {};
    if (level >= previousLevel || surplus === 0 || isApproved(size, now)) return [];
    const remedy = size.scaleDown
        ? "its `scaleDown` has expired. Give it a later `expires`"
        : "it has no `scaleDown`. Add one";
    return [
        `The lower level of ${size.sku} releases nothing and saves nothing, because ${remedy} to release the surplus.`,
    ];
}

/** Whether the level or the lists of subscriptions already say all that this change does. */
function showsInFigures(
    { argument, sku = "" }: ArgumentChange,
    olds: BufferInputs | undefined,
    inputs: BufferInputs,
    { action, sizes, joining, leaving }: BufferPlan,
): boolean {
    if (action === "unknown") return false;
    if (argument === "desiredCount") {
        const { previousLevel, level } = sizes.find((size) => sameName(size.sku, sku)) ?? {};
        const [from = 0, to] = [olds, inputs].map((side) => side && findSize(side, sku)?.desiredCount);
        return from === previousLevel && to === level;
    }
    const pattern = (["sharedWith", "placedIn"] as const).find((name) => argument === `${name}.subscriptions`);
    if (!pattern || !olds?.[pattern]) return false;
    const [before, after] = [new Set(olds[pattern].subscriptions), new Set(inputs[pattern]?.subscriptions)];
    const moved = [...before, ...after].filter((id) => before.has(id) !== after.has(id));
    const listed = new Set([...(joining?.ids ?? []), ...(leaving?.ids ?? [])]);
    return moved.every((id) => listed.has(id));
}

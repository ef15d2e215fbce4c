import { sum } from "../../provider/planning/apportion";
import { NOT_TAKEN_OVER } from "../../provider/reconcile/claim";
import { Refused } from "../../emulator/simulation/simulatedStack";
import { isSameDeclaration } from "./declarations";
import { sameSlot, shardOf, slotOf } from "./entitlement";
import type { Oracle, Operation } from "./oracle";
import { isAccessible, label } from "./outsiders";
import { gapInFallbacks, shortShard, unreleasable, weightedTotal } from "./weightedLevel";
import { HUB, SKUS, type World } from "./world";

/** What can only be judged once a run has ended. */

/** @param error What a run that was not killed threw. */
export function checkOutcome(oracle: Oracle, operation: Operation, error: Error | undefined): void {
    const { world } = oracle;
    for (const [id, repair] of operation.failed) {
        if (!repair.hindered && !operation.throttled && world.azure.reservation(id)?.state === "Failed")
            oracle.recordBreach(3, `${label(id)} was left Failed, and nothing was in the way of its repair.`);
    }
    if (error) {
        const refusal =
            operation.kind === "destroy" ? error.name === "BufferError" : couldNotCheck(oracle, operation, error);
        if (!refusal && !needsAdopt(error))
            oracle.recordBreach(4, `The ${operation.kind} failed: ${error.stack || error.message}`);
        return;
    }
    if (operation.kind !== "up") return;
    for (const row of world.stack.state.rows) {
        if ((row.currentCount ?? 0) + (row.covered ?? 0) < row.targetCount && (row.status === "healthy" || !row.reason))
            oracle.recordBreach(4, `A row is short and does not say why: ${JSON.stringify(row)}`);
    }
}

/**
 * The exception that stands beside promise 4. A person's new declaration is refused, with no count changed, where a
 * fault keeps it from being checked or keeps `adopt` from taking another instance's groups. The message names the fault.
 */
function couldNotCheck({ world, deployed }: Oracle, operation: Operation, error: Error): boolean {
    if (operation.kind === "tick" || operation.kind === "refresh" || operation.changedCounts) return false;
    if (isSameDeclaration(operation.declared, deployed)) return false;
    const namesFault = (text: string): boolean => isHindered(world, operation) && /\(\w+\)/.test(text);
    if (error instanceof Refused) return error.failures.every(({ reason }) => namesFault(reason));
    if (deployed || !operation.declared?.adopt?.length || !error.message.includes(NOT_TAKEN_OVER)) return false;
    return namesFault(error.message) || (operation.hurried === true && error.message.includes("deadline"));
}

export function isHindered(world: World, operation: Operation): boolean {
    return operation.struck.size > 0 || !isAccessible(world);
}

/** The group that a refusal tells the person to adopt, because the state is lost or was never saved. */
export function needsAdopt(error: Error): string | undefined {
    return /adopt(?:: \[|.*newly adding )"([^"]+)"|newly adding "([^"]+)"/.exec(error.message)?.slice(1).find(Boolean);
}

/** A row outside the unreadable subscription that is short for another reason than `maxCount`. */
export function rowHeldUp(oracle: Oracle, unreadable: string): string | undefined {
    const { clock, stack } = oracle.world;
    const entitlement = oracle.entitlement();
    if (!entitlement || entitlement.declared.paused || stack.state.halted) return undefined;
    for (const size of entitlement.declared.sizes) {
        const holdings = oracle.inScope(size.sku, entitlement);
        const parts = entitlement.parts(size, clock.now());
        const short = size.fallbacks
            ? shortShard(entitlement, size, holdings, clock.now(), { except: unreadable })
            : parts.find(
                  (part) =>
                      part.subscriptionId !== unreadable &&
                      (holdings.find((each) => each.rank === 0 && sameSlot(slotOf(each), part))?.held ?? 0) <
                          part.least,
              );
        // What cannot be read may hold anything that a killed run was about to buy, and then "capped" is the truth.
        const capped = stack.state.rows.some(
            (row) => (row.fallbackFor ?? row.sku) === size.sku && row.status === "capped",
        );
        if (short && !capped) return `${size.sku} ${JSON.stringify(short)}`;
    }
    return undefined;
}

/** How Azure still differs from what was deployed, if it does. */
export function gapToDeclared(oracle: Oracle): string | undefined {
    const { azure, clock, stack, members } = oracle.world;
    const entitlement = oracle.entitlement();
    if (!entitlement) return "nothing is deployed";
    const { declared } = entitlement;
    const all = SKUS.flatMap((sku) => oracle.inScope(sku, entitlement));
    const failed = all.find(({ state }) => state !== "Succeeded");
    if (failed) return `${label(failed.id)} is ${failed.state}`;
    const troubled = stack.state.rows.find(
        ({ status }) => !["healthy", "surplus", "paused", "capped"].includes(status),
    );
    if (troubled) return `a row is ${JSON.stringify(troubled)}`;

    const set = declared.placedIn ?? declared.sharedWith;
    const wanted = [...(set?.subscriptions ?? []), ...(set?.managementGroups.length ? members : [])];
    const groups = azure.groups().filter(({ id }) => oracle.ownsGroup(id));
    for (const id of wanted.filter((each) => !set?.exclude.includes(each))) {
        const member = entitlement.members.find(({ subscriptionId }) => subscriptionId === id);
        if (!member) return `${id} is not served`;
        const inShard = groups.filter((group) => group.subscriptionId === HUB && shardOf(group.id) === member.shard);
        const choices = declared.sizes.flatMap((size) => size.fallbacks ?? []);
        for (const region of new Set([declared, ...choices].flatMap(({ location }) => location ?? []))) {
            if (
                declared.sharedWith &&
                !inShard.some(({ consumers, location }) => location === region && consumers.includes(id))
            )
                return `${id} is not shared with in ${region}`;
        }
    }

    for (const size of declared.sizes) {
        const holdings = all.filter(({ toward }) => toward === size.sku);
        const total = weightedTotal(holdings);
        const reported = sum(
            stack.state.rows
                .filter((row) => (row.fallbackFor ?? row.sku) === size.sku)
                .map((row) => (row.currentCount ?? 0) * (row.weight ?? 1)),
        );
        if (reported !== total) return `${size.sku} holds ${total}, and the state says ${reported}`;
        if (declared.paused) continue;
        const rows = entitlement.parts(size, clock.now()).map((part) => {
            const found = holdings.find((each) => each.rank === 0 && sameSlot(slotOf(each), part));
            const used = size.bufferMode ? (found?.allocated.length ?? 0) : 0;
            return { ...part, found, used, free: (found?.held ?? 0) - used };
        });
        const missing = rows.find(({ found }) => !found);
        if (missing) return `${size.sku} has no reservation for ${JSON.stringify(missing)}`;
        const level = entitlement.total(size, clock.now());
        const short = size.fallbacks
            ? shortShard(entitlement, size, holdings, clock.now())
            : rows.some((row) => row.free < row.least) || sum(rows.map((row) => Math.min(row.free, row.most))) < level;
        if (short && total + 1 <= entitlement.maxCount(size))
            return `${size.sku} is short, with ${total} for a level of ${level}`;
        const amiss = size.fallbacks && gapInFallbacks(entitlement, size, holdings, clock.now());
        if (amiss) return `${size.sku} ${amiss}`;

        const { scaleDown } = size;
        if (!scaleDown || scaleDown.expires !== undefined || short) continue;
        const needed = weightedTotal(holdings, (each) => {
            const row = rows.find(({ found }) => found === each);
            return Math.max(unreleasable(size, each), row ? row.most + row.used : 0);
        });
        // In each shard, the last instance may count for more than was missing.
        const heaviest = Math.max(1, ...holdings.map(({ held, weight }) => (held > 0 ? weight : 0)));
        const shards = holdings.some(({ weight }) => weight !== 1)
            ? new Set(rows.map((row) => `${row.subscriptionId} ${row.shard}`)).size
            : 1;
        if (total >= Math.max(scaleDown.floor, needed) + heaviest * shards)
            return `${size.sku} keeps ${total}, though a release is approved`;
    }
    return undefined;
}

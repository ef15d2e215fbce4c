import { groupIdOf, nameOf, subscriptionOf } from "../../provider/azure/ids";
import type { NewReservation } from "../../provider/azure/port";
import type { FaultEffect } from "../../emulator/gate/faults";
import type { ArmCall } from "../../emulator/gate/request";
import type { AppliedWrite, TrueGroup, TrueReservation } from "../../emulator/model/truth";
import { faultInPurchase, faultInRelease } from "./counts";
import { shardOf } from "./entitlement";
import type { Oracle, Operation } from "./oracle";
import { label } from "./outsiders";
import { faultInFiling } from "./quota";
import { HUB, STRANGER, STRANGERS_TAG } from "./world";

/** Judges each call as it arrives, and each write as Azure accepts it. */
export class Checker {
    writes = 0;
    private calls = 0;
    private latestWrite = new Map<string, ArmCall>();
    private deleted = new Map<string, TrueReservation>();

    constructor(private readonly oracle: Oracle) {
        const { azure } = oracle.world;
        azure.beforeCall((call) => oracle.operation && this.onCall(oracle.operation, call));
        azure.onWrite((write) => this.onWrite(write));
    }

    onStrike(call: ArmCall, fault: FaultEffect): void {
        const { operation, world } = this.oracle;
        if (!operation) return;
        const id = call.id.toLowerCase();
        world.log(`  ${"status" in fault ? fault.status : fault.effect} strikes ${call.kind} ${label(call.id)}`);
        if (fault.effect === "stale") return;
        operation.struck.add(id);
        const read = operation.reads.get(id);
        if (read && /^(get|list)Reservation|^getGroup/.test(call.kind)) read.answered = false;
        // A 429 closes the bucket for every reservation of the subscription.
        if (fault.effect === "error" && fault.status === 429) operation.throttled = true;
        const failed = operation.failed.get(id);
        if (failed) failed.hindered = true;
    }

    private onCall(operation: Operation, call: ArmCall): void {
        const { oracle } = this;
        const { azure } = oracle.world;
        const id = call.id.toLowerCase();
        if (call.access === "read") {
            if (/^(get|list)Reservation|^getGroup/.test(call.kind))
                operation.reads.set(id, { order: this.calls++, answered: true });
            return;
        }
        this.latestWrite.set(id, call);
        const what = `${call.kind} ${label(call.id)}`;
        if (operation.kind === "preview" || operation.kind === "refresh")
            oracle.recordBreach(6, `A ${operation.kind} sent ${what}.`);
        if (call.kind === "requestQuota" || call.kind === "putSupportCase") return this.onFiling(operation, call);
        const reservation = azure.reservation(id);
        const theirs = reservation ? !oracle.owns(reservation) : azure.group(id) && !oracle.ownsGroup(id);
        if (theirs) oracle.recordBreach(8, `It sent ${what}.`);
        this.onRequestedCount(operation, call, reservation);
    }

    private onFiling(operation: Operation, call: ArmCall): void {
        const what = `${call.kind} for ${call.body?.limit} vCPUs (${nameOf(call.id)} of ${subscriptionOf(call.id)})`;
        this.oracle.world.log(`  ${what}`);
        this.writes++;
        const fault = faultInFiling(this.oracle, operation, call);
        if (fault) this.oracle.recordBreach("quota", `It sent ${what}, but ${fault}.`);
    }

    /** A purchase is judged as it is sent: if Azure refuses it, only luck kept it from being billed. */
    private onRequestedCount(operation: Operation, { id, body }: ArmCall, existing?: TrueReservation): void {
        const [from, to] = [existing?.held ?? 0, body?.capacity ?? 0];
        if (to <= from) return;
        // A PATCH names no size, and its reservation may be gone.
        const { sku, zone } = existing ?? { ...this.deleted.get(id.toLowerCase()), ...(body as NewReservation) };
        const groupId = groupIdOf(id);
        const location = this.oracle.world.azure.group(groupId)?.location ?? (body as NewReservation).location;
        const row = {
            allocated: [],
            ...existing,
            id: existing?.id ?? id,
            groupId,
            subscriptionId: subscriptionOf(id),
            sku,
            zone,
            location,
        };
        const declared = row.subscriptionId === HUB || this.mayBeMember(operation, row.subscriptionId);
        const fault = declared ? faultInPurchase(this.oracle, operation, row, to) : "its subscription is not declared";
        if (fault) this.oracle.recordBreach(2, `${label(id)} was asked to go from ${from} to ${to}, but ${fault}.`);
    }

    private onWrite(write: AppliedWrite): void {
        const { oracle } = this;
        const { operation } = oracle;
        const again = operation?.heldBefore.has(write.id.toLowerCase()) === true;
        oracle.record(write);
        if (write.resource !== "group" && write.before && !write.after)
            this.deleted.set(write.id.toLowerCase(), write.before);
        if (write.by === "outsider") return;
        this.writes++;
        if (!operation) return oracle.recordBreach(7, `${label(write.id)} was written after its run had ended.`);
        if (write.before?.tags[STRANGERS_TAG] && write.after && !write.after.tags[STRANGERS_TAG])
            oracle.recordBreach(8, `Somebody's tag was taken off ${label(write.id)}.`);
        if (write.resource === "group") this.onGroup(operation, write.id, write.before, write.after);
        else this.onReservation(operation, again, write.before, write.after);
    }

    private onGroup(operation: Operation, id: string, before?: TrueGroup, after?: TrueGroup): void {
        const { oracle } = this;
        const { world } = oracle;
        if (!after) return;
        const [had, has] = [before?.consumers ?? [], after.consumers];
        world.log(`  ${label(id)} ${before ? "updated" : "created"}, ${has.length} consumers`);
        const set = operation.declared?.sharedWith;
        for (const consumer of had.filter((each) => !has.includes(each))) {
            // A deleted subscription has no access to lose, and Azure refuses any list that names it.
            if (world.azure.subscription(consumer).state === "missing") continue;
            if (operation.kind === "tick") oracle.recordBreach(7, `A tick unshared ${label(id)} from ${consumer}.`);
            if (consumer === STRANGER)
                oracle.recordBreach(8, `${label(id)} lost the consumer that somebody else gave it.`);
            if (
                set?.subscriptions.includes(consumer) &&
                oracle.entitlement()?.members.some((m) => m.subscriptionId === consumer && m.shard === shardOf(id))
            )
                oracle.recordBreach(1, `${label(id)} was unshared from ${consumer}, which is declared.`);
        }
        for (const consumer of has.filter((each) => !had.includes(each))) {
            if (!set || !this.mayBeMember(operation, consumer))
                oracle.recordBreach(
                    operation.kind === "tick" ? 7 : 2,
                    `${label(id)} was shared with ${consumer}, which is not declared.`,
                );
        }
    }

    private onReservation(
        operation: Operation,
        again: boolean,
        before?: TrueReservation,
        after?: TrueReservation,
    ): void {
        const { oracle } = this;
        const { azure } = oracle.world;
        const reservation = before ?? after;
        if (!reservation) return;
        const call = this.latestWrite.get(reservation.id.toLowerCase());
        const from = before?.held ?? 0;
        const to = call?.access === "delete" ? 0 : (call?.body?.capacity ?? from);
        const what = `${label(reservation.id)} was set from ${from} to ${to}`;

        if (to < from && before) {
            const fault = faultInRelease(oracle, operation, before, to);
            if (fault) oracle.recordBreach(1, `${what}, but ${fault}.`);
        }
        if (to === from) return;
        if (before?.state === "Failed" && operation.kind !== "destroy")
            oracle.recordBreach(3, `${what} while it was Failed.`);
        if (operation.kind === "tick" && oracle.interrupted === "half-way")
            oracle.recordBreach(7, `${what} by a tick, after a deployment had died half-way.`);
        const reads = [reservation.id, reservation.groupId].flatMap(
            (id) => operation.reads.get(id.toLowerCase()) ?? [],
        );
        const latest = reads.sort((a, b) => b.order - a.order)[0];
        if (!latest?.answered) oracle.recordBreach(5, `${what}, but its latest read had failed.`);
        // Of a reservation that the run has itself created, a lagging read shows nothing at all.
        if (before && azure.switches.missingInstanceView && !(again && oracle.world.lagMs > 0 && to > from))
            oracle.recordBreach(5, `${what}, but reads had no instance view.`);
    }

    /** While a management group cannot be listed, the last known members stay. */
    private mayBeMember({ declared }: Operation, id: string): boolean {
        const { world } = this.oracle;
        const set = declared?.placedIn ?? declared?.sharedWith;
        if (!set || set.exclude.includes(id)) return false;
        if (set.subscriptions.includes(id)) return true;
        const former = JSON.stringify(world.stack.stored?.inputs.placements ?? {});
        return set.managementGroups.length > 0 && (world.everMembers.has(id) || former.includes(id));
    }
}

import type { Size } from "../../provider/declaration/declaration";
import { LIMITS } from "../../provider/declaration/limits";
import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { demandKey } from "../../provider/planning/demands";
import { type Layout, unpack } from "../../provider/planning/layout";
import { fallbacksOf } from "../../provider/planning/offerings";
import { held, rowKey, weighted } from "../../provider/planning/rows";
import { type Share, sharesOf } from "../../provider/planning/shares";
import { accessKey } from "../../provider/planning/teams";
import { standInFor } from "../../provider/state/secretNames";
import type { BufferState, Row } from "../../provider/state/state";

/** A declared row of a size's first choice. What runs or is held on the fallbacks is counted on these too. */
export interface DeclaredRow {
    subscriptionId: string;
    /** Its subscription and shard. No other group's capacity serves its VMs. */
    group: string;
    /** As the log names it. Empty if regional. */
    zone: string;
    /** In the holding subscription's numbers. */
    logicalZone?: string;
    /** Its part of a level, relative to the other rows. */
    weight: number;
    /** As last read. `consumed` is absent if unknown. */
    held: number;
    consumed?: number;
}

/** The rows over which a size's level is split, and how the log's names map onto them. */
export class SizeRows {
    readonly rows: DeclaredRow[];
    readonly layout: Layout;
    /** The weight of each choice, by its name in the log, in lower case. */
    readonly choices: Map<string, number>;
    /** Those of all choices, surplus included. */
    readonly stored: Row[];
    private readonly keys: string[];
    private readonly groups = new Map<string, string>();

    constructor(
        readonly state: BufferState,
        readonly size: Size,
    ) {
        this.layout = unpack(state.placements);
        this.stored = state.rows.filter((row) => demandKey(row) === demandKey(size));
        const fallbacks = fallbacksOf(state, this.layout, size);
        this.choices = new Map([
            [size.sku.toLowerCase(), 1],
            ...fallbacks.map(({ sku, location, weight }): [string, number] => [
                (location ? `${sku} in ${location}` : sku).toLowerCase(),
                weight,
            ]),
        ]);
        for (const { subscriptionId, shard } of this.layout.members) {
            const group = accessKey({ subscriptionId: state.placedIn ? subscriptionId : state.subscriptionId, shard });
            this.groups.set(subscriptionId, group).set(standInFor(subscriptionId), group);
        }

        const largest = { ...size, desiredCount: LIMITS.count, desiredCountBySubscription: undefined };
        const shares = this.firstChoiceShares(largest).filter(({ share }) => share > 0);
        this.keys = shares.map(rowKey);
        const stored = groupBy(this.stored, accessKey);
        this.rows = [...groupBy(shares, accessKey)].flatMap(([group, ofGroup]) => {
            const all = stored.get(group) ?? [];
            const isIn = (row: Row, { zone }: Share): boolean => !row.location && row.zone === zone;
            const elsewhere = all.filter((row) => !ofGroup.some((share) => isIn(row, share)));
            const total = sum(ofGroup.map(({ share }) => share));
            return ofGroup.map((share): DeclaredRow => {
                const own = all.filter((row) => isIn(row, share));
                const count = (of: (row: Row) => number): number =>
                    weighted(own, of) + (weighted(elsewhere, of) * share.share) / total;
                const unread = own.some((row) => row.reservationId && row.consumedCount === undefined);
                return {
                    ...{ subscriptionId: share.subscriptionId, group, weight: share.share, held: count(held) },
                    zone: share.physicalZone ?? share.zone ?? "",
                    logicalZone: share.zone,
                    consumed: unread ? undefined : count((row) => row.consumedCount ?? 0),
                };
            });
        });
    }

    /** Each row's part of the level that these arguments declare outside every window. */
    sharesUnder(size: Size): number[] {
        const shares = new Map(this.firstChoiceShares(size).map((share) => [rowKey(share), share.share]));
        return this.keys.map((key) => shares.get(key) ?? 0);
    }

    /** The group that serves a subscription's VMs. It takes the stand-in of a secret id too. */
    groupServing(subscriptionId: string): string | undefined {
        return this.groups.get(subscriptionId.toLowerCase());
    }

    /** The group in which an attempt wrote. */
    groupWritten({ subscriptionId, shard }: Pick<Row, "subscriptionId" | "shard">): string | undefined {
        return this.state.placedIn
            ? this.groupServing(subscriptionId)
            : accessKey({ subscriptionId: this.state.subscriptionId, shard });
    }

    private firstChoiceShares(size: Size): Share[] {
        return sharesOf({ ...this.state, sizes: [{ ...size, fallbacks: undefined }] }, this.layout);
    }
}

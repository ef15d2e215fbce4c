import type { Discovery } from "../../operations/discover/discovery";
import { byWeight } from "../../operations/discover/findings";
import type { Pool } from "../../operations/discover/pools";
import type { PoolKey } from "../../operations/discover/workloads";
import { counted } from "../../provider/planning/collections";
import { dollars } from "../../provider/planning/cost";
import { tabulate, type Section, type View } from "./view";

const MOST_POOLS = 20;
const MOST_UNREADABLE = 10;

export const POOL_FIGURES: { title: string; cell: (pool: Discovery["totals"]) => string | number | undefined }[] = [
    { title: "Running", cell: (pool) => pool.running },
    { title: "Covered", cell: (pool) => pool.covered },
    { title: "Uncovered", cell: (pool) => pool.uncovered },
    { title: "Ineligible", cell: (pool) => pool.ineligible },
    { title: "Stopped", cell: (pool) => pool.stopped },
    { title: "Reserved", cell: (pool) => pool.reserved },
    { title: "Idle", cell: (pool) => pool.idle ?? undefined },
    { title: "Idle a month", cell: ({ idleMonthlyCost: cost }) => (cost === null ? undefined : dollars(cost)) },
];

/** Those with the most money uncovered or idle come first. */
export function rankedPools({ pools }: Discovery): Pool[] {
    return byWeight(pools, ({ uncovered, idle }) => uncovered + (idle ?? 0));
}

export function placeOf({ location, physicalZone }: PoolKey): string {
    return physicalZone?.startsWith(location) ? physicalZone : `${location}, ${physicalZone ?? "no zone"}`;
}

export function scopeOf({ subscriptions, locations }: Discovery): string {
    return counted(subscriptions.length, "subscription") + (locations.length > 0 ? `, in ${locations.join(", ")}` : "");
}

export function discoveryView(discovery: Discovery): View {
    const { totals, findings, emulated } = discovery;
    const pools = rankedPools(discovery);
    const unreadable = [...discovery.unreadableSubscriptions, ...discovery.unreadableGroups];
    const rest = (all: unknown[], most: number): string[] =>
        all.length > most ? [`And ${all.length - most} more, which --json lists.`] : [];
    const sections: (Section | false)[] = [
        findings.length > 0 && {
            title: "Findings",
            notes: findings.map(({ message }, index) => `${index + 1}. ${message}`),
        },
        pools.length > 0 && {
            title: "By size and physical zone",
            table: tabulate(pools.slice(0, MOST_POOLS), [
                { title: "Size", cell: (pool) => pool.sku },
                { title: "Where", cell: placeOf },
                ...POOL_FIGURES.map((column) => ({ ...column, numeric: true })),
            ]),
            notes: [...rest(pools, MOST_POOLS), "Costs are in US dollars, at retail prices for Linux."],
        },
        unreadable.length > 0 && {
            title: "Not read",
            notes: [
                ...unreadable.slice(0, MOST_UNREADABLE).map(({ id, reason }) => `${id}: ${reason}`),
                ...rest(unreadable, MOST_UNREADABLE),
            ],
        },
    ];
    return {
        headline:
            `Scanned ${scopeOf(discovery)}${emulated ? " (emulated)" : ""}. ` +
            `A reservation covers ${totals.covered} of ${counted(totals.running, "running VM")}.`,
        sections: sections.filter((section) => section !== false),
    };
}

import type { Discovery } from "../../operations/discover/discovery";
import { byWeight } from "../../operations/discover/findings";
import { totalsOf, type Pool, type Totals } from "../../operations/discover/pools";
import type { PoolKey } from "../../operations/discover/workloads";
import { counted } from "../../provider/planning/collections";
import { dollars } from "../../provider/planning/cost";
import { tabulate, type Section, type View } from "./view";

const MOST_POOLS = 20;
const MOST_UNREADABLE = 10;

export const POOL_FIGURES: { title: string; cell: (pool: Totals) => string | number | undefined }[] = [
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
    const [otherPools, otherUnreadable] = [pools.slice(MOST_POOLS), unreadable.slice(MOST_UNREADABLE)];
    const lines = [
        ...pools.slice(0, MOST_POOLS).map((pool) => ({ ...pool, label: pool.sku, place: placeOf(pool) })),
        ...(otherPools.length > 0
            ? [{ ...totalsOf(otherPools), label: `${otherPools.length} more, in --json`, place: "" }]
            : []),
        ...(pools.length > 1 ? [{ ...totals, label: "Total", place: "" }] : []),
    ];
    const sections: (Section | false)[] = [
        findings.length > 0 && {
            title: "Findings",
            notes: findings.map(({ message }, index) => `${index + 1}. ${message}`),
        },
        pools.length > 0 && {
            title: "By size and physical zone",
            table: tabulate(lines, [
                { title: "Size", cell: ({ label }) => label },
                { title: "Where", cell: ({ place }) => place },
                ...POOL_FIGURES.map((column) => ({ ...column, numeric: true })),
            ]),
            notes: [
                "Running = covered + uncovered + ineligible. Stopped VMs are apart. Costs are retail prices for Linux, in US dollars.",
            ],
        },
        unreadable.length > 0 && {
            title: "Not read",
            notes: [
                ...unreadable.slice(0, MOST_UNREADABLE).map(({ id, reason }) => `${id}: ${reason}`),
                ...(otherUnreadable.length > 0 ? [`And ${otherUnreadable.length} more, in --json.`] : []),
            ],
        },
    ];
    return {
        headline:
            `Scanned ${scopeOf(discovery)}${emulated ? " (emulated)" : ""}. ` +
            (totals.running > 0
                ? `Capacity reservations cover ${totals.covered} of ${counted(totals.running, "running VM")}.`
                : `No running VM ${pools.some(({ reserved }) => reserved) ? "" : "or reserved capacity "}was found.`),
        sections: sections.filter((section) => section !== false),
    };
}

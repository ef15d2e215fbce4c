import type { Pool, Totals } from "./pools";
import type { FoundReservation } from "./reservations";
import type { Unreadable } from "./scan";
import type { Workload } from "./workloads";

/** What `discover --json` prints. Money is in US dollars a month, and null stands for unknown. */
export interface Discovery {
    scannedAtUtc: string;
    emulated: boolean;
    /** Those that were read. */
    subscriptions: { id: string; name: string }[];
    /** Empty for all regions. */
    locations: string[];
    unreadableSubscriptions: Unreadable[];
    unreadableGroups: Unreadable[];
    findings: Finding[];
    totals: Totals;
    pools: Pool[];
    reservations: FoundReservation[];
    workloads: Workload[];
}

export interface Finding {
    kind: "incomplete" | "failed" | "paid-twice" | "uncovered" | "overallocated" | "idle" | "stopped" | "ineligible";
    message: string;
}

import { GroupWriter } from "./groupWriter";
import { PoolProbes } from "./probes";
import { QuotaUse } from "./quota/usage";
import { ReservationWriter } from "./reservationWriter";
import type { Run } from "./run";

/** A run that may write. Each of its parts owns its state. */
export interface Update extends Run {
    readonly groupWriter: GroupWriter;
    readonly writer: ReservationWriter;
    readonly probes: PoolProbes;
    readonly quotaUse: QuotaUse;
}

export function startUpdate(run: Run): Update {
    const groupWriter = new GroupWriter(run);
    const writer = new ReservationWriter(run, groupWriter);
    return { ...run, groupWriter, writer, probes: new PoolProbes(run), quotaUse: new QuotaUse(run, writer) };
}

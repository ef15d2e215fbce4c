import { countOf, numberedAttempts } from "../planning/attempts";
import { HOURS_PER_MONTH, hourlyPriceOf, peakOf, toCents } from "../planning/cost";
import { unpack } from "../planning/layout";
import { quotaNotes } from "../planning/quotaNotes";
import { sharingNotes, unsharedConsumers } from "../planning/sharingNotes";
import { describeRow, held, missing } from "../planning/rows";
import { strandedLines } from "../planning/stranded";
import { type Team, teamNotes, teamsOf } from "../planning/teams";
import { type BufferQuota, publicQuotas } from "./quotaRecord";
import type { Attempt, BufferState, Change, PublicRowFields, Row, Stranded } from "./state";
import { hidingSecretNames, type WithSecrets } from "./secretNames";

/** A buffer as a stack stores it. */
export interface StoredBuffer extends WithSecrets {
    urn: string;
    /** Its name, with its parent's if another buffer of the stack has the same. */
    displayName?: string;
    /** The `change` input of the last `up` that included the buffer. */
    change?: Change;
    /** The outputs, arguments among them, that are or hold a secret. `state` has them in plain text. */
    secrets?: string[];
}

/** A buffer as it was last read. Status, the report, alerts, the log and `doctor` read this instead of the state. */
export interface BufferSnapshot extends Pick<
    BufferState,
    "status" | "currentCount" | "shortfall" | "surplus" | "instanceId" | "location" | "resourceGroupName" | "emulated"
> {
    urn: string;
    name: string;
    /** Empty if the tags are a secret. */
    tags: Record<string, string>;
    secretTags?: boolean;
    /** Why nothing may be bought or released. */
    halted?: string;
    rows: RowSnapshot[];
    /** By declared size, as a budget policy counts it. Undefined where the price is unknown. */
    peakMonthlyCosts: Record<string, number | undefined>;
    /** By size, for those that have one. */
    minFree: Record<string, number>;
    /** Absent if none are declared. */
    teams?: Team[];
    /** Where their members are not as declared. */
    teamNotes?: string[];
    /** The arguments in which the last tick's checkout differed from the deployment. */
    staleCheckout?: string[];
    /** Under `sharedWith`, the consumers that are left out, and why. */
    sharingNotes?: string[];
    /** How many those are. */
    unsharedCount: number;
    /** Reservations that carry the buffer's tag and that it does not manage. */
    stranded: Stranded[];
    /** The same in words, with advice. */
    strandedNotes: string[];
    /** Absent until the quota has been read. */
    quotas?: BufferQuota[];
    quotaNotes?: string[];
    /** The number of subscriptions whose quota could not be read. */
    unreadQuotas: number;
    /** The writes of the latest run that wrote. */
    attempts: Attempt[];
    /** Every attempt that the state still has, oldest first, numbered from 0 over the buffer's life. */
    attemptHistory: { number: number; attempt: Attempt }[];
    attemptCount: number;
}

export interface RowSnapshot
    extends
        PublicRowFields,
        Pick<Row, "consumers" | "covered" | "starved" | "condition" | "unplaced" | "lost" | "readAt" | "shortSince"> {
    location: string;
    /** The size, with its region if that is not the buffer's. */
    offering: string;
    /** The row as messages name it. */
    label: string;
    /** `currentCount`, or 0 if the row was never read. */
    held: number;
    /** Its last read failed, or did not say what runs on it. */
    unread: boolean;
    /** Its part of the shortfall. What fallbacks cover is not missing. */
    missing: number;
    /** Instances that are held and known to be unused. */
    idle: number;
    /** Dollars. Absent if unknown. */
    hourlyPrice?: number;
}

/** With secret subscription ids and resource group names replaced, so that it can be printed and stored. */
export function snapshotOf(buffer: StoredBuffer): BufferSnapshot {
    return hidingSecretNames([buffer])(revealingSnapshotOf(buffer));
}

/** For calls to Azure, which need the real names. */
export function revealingSnapshotOf({ urn, displayName, state, change, secrets }: StoredBuffer): BufferSnapshot {
    const { instanceId, location, resourceGroupName, emulated, status, currentCount, shortfall, surplus } = state;
    const teams = teamsOf(state);
    return {
        ...{ urn, instanceId, location, resourceGroupName, emulated, status, currentCount, shortfall, surplus },
        name: displayName ?? state.bufferOwner.name,
        tags: secrets?.includes("tags") ? {} : (state.tags ?? {}),
        secretTags: secrets?.includes("tags"),
        halted: state.halted?.message,
        rows: state.rows.map((row) => ({
            ...row,
            location: row.location ?? location,
            offering: row.location ? `${row.sku} in ${row.location}` : row.sku,
            label: describeRow(state, row),
            held: held(row),
            unread:
                row.fault?.kind === "unread" || (row.reservationId !== undefined && row.consumedCount === undefined),
            missing: missing(row),
            idle: row.consumedCount === undefined ? 0 : Math.max(0, held(row) - row.consumedCount),
            hourlyPrice: hourlyPriceOf(state, row.sku, row.location),
        })),
        minFree: Object.fromEntries(state.sizes.flatMap(({ sku, minFree }) => (minFree ? [[sku, minFree]] : []))),
        ...(teams && { teams, teamNotes: teamNotes(state) }),
        peakMonthlyCosts: peakMonthlyCostsOf(state),
        staleCheckout: change?.staleCheckout,
        sharingNotes: sharingNotes(state),
        unsharedCount: unsharedConsumers(state).size,
        stranded: state.stranded ?? [],
        strandedNotes: strandedLines(state.stranded),
        quotas: state.quotas && publicQuotas(state.quotas),
        quotaNotes: state.quotas && quotaNotes(state).map(({ line }) => line),
        unreadQuotas: Object.values(state.quotas ?? {}).filter(({ usages }) => !usages).length,
        attempts: state.attempts,
        attemptHistory: numberedAttempts(state),
        attemptCount: countOf(state),
    };
}

function peakMonthlyCostsOf(state: StoredBuffer["state"]): BufferSnapshot["peakMonthlyCosts"] {
    const layout = unpack(state.placements);
    // A revision is the time of a person's deployment.
    const lastSeen = Math.max(state.azureTime ?? 0, state.deployment.revision);
    return Object.fromEntries(state.sizes.map((size) => [size.sku, peakOf(state, layout, size, lastSeen).monthlyCost]));
}

/** Dollars a month for `countIn(row)` instances of each row. Undefined if one of those instances has no price. */
export function monthlyCostOfRows(rows: RowSnapshot[], countIn: (row: RowSnapshot) => number): number | undefined {
    const hourly = rows.filter(countIn).reduce((total, row) => total + countIn(row) * (row.hourlyPrice ?? NaN), 0);
    return Number.isNaN(hourly) ? undefined : toCents(hourly * HOURS_PER_MONTH);
}

import type { Size } from "../../provider/declaration/declaration";
import type { Refills } from "./refills";
import type { Outcome } from "./replay";

/** What `advise --json` prints. Counts are in instances of the first choice, and money is in US dollars. */
export interface StackAdvice {
    stack: string;
    sizes: SizeAdvice[];
}

export type SizeAdvice = Declined | Advised;

interface AboutSize {
    buffer: string;
    sku: string;
    location: string;
    emulated: boolean;
    history: {
        /** Absent if the log has no reading of the size. */
        fromUtc?: string;
        untilUtc: string;
        /** For which use is known, outside schedule windows. */
        days: number;
        /** For which the log has no reading, or none of use. */
        missingDays: number;
    };
    notes: Note[];
}

export interface Declined extends AboutSize {
    verdict: "too-little-history";
}

export interface Advised extends AboutSize {
    verdict: "keep" | "change";
    peak: number;
    refills: Refills;
    /** Of one instance, over the choices as they are held now. Absent if unknown. */
    hourlyPrice?: number;
    /** What happened, under whatever was declared at the time. */
    logged: Figures;
    /** The present declaration first. */
    options: Option[];
    recommended: Option["name"];
    /** The declared option's idle cost less the recommended one's. Negative if the advice costs more. */
    monthlySaving?: number;
    /** The recommended option's. */
    changes: Changes;
}

export interface Figures extends Outcome {
    /** The mean number of idle instances. */
    meanIdle: number;
    /** Absent if the price is unknown. */
    monthlyIdleCost?: number;
}

/** A declaration, replayed on the logged use. */
export interface Option extends Figures {
    name: "declared" | "fixed" | "headroom";
    bufferMode: Size["bufferMode"];
    /** Over all subscriptions. */
    level: number;
    changes: Changes;
}

export const ADVISED_ARGUMENTS = [
    "bufferMode",
    "desiredCount",
    "desiredCountBySubscription",
    "zoneStrategy",
    "zoneWeights",
    "zones",
    "maxCount",
    "maxInterval",
    "scaleDown",
] as const;

/** Arguments of the size to set. Null removes one. */
export type Changes = { [Name in (typeof ADVISED_ARGUMENTS)[number]]?: NonNullable<Size[Name]> | null };

export interface Note {
    /** Stable, for programs. */
    code: string;
    message: string;
}

import { HOURS_PER_MONTH, toCents } from "../planning/cost";

/** Prices are in US dollars. */
export interface SpotCostArgs {
    /** VMs in the fleet. */
    count: number;
    /** Hours that each VM runs in a month. @default 730 */
    hours?: number;
    /** With `location`, what to look up in Azure. Not needed where both prices are given. */
    sku?: string;
    location?: string;
    /** Whose retail prices to take. @default "linux" */
    os?: "linux" | "windows";
    /** For one VM and hour. @default the retail price */
    regularPrice?: number;
    /** For one VM and hour. @default today's retail Spot price */
    spotPrice?: number;
    /** For one VM's disks and a whole month. @default 0 */
    diskPrice?: number;
    /** `"while-running"` is for disks that are deleted with their VMs between runs. @default "all-month" */
    diskBilling?: "all-month" | "while-running";
    /** Ask Resource Graph for the eviction rate, which unlike prices needs a sign-in. @default true */
    evictionRate?: boolean;
}

type PricedFleet = Required<Omit<SpotCostArgs, "sku" | "location" | "os" | "evictionRate">>;

/** US dollars a month, to the cent. */
export interface FleetCost {
    hourlyPrice: number;
    compute: number;
    disks: number;
    total: number;
}

export interface SpotSaving {
    regular: FleetCost;
    spot: FleetCost;
    /** Negative where Spot costs more. Work that is done again after an eviction is not counted. */
    monthlySaving: number;
    yearlySaving: number;
    /** Of the regular total. Disks cost the same either way, so it is less than the discount on compute. */
    savingPercent: number;
}

export function spotSaving({ count, hours, regularPrice, spotPrice, diskPrice, diskBilling }: PricedFleet): SpotSaving {
    const disks = toCents(count * diskPrice * (diskBilling === "all-month" ? 1 : hours / HOURS_PER_MONTH));
    const costAt = (hourlyPrice: number): FleetCost => {
        const compute = toCents(count * hours * hourlyPrice);
        return { hourlyPrice, compute, disks, total: toCents(compute + disks) };
    };
    const [regular, spot] = [costAt(regularPrice), costAt(spotPrice)];
    const monthlySaving = toCents(regular.total - spot.total);
    return {
        regular,
        spot,
        monthlySaving,
        yearlySaving: toCents(12 * monthlySaving),
        savingPercent: regular.total === 0 ? 0 : toCents((100 * monthlySaving) / regular.total),
    };
}

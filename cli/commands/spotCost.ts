import { spotComparison, type SpotComparison } from "../../provider/functions/spotComparison";
import { processHost } from "../../provider/runtime/processHost";
import { renderText } from "../render/table";
import { tabulate, type View } from "../render/view";

/** Its flags are the arguments of `compareSpotCost`, as text. */
export async function spotCost({ json, ...fleet }: Record<string, string | boolean>): Promise<void> {
    const flagOf = (field: string): string => `--${field.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    const result = await spotComparison(processHost(new AbortController().signal), fleet, flagOf);
    console.log(json ? JSON.stringify(result, null, 2) : renderText(spotCostView(result)));
}

function spotCostView(result: SpotComparison): View {
    const { count, hours, sku = "VM", location, monthlySaving, yearlySaving, savingPercent, evictionRate } = result;
    const fleets = Object.entries({ Regular: result.regular, Spot: result.spot });
    const table = tabulate(fleets, [
        { title: "", cell: ([name]) => name },
        { title: "VM-hour", numeric: true, cell: ([, cost]) => money(cost.hourlyPrice, 6) },
        { title: "Compute", numeric: true, cell: ([, cost]) => money(cost.compute) },
        { title: "Disks", numeric: true, cell: ([, cost]) => money(cost.disks) },
        { title: "Month", numeric: true, cell: ([, cost]) => money(cost.total) },
    ]);
    const [verb, percent] = [monthlySaving < 0 ? "costs an extra" : "saves", Math.abs(savingPercent)];
    const rate = evictionRate?.band
        ? `${evictionRate.band}%, by Azure's figures.`
        : `unknown. ${evictionRate?.unknown}`;
    const title = `${count} x ${sku}${location ? ` in ${location}` : ""}, ${hours} hours a month`;
    const notes = [
        ...(evictionRate ? [`Eviction rate: ${rate}`] : []),
        "Spot prices change, and work that is done again after an eviction is not counted.",
    ];
    return {
        headline: `Spot ${verb} ${money(Math.abs(monthlySaving))} a month (${percent}%), ${money(Math.abs(yearlySaving))} a year.`,
        sections: [{ title, table, notes }],
    };
}

function money(amount: number, maximumFractionDigits = 2): string {
    return amount.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits });
}

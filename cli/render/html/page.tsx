import type { VNode } from "preact";
import { render } from "preact-render-to-string";
import { sum } from "../../../provider/planning/apportion";
import { firstFew } from "../../../provider/planning/collections";
import { ofKind, type Total, totalOf } from "../../../operations/report/charges";
import type { Figures } from "../../../operations/report/figures";
import type { BillReport } from "../../../operations/report/bill/comparison";
import { Billed } from "./bill";
import { Alerts, OverTime, Shortfalls, sizesIn } from "./history";
import { measureFor, Sizes, Stacks, Teams, unallocatedIdle, Users } from "./spend";
import { Quota, CurrentState } from "./currentState";
import { Head } from "./head";
import { cost, count, lengthOf, minute, percent, UNKNOWN } from "./words";

/** One file with no script, which asks the network for nothing. Preact escapes all text and attributes. */
export function renderPage(figures: Figures, bill?: BillReport): string {
    return `<!doctype html>\n${render(<Page {...{ figures, bill }} />)}\n`;
}

function Page({ figures, bill }: { figures: Figures; bill?: BillReport }): VNode {
    const { period, emulated, charges, snapshots } = figures;
    const stack = firstFew(figures.stacks);
    const mixed = emulated && [...charges, ...snapshots].some((one) => one.emulated === false);
    const hasHistory = sizesIn(figures).length > 0;
    return (
        <html lang="en">
            <Head title={`Reserved capacity: ${stack}`} />
            <body>
                <header>
                    <div>
                        <h1>Reserved capacity: {stack}</h1>
                        <p>
                            {minute(period.from)} to {minute(period.to)} UTC ({lengthOf(period)})
                        </p>
                    </div>
                    <p class={emulated === false ? "source" : "source doubtful"}>
                        {emulated === undefined && "No buffer is left to tell whether these figures are emulated"}
                        {emulated === true && !mixed && "Emulated: nothing was bought or billed"}
                        {mixed && "Partly emulated: the totals include buffers that were never billed"}
                        {emulated === false && "Read from Azure, not emulated"}
                    </p>
                </header>
                <Headlines {...figures} />
                <Caveats {...figures} />
                {bill && <Billed {...bill} />}
                <Teams {...figures} />
                <Stacks {...figures} />
                {charges.length > 0 && (
                    <div class="pair">
                        <Users {...figures} />
                        <Sizes {...figures} />
                    </div>
                )}
                {hasHistory && <OverTime {...figures} />}
                {hasHistory && <Shortfalls {...figures} />}
                {snapshots.length > 0 && <CurrentState {...figures} />}
                {snapshots.length > 0 && <Quota {...figures} />}
                <Alerts {...figures} />
                <footer>
                    {bill ? "Outside the section on the bill, costs" : "Costs"} are estimates in US dollars, not an
                    invoice: hours held, at the declared price or else Azure's retail price for Linux, before any
                    discount. Azure bills idle capacity to the subscription that holds it. Capacity in use is billed
                    once, as the running VM, to the subscription that runs it. A VM hour is room for one VM for an hour.
                </footer>
            </body>
        </html>
    );
}

function Headlines(figures: Figures): VNode {
    const { charges, gaps } = figures;
    const all = totalOf(charges);
    const measure = measureFor(all);
    const zones = sizesIn(figures).flatMap(({ account }) => [...account.zones.values()]);
    const weighted = sizesIn(figures).map(({ account }) => account.weighted);
    const target = sum(weighted.map((hours) => hours.target));
    const missing = sum(weighted.map((hours) => hours.missing));
    const unread = ofKind(charges, "use-unread").length > 0;

    const spent = (total: Total, incomplete: boolean): string => {
        if (incomplete && total.hours === 0) return UNKNOWN;
        return incomplete && total.unpricedHours === 0 ? `at least ${cost(total)}` : cost(total);
    };
    const part = (total: Total): [string, string] => [
        spent(total, gaps.length > 0 || unread),
        `${percent(measure.of(total), measure.of(all))} of the ${measure.name}`,
    ];
    const tiles = [
        ["total", "Total cost, estimated", spent(all, gaps.length > 0), `${count(all.hours)} VM hours held`],
        ["used", "In use, estimated", ...part(totalOf(ofKind(charges, "used", "used-by-unknown")))],
        ["idle", "Idle, estimated", ...part(totalOf(ofKind(charges, "idle")))],
        ["target", "Target met", percent(target - missing, target), `${count(missing)} VM hours missing`],
    ];
    return (
        <dl>
            {tiles.map(([kind, name, figure = "", detail]) => (
                <div class={`tile-${kind}`}>
                    <dt>{name}</dt>
                    <dd class="large">
                        {figure.startsWith("at least ") && <small>at least </small>}
                        {zones.length > 0 ? figure.replace("at least ", "") : UNKNOWN}
                    </dd>
                    {zones.length > 0 && <dd>{detail}</dd>}
                </div>
            ))}
        </dl>
    );
}

function Caveats(figures: Figures): VNode | null {
    const { charges, gaps, stacks, loggedFrom } = figures;
    const unpriced = new Set(charges.filter(({ cents }) => cents === undefined).map(({ account }) => account.sku));
    const unread = totalOf(ofKind(charges, "use-unread"));
    const spans = gaps.map(({ from, to, stack, buffer }) => {
        const owner = [stacks.length > 1 && stack, buffer].filter(Boolean).join(": ");
        return `${minute(from)} to ${minute(to)}${owner && ` (${owner})`}`;
    });
    const caveats = [
        gaps.length > 0 && `The log has no record of ${firstFew(spans, 3)}. What was held and spent then is unknown.`,
        loggedFrom.size < stacks.length &&
            "The log is written by capacity-buffer tick. Check that it runs, with the same store.",
        unpriced.size > 0 &&
            `The price of ${firstFew([...unpriced])} is unknown for ${count(totalOf(charges).unpricedHours)} VM hours, ` +
                "which no cost includes. Declare an hourlyPrice to price the hours to come.",
        unread.hours > 0 &&
            `The use of ${count(unread.hours)} VM hours could not be read. They are in the total, as neither in use nor idle.`,
        unallocatedIdle(figures),
    ].filter(Boolean);
    if (caveats.length === 0) return null;
    return (
        <ul class="caveats">
            {caveats.map((caveat) => (
                <li>{caveat}</li>
            ))}
        </ul>
    );
}

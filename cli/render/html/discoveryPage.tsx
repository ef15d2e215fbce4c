import type { VNode } from "preact";
import { render } from "preact-render-to-string";
import type { Discovery } from "../../../operations/discover/discovery";
import { monthly } from "../../../operations/discover/findings";
import { totalsOf, type Totals } from "../../../operations/discover/pools";
import { INELIGIBLE, type Workload } from "../../../operations/discover/workloads";
import { groupIdOf, nameOf } from "../../../provider/azure/ids";
import { dollars } from "../../../provider/planning/cost";
import { placeOf, POOL_FIGURES, rankedPools, scopeOf } from "../discoveryView";
import { Bar, Grid, Named, type Cells } from "./grid";
import { Head } from "./head";
import { count, minute, percent, UNKNOWN } from "./words";

const REST_IN = "capacity-buffer discover --json";

const KINDS: Record<Workload["kind"], string> = {
    vm: "VM",
    "uniform-scale-set": "Uniform scale set",
    "flexible-scale-set": "Flexible scale set",
    "aks-pool": "AKS pool",
};

export function renderDiscoveryPage(discovery: Discovery): string {
    return `<!doctype html>\n${render(<Page {...discovery} />)}\n`;
}

function Page(discovery: Discovery): VNode {
    const { emulated, scannedAtUtc, findings, workloads, subscriptions } = discovery;
    const names = new Map(subscriptions.map(({ id, name }) => [id, name]));
    const unreadable = [...discovery.unreadableSubscriptions, ...discovery.unreadableGroups];
    const idle = discovery.reservations
        .filter((reservation) => reservation.idle !== 0)
        .sort((a, b) => (b.idleMonthlyCost ?? 0) - (a.idleMonthlyCost ?? 0));
    const listed = (state: "running" | "stopped", where: (workload: Workload) => boolean): Workload[] =>
        workloads.filter((workload) => workload[state] > 0 && where(workload)).sort((a, b) => b[state] - a[state]);
    const described = (workload: Workload): Cells => [
        <Named name={labelOf(workload)} detail={`${KINDS[workload.kind]}, ${names.get(workload.subscriptionId)}`} />,
        <Named name={workload.sku} detail={placeOf(workload)} />,
    ];
    const figures = (pool: Totals): Cells => [
        <Bar kind="used" share={pool.covered / pool.running} />,
        ...POOL_FIGURES.map(({ cell }) => cell(pool)?.toLocaleString("en-US") ?? UNKNOWN),
    ];
    return (
        <html lang="en">
            <Head title="Capacity coverage" />
            <body>
                <header>
                    <div>
                        <h1>Capacity coverage</h1>
                        <p>
                            {scopeOf(discovery)}, scanned at {minute(Date.parse(scannedAtUtc))} UTC
                        </p>
                    </div>
                    <p class={emulated ? "source doubtful" : "source"}>
                        {emulated ? "Emulated: not read from Azure" : "Read from Azure, not emulated"}
                    </p>
                </header>
                <Headlines {...discovery} />
                {findings.length > 0 && (
                    <ol class="caveats">
                        {findings.map(({ message }) => (
                            <li>{message}</li>
                        ))}
                    </ol>
                )}
                <Listing
                    title="By size and physical zone"
                    columns={["Size", "Share covered", ...POOL_FIGURES.map(({ title }) => `>${title}`)]}
                    items={rankedPools(discovery)}
                    cells={(pool) => [<Named name={pool.sku} detail={placeOf(pool)} />, ...figures(pool)]}
                    others={(pools) => [`${count(pools.length)} others`, ...figures(totalsOf(pools))]}
                    total={["Total", ...figures(discovery.totals)]}
                />
                <Listing
                    title="Reserved and idle"
                    columns={["Reservation", "Size", ">Reserved", ">Idle", ">Idle a month"]}
                    items={idle}
                    cells={(each) => [
                        <Named
                            name={`${nameOf(groupIdOf(each.id))}/${nameOf(each.id)}`}
                            detail={names.get(each.subscriptionId) ?? each.subscriptionId}
                        />,
                        <Named name={each.sku} detail={placeOf(each)} />,
                        count(each.reserved),
                        count(each.idle ?? undefined),
                        dollars(each.idleMonthlyCost ?? undefined),
                    ]}
                />
                <Listing
                    title="Running, and attached to no reservation"
                    columns={["Workload", "Size", ">Running"]}
                    items={listed("running", ({ groupId, ineligible }) => !groupId && !ineligible)}
                    cells={(each) => [...described(each), count(each.running)]}
                />
                <Listing
                    title="Stopped: these need capacity to start"
                    columns={["Workload", "Size", "Reservation group", ">Stopped"]}
                    items={listed("stopped", () => true)}
                    cells={(each) => [...described(each), nameOf(each.groupId ?? "none"), count(each.stopped)]}
                />
                <Listing
                    title="Cannot use a reservation"
                    columns={["Workload", "Size", "Because of", ">Running"]}
                    items={listed("running", ({ ineligible }) => ineligible !== undefined)}
                    cells={(each) => [
                        ...described(each),
                        each.ineligible && INELIGIBLE[each.ineligible],
                        count(each.running),
                    ]}
                />
                <Listing
                    title="Not read, and in no figure"
                    columns={["Subscription or group", "Why"]}
                    items={unreadable}
                    cells={({ id, reason }) => [id, reason]}
                />
                <footer>
                    Costs are estimates in US dollars, not an invoice: Azure's retail price for Linux, for 730 hours,
                    before any discount. A physical zone is the same data centre in every subscription, whatever number
                    it has there.
                </footer>
            </body>
        </html>
    );
}

function Headlines({ totals, reservations }: Discovery): VNode {
    const { running, covered, uncovered, ineligible, stopped, reserved, idle } = totals;
    const costs = reservations.map(({ idleMonthlyCost }) => idleMonthlyCost);
    const tiles = [
        ["total", "Running VMs", count(running), `${count(ineligible)} ineligible; ${count(stopped)} more are stopped`],
        ["used", "Covered", count(covered), `${percent(covered, running)} of those running`],
        ["target", "Uncovered", count(uncovered), `${percent(uncovered, running)} of those running`],
        ["idle", "Reserved and idle", count(idle ?? undefined), `of ${count(reserved)}, for ${monthly(costs)}`],
    ];
    return (
        <dl>
            {tiles.map(([kind, name, figure, detail]) => (
                <div class={`tile-${kind}`}>
                    <dt>{name}</dt>
                    <dd class="large">{figure}</dd>
                    <dd>{detail}</dd>
                </div>
            ))}
        </dl>
    );
}

function Listing<T>({
    title,
    ...grid
}: { title: string } & Omit<Parameters<typeof Grid<T>>[0], "restIn">): VNode | null {
    if (grid.items.length === 0) return null;
    return (
        <section>
            <h2>{title}</h2>
            <Grid {...grid} restIn={REST_IN} />
        </section>
    );
}

/** The resource group and the name. A node pool is named after its cluster too. */
function labelOf({ id }: Workload): string {
    return id
        .split("/")
        .filter((_, index) => [4, 8, 10].includes(index))
        .join("/");
}

import type { VNode } from "preact";
import { SECOND } from "../../../provider/runtime/clock";
import { sum } from "../../../provider/planning/apportion";
import type { Account } from "../../../operations/report/account";
import { Chart } from "./chart";
import type { Figures } from "../../../operations/report/figures";
import { Grid, Named } from "./grid";
import type { BufferCostHistory } from "../../../operations/report/costHistory";
import { ofKind } from "../../../operations/report/charges";
import { placeOf, ranked } from "./spend";
import { type Span, STEPS } from "../../../operations/report/timeline";
import { bufferName, causeName, count, lengthOf, minute, percent, zoneName } from "./words";

/** The sections on what happened over the period. */

interface Size {
    buffer: BufferCostHistory;
    account: Account;
}

const CHARTED_AT_FIRST = 6;
const CHARTED = 40;

const LEGEND = {
    used: "Held and in use",
    idle: "Held and idle",
    unread: "Held, use unknown",
    target: "Target",
    running: "Running VMs",
    gap: "No record",
};

export function sizesIn({ buffers }: Figures): Size[] {
    return buffers
        .flatMap((buffer) => [...buffer.accounts.values()].map((account) => ({ buffer, account })))
        .filter(({ account }) => account.zones.size > 0);
}

export function OverTime(figures: Figures): VNode {
    const { charges, logged } = figures;
    const rank = new Map(ranked(charges, ({ account }) => account).map(([{ account }], place) => [account, place]));
    const place = ({ account }: Size): number => rank.get(account) ?? rank.size;
    const sizes = sizesIn(figures).sort((a, b) => place(a) - place(b));
    const charts = sizes
        .slice(0, CHARTED)
        .map((size) => <Zones {...size} place={placeOf(figures, size)} period={logged} />);
    const stepMs = (logged.to - logged.from) / STEPS;
    const absent = [figures.gaps.length === 0 && "gap", ofKind(charges, "use-unread").length === 0 && "unread"];
    const legend = Object.entries(LEGEND).filter(([kind]) => !absent.includes(kind));
    return (
        <section>
            <h2>Held against target</h2>
            <p class="legend">
                {legend.map(([kind, name]) => (
                    <span>
                        <i class={kind} />
                        {name}
                    </span>
                ))}
            </p>
            {charts.slice(0, CHARTED_AT_FIRST)}
            {sizes.length > CHARTED_AT_FIRST && (
                <details>
                    <summary>
                        {sizes.length > CHARTED && `The next ${CHARTED - CHARTED_AT_FIRST} of `}
                        {count(sizes.length - CHARTED_AT_FIRST)} more
                    </summary>
                    {charts.slice(CHARTED_AT_FIRST)}
                </details>
            )}
            <p class="aside">
                Instances{stepMs >= SECOND && `, averaged over steps of ${lengthOf({ from: 0, to: stepMs })}`}.
            </p>
        </section>
    );
}

function Zones({ buffer, account, place, period }: Size & { place: string; period: Span }): VNode {
    const zones = [...account.zones]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([zone, { timeline }]) => ({ title: zoneName(zone), steps: timeline.steps }));
    const heights = zones.flatMap(({ steps }) => steps.map((c) => (c ? Math.max(c.target, c.held, c.consumed) : 0)));
    return (
        <>
            <h3>
                {account.sku} <small>{place}</small>
            </h3>
            <div class="charts">
                {zones.map((zone) => (
                    <Chart {...zone} period={period} most={Math.max(...heights)} gaps={buffer.gaps} />
                ))}
            </div>
        </>
    );
}

export function Shortfalls(figures: Figures): VNode {
    const shortfalls = sizesIn(figures)
        .flatMap((size) =>
            [...size.account.zones].flatMap(([zone, { short, targetHours }]) =>
                [...short].map(([cause, missing]) => ({ ...size, zone, cause, targetHours, ...missing })),
            ),
        )
        .filter(({ hours }) => hours > 0)
        .sort((a, b) => b.hours - a.hours);
    const outcomes = (outcome: string): string => count(figures.purchases.get(outcome) ?? 0);
    const requests = sum([...figures.purchases.values()]);
    return (
        <section>
            <h2>Shortfalls</h2>
            {shortfalls.length === 0 ? (
                <p>The log shows none.</p>
            ) : (
                <Grid
                    columns={["Size and zone", "Cause", ">Most missing", ">VM hours missing", ">Share of target"]}
                    items={shortfalls}
                    cells={({ buffer, account, zone, cause, most, hours, targetHours }) => [
                        <Named name={account.sku} detail={`${bufferName(figures, buffer)}, ${zoneName(zone)}`} />,
                        ...[causeName(cause), count(most), count(hours), percent(hours, targetHours)],
                    ]}
                    restIn="capacity-buffer log"
                />
            )}
            {requests > 0 && (
                <p class="aside">
                    Requests for more capacity: {count(requests)}. Azure granted {outcomes("succeeded")}, and refused{" "}
                    {outcomes("capacity")} for lack of capacity and {outcomes("quota")} for lack of quota.
                </p>
            )}
        </section>
    );
}

export function Alerts(figures: Figures): VNode | null {
    const { alerts } = figures;
    if (alerts.count === 0) return null;
    return (
        <section>
            <h2>Alerts {alerts.count > alerts.latest.length && <small>the latest of {count(alerts.count)}</small>}</h2>
            <Grid
                columns={["Raised", "Message"]}
                items={alerts.latest}
                cells={({ atUtc, buffer: name = "the whole stack", message, stacks: [stack = ""] = [] }) => [
                    <Named name={minute(Date.parse(atUtc))} detail={bufferName(figures, { stack, name })} />,
                    message,
                ]}
                restIn="capacity-buffer log"
            />
        </section>
    );
}

import type { VNode } from "preact";
import { sum } from "../../../provider/planning/apportion";
import { groupBy } from "../../../provider/planning/collections";
import { dollars } from "../../../provider/planning/cost";
import { quotaLabel } from "../../../provider/planning/quotaLimits";
import { weighted } from "../../../provider/planning/rows";
import { monthlyCostOfRows, type RowSnapshot } from "../../../provider/state/snapshot";
import { type Figures, tagsOf } from "../../../operations/report/figures";
import { Bar, Grid, Named } from "./grid";
import { bufferName, count, percent, zoneName } from "./words";

/** The sections that come from the stack's state, which is as it was last read whatever the period. */

const STATUS = "capacity-buffer status";

/** Surplus can cost more than the declaration could buy. */
function peakCost(declared: number | undefined, held: number | undefined): number | undefined {
    return declared === undefined || held === undefined ? undefined : Math.max(declared, held);
}

export function CurrentState(figures: Figures): VNode {
    const snapshots = figures.snapshots.map((buffer) => ({ ...buffer, name: bufferName(figures, buffer) }));
    const sizes = snapshots.flatMap((buffer) =>
        [...groupBy(buffer.rows, ({ offering }) => offering)].map(([sku, rows]) => {
            const held = totalIn(rows, (row) => row.currentCount);
            const monthly = monthlyCostOfRows(rows, (row) => row.held);
            const fallbacks = buffer.rows.filter((row) => row.fallbackFor === sku);
            const ofAllChoices = monthlyCostOfRows([...rows, ...fallbacks], (row) => row.held);
            return { buffer, sku, rows, held, monthly, ofAllChoices };
        }),
    );
    const reasons = snapshots.flatMap(({ name, rows }) => {
        const explained = rows.filter(({ reason }) => reason);
        return [...groupBy(explained, (row) => [row.offering, row.physicalZone, row.reason].join()).values()].map(
            (alike) => ({
                name,
                alike,
                missing: sum(alike.map((row) => row.missing)),
                row: alike[0] as RowSnapshot,
            }),
        );
    });
    const withFallbacks = snapshots.flatMap(({ name, rows: all }) =>
        [...groupBy(all, (row) => row.fallbackFor ?? row.sku)]
            .filter(([, rows]) => rows.some((row) => row.fallbackFor))
            .map(([sku, rows]) => ({ name, sku, rows })),
    );
    const halted = snapshots.filter((buffer) => buffer.halted);
    return (
        <section>
            <h2>
                Where it stands <small>as last read, with estimated costs</small>
            </h2>
            <Grid
                columns={["Size", ">Target", ">Held", ">In use", ">Missing", ">Monthly cost", ">Peak monthly cost"]}
                items={sizes.sort((a, b) => (b.monthly ?? 0) - (a.monthly ?? 0))}
                cells={({ buffer, sku, rows, held, monthly, ofAllChoices }) => [
                    <Named
                        name={sku}
                        detail={[buffer.name, rows[0]?.location, roleOf(rows), tagsOf(buffer)]
                            .filter(Boolean)
                            .join(", ")}
                    />,
                    count(sum(rows.map(uncoveredTarget))),
                    held.qualify(count(held.count)),
                    formatted(totalIn(rows, (row) => row.consumedCount)),
                    held.complete
                        ? count(sum(rows.map((row) => row.missing)))
                        : `at most ${count(sum(rows.map((row) => row.missing)))}`,
                    monthly === undefined ? dollars(monthly) : held.qualify(dollars(monthly)),
                    rows[0]?.fallbackFor
                        ? "in its first choice"
                        : dollars(
                              peakCost(
                                  sku in buffer.peakMonthlyCosts ? buffer.peakMonthlyCosts[sku] : monthly,
                                  ofAllChoices,
                              ),
                          ),
                ]}
                restIn={STATUS}
            />
            {withFallbacks.length > 0 && (
                <Grid
                    columns={["With its fallbacks, by weight", ">Target", ">Held", ">On fallbacks", ">Missing"]}
                    items={withFallbacks}
                    cells={({ name, sku, rows }) => [
                        <Named name={sku} detail={name} />,
                        count(weighted(rows, uncoveredTarget)),
                        totalIn(rows, (row) => row.currentCount).qualify(count(weighted(rows, (row) => row.held))),
                        count(weighted(rows, (row) => (row.fallbackFor ? row.held : 0))),
                        count(weighted(rows, (row) => row.missing)),
                    ]}
                    restIn={STATUS}
                />
            )}
            {halted.map((buffer) => (
                <p class="caveats">{`${buffer.name}: ${buffer.halted}`}</p>
            ))}
            {reasons.length > 0 && (
                <Grid
                    columns={["Needs attention", "Why", ">Reservations", ">Missing"]}
                    items={reasons.sort((a, b) => b.missing - a.missing)}
                    cells={({ name, row, alike, missing }) => [
                        <Named name={row.offering} detail={`${name}, ${zoneName(row.physicalZone ?? row.zone)}`} />,
                        row.reason,
                        count(alike.length),
                        count(alike.some((one) => one.currentCount === undefined) ? undefined : missing),
                    ]}
                    restIn={STATUS}
                />
            )}
        </section>
    );
}

function uncoveredTarget({ targetCount, covered = 0 }: RowSnapshot): number {
    return targetCount - covered;
}

function roleOf([row]: RowSnapshot[]): string | undefined {
    return row?.fallbackFor && `fallback for ${row.fallbackFor} at weight ${count(row.weight)}`;
}

export function Quota({ snapshots }: Figures): VNode {
    const all = snapshots.flatMap(({ location, quotas = [] }) => quotas.map((one) => ({ location, ...one })));
    // Buffers in one subscription and region read the same quota.
    const quotas = [...new Map(all.map((one) => [[one.subscriptionId, one.location, one.name].join(), one])).values()];
    const unread = sum(snapshots.map((buffer) => buffer.unreadQuotas));
    const fullness = ({ used, limit }: (typeof all)[number]): number => (limit === 0 ? 1 : used / limit);
    return (
        <section>
            <h2>
                vCPU quota <small>as last read, the fullest first</small>
            </h2>
            {quotas.length > 0 && (
                <Grid
                    columns={["Quota", ">In use", ">Limit", ">Share in use", ">Limit asked for"]}
                    items={quotas.sort((a, b) => fullness(b) - fullness(a))}
                    cells={(quota) => [
                        <Named name={quotaLabel(quota.name)} detail={`${quota.location}, ${quota.subscriptionId}`} />,
                        count(quota.used),
                        count(quota.limit),
                        <>
                            <Bar kind="used" share={fullness(quota)} />
                            <span class="share">{percent(quota.used, quota.limit)}</span>
                        </>,
                        quota.request ? `${count(quota.request.limit)}, ${quota.request.state}` : "none",
                    ]}
                    restIn={STATUS}
                />
            )}
            {unread > 0 && <p>Subscriptions whose quota is unknown, since it could not be read: {count(unread)}.</p>}
            {quotas.length + unread === 0 && <p>Unknown: it has not been read.</p>}
        </section>
    );
}

interface RowTotal {
    count: number;
    complete: boolean;
    /** Marks a figure as unknown or as a lower bound, if some rows were not read. */
    qualify: (figure: string) => string;
}

function totalIn(rows: RowSnapshot[], countOf: (row: RowSnapshot) => number | undefined): RowTotal {
    const known = rows.flatMap((row) => countOf(row) ?? []);
    const complete = known.length === rows.length;
    const qualify = (figure: string): string =>
        complete ? figure : known.length === 0 ? count(undefined) : `at least ${figure}`;
    return { count: sum(known), complete, qualify };
}

function formatted(total: RowTotal): string {
    return total.qualify(count(total.count));
}

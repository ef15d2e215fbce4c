import type { VNode } from "preact";
import { groupBy } from "../../../provider/planning/collections";
import {
    type Charge,
    hasUnknownUser,
    isUnallocated,
    ofKind,
    type Total,
    totalOf,
} from "../../../operations/report/charges";
import { type Figures, locationOf } from "../../../operations/report/figures";
import { Bar, type Cells, Grid, Named } from "./grid";
import { bufferName, cost, count, percent, UNKNOWN } from "./words";

/** The sections on what was spent, and for whom. */

const CSV = "capacity-buffer report --csv";

/** Shares are of cost, or of hours where a price is missing: a size with no price must not weigh nothing. */
export function measureFor(all: Total): { name: string; of: (total: Total) => number } {
    return all.unpricedHours > 0 || all.cents === 0
        ? { name: "hours", of: ({ hours }) => hours }
        : { name: "cost", of: ({ cents }) => cents };
}

/** The largest first. */
export function ranked<K>(charges: Charge[], keyOf: (charge: Charge) => K): [Charge, ...Charge[]][] {
    const measure = measureFor(totalOf(charges));
    return [...groupBy(charges, keyOf).values()]
        .map((group) => ({ group: group as [Charge, ...Charge[]], weight: measure.of(totalOf(group)) }))
        .sort((a, b) => b.weight - a.weight)
        .map(({ group }) => group);
}

export function placeOf(figures: Figures, size: Pick<Charge, "account" | "buffer">): string {
    return `${bufferName(figures, size.buffer)}, ${locationOf(size)}`;
}

/** Says why `--allocate-idle` left some idle hours with nobody, if it did. */
export function unallocatedIdle({ charges, allocateIdle }: Figures): string | undefined {
    const left = totalOf(charges.filter(isUnallocated));
    if (allocateIdle === undefined || left.hours === 0) return undefined;
    const cause =
        allocateIdle === "usage"
            ? "nobody used their size in the period"
            : "no team had a guarantee on their size then. Declare shares, or use --allocate-idle usage";
    return `${count(left.hours)} idle VM hours (estimated cost: ${cost(left)}) are charged to nobody, because ${cause}.`;
}

interface PayersProps {
    figures: Figures;
    title: string;
    column: string;
    nameOf: (charge: Charge) => VNode | string;
    /** Undefined for a line that has no such payer. */
    keyOf: (charge: Charge) => string | undefined;
    /** A name and a detail for a line that has a user and no such payer. */
    otherwise: (charge: Charge) => [string, string];
}

function Payers({ figures: { charges, allocateIdle }, title, column, nameOf, keyOf, otherwise }: PayersProps): VNode {
    const all = totalOf(charges);
    const measure = measureFor(all);
    const costs = (part: Charge[]): string[] =>
        [part, ...(allocateIdle ? [ofKind(part, "idle")] : [])].map(totalOf).map(cost);
    const line = (name: VNode | string, kind: string, part: Charge[]): Cells => {
        const total = totalOf(part);
        const share = (
            <>
                <Bar kind={kind} share={measure.of(total) / measure.of(all)} />
                <span class="share">{percent(measure.of(total), measure.of(all))}</span>
            </>
        );
        return [name, ...costs(part), share, count(total.hours)];
    };
    const ifAny = ([name, detail]: [string, string], style: string, part: Charge[]): Cells[] =>
        part.length > 0 ? [line(<Named {...{ name, detail }} />, style, part)] : [];
    const charged = charges.filter((charge) => charge.kind !== "use-unread" && !isUnallocated(charge));
    const unnamed = groupBy(
        charged.filter((charge) => keyOf(charge) === undefined),
        (charge) => otherwise(charge)[0],
    );
    return (
        <section>
            <h2>
                {title} <small>estimated{allocateIdle && `, with idle cost shared by ${allocateIdle}`}</small>
            </h2>
            <Grid
                columns={[
                    column,
                    ">Cost",
                    ...(allocateIdle ? [">Of which idle"] : []),
                    `>Share of ${measure.name}`,
                    ">VM hours",
                ]}
                items={ranked(
                    charged.filter((charge) => keyOf(charge) !== undefined),
                    keyOf,
                )}
                cells={(part) => line(nameOf(part[0]), "used", part)}
                others={(parts) =>
                    line(`Other ${column.toLowerCase()}s (${count(parts.length)})`, "used", parts.flat())
                }
                closing={[
                    ...[...unnamed.values()].flatMap((part) => ifAny(otherwise(part[0]!), "used", part)),
                    ...ifAny(
                        ["Use unknown", "Held, and its use could not be read"],
                        "unread",
                        ofKind(charges, "use-unread"),
                    ),
                    ...ifAny(["Idle", "Held ready, with no VM on it"], "idle", charges.filter(isUnallocated)),
                ]}
                total={["Total", ...costs(charges), "100%", count(all.hours)]}
                restIn={CSV}
            />
        </section>
    );
}

const UNKNOWN_USER: [string, string] = ["Unknown subscription", "Azure hides it, or the log missed it"];

export function Users(figures: Figures): VNode {
    return (
        <Payers
            figures={figures}
            title="Who used it"
            column="Subscription"
            keyOf={({ subscriptionId }) => subscriptionId}
            nameOf={({ subscriptionId }) => <code>{subscriptionId}</code>}
            otherwise={(charge) =>
                hasUnknownUser(charge) ? UNKNOWN_USER : ["Teams", "Idle, shared by their guarantees"]
            }
        />
    );
}

export function Teams(figures: Figures): VNode | null {
    if (figures.charges.every(({ team }) => team === undefined)) return null;
    return (
        <Payers
            figures={figures}
            title="Cost by team"
            column="Team"
            keyOf={({ team }) => team}
            nameOf={({ team = "" }) => team}
            otherwise={(charge) =>
                hasUnknownUser(charge) ? UNKNOWN_USER : ["In no team", "Subscriptions that no team lists"]
            }
        />
    );
}

const IDLE_COLUMNS = [">Cost", ">Of which idle", ">Idle share"];

function idleLine(name: VNode | string, part: Charge[], hasGap = false): Cells {
    if (hasGap && part.length === 0) return [name, UNKNOWN, UNKNOWN, UNKNOWN];
    const [all, idle] = [totalOf(part), totalOf(ofKind(part, "idle"))];
    const measure = measureFor(all);
    const spent = (total: Total): string =>
        hasGap && total.unpricedHours === 0 ? `at least ${cost(total)}` : cost(total);
    return [name, spent(all), spent(idle), percent(measure.of(idle), measure.of(all))];
}

export function Sizes(figures: Figures): VNode {
    const { charges } = figures;
    return (
        <section>
            <h2>
                Cost by size <small>estimated</small>
            </h2>
            <Grid
                columns={["Size", ...IDLE_COLUMNS]}
                items={ranked(charges, ({ account }) => account)}
                cells={(part) =>
                    idleLine(<Named name={part[0].account.sku} detail={placeOf(figures, part[0])} />, part)
                }
                others={(parts) => idleLine(`Other sizes (${count(parts.length)})`, parts.flat())}
                total={idleLine("Total", charges)}
                restIn={CSV}
            />
        </section>
    );
}

export function Stacks({ stacks, charges, gaps }: Figures): VNode | null {
    if (stacks.length < 2) return null;
    const line = (name: string, names: string[]): Cells =>
        idleLine(
            name,
            charges.filter(({ buffer }) => names.includes(buffer.stack)),
            gaps.some(({ stack }) => names.includes(stack)),
        );
    const costliest = ranked(charges, ({ buffer }) => buffer.stack).map(([{ buffer }]) => buffer.stack);
    return (
        <section>
            <h2>
                Cost by stack <small>estimated</small>
            </h2>
            <Grid
                columns={["Stack", ...IDLE_COLUMNS]}
                items={[...new Set([...costliest, ...stacks])]}
                cells={(stack) => line(stack, [stack])}
                others={(rest) => line(`Other stacks (${count(rest.length)})`, rest)}
                total={line("Total", stacks)}
                restIn={CSV}
            />
        </section>
    );
}

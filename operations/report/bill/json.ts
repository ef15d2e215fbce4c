import { toCents } from "../../../provider/planning/cost";
import { DAY } from "../../../provider/runtime/clock";
import type { Total } from "../charges";
import { roundedHours } from "../json";
import { type Amounts, type BilledReservation, currencyTotalsOf, isoDay, knownIn } from "./bill";
import { type BillReport, type Estimate, idleDifference } from "./comparison";

/** The keys that `--cost-export` adds to the report's JSON. A figure that is unknown is null. */
export function billJson(report: BillReport): { billed: object; comparison?: object } {
    const known = knownIn(report);
    const amounts = ({ currency, idleCost, usedCost, idleHours, usedHours }: Amounts): object => ({
        currency,
        idleCost: toCents(idleCost),
        usedCost: known.use ? toCents(usedCost) : null,
        idleHours: known.hours ? roundedHours(idleHours) : null,
        usedHours: known.hours && known.use ? roundedHours(usedHours) : null,
    });
    const reservation = (line: BilledReservation): object => {
        return { id: line.id, sku: line.sku ?? null, location: line.location ?? null, ...amounts(line) };
    };
    const totals = currencyTotalsOf(report);
    const [only, other] = totals;
    const headline = !only
        ? { currency: null, idleCost: 0, usedCost: 0 }
        : other
          ? { currency: null, idleCost: null, usedCost: null }
          : {
                currency: only.currency,
                idleCost: toCents(only.idleCost),
                usedCost: known.use ? toCents(only.usedCost) : null,
            };
    return {
        billed: {
            ...headline,
            byCurrency: totals.map(amounts),
            days: report.spans.map(({ from, to }) => ({ first: isoDay(from), last: isoDay(to - DAY) })),
            reservations: report.reservations.map(reservation),
            notes: report.notes,
        },
        comparison: report.comparison && {
            buffers: report.comparison.buffers.map((line) => ({
                ...{ stack: line.stack, buffer: line.buffer, emulated: line.emulated },
                billed: line.billed.map(amounts),
                estimated: estimateJson(line.estimated),
                idleDifference: idleDifference(line) ?? null,
            })),
            unowned: report.comparison.unowned.map(reservation),
        },
    };
}

function estimateJson({ idle, used, complete }: Estimate): object {
    const hours = ({ hours }: Total): number | null => (hours === 0 && !complete ? null : roundedHours(hours));
    const cost = (total: Total): number | null =>
        hours(total) === null || (total.hours > 0 && total.unpricedHours === total.hours) ? null : total.cents / 100;
    return {
        ...{ currency: "USD", idleCost: cost(idle), usedCost: cost(used) },
        ...{ idleHours: hours(idle), usedHours: hours(used) },
        complete: complete && idle.unpricedHours + used.unpricedHours === 0,
    };
}

import { MARKETS } from "../../emulator/whatIf/offers";
import { sum } from "../../provider/planning/apportion";
import { groupBy } from "../../provider/planning/collections";
import { GUESSES, twoMonths, WORKLOADS } from "../advise/months";
import { atLeast, atMost } from "./verdict";

const SAME_MARKET = ["ample", "trickle", "bursts", "drought"];
const TURNING = "ample, then bursts";

/** The advice was developed on seeds below this. */
const FIRST_SEED = 1000;

/** Advice from one month, deployed for the next: each workload in each market. The first guesses take turns. */
export async function advise() {
    const guesses = Object.entries(GUESSES);
    const trials = [];
    for (const [row, [workloadName, workload]] of Object.entries(WORKLOADS).entries()) {
        console.error(`Measuring: ${workloadName}`);
        for (const [column, market] of [...SAME_MARKET, TURNING].entries()) {
            const [guessName, guess] = guesses[(row + column) % guesses.length];
            const markets = market === TURNING ? [MARKETS.ample, MARKETS.bursts] : [MARKETS[market]];
            const result = await twoMonths({ workload, markets, guess, seed: FIRST_SEED + trials.length });
            const chosen = result.advice.options.find(({ name }) => name === result.advice.recommended);
            trials.push({ ...result, workloadName, market, guessName, chosen });
        }
    }

    const total = (some, count) => sum(some.map(count));
    const part = (some, month, key) => total(some, (one) => one[month][key]) / total(some, (one) => one[month].wanted);
    const percent = (some, month, key) => `${(100 * part(some, month, key)).toFixed(key === "idle" ? 0 : 2)}%`;
    /** The idle hours of a fixed level at exactly the second month's peak, which nobody could have known. */
    const hindsight = ({ after }) => after.peak * 28 * 24 - after.wanted;
    const figures = (some) => ({
        "exposed before": percent(some, "before", "exposed"),
        "exposed after": percent(some, "after", "exposed"),
        "idle before": percent(some, "before", "idle"),
        "idle after": percent(some, "after", "idle"),
        "idle in hindsight": `${((100 * total(some, hindsight)) / total(some, ({ after }) => after.wanted)).toFixed(0)}%`,
    });
    const same = trials.filter(({ market }) => market !== TURNING);
    const turning = trials.filter(({ market }) => market === TURNING);
    console.log(`\nInstance-hours, over the VM-hours wanted in that month. Seeds from ${FIRST_SEED}.`);
    console.table(
        trials.map((one) => ({
            ...{ workload: one.workloadName, market: one.market, guess: one.guessName },
            advice: one.advice.verdict === "keep" ? "keep" : `${one.chosen.name} ${one.chosen.level}`,
            ...figures([one]),
        })),
    );
    const groups = [...groupBy(same, ({ guessName }) => guessName), ["all", same], [TURNING, turning]];
    console.table(Object.fromEntries(groups.map(([name, some]) => [name, figures(some)])));

    const idleOverReplayed = total(same, ({ after }) => after.idle) / total(same, ({ chosen }) => chosen.idleHours);
    return [
        atLeast("VM-hours covered in the month after the advice", 1 - part(same, "after", "exposed"), 0.995),
        atLeast(
            "The same, in the worst trial",
            1 - Math.max(...same.map((one) => part([one], "after", "exposed"))),
            0.98,
        ),
        atMost("Idle hours in that month, over those that the advice foretold", idleOverReplayed, 1.1),
    ];
}

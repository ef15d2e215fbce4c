import type { Advised, Changes, Figures, Option, SizeAdvice, StackAdvice } from "../../operations/advise/advice";
import { sum } from "../../provider/planning/apportion";
import { counted } from "../../provider/planning/collections";
import { dollars } from "../../provider/planning/cost";
import { count } from "./html/words";
import type { Section, Table, View } from "./view";

/** For each size the verdict, the options side by side, the lines to change, and what limits the advice. */
export function adviceView({ stack, sizes }: StackAdvice): View {
    if (sizes.length === 0) return { headline: `Stack ${stack} declares no sizes.`, sections: [] };
    const withVerdict = (verdict: SizeAdvice["verdict"]): number =>
        sizes.filter((size) => size.verdict === verdict).length;
    const verdicts = [
        [withVerdict("change"), "to change"],
        [withVerdict("keep"), "to keep"],
        [withVerdict("too-little-history"), "with too little history"],
    ] as const;
    const parts = verdicts.flatMap(([number, words]) => (number > 0 ? [`${counted(number, "size")} ${words}`] : []));
    const savings = sizes.flatMap((size) => (size.verdict === "change" ? [size.monthlySaving ?? NaN] : []));
    const headline = [
        `Stack ${stack} has ${parts.join(", ")}.`,
        savings.length > 1 && !Number.isNaN(sum(savings)) && `In all, that ${costChange(sum(savings))}.`,
        sizes.some(({ emulated }) => emulated) && "Emulated: nothing was bought or billed.",
    ];
    return { headline: headline.filter(Boolean).join(" "), sections: sizes.map(sectionOf) };
}

function sectionOf(advice: SizeAdvice): Section {
    const name = `${advice.buffer}: ${advice.sku} in ${advice.location}`;
    const notes = advice.notes.map(({ message }) => `! ${message}`);
    if (advice.verdict === "too-little-history") return { title: `${name}: no advice yet.`, notes };
    return {
        title: [`${name}: ${verdictOf(advice)}`, evidenceOf(advice)].join("\n"),
        table: tableOf(advice),
        notes: [...linesToChange(advice.changes), ...notes],
    };
}

function verdictOf({ verdict, options, recommended, monthlySaving }: Advised): string {
    const [declared, chosen] = [options[0], options.find(({ name }) => name === recommended)];
    if (verdict === "keep" || !declared || !chosen) return "keep it as it is.";
    const fewer = declared.meanIdle - chosen.meanIdle;
    const covered = declared.exposedHours - chosen.exposedHours;
    const effects = [
        covered > 0 && `covers ${count(covered)} exposed VM-hours`,
        monthlySaving === undefined
            ? `holds ${count(Math.abs(fewer))} ${fewer < 0 ? "more" : "fewer"} idle instances on average`
            : costChange(monthlySaving),
    ];
    return `change to ${policyOf(chosen)}. That ${effects.filter(Boolean).join(" and ")}.`;
}

function costChange(saving: number): string {
    return saving < 0 ? `costs ${dollars(-saving)} more a month` : `saves ${dollars(saving)} a month`;
}

function policyOf({ bufferMode, level }: Option): string {
    return `${bufferMode === "fixed-pool" ? "a fixed level" : "a headroom"} of ${level}`;
}

function evidenceOf({ history, peak, refills }: Advised): string {
    const longest = refills.longestWaitHours;
    const waits = longest === 0 ? "no wait" : `a longest wait of ${counted(longest, "hour")}`;
    return (
        `${counted(history.days, "day")} of history from ${history.fromUtc?.slice(0, 10)}. Use peaked at ${peak}. ` +
        `${counted(refills.count, "refill")}, with ${waits}` +
        (refills.assumedWaitHours > longest
            ? `; a headroom is sized for a wait of ${counted(refills.assumedWaitHours, "hour")}.`
            : ".")
    );
}

function tableOf({ logged, options, recommended }: Advised): Table {
    const row = (label: string, { meanIdle, monthlyIdleCost, exposedHours }: Figures): string[] => [
        ...[label, count(meanIdle), dollars(monthlyIdleCost), count(exposedHours)],
    ];
    const labelOf = (option: Option): string =>
        `${option.name === "declared" ? "Declared" : option.name === recommended ? "Advised" : "Or"}: ${policyOf(option)}`;
    return {
        columns: [
            { title: "Over that history" },
            ...["Mean idle", "Idle cost a month", "Exposed VM-hours"].map((title) => ({ title, numeric: true })),
        ],
        rows: [row("As it ran", logged), ...options.map((option) => row(labelOf(option), option))],
    };
}

/** They can be pasted into a TypeScript object or a YAML flow mapping. */
function linesToChange(changes: Changes): string[] {
    const entries = Object.entries(changes);
    const set = entries.filter(([, value]) => value !== null).map(([name, value]) => `    ${name}: ${literal(value)},`);
    const removed = entries.filter(([, value]) => value === null).map(([name]) => `Remove the size's ${name}.`);
    return [...(set.length > 0 ? ["Set on the size:", ...set] : []), ...removed];
}

function literal(value: unknown): string {
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const fields = Object.entries(value).map(
        ([key, field]) => `${/^[a-z]+$/i.test(key) ? key : JSON.stringify(key)}: ${literal(field)}`,
    );
    return `{ ${fields.join(", ")} }`;
}

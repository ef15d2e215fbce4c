import { engineErrors, type StackPlan } from "../../operations/plan/stackPlan";
import { counted, groupBy } from "../../provider/planning/collections";
import { dollars } from "../../provider/planning/cost";
import { RISK_KINDS, type BufferPlan, type Risk, type SizePlan } from "../../provider/preview/bufferPlan";
import { ACTIONS, costSentence, figure, laterLines, remarks } from "../../provider/preview/planText";
import { prose, text } from "./markdown";

/** GitHub takes 65,536 characters. Counting bytes leaves room for the last lines, and for a workflow's own. */
const MOST_BYTES = 60_000;
/** Of each list but the risks, so that none can crowd out the ones after it. */
const LIST_BYTES = 5_000;
/** Risks take all that the lists before them leave, but this. */
const AFTER_RISKS_BYTES = 3_000;
/** A longer list of plain changes is folded from here on. */
const OPEN_LINES = 6;

export function headline(plan: StackPlan): string {
    const { outcome, buffers } = plan;
    if (engineErrors(plan).length > 0) return "The preview failed, so this plan may be incomplete.";
    if (outcome === "failed") return "The deployment would fail.";
    const risks = buffers.flatMap((buffer) => buffer.risks).length;
    const verdict = outcome === "blocked" ? "A policy blocks this change" : "The preview passed";
    const cost = buffers.length > 0 ? costSentence(buffers) : "The stack has no buffers.";
    return `${verdict}${risks > 0 ? `, with ${counted(risks, "risk")}` : ""}. ${cost}`;
}

/** A pull request's comment. What stops the deployment comes first, then the risks. The rest is cut from the end. */
export function planComment(plan: StackPlan): string {
    const { buffers } = plan;
    const each = (lines: (buffer: BufferPlan) => string[], among = buffers): string[] =>
        among.flatMap((buffer) => lines(buffer).map((line) => `${text(buffer.name)}: ${prose(line)}`));
    const policies = (mandatory: boolean): string[] =>
        plan.violations
            .filter((violation) => violation.mandatory === mandatory)
            .map(
                ({ policy, resource, message }) =>
                    `${text(policy)}${resource === undefined ? "" : ` on ${text(resource)}`}: ${text(message)}`,
            );

    const blocks = [`## Capacity plan for ${text(plan.stack)}`, headline(plan)];
    const room = (): number => MOST_BYTES - bytes(blocks);
    const add = (title: string, items: string[], most = LIST_BYTES): void => {
        if (items.length > 0) blocks.push(`### ${title}`, bullets(within(Math.min(most, room()), items)));
    };
    const refusals = each((buffer) => buffer.refusals);
    add("Why it would fail", refusals);
    add("Errors", engineErrors(plan).map(text));
    add("Blocked by policy", policies(true));
    add("Risks", riskLines(buffers, room() - AFTER_RISKS_BYTES), Infinity);
    add("Warnings", [...each(({ warnings }) => warnings), ...policies(false)]);

    const steady = buffers.filter(({ action }) => action === "keep");
    const changed = buffers.filter(({ action }) => action !== "keep");
    const later = ({ sizes }: BufferPlan): string[] => sizes.flatMap(laterLines);
    add("Later, with no further deployment", each(later, changed));

    const tables = buffers.filter((buffer) => buffer.action !== "keep" || remarks(buffer).length > 0).map(table);
    const anyway = [...each(pendingWork), ...each(later, steady)];
    const reserved = Math.min(LIST_BYTES, bytes(anyway), room() / 2);
    if (tables.length > 0) blocks.push("### This change", ...within(room() - reserved, tables, "buffers"));
    // After an error, a buffer that changes may just have no plan.
    else if (engineErrors(plan).length === 0) blocks.push("No buffer's arguments change.");
    if (anyway.length > 0)
        blocks.push(folded("Also without this change", within(Math.min(LIST_BYTES, room()), anyway)));
    return blocks.join("\n\n");
}

function bytes(parts: string[]): number {
    return parts.reduce((total, part) => total + Buffer.byteLength(part) + 4, 0);
}

function within(most: number, items: string[], what = "entries"): string[] {
    let used = 0;
    const kept = items.filter((item) => (used += bytes([item])) <= most);
    const rest = items.length - kept.length;
    return rest > 0 ? [...kept, `And ${rest} more ${what}, which \`capacity-buffer plan --json\` lists.`] : kept;
}

function bullets(items: string[]): string {
    return items.map((item) => `- ${item}`).join("\n");
}

function folded(summary: string, items: string[]): string {
    return `<details><summary>${summary}</summary>\n\n${bullets(items)}\n\n</details>`;
}

/** The gravest first. Where even they alone are too long, every kind is still counted, and the comment says so. */
function riskLines(buffers: BufferPlan[], most: number): string[] {
    const risks = buffers
        .flatMap((buffer) => buffer.risks.map((risk) => ({ kind: risk.kind, line: riskLine(buffer, risk) })))
        .sort((a, b) => RISK_KINDS.indexOf(a.kind) - RISK_KINDS.indexOf(b.kind));
    const lines = risks.map(({ line }) => line);
    if (bytes(lines) <= most) return lines;
    const shown = within(most - 500, lines).slice(0, -1);
    const rest = [...groupBy(risks.slice(shown.length), ({ kind }) => kind)].map(
        ([kind, all]) => `${all.length} of kind ${text(kind)}`,
    );
    const notice = `**Do not approve from this comment alone.** More risks do not fit in it: ${rest.join(", ")}. \`capacity-buffer plan\` prints them all.`;
    return [notice, ...shown];
}

function riskLine({ name, sizes }: BufferPlan, { kind, sku, message }: Risk): string {
    const reason = ["release", "approval"].includes(kind) && sizes.find((size) => size.sku === sku)?.approval?.reason;
    return `**${text(name)}**: ${prose(message)}${reason ? ` Reason: ${text(reason)}` : ""}`;
}

/** What a top-up would buy without this change, as far as it still will. */
function stillPending({ acquire = 0, pendingAcquire = 0 }: SizePlan): number {
    return Math.min(acquire, pendingAcquire);
}

function pendingWork({ sizes }: BufferPlan): string[] {
    return sizes.filter(stillPending).map((size) => `${size.sku} is topped up by ${stillPending(size)}.`);
}

const COLUMNS: Record<string, (size: SizePlan) => string> = {
    Level: ({ level, previousLevel }) => (level === previousLevel ? String(level) : `${previousLevel} → ${level}`),
    Held: (size) => figure(size.held),
    "In use": (size) => figure(size.inUse),
    Target: (size) => figure(size.target),
    Acquire: (size) => figure(size.acquire && size.acquire - stillPending(size)),
    Release: (size) => figure(size.release && Math.max(0, size.release - (size.pendingRelease ?? 0))),
    Surplus: (size) => figure(size.surplus),
    Short: (size) => figure(size.lacking),
    "Monthly cost": (size) => dollars(size.monthlyCost),
    Change: (size) => dollars(size.monthlyChange, true),
    "Peak monthly cost": (size) => dollars(size.peakMonthlyCost),
};

/** A size's name is the only text in a cell, and validation lets no `|` into one. */
function table(buffer: BufferPlan): string {
    const rows = [
        ["Size", ...Object.keys(COLUMNS)],
        [":--", ...Object.keys(COLUMNS).map(() => "--:")],
        ...buffer.sizes.map((size) => [text(size.sku), ...Object.values(COLUMNS).map((cell) => cell(size))]),
    ];
    const changes = buffer.changes.map(({ message }) => prose(message));
    const more = changes.slice(OPEN_LINES);
    return [
        `#### ${text(buffer.name)}: ${ACTIONS[buffer.action]}`,
        buffer.sizes.length > 0 && rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
        bullets([...changes.slice(0, OPEN_LINES), ...remarks(buffer).map(prose)]),
        more.length > 0 && folded(counted(more.length, "more changed argument"), within(LIST_BYTES, more)),
    ]
        .filter(Boolean)
        .join("\n\n");
}

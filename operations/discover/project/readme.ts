import { sum } from "../../../provider/planning/apportion";
import { counted } from "../../../provider/planning/collections";
import { plainText } from "../../plainText";
import { monthly } from "../findings";
import type { Discovered } from "../index";
import { costOf } from "../reservations";
import { waysOf } from "./attaching";
import { countOf } from "./program";

/** What the project would hold, in a sentence. */
export function summaryOf({ proposal: { buffers }, sizeOf }: Discovered): string {
    const rows = buffers.flatMap(({ location, levels }) =>
        [...levels].flatMap(([sku, zones]) =>
            [...zones.values()].map((level) => ({ ...level, price: sizeOf(location, sku).monthlyPrice })),
        ),
    );
    const adopted = buffers.filter(({ adopt }) => adopt).length;
    const cost = monthly(rows.map((row) => costOf(countOf(row), row.price)));
    return (
        `It declares ${counted(buffers.length, "buffer")}, adopts ${counted(adopted, "group")}, and holds ` +
        `${counted(sum(rows.map(countOf)), "instance")}, against ${sum(rows.map(({ held }) => held))} today. ` +
        `At retail prices that is ${cost}. Once the VMs are attached it adds nothing to today's bill, since an instance in use is billed as its VM.`
    );
}

export function readmeText(found: Discovered): string {
    const { discovery, proposal } = found;
    const ways = waysOf(proposal.attachments);
    const leftOut = [...discovery.unreadableSubscriptions, ...discovery.unreadableGroups, ...proposal.notAdopted];
    const source = discovery.emulated ? "the emulator" : "Azure";
    const parts = [
        "# Reserved capacity",
        `\`capacity-buffer discover\` wrote this Pulumi project from ${source} on ${discovery.scannedAtUtc.slice(0, 10)}. ${summaryOf(found)}`,
        "The levels in `index.js` cover what ran then. They buy nothing for deallocated VMs, and no room to grow.",
        "## Preview",
        "This needs the Pulumi CLI and a backend for its state: `pulumi login --local` will do for a trial." +
            (discovery.emulated ? " Keep `CAPACITY_BUFFER_ENDPOINT` set, or the preview goes to real Azure." : ""),
        shell(
            "npm install",
            "pulumi stack init prod",
            "pulumi preview   # says what would be bought, and at what cost",
        ),
        "## Deploy",
        "Deploying needs more than the Reader role: `npx capacity-buffer doctor --stack prod` names what is missing. " +
            "If another tool manages an adopted group, take the group out of that tool's state first, without destroying it.",
        ...(ways.length === 0 ? [shell("pulumi up")] : attachingParts(ways)),
        "## Keep it topped up",
        "Where Azure has too little, `pulumi up` holds what it can get and reports the rest as a shortfall. " +
            "`npx capacity-buffer run --stack prod` keeps trying, and `npx capacity-buffer status --stack prod` shows what is held. " +
            "The manual is in `node_modules/pulumi-capacity-buffer/docs`.",
        ...(leftOut.length > 0
            ? ["## Left out", leftOut.map(({ id, reason }) => `- ${code(id)}: ${code(reason)}`).join("\n")]
            : []),
    ];
    return `${parts.join("\n\n")}\n`;
}

function attachingParts(ways: ReturnType<typeof waysOf>): string[] {
    return [
        "A VM uses a reservation only if it names the group, and this project attaches nothing. Capacity that is bought " +
            "before its VMs are attached is billed beside them. So create the reservations empty, attach, and then raise them:",
        shell(
            "pulumi config set attaching true",
            "pulumi up                        # buys nothing; what is held shows as surplus, and stays",
            "pulumi stack output placements   # each buffer's groupId",
            "# Attach the workloads, as below.",
            "pulumi config set attaching false",
            "pulumi up",
        ),
        "Azure can refuse the raise even while the VMs run, so run `discover` again to see that they are covered.",
        "A VM that is deallocated gives up its hardware, and an empty reservation does not keep it. For workloads that " +
            "need a restart or a new node pool in a scarce size, buy first and attach afterwards.",
        "## Attach",
        "`attach.csv` lists each workload with its buffer. Start with those that have a count under `onIdle`: so many " +
            "of their VMs fit on capacity that is paid for and idle. Make the change in whatever deploys the workload, or its " +
            "next deployment may undo it. Terraform's azurerm provider has been seen to stop a VM for it.",
        [
            "| Workloads | VMs | Disruption | How |",
            "| --- | --- | --- | --- |",
            ...ways.map(({ what, vms, disruption, how }) => `| ${what} | ${vms} | ${disruption} | ${how} |`),
        ].join("\n"),
    ];
}

function shell(...lines: string[]): string {
    return ["```sh", ...lines, "```"].join("\n");
}

/** Names and Azure's messages are other people's text, which must not become markup. */
function code(text: string): string {
    return `\`${plainText(text).replace(/[`\s]+/g, " ")}\``;
}

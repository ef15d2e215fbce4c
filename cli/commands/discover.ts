import { resolve } from "node:path";
import { discover as scanAzure } from "../../operations/discover";
import { summaryOf } from "../../operations/discover/project/readme";
import { requireRoom, writeProject } from "../../operations/discover/project/write";
import { scopeFrom, type ScopeFlags } from "../../operations/discover/scope";
import { plainText } from "../../operations/plainText";
import { discoveryView } from "../render/discoveryView";
import { renderDiscoveryPage } from "../render/html/discoveryPage";
import { requireSavable, save } from "../render/html/save";
import { withProgress } from "../render/progress";
import { renderText } from "../render/table";

export interface DiscoverFlags extends ScopeFlags {
    json?: boolean;
    report?: string;
    out?: string;
}

export async function discover({ json, report, out, ...flags }: DiscoverFlags): Promise<void> {
    const scope = scopeFrom(flags);
    if (out !== undefined) await requireRoom(out);
    if (report !== undefined) requireSavable("--report", report, out);
    const found = await withProgress("Scanning", (onProgress) => scanAzure(scope, { onProgress }));
    const { discovery, proposal } = found;
    console.log(json ? JSON.stringify(discovery, null, 2) : renderText(discoveryView(discovery)));

    const hasProject = proposal.buffers.length + proposal.attachments.length > 0;
    if (out !== undefined && hasProject) {
        await writeProject(out, found);
        console.error(
            plainText(`\nWrote a Pulumi project to ${resolve(out)}; start with its README.md. ${summaryOf(found)}`),
        );
    } else if (out !== undefined) {
        console.error("\nNo project was written: there is no group to adopt, and no running VM to cover.");
    } else if (hasProject && !json) {
        console.log("\nAdd --out FOLDER for a Pulumi project that adopts the reservations and declares the rest.");
    }
    if (report !== undefined) await save("--report", report, renderDiscoveryPage(discovery));
}

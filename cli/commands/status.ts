import { samplesOf } from "../../autopilot/metrics/samples";
import { identify } from "../../autopilot/pulumi/project";
import type { StoreAddress } from "../../autopilot/store";
import { overviewOf } from "../../operations/status/overview";
import { readStatus, statusOf } from "../../operations/status/status";
import { statusView } from "../render/statusView";
import { renderText } from "../render/table";

export interface StatusFlags extends StoreAddress {
    all?: boolean;
    byTeam?: boolean;
    check?: boolean;
    json?: boolean;
    prometheus?: boolean;
}

export async function status({ all, byTeam, check, json, prometheus, ...address }: StatusFlags): Promise<void> {
    const reading = await readStatus(address);
    if (prometheus) {
        const { exposition } = await import("../../autopilot/metrics/exposition.js");
        process.stdout.write(await exposition(samplesOf({ ...reading, identity: await identify(address) })));
    } else if (json) {
        console.log(JSON.stringify(statusOf(reading, byTeam), null, 2));
    } else {
        console.log(renderText(statusView(await overviewOf(reading), all, byTeam)));
    }
    if (check && reading.concerns.length > 0) process.exitCode = 2;
}

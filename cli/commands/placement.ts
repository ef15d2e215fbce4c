import { plainText } from "../../operations/plainText";
import { oneOf } from "../../provider/declaration/values";
import { locate } from "../../provider/functions/findPlacement";
import { processHost } from "../../provider/runtime/processHost";
import { PLACEMENT_FORMATS, renderPlacement } from "../render/placement";

export interface PlacementFlags {
    hub?: string;
    resourceGroup: string;
    buffer: string;
    sku: string;
    subscription?: string;
    location?: string;
    owner?: string;
    cloud?: string;
    format: string;
    template: string;
}

const FLAGS: Record<string, string> = { resourceGroupName: "--resource-group", subscriptionId: "--subscription" };

export async function placement(flags: PlacementFlags): Promise<void> {
    const format = oneOf(...PLACEMENT_FORMATS).safeParse(flags.format);
    if (!format.success) throw new Error(`--format ${format.error.issues[0]?.message}`);

    // A program reads standard output, so nothing else may go there.
    const warn = (message: string): void => console.error(`warning: ${plainText(message)}`);
    const host = { ...processHost(new AbortController().signal), log: { info: warn, warn } };
    const { hub, resourceGroup: resourceGroupName, buffer, sku, location, owner, cloud } = flags;
    const subscriptionId = flags.subscription ?? host.defaults({}).subscriptionId ?? (await host.cliSubscription());
    const query = { hub, resourceGroupName, buffer, sku, subscriptionId, location, owner, cloud };
    const located = await locate(host, {}, query, (argument) => FLAGS[argument] ?? `--${argument}`);

    located.warnings.forEach(warn);
    if (located.placement.closed) warn(`${located.sku} is not offered to the subscription. Use one of its fallbacks.`);
    console.log(renderPlacement(located, format.data, flags.template));
}

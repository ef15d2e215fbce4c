import { readBuffers } from "../../autopilot/pulumi/stackState";
import { openStore, type StoreAddress } from "../../autopilot/store";
import { adviseStack } from "../../operations/advise/advise";
import { adviceView } from "../render/adviceView";
import { renderText } from "../render/table";
import { timeFlag } from "./log";

export interface AdviseFlags extends StoreAddress {
    since: string;
    json?: boolean;
}

export async function advise({ since, json, ...address }: AdviseFlags): Promise<void> {
    const to = Date.now();
    const from = timeFlag("--since", since, to);
    if (from >= to) throw new Error(`--since must be before now, and is "${since}".`);
    const [buffers, store] = [await readBuffers(address), await openStore(address)];
    const advice = await adviseStack({ stack: address.stack, buffers, store, window: { from, to } });
    console.log(json ? JSON.stringify(advice, null, 2) : renderText(adviceView(advice)));
}

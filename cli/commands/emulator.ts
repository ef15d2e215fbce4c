import { once } from "node:events";
import { applyScenario, Emulator, parseScenario, RECORDED_SWITCHES } from "../../emulator";
import { readInputFile } from "../inputFile";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const EXAMPLE_SUBSCRIPTION = "00000000-0000-0000-0000-000000000001";

/** Serves a local Azure until a signal comes. Only the endpoint goes to stdout, so that a script can read it. */
export async function emulator(options: { port?: number; scenario?: string }): Promise<void> {
    const azure = options.scenario === undefined ? new Emulator(RECORDED_SWITCHES) : await fromFile(options.scenario);
    const server = await azure.listen(options.port).catch((cause: NodeJS.ErrnoException) => {
        if (cause.code !== "EADDRINUSE") throw cause;
        throw new Error(`Port ${options.port} is in use. Choose another with --port, or leave it out.`, { cause });
    });
    const stopped = Promise.race(SIGNALS.map((signal) => once(process, signal)));
    process.stdout.write(`CAPACITY_BUFFER_ENDPOINT=${server.url}\n`);
    process.stderr.write(introduction(azure, server.url));
    await stopped;
    await server.close();
}

async function fromFile(path: string): Promise<Emulator> {
    try {
        const scenario = parseScenario(JSON.parse(await readInputFile(path)));
        const azure = new Emulator({ ...RECORDED_SWITCHES, seed: scenario.seed });
        applyScenario(azure, scenario);
        return azure;
    } catch (cause) {
        throw new Error(`The scenario ${path} cannot be used:\n${(cause as Error).message}`, { cause });
    }
}

function introduction({ catalogue }: Emulator, url: string): string {
    const regions = catalogue.regions().map(({ name, zones }) => `${name} (${zones.length || "no"} zones)`);
    const sizes = catalogue.sizes().filter((size) => size.reservable);
    return `
A local Azure is running. It needs no sign-in, bills nothing, and forgets everything when it stops (Ctrl+C).

In the shell that runs Pulumi:
  export CAPACITY_BUFFER_ENDPOINT=${url}
  export ARM_SUBSCRIPTION_ID=${EXAMPLE_SUBSCRIPTION}    # any GUID will do

Regions: ${regions.join(", ")}
Sizes:   ${sizes.map((size) => size.name).join(", ")}

Capacity and quota are unlimited until they are set. To leave 4 machines in each zone, add 10, and see what is held:
  curl ${url}/_emulator/capacity -d '{"location":"eastus","sku":"Standard_L8as_v3","free":4}'
  curl ${url}/_emulator/capacity -d '{"location":"eastus","sku":"Standard_L8as_v3","add":10}'
  curl ${url}/_emulator/state

To rehearse a Spot eviction:
  capacity-buffer drain --metadata-url ${url}/rehearse/Preempt --state-file rehearsal.json --hook ./your-hook
`;
}

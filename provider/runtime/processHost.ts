import { endpointOverride } from "../azure/endpoint";
import type { AzurePort } from "../azure/port";
import { cliSubscription, declaredSubscription, defaultCloud } from "../azure/signIn";
import { cached } from "../cached";
import { CorrectedClock, systemClock } from "./clock";
import type { Host } from "./host";
import { runContextFrom } from "../protocol/runVariable";

/** Each connection has its own token cache, so one is kept for as long as the process lives. */
const connections = new Map<string, AzurePort>();

/** What one method learns of Azure's time holds for the next, which may make no call of its own. */
const clock = new CorrectedClock(systemClock);

function loadAdapter(): typeof import("../azure/sdk") {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- The SDKs are slow to load, and most diffs need none.
    return require("../azure/sdk") as typeof import("../azure/sdk");
}

/** The host of a real provider process, configured from its environment. */
export function processHost(signal: AbortSignal, env: NodeJS.ProcessEnv = process.env): Host {
    const emulated = endpointOverride(env)?.emulated ?? false;
    return {
        clock,
        random: Math.random,
        signal,
        context: runContextFrom(env),
        emulated,
        log: { info: (message) => console.log(message), warn: (message) => console.log(`warning: ${message}`) },
        connect(target) {
            const key = JSON.stringify([target, endpointOverride(env)?.url]);
            return cached(connections, key, () => loadAdapter().connect(target, env));
        },
        defaults: (signIn) => ({ cloud: defaultCloud(signIn, env), subscriptionId: declaredSubscription(signIn, env) }),
        // A trial does not touch the user's own sign-in.
        cliSubscription: async () => (emulated ? undefined : cliSubscription()),
    };
}

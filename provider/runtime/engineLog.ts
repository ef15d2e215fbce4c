import * as log from "@pulumi/pulumi/log";
import { resetOptions } from "@pulumi/pulumi/runtime";
import type { Host } from "./host";

/**
 * Sends messages to the engine as diagnostics: on Windows, Pulumi 3.144 and later hide what a provider prints.
 * They must have been `sent` before the provider replies, since the engine may end it then.
 * @param argv The engine gives a provider its address as the last argument. Undefined is returned without one.
 */
export function engineLog(argv: string[]): { log: Host["log"]; sent(): Promise<unknown> } | undefined {
    const address = argv.at(-1) ?? "";
    if (!/^127\.0\.0\.1:\d+$/.test(address)) return undefined;
    resetOptions("", "", 1, address, "", false, "");
    // The SDK sends them in order.
    let last = Promise.resolve();
    return {
        log: { info: (message) => void (last = log.info(message)), warn: (message) => void (last = log.warn(message)) },
        sent: () => last,
    };
}

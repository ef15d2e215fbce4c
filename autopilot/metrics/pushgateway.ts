import { isLoopback } from "../../provider/azure/endpoint";
import { send } from "../alerts/send";
import type { StackIdentity } from "../pulumi/project";
import { CONTENT_TYPE } from "./exposition";
import { PUSHGATEWAY_VARIABLE } from "./settings";

const JOB = "capacity-buffer";

/**
 * Replaces the stack's group, so that the series of a removed size go too. The address can hold a login, so no message
 * repeats any of it. prom-client's own `Pushgateway` knows no proxy.
 */
export async function push(address: string, { project, stack }: StackIdentity, text: string): Promise<void> {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (!url || !["http:", "https:"].includes(url.protocol))
        throw new Error(`${PUSHGATEWAY_VARIABLE} must be a URL such as http://pushgateway:9091.`);
    if ((url.username || url.password) && url.protocol === "http:" && !isLoopback(url))
        throw new Error(`${PUSHGATEWAY_VARIABLE} holds a login, so it must be an https:// URL.`);

    // People also paste the address that Prometheus scrapes, or one from a curl command that names a job.
    const path = url.pathname.replace(/\/+$/, "");
    const job = /\/metrics\/job(@base64)?\/./.test(path)
        ? path
        : `${path.replace(/\/metrics$/, "")}/metrics/job/${JOB}`;
    const encoded = (value: string): string => Buffer.from(value).toString("base64url");
    url.pathname = `${job}/project@base64/${encoded(project)}/stack@base64/${encoded(stack)}`;
    const status = await send("PUT", url, CONTENT_TYPE, text);
    if (status >= 300) throw new Error(`It answered with status ${status}.`);
}

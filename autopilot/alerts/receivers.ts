import { isLoopback } from "../../provider/azure/endpoint";
import { pagerDutyEvent, WEBHOOK_FORMATS, type WebhookFormat } from "./formats";
import type { Notice } from "./notice";

/** Who is told of alerts. Addresses and keys are secrets, so no message repeats any part of one, or of a reply. */

const WEBHOOK = "CAPACITY_BUFFER_WEBHOOK";
const WEBHOOK_FORMAT = "CAPACITY_BUFFER_WEBHOOK_FORMAT";
const TEAMS_WEBHOOK = "CAPACITY_BUFFER_TEAMS_WEBHOOK";
const PAGERDUTY_KEY = "CAPACITY_BUFFER_PAGERDUTY_KEY";
const PAGERDUTY_URL = "CAPACITY_BUFFER_PAGERDUTY_URL";

/** The user's program does not get these. The Pushgateway's URL can hold a login. */
export const SECRET_VARIABLES = [WEBHOOK, TEAMS_WEBHOOK, PAGERDUTY_KEY, PAGERDUTY_URL, "CAPACITY_BUFFER_PUSHGATEWAY"];

export interface ReceiverSettings {
    /**
     * Where alerts are posted: one URL, or several with spaces or commas between.
     * @default `CAPACITY_BUFFER_WEBHOOK`
     */
    webhook?: string;
    /** @default `CAPACITY_BUFFER_WEBHOOK_FORMAT`, or `slack` for hooks.slack.com and `json` for any other host */
    webhookFormat?: WebhookFormat;
    /**
     * The URL of a Microsoft Teams workflow, or several.
     * @default `CAPACITY_BUFFER_TEAMS_WEBHOOK`
     */
    teamsWebhook?: string;
    /**
     * The integration key of a PagerDuty service, for the Events API v2.
     * @default `CAPACITY_BUFFER_PAGERDUTY_KEY`
     */
    pagerDutyKey?: string;
    /** @default `CAPACITY_BUFFER_PAGERDUTY_URL`, or `https://events.pagerduty.com/v2/enqueue` */
    pagerDutyUrl?: string;
}

export interface Receiver {
    /** Such as `webhook`, `webhook 2` or `PagerDuty`. */
    name: string;
    /** Why a notice that it accepts may still reach nobody. */
    caution?: string;
    /** Gives the HTTP status, and rejects unless the receiver took the notice. */
    send(notice: Notice): Promise<number>;
}

/** The receiver will never take this notice, so it must not hold up the later ones. */
export class NoticeRejected extends Error {}

/**
 * Those that are given, and else those that the environment names.
 * @param warn Told of a setting that cannot be used. An address that cannot be used fails each `send` instead.
 */
export function receiversFrom(
    given: ReceiverSettings,
    env: NodeJS.ProcessEnv,
    warn: (message: string) => void,
): Receiver[] {
    const format = given.webhookFormat ?? formatIn(unquoted(env[WEBHOOK_FORMAT]), warn);
    const key = unquoted(given.pagerDutyKey ?? env[PAGERDUTY_KEY]);
    const url = unquoted(given.pagerDutyUrl ?? env[PAGERDUTY_URL]);
    if (url && !key) warn(`${PAGERDUTY_URL} is ignored, because ${PAGERDUTY_KEY} is not set.`);
    return [
        ...webhooks("webhook", WEBHOOK, given.webhook ?? env[WEBHOOK], format),
        ...webhooks("Teams", TEAMS_WEBHOOK, given.teamsWebhook ?? env[TEAMS_WEBHOOK], "teams"),
        ...(key ? [pagerDuty(key, url || "https://events.pagerduty.com")] : []),
    ];
}

/** Docker's `--env-file` keeps the quotes around a value. */
function unquoted(text = ""): string {
    return text.trim().replace(/^(["'])\s*(.*?)\s*\1$/s, "$2");
}

function formatIn(text: string, warn: (message: string) => void): WebhookFormat | undefined {
    const name = text.toLowerCase();
    if (Object.hasOwn(WEBHOOK_FORMATS, name)) return name as WebhookFormat;
    if (text) warn(`${WEBHOOK_FORMAT} is ignored, because it is not json, slack or teams.`);
    return undefined;
}

function webhooks(name: string, variable: string, list: string | undefined, format?: WebhookFormat): Receiver[] {
    // A comma can also be part of a URL.
    const addresses = unquoted(list).split(/[,;]*\s[\s,;]*|[,;]+(?=https?:\/\/|$)/i);
    return [...new Set(addresses.filter(Boolean))].map((address, index) => {
        const url = usableUrl(address);
        const bodyOf = WEBHOOK_FORMATS[format ?? (url?.hostname === "hooks.slack.com" ? "slack" : "json")];
        return {
            name: index === 0 ? name : `${name} ${index + 1}`,
            caution: url && cautionFor(url, format),
            send: async (notice) => accepted(await post(variable, url, bodyOf(notice))),
        };
    });
}

function cautionFor({ hostname }: URL, format: WebhookFormat | undefined): string | undefined {
    if (hostname.endsWith(".webhook.office.com"))
        return "Microsoft has retired these connectors. Create a workflow in Teams, and use its URL.";
    // Logic Apps that take plain JSON have the same hosts, so the format cannot be chosen by them.
    if (!format && /\.(logic\.azure\.com|api\.powerplatform\.com)$/.test(hostname))
        return `A Teams workflow accepts plain JSON and then drops it. If this is one, put it in ${TEAMS_WEBHOOK}.`;
    return undefined;
}

function pagerDuty(key: string, address: string): Receiver {
    const url = usableUrl(address);
    if (url?.pathname === "/") url.pathname = "/v2/enqueue";
    return {
        name: "PagerDuty",
        async send(notice) {
            const status = await post(PAGERDUTY_URL, url, pagerDutyEvent(key, notice));
            if (status !== 400) return accepted(status);
            throw new NoticeRejected(
                `It answered with status 400. Check that ${PAGERDUTY_KEY} is an Events API v2 integration key.`,
            );
        },
    };
}

function usableUrl(address: string): URL | undefined {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    return url && (url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url))) ? url : undefined;
}

function post(variable: string, url: URL | undefined, body: object): Promise<number> {
    if (!url) throw new Error(`${variable} must be an https:// URL.`);
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- Most ticks send nothing, and the SDK is slow to load.
    const { send } = require("./send") as typeof import("./send");
    return send("POST", url, "application/json", JSON.stringify(body));
}

function accepted(status: number): number {
    if (status >= 300) throw new Error(`It answered with status ${status}.`);
    return status;
}

import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import type { Cloud } from "../../provider/azure/endpoint";
import { fields, isRecord } from "../../provider/declaration/fields";
import * as v from "../../provider/declaration/values";
import { REQUIRED_INPUT, COMMON_ARGUMENTS } from "../access/arguments";
import { PRINCIPALS, type Principal } from "../access/grant";
import { SCHEDULE } from "./schedule";

export interface AutopilotArgs {
    resourceGroupName: pulumi.Input<string>;
    location?: pulumi.Input<string>;
    /** The user-assigned identity that ticks run as, such as `BufferAccess.identity`. */
    identity: { id: pulumi.Input<string>; clientId: pulumi.Input<string>; principalId: pulumi.Input<string> };
    /** The stack that holds the buffers, as `pulumi --stack` takes it. */
    stack: string;
    /**
     * An image that was built from the package's Dockerfile. Azure refuses a job whose image it cannot pull, so leave
     * this out until there is one: all but the job and its alert is then created.
     */
    image?: pulumi.Input<string>;
    /**
     * The Azure container registry that holds the image. With `id`, the identity gets the right to pull from it. Azure
     * refuses a second such grant, so leave `id` out where the identity has one.
     */
    registry?: { id?: pulumi.Input<string>; loginServer: pulumi.Input<string> };
    /**
     * NCRONTAB, in UTC. A job starts on a whole minute, and the alert needs every day to be alike.
     * @default every 5 minutes
     * @example "0 0,30 * * * *"
     */
    schedule?: string;
    /** A Pulumi backend that exists already. By default one is made, with a Key Vault key for its secrets. */
    backend?: BackendArgs;
    /** The name of the secret in the component's vault that holds the URL for the autopilot's alerts. */
    webhookSecret?: string;
    /** The name of the secret in the component's vault that holds the URL of a Microsoft Teams workflow. */
    teamsWebhookSecret?: string;
    /** The name of the secret in the component's vault that holds a PagerDuty integration key. */
    pagerDutyKeySecret?: string;
    /** When the autopilot's own alerts fire, and the shape in which they are posted. */
    alerts?: {
        shortAfter?: string;
        idleBudget?: number;
        webhookFormat?: "json" | "slack" | "teams";
        /** Where the PagerDuty account is. @default "us" */
        pagerDutyRegion?: "us" | "eu";
    };
    /**
     * The Prometheus Pushgateway that each tick sends its metrics to. Give its URL, or if that holds a login, the name
     * of the secret in the component's vault that holds the URL.
     */
    metrics?: { pushgateway?: string; pushgatewaySecret?: string };
    /** Who is told when ticks stop. With nobody, the alert only shows in Azure Monitor. */
    notify?: { emails?: string[]; actionGroupIds?: pulumi.Input<string>[] };
    /** Who deploys the stack, by a name of your choice. They can write the state and the store, and use the key. */
    deployers?: Record<string, Principal>;
    /** Who previews it. They can read the state, and so decrypt its secrets. Name no deployer again here. */
    previewers?: Record<string, Principal>;
    /** vCPUs for a tick, each with 2 GiB of memory: from 0.25 to 4, in quarters. @default 1 */
    cpu?: number;
    /**
     * Key Vault's management API version. Set it in every new stack. In a stack of release 0.1.0, deploy once without
     * it first: Pulumi before 3.139 corrupts the state if the upgrade and this change come in one deployment.
     * @default azure-native's own, which Azure stops serving on 27 February 2027
     */
    keyVaultApiVersion?: "2026-02-01";
    /** @default "public" */
    cloud?: Cloud;
    tags?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

export interface BackendArgs {
    /** As `pulumi login` takes it, such as `https://api.pulumi.com`. You grant the access to a storage account. */
    url: string;
    /** The name of the secret in the component's vault that holds a Pulumi Cloud access token. */
    accessTokenSecret?: string;
    /** The name of the secret in the component's vault that holds the stack's passphrase. */
    passphraseSecret?: string;
}

/** What was given in its place is probably the secret itself, so no message repeats it. */
const NOT_A_NAME =
    "must be the name of a Key Vault secret (letters, digits and hyphens), not its value. Store the value with " +
    "`az keyvault secret set`.";

const SECRET_NAME = z.custom<string>(
    (name) => typeof name === "string" && /^(?!pul-[0-9a-f]{40}$)[0-9a-z-]{1,127}$/i.test(name),
    NOT_A_NAME,
);

const BACKEND_URL = z
    .custom<string>(
        (url) => typeof url === "string" && /^(https|azblob):\/\/\S+$/.test(url.trim()) && URL.canParse(url),
        {
            error: "must be an https:// or azblob:// URL that the job can reach, as a plain string.",
            abort: true,
        },
    )
    .refine((text) => {
        const { username, password, searchParams } = new URL(text);
        return !username && !password && ![...searchParams.keys()].some((key) => /^sig$|token|key|password/i.test(key));
    }, "holds a credential, which would show in the job's settings. Use the job's identity, or accessTokenSecret.")
    .transform((url) => url.trim());

const BACKEND = z.custom(isRecord, "must be an object with a url.").pipe(
    fields(
        { url: BACKEND_URL, accessTokenSecret: SECRET_NAME.optional(), passphraseSecret: SECRET_NAME.optional() },
        ({ valid, given, refuse }) => {
            if (valid.url?.startsWith("https") && !given("accessTokenSecret"))
                refuse(
                    ["accessTokenSecret"],
                    "is required for Pulumi Cloud: name the Key Vault secret with the token.",
                );
        },
    ),
);

const PUSHGATEWAY_URL = z
    .custom<string>((url) => typeof url === "string" && /^https?:\/\/\S+$/i.test(url.trim()) && URL.canParse(url), {
        error: "must be an http:// or https:// URL that the job can reach, as a plain string.",
        abort: true,
    })
    .refine((text) => {
        const { username, password, search } = new URL(text);
        return !username && !password && !search;
    }, "holds a login or a query, which would show in the job's settings. Use pushgatewaySecret.")
    .transform((url) => url.trim());

const METRICS = z.custom(isRecord, "must be an object with a pushgateway or a pushgatewaySecret.").pipe(
    fields(
        { pushgateway: PUSHGATEWAY_URL.optional(), pushgatewaySecret: SECRET_NAME.optional() },
        ({ given, refuse }) => {
            if (given("pushgateway") && given("pushgatewaySecret"))
                refuse(["pushgatewaySecret"], "cannot be given with pushgateway. Remove one of the two.");
        },
    ),
);

export const ARGUMENTS = fields({
    ...COMMON_ARGUMENTS,
    identity: z.object(
        { id: REQUIRED_INPUT, clientId: REQUIRED_INPUT, principalId: REQUIRED_INPUT },
        "is required: give BufferAccess.identity.",
    ),
    stack: v.text('a stack\'s name, such as "prod" or "acme/capacity/prod"', /^[\w.][\w.-]*(\/[\w.-]+){0,2}$/),
    image: REQUIRED_INPUT.optional(),
    registry: z
        .object({ id: REQUIRED_INPUT.optional(), loginServer: REQUIRED_INPUT }, "must have a loginServer.")
        .optional(),
    schedule: SCHEDULE,
    backend: BACKEND.optional(),
    webhookSecret: SECRET_NAME.optional(),
    teamsWebhookSecret: SECRET_NAME.optional(),
    // An integration key has the form of a valid name.
    pagerDutyKeySecret: SECRET_NAME.refine((name) => !/^[0-9a-z]{32}$/i.test(name), NOT_A_NAME).optional(),
    alerts: fields({
        shortAfter: v.duration.optional(),
        idleBudget: v.number("dollars a month", (dollars) => dollars >= 0).optional(),
        webhookFormat: v.oneOf("json", "slack", "teams").optional(),
        pagerDutyRegion: v.oneOf("us", "eu").optional(),
    }).optional(),
    metrics: METRICS.optional(),
    notify: fields({
        emails: v.set(v.text("an email address", /^[^\s@]+@[^\s@]+$/), "email addresses", 100).optional(),
        actionGroupIds: z.array(REQUIRED_INPUT, "must be a list of ids.").optional(),
    }).optional(),
    deployers: PRINCIPALS,
    previewers: PRINCIPALS,
    cpu: v.number("from 0.25 to 4, in quarters", (cpu) => cpu > 0 && cpu <= 4 && Number.isInteger(4 * cpu)).default(1),
    keyVaultApiVersion: v.oneOf("2026-02-01").optional(),
    cloud: v.oneOf("public", "usgovernment", "china").default("public"),
});

export type Settings = z.output<typeof ARGUMENTS>;

/** What each part of the component is created with. */
export interface ChildContext {
    /** The component's name. */
    name: string;
    /** Short, in lower case, and with letters and digits only: a storage account takes no other name. */
    namePrefix: string;
    common: Pick<AutopilotArgs, "resourceGroupName" | "location" | "tags">;
    parent: pulumi.Resource;
}

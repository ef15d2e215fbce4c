import type { AzureError } from "./port";

/**
 * - `capacity`: Azure has no free hardware. The only class for which a smaller block may succeed at once.
 * - `permission`: sign-in, roles, Azure Policy and locks.
 * - `unsupported`: the size or the region cannot be reserved.
 * - `subscription`: disabled, not found, or not registered for the resource provider.
 * - `in-use`: a delete that VMs or reservations stand in the way of.
 * - `conflict`: another operation is in the way, and will pass.
 * - `transient`: no reply, or a fault inside Azure. A write may have been applied.
 * - `rejected`: any other refusal.
 */
export type FaultKind =
    | "capacity"
    | "quota"
    | "throttled"
    | "permission"
    | "unsupported"
    | "subscription"
    | "missing"
    | "in-use"
    | "conflict"
    | "transient"
    | "rejected";

interface Rule {
    kind: FaultKind;
    /** A pattern is for the error's code, or that of one of its details. */
    applies: RegExp | ((error: AzureError) => boolean);
    /** A summary to put ahead of Azure's message. */
    cause?: (message: string) => string | undefined;
    /** Only where the code or the message shows what to do. */
    remedy?: string;
}

const TRIED_AGAIN = "It will be tried again.";

/**
 * The first that applies wins. A failed operation arrives inside a 200, so every class can be told by code and text
 * alone. `OperationNotAllowed` means throttling, quota or "still in use": the status decides first, then the text.
 */
const RULES: Rule[] = [
    {
        kind: "transient",
        applies: (error) => error.status === 0 || error.status === 408 || error.status >= 500,
        remedy: TRIED_AGAIN,
    },
    {
        kind: "throttled",
        applies: (error) => error.status === 429 || hasCode(error, /^TooManyRequests$|Throttled$/i),
        cause: () => "Azure is throttling requests",
        remedy: TRIED_AGAIN,
    },
    {
        kind: "quota",
        applies: (error) => hasCode(error, /^QuotaExceeded$/i) || /Cores quota/i.test(error.message),
        cause: quotaCause,
        remedy: "Raise the quota or lower the level.",
    },
    {
        kind: "unsupported",
        applies: (error) =>
            hasCode(error, /^NotSupported$/i) ||
            /is not supported for VM size|NotAvailableForSubscription/i.test(error.message),
        remedy: "Choose a size that this subscription can reserve here.",
    },
    {
        // SkuNotAvailable also answers a size that is closed to the subscription. Only the SKU list tells them apart.
        kind: "capacity",
        applies: (error) => hasCode(error, /^SkuNotAvailable$/i) && !/Capacity Restrictions/i.test(error.message),
        remedy: "`capacity-buffer doctor` shows whether the size is closed to the subscription.",
    },
    {
        kind: "capacity",
        applies:
            /^(SkuNotAvailable|(Zonal)?AllocationFailed|Overconstrained(Zonal)?AllocationRequest|CapacityReservationCapacityExceeded)$/i,
        cause: () => "Azure has no more capacity",
        remedy: "Wait for some to come free, or use another zone or size.",
    },
    {
        kind: "subscription",
        applies: /^(MissingSubscriptionRegistration|SubscriptionNotRegistered)$/i,
        remedy: "Register the resource provider with `az provider register`.",
    },
    {
        kind: "subscription",
        applies: /^(SubscriptionNotFound|InvalidSubscriptionId|SubscriptionDisabled|(ReadOnly)?DisabledSubscription)$/i,
        remedy: "Check that the subscription exists and is enabled, or leave it out of the buffer.",
    },
    {
        kind: "unsupported",
        applies: /^(NoRegisteredProviderFound|LocationNotAvailableForResource\w+)$/i,
        remedy: "Check the location and the cloud.",
    },
    {
        kind: "permission",
        applies: (error) => hasCode(error, /^SignInFailed$/i) && !/sign in with (OIDC|a )/.test(error.message),
        remedy: "Run `az login`, or set the ARM_* variables.",
    },
    { kind: "permission", applies: /^(SignInFailed|InvalidProxy|ProxyAuthenticationRequired)$/i },
    {
        // It comes as a 401 or a 403.
        kind: "permission",
        applies: (error) =>
            hasCode(error, /^RequestDisallowedBy(Azure|Policy)$/i) &&
            /\bMFA\b|MFAforAzure|multi-?factor/i.test(error.message),
        remedy: "Sign in with MFA, or use a workload identity.",
    },
    // Azure's own restriction, such as on a region. No policy exemption lifts it.
    { kind: "permission", applies: /^RequestDisallowedByAzure$/i },
    {
        kind: "permission",
        applies: isDenyAssignment,
        remedy: "No grant overrides a deny assignment. Have its owner, such as a deployment stack, exclude the identity.",
    },
    {
        kind: "permission",
        applies: (error) => error.code === "Http403",
        remedy: "The reply has no Azure error in it, so check whether a proxy or a firewall blocks the host.",
    },
    {
        kind: "permission",
        applies: (error) => error.status === 401 || hasCode(error, /^(Invalid|Expired)AuthenticationToken/i),
        cause: () => "Azure did not accept the access token",
        remedy: "Sign in again, to the subscription's tenant and cloud.",
    },
    {
        kind: "permission",
        applies: /^RequestDisallowedByPolicy$/i,
        cause: policyCause,
        remedy: "Meet the policy, or ask for an exemption.",
    },
    {
        kind: "permission",
        applies: /^ScopeLocked$/i,
        cause: lockCause,
        remedy: "Remove the lock.",
    },
    {
        kind: "permission",
        applies: isMissingRight,
        cause: missingActionCause,
        remedy: "Grant the access; a new role assignment can take minutes to work.",
    },
    { kind: "permission", applies: (error) => error.status === 403 },
    {
        kind: "missing",
        // Absence is acted on, so only Azure's own codes for it count, and not from among an error's details.
        applies: (error) => /^(Resource|ParentResource|ResourceGroup)?NotFound$/i.test(error.code),
        remedy: "Check that it exists.",
    },
    {
        kind: "conflict",
        applies: (error) =>
            (error.status === 409 && error.extra.retryAfterMs !== undefined) || /retry later/i.test(error.message),
        remedy: TRIED_AGAIN,
    },
    {
        kind: "in-use",
        applies: (error) =>
            hasCode(error, /^CannotDeleteResource$/i) ||
            (hasCode(error, /^OperationNotAllowed$/i) && /virtual ?machine|vmss/i.test(error.message)),
        remedy: "Detach or delete what still uses it.",
    },
    {
        kind: "conflict",
        applies: /^(Conflict|AnotherOperationInProgress|OperationPreempted|Canceled)$/i,
        remedy: TRIED_AGAIN,
    },
    {
        kind: "transient",
        applies: /^(Internal\w*Error|RetryableError|ServiceUnavailable|\w*Timeout|\w*TimedOut)$/i,
        remedy: TRIED_AGAIN,
    },
    {
        kind: "rejected",
        applies: /^(InvalidParameter|InvalidTag\w*|PropertyChangeNotAllowed)$/i,
        remedy: "Check the declaration against Azure's message.",
    },
];

const REJECTED: Omit<Rule, "applies"> = { kind: "rejected" };

export function classify(error: AzureError): FaultKind {
    return ruleFor(error).kind;
}

/** One line for users, with Azure's code and message. It is stored in state, so it holds nothing secret and is the same for the same failure. */
export function describeFault(error: AzureError): string {
    const { cause, remedy } = ruleFor(error);
    const message = stableText(error.message);
    const summary = cause?.(message);
    const said = shorten(summary ?? message).replace(/[.,:; ]+$/, "");
    const quoted = summary && message && `Azure's message: ${shorten(message)}`;
    return [`${said || "Azure gave no reason"} (${error.code}).`, remedy, quoted].filter(Boolean).join(" ");
}

/** {@link describeFault} for a command, which no tick repeats. */
export function describeFinalFault(error: AzureError): string {
    return describeFault(error).replace(TRIED_AGAIN, "Try again.");
}

/** Whether the same request may go through a little later. */
export function willPass(error: AzureError): boolean {
    return ["transient", "throttled", "conflict"].includes(classify(error));
}

/** Whether a grant would help, which it does not for every 403. */
export function isMissingRight(error: AzureError): boolean {
    return hasCode(error, /AuthorizationFailed$/i) && !isDenyAssignment(error);
}

function isDenyAssignment(error: AzureError): boolean {
    return (
        hasCode(error, /^DenyAssignment/i) ||
        (hasCode(error, /AuthorizationFailed$/i) && /deny assignment/i.test(error.message))
    );
}

function ruleFor(error: AzureError): Omit<Rule, "applies"> {
    return (
        RULES.find(({ applies }) => (applies instanceof RegExp ? hasCode(error, applies) : applies(error))) ?? REJECTED
    );
}

function hasCode(error: AzureError, pattern: RegExp): boolean {
    return [error.code, ...(error.extra.detailCodes ?? [])].some((code) => pattern.test(code));
}

function quotaCause(message: string): string | undefined {
    const quota = /exceeding approved (.+?) Cores quota/i.exec(message)?.[1];
    const numbers = /Current Limit: (\d+), Current Usage: (\d+), Additional Required: (\d+)/i.exec(message);
    if (quota === undefined || numbers === null) return undefined;
    const [, limit, used, required] = numbers;
    return `The ${quota} quota is ${limit} vCPUs, with ${used} in use and ${required} more needed`;
}

function missingActionCause(message: string): string | undefined {
    // A linked failure first names the action that is allowed, then the one that is not.
    const [, action, scope] =
        /not have (?:authorization|permission) to perform action(?:\(s\))? '([^']+)'[^']*'([^']+)'/i.exec(message) ??
        [];
    return action && `The signed-in identity lacks ${action} on ${scope}`;
}

function policyCause(message: string): string | undefined {
    const assignment = /"policyAssignment":\s*\{\s*"name":\s*"([^"]+)"/.exec(message)?.[1];
    return assignment && `The policy assignment "${assignment}" denies it`;
}

function lockCause(message: string): string | undefined {
    const scope = /are locked: '([^']+)'/i.exec(message)?.[1];
    return scope && `There is a lock on ${scope}`;
}

const GUID = String.raw`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`;
const TIME = String.raw`\d{8}T\d{6}Z|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?|\d+/\d+/\d{4} \d+:\d\d:\d\d(?: [AP]M)?`;
const TRACKING_ID = String.raw`(?:request|correlation|tracking|trace|activity|operation)[ _-]?id(?: is)?[\s:=]*['"]?[\w:-]*\d[\w:-]*['"]?`;

const VOLATILE: [RegExp, string][] = [
    [/(https?:\/\/[^\s?#'"]+)[?#][^\s'"]*/gi, "$1"],
    [/(https?:\/\/)(?!USER:PASSWORD@)[^\s/@'"]+@/gi, "$1"],
    [/\b(AccountKey|SharedAccessKey|SharedAccessSignature|sig|client_secret)=[^\s;'"]+/gi, "$1=[secret]"],
    [/((?:again|retry) (?:after|in) '?|"measuredRequestCount":\s*)\d+/gi, "$1[n]"],
    [/\bBearer [\w.~+/=-]{16,}|\beyJ[\w-]+\.[\w.-]+/g, "[token]"],
    [new RegExp(String.raw`(?:${TRACKING_ID}|timestamp[\s:=]*['"]?(?:${TIME})['"]?)[.,]?`, "gi"), ""],
    [new RegExp(String.raw`(operation(?:s/| '?))${GUID}`, "gi"), "$1[id]"],
    [new RegExp(TIME, "g"), "[time]"],
    [/\s+/g, " "],
];

function stableText(message: string): string {
    return VOLATILE.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), message).trim();
}

/** A policy's refusal, among the longest of Azure's messages, fits. It bounds what each row can add to the state. */
const LONGEST_MESSAGE = 4000;

function shorten(text: string): string {
    if (text.length <= LONGEST_MESSAGE) return text;
    return `${text.slice(0, LONGEST_MESSAGE)}… [cut at ${LONGEST_MESSAGE} characters]`;
}

import { nameOf, sameName } from "../azure/ids";
import { findSize, type Size } from "../declaration/declaration";
import { hasUnknown, UNKNOWN } from "../declaration/fields";
import { HIDDEN } from "../declaration/secrets";
import { isRecord } from "../json";
import { firstFew } from "../planning/collections";
import { dollars, hourlyPriceOf, monthlyCostOf } from "../planning/cost";
import { declaredFallbacks, offeringKey } from "../planning/offerings";
import { isApproved } from "../planning/surplus";
import type { ArgumentChange, BufferPlan, Risk, SizePlan } from "./bufferPlan";
import { figure, mayRelease, moment, paceOf } from "./planText";
import type { Deployment } from "./readCounts";
import type { Secrecy } from "./secrecy";

/** What cannot be undone, and the switches that widen what can happen with nobody watching. */

export function releaseRisks(sizes: SizePlan[], changes: ArgumentChange[]): Risk[] {
    return sizes.flatMap((size) => {
        const { sku, release, pendingRelease = 0, approval, inUse, free } = size;
        const earlier = Math.min(pendingRelease, release ?? 0);
        const now = [
            `${release === undefined ? "May release an unknown number" : `Releases ${release}`} of ${sku}${paceOf(size)},`,
            `down to a floor of ${figure(approval?.floor)}.`,
            inUse !== undefined && `Afterwards ${inUse} ${inUse === 1 ? "is" : "are"} in use and ${free} free.`,
            earlier > 0 && `${earlier} of the ${release} were approved earlier.`,
            endOf(approval),
        ].filter(Boolean);
        const dips = changes.some((change) => sameName(change.sku, sku))
            ? size.windows.filter((one) => one.release > 0)
            : [];
        const later = dips.map(({ release, from, held }) => `${release} on ${moment(from)}, leaving ${held}`);
        return [
            ...(mayRelease(size) ? [now.join(" ")] : []),
            ...(later.length > 0 ? [`The schedule of ${sku} releases ${later.join("; ")}.`] : []),
        ].map((message): Risk => ({ kind: "release", sku, message }));
    });
}

function endOf(approval: SizePlan["approval"]): string {
    return approval?.expires ? `The approval ends on ${moment(approval.expires)}.` : "The approval has no end.";
}

/** Any value in the inputs may be unknown. */
interface Switching extends Deployment {
    plan: BufferPlan;
    changes: ArgumentChange[];
    /** Dollars an hour, by size in lower case. */
    retail: Record<string, number>;
    secrecy: Secrecy;
    now: number;
}

/** A risk, and the changed arguments that it says all about. One with no message is covered by a release. */
type Found = Omit<Risk, "message"> & { message?: string; explains?: string };

export function switchRisks(switching: Switching): { risks: Risk[]; explained: Set<ArgumentChange> } {
    const { inputs, changes } = switching;
    const sizes = Array.isArray(inputs.sizes)
        ? inputs.sizes.filter((size) => isRecord(size) && size.sku !== UNKNOWN)
        : [];
    const found = [
        ...sizes.map((size) => approvalRisk(switching, size)),
        ...bufferRisks(switching),
        ...sizes.map((size) => priceRisk(switching, size)),
        ...sizes.flatMap((size) => fallbackPriceRisks(switching, size)),
    ].filter((risk) => !!risk);
    const isExplained = ({ argument, sku }: ArgumentChange): boolean =>
        found.some((risk) => risk.sku === sku && `${argument}.`.startsWith(`${risk.explains}.`));
    return {
        risks: found.flatMap(({ kind, sku, message }) => (message ? [{ kind, sku, message }] : [])),
        explained: new Set(changes.filter(isExplained)),
    };
}

function bufferRisks({ olds, inputs, changes, secrecy }: Switching): (Found | false | undefined)[] {
    const { allowDestroy, quota, adopt, paused } = inputs;
    const isChanged = (name: string): boolean => changes.some(({ argument, sku }) => !sku && argument === name);
    const unknown = (kind: Risk["kind"], name: string): Found => ({
        ...{ kind, explains: name },
        message: `\`${name}\` is not known yet, so this plan cannot say what it allows.`,
    });
    const former = olds?.quota?.autoRaise ? olds.quota : undefined;
    const raises = !hasUnknown(quota) && quota?.autoRaise ? quota : undefined;
    const adopted = hasUnknown(adopt) ? [] : (adopt ?? []).filter((id) => !olds?.adopt?.includes(id));
    return [
        hasUnknown(allowDestroy) && unknown("allowDestroy", "allowDestroy"),
        allowDestroy === true &&
            !olds?.allowDestroy && {
                ...{ kind: "allowDestroy", explains: "allowDestroy" },
                message: "`allowDestroy` is turned on. A later delete then gives back all that the buffer holds.",
            },
        hasUnknown(quota) && unknown("quota", "quota"),
        raises &&
            (raises.maxVcpus ?? 0) > (former?.maxVcpus ?? 0) && {
                ...{ kind: "quota", explains: former ? "quota.maxVcpus" : "quota" },
                message:
                    `\`quota.autoRaise\` lets the autopilot ask Azure for up to ${raises.maxVcpus} vCPUs` +
                    `${former ? ` (it was ${former.maxVcpus})` : ""} for each family and subscription, ` +
                    `once use passes ${Math.round(raises.highWaterMark * 100)}% of a limit.`,
            },
        raises?.supportCase &&
            (!former?.supportCase || isChanged("quota.supportCase")) && {
                ...{ kind: "quota", explains: "quota.supportCase" },
                message: `\`quota.supportCase\` ${former?.supportCase ? "changes. It " : ""}lets the autopilot open Azure support cases in a person's name when quota is denied.`,
            },
        hasUnknown(adopt) && unknown("adopt", "adopt"),
        adopted.length > 0 && {
            kind: "adopt",
            explains: olds?.adopt?.some((id) => !adopt?.includes(id)) ? undefined : "adopt",
            message:
                `Adopts ${secrecy.hides(["adopt"]) ? HIDDEN : firstFew(adopted.map(nameOf))}. From then on the buffer ` +
                "resizes and shares what it adopts, releases it under a `scaleDown`, and deletes it with the buffer.",
        },
        olds?.paused &&
            paused !== true && {
                ...{ kind: "unattended", explains: "paused" },
                message: `The pause ${paused ? "may end" : "ends"}, so the autopilot buys and releases again.`,
            },
        ...(["sharedWith", "placedIn"] as const).map((pattern): Found | false => {
            const groups = inputs[pattern]?.managementGroups;
            const added = Array.isArray(groups)
                ? groups.filter((id) => !olds?.[pattern]?.managementGroups.includes(id))
                : [];
            const names =
                secrecy.hides([pattern]) || hasUnknown(added) ? HIDDEN : firstFew(added.map((id) => `\`${id}\``));
            const effect = pattern === "placedIn" ? "has capacity bought for it" : "can use the pool";
            const message = `Any subscription that joins management group ${names} ${effect}, with no further deployment.`;
            return added.length > 0 && { kind: "unattended", message };
        }),
    ];
}

function approvalRisk({ olds, inputs, plan, changes, secrecy, now }: Switching, size: Size): Found | undefined {
    const { sku, scaleDown } = size;
    if (!scaleDown || !changes.some((change) => change.sku === sku && change.argument.startsWith("scaleDown"))) return;
    const risk = { kind: "approval", sku } as const;
    if (hasUnknown(scaleDown))
        return { ...risk, message: `\`scaleDown\` of ${sku} is not known yet, and may release any of it.` };
    const stamp = isRecord(inputs.change) ? inputs.change.sizes.find((one) => one.sku === sku) : undefined;
    if (stamp?.approval === "kept" || !isApproved(size, now)) return;

    const explains = olds && findSize(olds, sku)?.scaleDown ? undefined : "scaleDown";
    if (plan.sizes.some((one) => one.sku === sku && mayRelease(one))) return { ...risk, explains };
    const [after, expires] = (["after", "expires"] as const).map((term) =>
        scaleDown[term] && secrecy.hides(["scaleDown", term], sku) ? HIDDEN : scaleDown[term],
    );
    const approval = { ...scaleDown, after, expires };
    const message =
        `\`scaleDown\` lets the autopilot release any surplus of ${sku}${paceOf({ approval })}, ` +
        `down to a floor of ${scaleDown.floor}. ${endOf(approval)}`;
    return { ...risk, explains, message };
}

/** A price is the program's own word, and every cost and budget rests on it. */
function priceRisk({ olds, plan, retail }: Switching, { sku, hourlyPrice }: Size): Found | undefined {
    const former = olds && findSize(olds, sku)?.hourlyPrice;
    if (hourlyPrice === undefined || hourlyPrice === former || hasUnknown(hourlyPrice)) return;
    const listed = retail[sku.toLowerCase()];
    const { held, acquire = 0, release = 0, peak } = plan.sizes.find((one) => one.sku === sku) ?? {};
    const count = held === undefined ? undefined : held + acquire - release;
    const atRetail = (instances: number): string =>
        dollars(monthlyCostOf({ sizes: [], retailPrices: retail }, [{ sku, count: instances }]));
    const costs = [
        count !== undefined && `a monthly cost of ${atRetail(count)}`,
        peak && peak.count !== count && `a peak monthly cost of ${atRetail(peak.count)}`,
    ].filter(Boolean);
    const beside =
        listed === undefined
            ? "unknown"
            : hourly(listed) + (costs.length > 0 ? `, which gives ${costs.join(" and ")}` : "");
    const message =
        `\`hourlyPrice\` of ${sku} ${former === undefined ? "is set" : `goes from ${hourly(former)}`} to ${hourly(hourlyPrice)}, ` +
        `and this plan's costs rest on it. The retail price is ${beside}.`;
    return { kind: "price", sku, explains: "hourlyPrice", message };
}

function fallbackPriceRisks({ olds, inputs, retail }: Switching, size: Size): Found[] {
    if (hasUnknown([size.fallbacks, size.sku, inputs.location])) return [];
    return declaredFallbacks(inputs.location, size).flatMap(({ sku, location, hourlyPrice }): Found[] => {
        if (hourlyPrice === undefined || hourlyPrice === (olds && hourlyPriceOf(olds, sku, location))) return [];
        const listed = retail[offeringKey({ sku, location })];
        const message =
            `\`hourlyPrice\` of the fallback ${sku} in ${location ?? inputs.location} is set to ${hourly(hourlyPrice)}, and this ` +
            `plan's costs rest on it. The retail price is ${listed === undefined ? "unknown" : hourly(listed)}.`;
        return [{ kind: "price", sku: size.sku, explains: "fallbacks.hourlyPrice", message }];
    });
}

function hourly(price: number): string {
    return `$${price.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 12 })}`;
}

import { classify, willPass } from "../../azure/errors";
import { AzureError } from "../../azure/port";
import { digest } from "../../planning/names";
import { COOLDOWN, type Step } from "../../planning/quotaRaises";
import type { Raise } from "../../state/quotaRecord";
import type { Quota } from "./calls";

/** A denied request's support case. Both functions give the error of a call that is worth making again later. */

export interface Denial extends Quota {
    name: string;
    raise: Raise;
}

/** It follows from the denial alone, so every buffer, and the run after a crash, comes to the same case. */
function caseName({ subscriptionId, location, name, raise }: Denial): string {
    const request = raise.id ?? Math.floor(raise.submittedAt / COOLDOWN);
    return `capacity-buffer-${digest([subscriptionId, location, name.toLowerCase(), request], 20)}`;
}

function giveUpUnlessPassing(raise: Raise, error: AzureError): AzureError | undefined {
    if (willPass(error)) return error;
    raise.supportCase = { state: "unavailable", code: error.code };
    return undefined;
}

export async function followCase(denial: Denial): Promise<AzureError | undefined> {
    const { run, read, subscriptionId, raise } = denial;
    const operation = raise.supportCase?.operation;
    // A plan that cannot open cases has its request accepted, and only the operation says no.
    const status = operation && (await read((port, call) => port.pollOperation(operation, call)));
    if (status instanceof AzureError) {
        if (willPass(status)) return status;
    } else if (status?.state === "running") {
        return undefined;
    } else if (status?.state === "failed") {
        raise.supportCase = undefined;
        return giveUpUnlessPassing(raise, status.error);
    }

    const name = caseName(denial);
    const found = await read((port, call) => port.getSupportCase(subscriptionId, name, call));
    if (found instanceof AzureError) {
        if (classify(found) !== "missing") return giveUpUnlessPassing(raise, found);
        raise.supportCase = undefined;
        return undefined;
    }
    // Support has just said no as well, so the cooldown starts again.
    if (!found.open && raise.supportCase) raise.until = run.clock.now() + COOLDOWN;
    raise.supportCase = { state: found.open ? "open" : "closed", number: found.number };
    return undefined;
}

export async function openCase(denial: Denial, { limit }: Step): Promise<AzureError | undefined> {
    const { run, write, subscriptionId, location, name, raise } = denial;
    const { quota } = run.state;
    if (!quota?.supportCase) return undefined;
    const { severity, ...contact } = quota.supportCase;
    const body = { location, name, limit, contact, severity };
    const accepted = await write((port, call) => port.putSupportCase(subscriptionId, caseName(denial), body, call));
    if (accepted instanceof AzureError) return giveUpUnlessPassing(raise, accepted);
    raise.supportCase = { state: "opening", operation: accepted.operation };
    return followCase(denial);
}

import { isRecord } from "../declaration/fields";
import { redactorFor, startsWith, withoutIds, type Path, type Redact } from "../declaration/secrets";
import { sameName } from "../azure/ids";
import type { BufferInputs } from "../state/state";
import type { BufferPlan } from "./bufferPlan";

/** What a plan must not repeat. Sizes, numbers and switches are shown even where they came from a secret. */
export interface Secrecy {
    /** Whether this argument of the buffer, or of one of its sizes, is or holds a secret on either side. */
    hides: (path: Path, sku?: string) => boolean;
    /** For a whole sentence. */
    redact: Redact;
}

/** The arguments from which subscription ids come. */
export const MEMBERS = ["sharedWith", "placedIn", "teams", "subscriptionId"];

export function secrecyOf(olds: BufferInputs | undefined, inputs: BufferInputs): Secrecy {
    const sides = olds ? [olds, inputs] : [inputs];
    const hidesOn = ({ change, sizes }: BufferInputs, path: Path, sku?: string): boolean => {
        // A stamp that is not known yet does not say where the secrets are.
        if (!isRecord(change)) return true;
        // A buffer's timing is stored on its sizes, so the bare path counts for a size too.
        const paths = sku ? [path, ["sizes", sizes.findIndex((size) => sameName(size.sku, sku)), ...path]] : [path];
        return paths.some((at) => change.secrets?.some((secret) => startsWith(at, secret) || startsWith(secret, at)));
    };
    const hides: Secrecy["hides"] = (path, sku) => sides.some((side) => hidesOn(side, path, sku));
    const secrets = sides.flatMap(({ change }) => change?.secrets ?? []);
    const redact = redactorFor(secrets, ...sides);
    // The members of a secret management group are in no argument.
    return { hides, redact: MEMBERS.some((name) => hides([name])) ? (text) => withoutIds(redact(text)) : redact };
}

/** Passes every sentence and every subscription id of a plan through `redact`. */
export function redacted(plan: BufferPlan, redact: Redact): BufferPlan {
    const [joining, leaving] = [plan.joining, plan.leaving].map((moving) =>
        moving?.ids?.some((id) => redact(id) !== id) ? { count: moving.count } : moving,
    );
    const worded = <T extends { message: string }>(line: T): T => ({ ...line, message: redact(line.message) });
    return {
        ...{ ...plan, joining, leaving, risks: plan.risks.map(worded), changes: plan.changes.map(worded) },
        ...{ refusals: plan.refusals.map(redact), warnings: plan.warnings.map(redact) },
        ...{ quota: plan.quota.map(redact), notes: plan.notes.map(redact) },
    };
}

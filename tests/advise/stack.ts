import type { SimulatedStack } from "../../emulator";
import { adviseStack } from "../../operations/advise/advise";
import { DAY } from "../../provider/runtime/clock";

/** From the log that the stack's own ticks wrote. */
export function stackAdvice({ state, store, clock }: SimulatedStack, days = 30, stored = {}) {
    const window = { from: clock.now() - days * DAY, to: clock.now() };
    return adviseStack({ stack: "prod", buffers: [{ urn: "urn", state, ...stored }], store, window });
}

export const adviceFor = async (stack: SimulatedStack, days = 30): Promise<any> =>
    (await stackAdvice(stack, days)).sizes[0];

/** A size's arguments after a user has made the changes. */
export const changed = (size: object, changes = {}) =>
    Object.fromEntries(Object.entries({ ...size, ...changes }).filter(([, value]) => value !== null));

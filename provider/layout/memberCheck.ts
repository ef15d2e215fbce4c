import { MINUTE } from "../runtime/clock";
import { millis } from "../declaration/durations";
import { unpack } from "../planning/layout";
import type { BufferState } from "../state/state";
import { lacksFallbacks } from "./fallbacks";
import { lacksOffers } from "./offers";

/** ARM caches the management-group hierarchy for this long, so looking more often finds nothing sooner. */
const HIERARCHY_CACHE = 30 * MINUTE;

/** When to look again for subscriptions that have joined, changed teams or become readable. Never, if there can be none. */
export function nextMemberCheck(state: BufferState, now: number): BufferState["memberCheck"] {
    const layout = unpack(state.placements);
    const canGrow =
        (state.placedIn ?? state.sharedWith)?.managementGroups.length ||
        Object.values(state.teams ?? {}).some((team) => team.managementGroups.length > 0) ||
        Object.keys(layout.skipped).length ||
        lacksOffers(state, layout) ||
        lacksFallbacks(state, layout);
    const waitMs = Math.min(HIERARCHY_CACHE, ...state.sizes.map((size) => millis(size.maxInterval)));
    return canGrow ? { at: now + waitMs, waitMs } : undefined;
}

import { z } from "zod";
import { allows } from "../../provider/azure/actions";
import { AzureError } from "../../provider/azure/port";
import { SECOND } from "../../provider/runtime/clock";
import type { Gate } from "../gate/gate";
import type { Channel } from "../gate/request";
import type { Moment } from "../model/history";
import { spell } from "../model/reads";
import type { Subscription } from "../model/subscriptions";
import type { Vms } from "../model/vms";
import { parseQuery, project, unsupported } from "./kusto";
import { RESOURCES } from "./tables";

export const graphRequest = z.object({
    query: z.string(),
    /** @default all that the caller can read */
    subscriptions: z.array(z.guid()).max(1000).optional(),
    options: z.object({ $top: z.int().min(1).max(1000).optional(), $skipToken: z.string().optional() }).optional(),
});
export type GraphRequest = z.infer<typeof graphRequest>;

const QUOTA = { queries: 15, windowMs: 5 * SECOND };
/** For a request with no `$top`. */
const DEFAULT_PAGE = 100;

/** Resource Graph. Each page runs its query again, and what the caller cannot read is left out with no word. */
export class ResourceGraph {
    private window = { endsAt: -Infinity, used: 0 };

    constructor(
        private readonly gate: Gate,
        private readonly vms: Vms,
    ) {}

    query(request: GraphRequest, channel: Channel): Promise<object> {
        const id = "/providers/Microsoft.ResourceGraph/resources";
        return this.gate.pass({ kind: "queryResources", access: "read", id }, {}, channel, ({ moment }) => {
            this.takeFromQuota(channel);
            return this.answer(request, moment);
        });
    }

    private takeFromQuota(channel: Channel): void {
        const { clock, switches } = this.gate.model;
        const now = clock.now();
        if (now >= this.window.endsAt || !switches.throttle) this.window = { endsAt: now + QUOTA.windowMs, used: 0 };
        const remaining = QUOTA.queries - ++this.window.used;
        channel.onQueryQuota?.(Math.max(0, remaining), this.window.endsAt - now);
        if (remaining < 0) throw new AzureError(429, "RateLimiting", "Client application has been throttled.");
    }

    private answer({ query: text, subscriptions: named, options = {} }: GraphRequest, moment: Moment): object {
        const { model } = this.gate;
        const query = parseQuery(text);
        const list = RESOURCES[`${query.table} ${query.type}`];
        if (!list) throw unsupported(`${query.type} in ${query.table}`);

        const subscriptions = this.readable(named, query.type);
        const vms = this.vms.all().filter((vm) => subscriptions.has(vm.subscription));
        const all = list({ model, moment, subscriptions, vms }).filter(
            ({ location }) => query.locations?.includes(location) ?? true,
        );
        const from = Number(Buffer.from(options.$skipToken ?? "", "base64").toString());
        if (!Number.isInteger(from)) throw new AzureError(400, "BadRequest", "The $skipToken is invalid.");
        // With no order, each page is cut from another arrangement.
        if (query.ordered) all.sort((a, b) => (a.id < b.id ? -1 : 1));
        else if (from > 0) all.reverse();

        const { graphPageSize, graphTruncatesOver } = model.switches;
        const end = from + Math.min(options.$top ?? DEFAULT_PAGE, graphPageSize);
        const data = all
            .slice(from, end)
            .map(({ id, location, fields }) => project({ id: spell(model, id), location, ...fields() }, query));
        const pageable =
            query.columns.some(({ name }) => name === "id") && all.length <= (graphTruncatesOver || Infinity);
        const more = end < all.length;
        return {
            ...{ totalRecords: all.length, count: data.length, data, facets: [] },
            resultTruncated: String(more && !pageable),
            $skipToken: more && pageable ? Buffer.from(String(end)).toString("base64") : undefined,
        };
    }

    /** A request is refused only where the caller has no role in any of its subscriptions. */
    private readable(named: string[] | undefined, type: string): Set<Subscription> {
        const { model, roles } = this.gate;
        const known = (named?.map((id) => model.subscriptions.get(id)) ?? model.subscriptions.all())
            .filter(({ state, indexed }) => indexed && state !== "forbidden" && state !== "missing")
            .map((subscription) => ({ subscription, granted: roles.at(`/subscriptions/${subscription.id}`) }))
            .filter(({ granted }) => granted.length > 0);
        if (known.length === 0) {
            throw new AzureError(403, "AccessDenied", "Access is denied to the requested subscriptions.");
        }
        return new Set(known.filter(({ granted }) => allows(granted, `${type}/read`)).map((each) => each.subscription));
    }
}

import type { SizeObservation, UsageEntry } from "../../autopilot/store/entries";
import { HOUR } from "../../provider/runtime/clock";
import { sum } from "../../provider/planning/apportion";
import { type Span, Timeline, usedIn } from "./timeline";

/** The log has an entry at least daily. One that nothing follows for longer says nothing about the time after. */
export const HOLDS_FOR = 26 * HOUR;

/** What a line says about its buffer, as it was in the line's hours. */
export interface Labels {
    tags: Record<string, string>;
    /** Undefined if neither the log nor the state tells. */
    emulated?: boolean;
}

/** Instance-hours that were held at one price and with one set of labels. The parts add up to all that was held. */
export interface Hours {
    hourlyPrice?: number;
    labels: Labels;
    /** By team, then by subscription. Under "" are a team's members that the log does not name. */
    used: Map<string | undefined, Map<string, number>>;
    /** Used, by a subscription that Azure hides or that the log does not name. */
    hidden: number;
    /** Whether they were used could not be read. */
    unread: number;
    idle: number;
    /** By team: `idle` again, in proportion to the guarantees of each hour. It lacks the hours that had none. */
    idleByGuarantee: Map<string, number>;
}

/** A usage entry, prepared for charging. */
interface Usage {
    groups: { team?: string; consumers: [string, number][]; guaranteed: number }[];
    /** VMs in `groups`, and in all. */
    named: number;
    all: number;
    expires: number;
}

export interface ZoneAccount {
    timeline: Timeline;
    targetHours: number;
    /** By cause. */
    short: Map<string, { hours: number; most: number }>;
}

/** What one size of one buffer held, and for whom. Spans and usage must come in order of time. */
export class Account {
    /** Regional rows are under "". */
    readonly zones = new Map<string, ZoneAccount>();
    readonly byTerms = new Map<string, Hours>();
    /** Absent in the buffer's own region. */
    location?: string;
    /** Hours in instances of the first choice. What one choice covers for another is in the target once. */
    readonly weighted = { target: 0, missing: 0 };
    private usage?: Usage;
    /**
     * Hours to charge for each VM of the usage in force, and idle hours to share by its guarantees. Kept apart, so that
     * a span costs the same for any number of users.
     */
    private readonly owed = new Map<Hours, { perVm: number; idle: number }>();

    constructor(
        readonly sku: string,
        private readonly period: Span,
    ) {}

    hold(span: Span, { hourlyPrice, zones, location, weight = 1 }: SizeObservation, labels: Labels): void {
        this.location = location;
        const length = (span.to - span.from) / HOUR;
        const terms = JSON.stringify([hourlyPrice, labels.emulated, Object.entries(labels.tags).sort()]);
        const hours = upsert(this.byTerms, terms, (): Hours => {
            return { hourlyPrice, labels, used: new Map(), hidden: 0, unread: 0, idle: 0, idleByGuarantee: new Map() };
        });
        for (const zone of zones) {
            const account = upsert(this.zones, zone.zone ?? "", (): ZoneAccount => {
                return { timeline: new Timeline(this.period), targetHours: 0, short: new Map() };
            });
            const target = zone.target - (zone.covered ?? 0);
            account.timeline.add(span, { ...zone, target });
            this.weighted.target += length * weight * target;
            account.targetHours += length * zone.target;
            for (const [cause, count] of Object.entries(zone.short ?? {})) {
                const short = upsert(account.short, cause, () => ({ hours: 0, most: 0 }));
                short.hours += length * count;
                this.weighted.missing += length * weight * count;
                short.most = Math.max(short.most, count);
            }
            hours.idle += length * zone.idle;
            hours.unread += length * (zone.held - zone.idle - usedIn(zone));
        }

        const used = sum(zones.map(usedIn));
        const { named = 0, all = 0, expires = 0 } = this.usage ?? {};
        // Usage is sampled less often than the totals. Nobody is charged for more VMs than they were seen to run.
        const share = all === 0 ? 0 : Math.min(1, used / all);
        const sampled = Math.max(0, Math.min(span.to, expires) - span.from) / HOUR;
        const owed = upsert(this.owed, hours, () => ({ perVm: 0, idle: 0 }));
        owed.perVm += share * sampled;
        owed.idle += sum(zones.map(({ idle }) => idle)) * sampled;
        hours.hidden += used * length - share * named * sampled;
    }

    use(entry: UsageEntry): void {
        this.settle();
        const groups = groupsIn(entry);
        this.usage = {
            groups,
            named: sum(groups.flatMap(({ consumers }) => consumers.map(([, count]) => count))),
            all: sum(Object.values(entry.consumers)),
            expires: Date.parse(entry.atUtc) + HOLDS_FOR,
        };
    }

    /** Brings `used` and `idleByGuarantee` up to date. */
    settle(): void {
        const groups = this.usage?.groups ?? [];
        const guarantees = sum(groups.map(({ guaranteed }) => guaranteed));
        for (const [{ used, idleByGuarantee }, { perVm, idle }] of this.owed) {
            for (const { team, consumers, guaranteed } of groups) {
                const bySubscription = upsert(used, team, () => new Map<string, number>());
                for (const [id, count] of consumers) add(bySubscription, id, count * perVm);
                if (team !== undefined && guaranteed > 0) add(idleByGuarantee, team, (idle * guaranteed) / guarantees);
            }
        }
        this.owed.clear();
    }
}

/** Each team with its members, and then the subscriptions in no team. */
function groupsIn({ consumers, teams = [] }: UsageEntry): Usage["groups"] {
    const inTeams = new Set(teams.flatMap(({ subscriptions }) => subscriptions));
    const groups = teams.map(({ name, subscriptions, used, guaranteed = 0 }) => {
        const members = subscriptions.map((id): [string, number] => [id, consumers[id] ?? 0]);
        const unnamed = Number((used - sum(members.map(([, count]) => count))).toFixed(4));
        if (unnamed > 0) members.push(["", unnamed]);
        return { team: name, consumers: members, guaranteed };
    });
    const others = Object.entries(consumers).filter(([id]) => id !== "" && !inTeams.has(id));
    return [...groups, { consumers: others, guaranteed: 0 }];
}

function add(hours: Map<string, number>, key: string, more: number): void {
    hours.set(key, (hours.get(key) ?? 0) + more);
}

export function upsert<K, V>(map: Map<K, V>, key: K, create: () => V): V {
    if (!map.has(key)) map.set(key, create());
    return map.get(key) as V;
}

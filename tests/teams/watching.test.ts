import assert from "node:assert/strict";
import { statusView } from "../../cli/render/statusView";
import { renderText } from "../../cli/render/table";
import { byTeamOf } from "../../operations/status/byTeam";
import { overviewOf } from "../../operations/status/overview";
import { HOUR, MINUTE } from "../../provider/runtime/clock";
import { standInFor } from "../../provider/state/secretNames";
import { snapshotOf } from "../../provider/state/snapshot";
import { folders } from "../autopilot/pilot";
import { A, B, C, placed, runVms, shared } from "../buffer/organisation";
import { HUB, OTHER_SKU, pinned, pool, SKU, subscriptions } from "../buffer/world";
import { measured } from "../metrics/measured";

const teams = { payments: { subscriptions: [A] }, search: { subscriptions: [B] } };
const shares = { payments: { guaranteed: 5 }, search: { guaranteed: 2, max: 4 } };
const SHARED = { ...shared([A, B, C], [pinned(10, { shares })]), teams };

describe("use by team", () => {
    const folder = folders();

    async function deployed(args, prepare = (_azure) => {}) {
        const test = measured(folder());
        prepare(test.azure);
        await test.stack.up(args);
        const snapshot = (more = {}) => snapshotOf({ urn: "urn", state: test.stack.state, ...more });
        return {
            ...{ ...test, snapshot },
            start: (count, id) => runVms(test.stack, count, id),
            message: (alert) => test.notices.findLast((notice) => notice.alert === alert)?.message,
            async shown(byTeam = true) {
                const reading = {
                    stack: "prod",
                    now: test.clock.now(),
                    buffers: [snapshot()],
                    concerns: [],
                    warn() {},
                };
                return renderText(statusView(await overviewOf(reading), false, byTeam)).replace(/ +/g, " ");
            },
            async gauges() {
                const ofTeams = (await test.samples()).filter(({ name }) => name.includes("team"));
                return Object.fromEntries(
                    ofTeams.map(({ name, labels, value }) => [`${name} ${labels.team ?? ""}`.trim(), value]),
                );
            },
        };
    }

    it("alerts only past a max or when the unused guarantees no longer fit, and names who holds the excess", async () => {
        const { azure, start, tickFor, told, message, shown } = await deployed(SHARED);
        start(4, B);
        start(1, C);
        await tickFor(30 * MINUTE);
        assert.deepEqual(told(), []);

        const excess = start(1, B);
        await tickFor(30 * MINUTE);
        assert.equal(message("team-over-max"), `search runs 5 of ${SKU} with a max of 4.`);
        assert.equal(
            message("guarantee-at-risk"),
            `${SKU} has 4 free for unused guarantees: payments runs 0 of its 5. Held beyond a guarantee: 3 by search, 1 by ${C} (no team).`,
        );
        assert.match(await shown(false), /needs attention[^]*payments \(guarantee at risk\), search \(over its max\)/);
        assert.match(await shown(), /payments │ 0 │ 5 │ - │ guarantee at risk │\n│ search │ 5 │ 2 │ 4 │ over its max/);
        assert.ok((await shown()).includes(`${C} │ 1 │ - │ - │ in no team`));

        azure.vms.delete(excess);
        await tickFor(30 * MINUTE);
        assert.deepEqual(told().slice(2), ["guarantee-at-risk resolved", "team-over-max resolved"]);
    });

    it("blames a shortage on no team", async () => {
        const { tick, message } = await deployed(SHARED, (azure) => azure.capacity.set(pool(), 6));
        await tick();
        assert.match(
            message("guarantee-at-risk"),
            /payments runs 0 of its 5, search runs 0 of its 2\. The buffer is 4 short\.$/,
        );
    });

    it("is unknown while it cannot be read, which resolves no alert and raises none", async () => {
        const { azure, start, gauges, told, snapshot, shown } = await deployed(SHARED);
        start(5, B);
        const declared = {
            "team_guaranteed_instances payments": 5,
            "team_guaranteed_instances search": 2,
            "team_max_instances search": 4,
        };
        assert.deepEqual(await gauges(), {
            ...{
                ...declared,
                "team_used_instances payments": 0,
                "team_used_instances search": 5,
                no_team_used_instances: 0,
            },
            ...{ "team_lacking_instances payments": 0, "team_lacking_instances search": 0 },
        });

        azure.roles.set([{ scope: `/subscriptions/${HUB}`, actions: [] }]);
        assert.deepEqual(await gauges(), declared);
        assert.deepEqual(told(), ["team-over-max firing", "unreadable firing"]);
        assert.equal(byTeamOf(snapshot())[0].teams[1].used, undefined);
        assert.match(await shown(), /search │ \? │/);
    });

    it("counts a fallback by its weight", async () => {
        const sizes = [pinned(10, { shares, fallbacks: [{ sku: OTHER_SKU, weight: 2.5 }] })];
        const { azure, stack, tick, snapshot, logged } = await deployed({ ...SHARED, sizes }, (azure) =>
            azure.capacity.set(pool(), 5),
        );
        const { groupId, zones } = stack.placements[B].sizes[SKU].fallbacks[0];
        azure.vms.deploy({ groupId, zone: zones[0], subscriptionId: B, sku: OTHER_SKU, count: 2 });
        await tick({ forced: true });

        const [{ held, free, teams }, ...more] = byTeamOf(snapshot());
        assert.deepEqual(
            [held, free, teams[1].used, teams[1].overMax, teams[0].atRisk, more],
            [10, 5, 5, true, false, []],
        );
        const entry = (await logged("usage")).findLast(({ sku }) => sku === OTHER_SKU);
        assert.deepEqual([entry.fallbackFor, entry.teams[1].used, entry.teams[1].guaranteed], [SKU, 2, 2]);
    });

    it("under placedIn counts only what is free in the team's own subscriptions", async () => {
        const args = { ...placed([A, B], [pinned(5, { shares })]), teams };
        const { snapshot } = await deployed(args, (azure) => azure.capacity.set(pool(), 8));
        const [{ free, teams: found }] = byTeamOf(snapshot());
        assert.deepEqual([free, found.map((team) => team.atRisk)], [8, [true, false]]);
    });

    it("counts only what is free in the team's own shards", async () => {
        const all = subscriptions(110);
        const sizes = [pinned(22, { shares: { first: { guaranteed: 5 }, last: { guaranteed: 5 } } })];
        const teams = { first: { subscriptions: [all[0]] }, last: { subscriptions: [all[109]] } };
        const { snapshot } = await deployed({ ...shared(all, sizes), teams });
        assert.deepEqual(
            byTeamOf(snapshot())[0].teams.map((team) => team.atRisk),
            [false, true],
        );
    });

    it("takes VMs that Azure does not name to be anyone's", async () => {
        const { stack, start, tick, snapshot, shown } = await deployed(SHARED);
        start(6, A);
        await tick({ forced: true });
        Object.assign(stack.state.rows[0], { consumers: { hidden: 6 } });
        const [{ teams, others }] = byTeamOf(snapshot());
        assert.deepEqual([teams.some((team) => team.atRisk), others[0].used], [false, 6]);
        assert.match(await shown(), /not named by Azure\) │ 6/);
    });

    it("is logged with the shares in force, and at once when those change", async () => {
        const { stack, start, tick, tickFor, logged } = await deployed(SHARED);
        start(3, B);
        await tickFor(2 * HOUR);
        start(1, C);
        await tick({ forced: true });
        await stack.up({ ...SHARED, sizes: [pinned(10, { shares: { search: { guaranteed: 7 } } })] });
        await tickFor(15 * MINUTE);

        const [before, after] = (await logged("usage")).slice(-2);
        assert.deepEqual(before.teams, [
            { name: "payments", subscriptions: [], used: 0, guaranteed: 5 },
            { name: "search", subscriptions: [B], used: 3, guaranteed: 2, max: 4 },
        ]);
        assert.deepEqual(after.teams[1], { name: "search", subscriptions: [B], used: 3, guaranteed: 7 });
    });

    it("adds up the same with secret members, and shows none of them", async () => {
        const { start, tick, snapshot } = await deployed(SHARED);
        start(6, B);
        start(1, C);
        await tick({ forced: true });
        const secret = snapshot({ secretInputs: [["teams"], ["sharedWith"], ["subscriptionId"]] });
        assert.deepEqual(byTeamOf(secret), [
            { ...byTeamOf(snapshot())[0], others: [{ subscriptionId: standInFor(C), used: 1 }] },
        ]);
        assert.doesNotMatch(JSON.stringify(secret), new RegExp([A, B, C, HUB].join("|")));
    });

    it("lists subscriptions by themselves in a buffer without teams, which has no team gauge", async () => {
        const { start, gauges, shown } = await deployed(shared([A, B]));
        start(2, B);
        assert.deepEqual(await gauges(), {});
        assert.ok((await shown()).includes(`${B} │ 2 │`));
    });
});

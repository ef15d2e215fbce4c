import assert from "node:assert/strict";
import { Refused } from "../../emulator";
import { readQuestion } from "../../emulator/whatIf/readQuestion";
import { whatIf } from "../../emulator/whatIf/whatIf";
import { UNKNOWN } from "../../provider/declaration/fields";
import { HOUR } from "../../provider/runtime/clock";
import { snapshotOf } from "../../provider/state/snapshot";
import { A, B, C, placed, shared } from "../buffer/organisation";
import { pinned, pool as hardware, SKU, world } from "../buffer/world";
import { accepted, assertFailures, sized } from "../declaration/given";
import { reviewing } from "../review/review";

const NAMED = { payments: { subscriptions: [A] }, search: { subscriptions: [B] } };
const GROUPED = { payments: { managementGroups: ["pay"] }, search: { managementGroups: ["find"] } };

const pool = (teams, shares?) => ({ ...shared([A, B, C], [pinned(6, { shares })]), teams });
const members = (stack) => Object.fromEntries(stack.state.placements.teams.map((t) => [t.name, t.subscriptions]));
const notes = (stack) => snapshotOf({ urn: "urn", state: stack.state }).teamNotes.join("\n");
const refusal = (up: Promise<unknown>) =>
    up.then(
        () => assert.fail("It was deployed."),
        (error) => (assert.ok(error instanceof Refused, error), error.message),
    );

function organisation() {
    const test = world();
    test.azure.managementGroups.set("pay", { subscriptions: [A] });
    test.azure.managementGroups.set("find", { subscriptions: [B] });
    return test;
}

describe("teams and shares", () => {
    it("take one spelling, and make their size be read every 15 minutes", () => {
        const teams = { Payments: { subscriptions: [`/subscriptions/${A.toUpperCase()}`] } };
        const { sizes } = accepted(sized({ shares: { " PAYMENTS": { guaranteed: "3", max: null } } }, { teams }));
        assert.deepEqual([sizes[0].shares, sizes[0].maxInterval], [{ Payments: { guaranteed: 3 } }, "PT15M"]);
    });

    const SHARES = "sizes[0].shares";
    const both = { payments: { guaranteed: 3 }, search: { guaranteed: 1 } };
    const window = { from: "2027-11-01", until: "2027-12-01", desiredCount: 3 };
    // prettier-ignore
    for (const [what, size, teams, expected] of [
        ["guarantees above the level", { shares: both, desiredCount: 3 }, NAMED, { [SHARES]: /more than desiredCount in all, to payments, search/ }],
        ["guarantees above a window's level", { shares: both, schedule: [window] }, NAMED, { [SHARES]: /schedule\[0\]\.desiredCount/ }],
        ["guarantees above maxCount", { shares: both, maxCount: 3 }, NAMED, { [SHARES]: /raise maxCount/ }],
        ["guarantees above the headroom", { shares: both, desiredCount: 2, maxCount: 9, bufferMode: "free-headroom" }, NAMED, { [SHARES]: /sure to be held/ }],
        ["a guarantee above its max", { shares: { search: { guaranteed: 3, max: 2 } } }, NAMED, { [`${SHARES}.search.guaranteed`]: /more than max/ }],
        ["a misspelt team", { shares: { serach: { max: 2 } } }, NAMED, { [`${SHARES}.serach`]: /Did you mean "search"/ }],
        ["shares without teams", { shares: { constructor: { max: 2 } } }, undefined, { [`${SHARES}.constructor`]: /Declare it in teams/ }],
        ["a misspelt key", { shares: { search: { guarantee: 2, max: -1 } } }, NAMED, { [`${SHARES}.search.guarantee`]: /"guaranteed"/, [`${SHARES}.search.max`]: /not -1/ }],
        ["an empty share", { shares: { search: {} } }, NAMED, { [`${SHARES}.search`]: /is empty/ }],
        ["an empty team", {}, { search: {} }, { "teams.search": /has no members/ }],
        ["a share in a team", {}, { search: { subscriptions: [A], max: 3 } }, { "teams.search.max": /belongs to a size/ }],
        ["a name that is a formula", {}, { "=1+1": NAMED.search }, { 'teams["=1+1"]': /a team's name/ }],
        ["a name in two spellings", {}, { ...NAMED, Search: { subscriptions: [C] } }, { "teams.Search": /twice/ }],
        ["a subscription in two teams", {}, { ...NAMED, web: { subscriptions: [B] } }, { "teams.web.subscriptions": new RegExp(`${B}.*team search`) }],
        ["a management group in two teams", {}, { ...GROUPED, web: { managementGroups: ["PAY"] } }, { "teams.web.managementGroups": /"pay".*team payments/ }],
    ] as any[]) {
        it(`refuse ${what}`, () => assertFailures(sized(size, { teams }), expected));
    }

    it("refuse nested management groups by subscription, until one team excludes it", async () => {
        const { azure, stack } = organisation();
        azure.managementGroups.set("pay", { subscriptions: [A], groups: ["find"] });
        assert.match(await refusal(stack.up(pool(GROUPED))), new RegExp(`puts ${B} in payments and search`));
        assert.equal(azure.groups().length, 0);

        await stack.up(pool({ ...GROUPED, payments: { ...GROUPED.payments, exclude: [B] } }));
        assert.deepEqual(members(stack), { payments: A, search: B });
    });

    it("refuse a new management group that cannot be read, also on a deployed buffer", async () => {
        const { stack } = organisation();
        await stack.up(pool(GROUPED));
        const message = await refusal(stack.up(pool({ ...GROUPED, web: { managementGroups: ["wbe"] } })));
        assert.match(message, /teams\.web\.managementGroups names "wbe", which cannot be read/);
    });

    it("under placedIn refuse a guarantee above the team's own level, but not for a change in Azure", async () => {
        const { azure, stack, printed } = organisation();
        const args = (guaranteed) => ({
            ...placed([A, B, C], [pinned(2, { shares: { payments: { guaranteed } } })]),
            teams: GROUPED,
        });
        assert.match(await refusal(stack.up(args(3))), /shares\.payments\.guaranteed is more than .* 2 in all/);
        azure.managementGroups.set("pay", { subscriptions: [A, C] });
        await stack.up(args(3));
        azure.managementGroups.set("pay", { subscriptions: [A] });
        await stack.up(args(3));
        assert.match(printed.join("\n"), /shares\.payments\.guaranteed is more than/);
    });

    it("warn of a member that cannot use the buffer", async () => {
        const { stack, printed } = organisation();
        await stack.up({ ...shared([A]), teams: NAMED });
        assert.match(printed.join("\n"), new RegExp(`team search lists ${B}, which cannot use the buffer`));
    });

    it("repeat no member of a secret management group", async () => {
        const { azure, stack } = organisation();
        azure.managementGroups.set("pay", { groups: ["find"] });
        const message = await refusal(stack.up({ ...pool(GROUPED), secretPaths: [["teams"]] }));
        assert.match(message, /puts \[secret\] in payments and search/);
    });

    it("may be unknown in a preview", async () => {
        const { stack } = organisation();
        const shares = { search: { guaranteed: 2 } };
        for (const args of [
            pool(UNKNOWN, shares),
            pool({ search: { subscriptions: [UNKNOWN] } }, shares),
            pool(NAMED, UNKNOWN),
        ])
            assert.equal((await stack.preview(args)).plan.action, "unknown");
    });

    it("are shown in a plan, with the subscriptions that change teams", async () => {
        const { azure, review } = await reviewing(pool(NAMED, { search: { guaranteed: 2 } }));
        azure.managementGroups.set("find", { subscriptions: [A, B] });
        const { views, writes } = await review(pool({ search: GROUPED.search }, { search: { guaranteed: 4 } }));
        for (const view of views) {
            assert.ok(view.includes(`shares.search.guaranteed of ${SKU} goes from 2 to 4.`), view);
            assert.ok(view.includes("teams.payments is removed."), view);
            assert.ok(view.includes(`Use by ${A} counts for search, and no longer for payments.`), view);
        }
        assert.equal(writes.length, 0);
    });

    it("can be simulated, and change nothing that is bought", async () => {
        const scenario = {
            managementGroups: [
                { name: "pay", subscriptions: [A] },
                { name: "find", subscriptions: [B] },
            ],
        };
        const sizes = async (buffer) =>
            (
                await whatIf(
                    readQuestion({ buffer, scenario, market: "ample", duration: "3h", demand: [{ running: 5 }] }),
                    1,
                )
            ).sizes;
        assert.deepEqual(
            await sizes(pool(GROUPED, { search: { guaranteed: 4, max: 4 } })),
            await sizes(pool(undefined)),
        );
    });

    it("leave nothing in a buffer without them, and listed members cost no call", async () => {
        const calls = [];
        for (const teams of [undefined, NAMED]) {
            const { azure, stack, tickFor } = world();
            await stack.up(pool(teams));
            await tickFor(HOUR);
            calls.push(azure.calls.all().length);
            assert.equal(/team/i.test(JSON.stringify(stack.stored)), teams !== undefined);
        }
        assert.equal(calls[0], calls[1]);
    });
});

describe("a change of members in Azure", () => {
    it("is followed by ticks, both ways", async () => {
        const { azure, stack, tickFor } = organisation();
        await stack.up(pool(GROUPED));
        azure.managementGroups.set("pay", { subscriptions: [B, C] });
        azure.managementGroups.set("find", {});
        await tickFor(HOUR);
        assert.deepEqual(members(stack), { payments: `${B} ${C}`, search: "" });
        assert.ok(!(await tickFor(HOUR)).includes("updated"));
    });

    it("that makes teams overlap stops neither a top-up nor a deployment, and is named", async () => {
        const { azure, stack, tickFor } = organisation();
        azure.capacity.set(hardware(), 2);
        await stack.up(pool(GROUPED));
        azure.managementGroups.set("find", { subscriptions: [B, C] });
        azure.managementGroups.set("pay", { subscriptions: [A], groups: ["find"] });
        await tickFor(HOUR);
        azure.capacity.add(hardware(), 10);
        await tickFor(HOUR);
        assert.deepEqual([azure.held(), members(stack)], [6, { payments: A, search: B }]);
        assert.match(
            notes(stack),
            new RegExp(`${B} is in payments and search \\(counted for search\\), ${C} .*no team`),
        );

        await stack.up({ ...pool(GROUPED), sizes: [pinned(8)] });
        assert.equal(azure.held(), 8);
    });

    it("that cannot be read keeps the last known members, and is named until it can", async () => {
        const { azure, stack, tickFor } = organisation();
        await stack.up(pool(GROUPED));
        azure.roles.set([{ scope: `/subscriptions/${stack.state.subscriptionId}`, actions: ["*"] }]);
        await tickFor(HOUR);
        assert.deepEqual(members(stack), { payments: A, search: B });
        assert.match(notes(stack), /cannot read the management groups of payments, search/);
        azure.roles.set();
        await tickFor(HOUR);
        assert.equal(notes(stack), "");
    });
});

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { Refused } from "../../emulator";
import { groupId } from "../../provider/azure/ids";
import { validate } from "../../provider/declaration/declaration";
import { UNKNOWN } from "../../provider/declaration/fields";
import { replacedAt, valueAt, type Path } from "../../provider/declaration/secrets";
import { buffer, HUB, OTHER_SKU, pinned, SKU, subscriptions } from "../buffer/world";
import { reviewing } from "./review";

const [TEAM, OTHER_TEAM] = subscriptions(2);
const HAND_MADE = groupId(HUB, "legacy", "hand-made");
const NO_NAME = "?".repeat(40);

const withValue = (args: object, path: Path, value: unknown): any => replacedAt(args, [path], () => value);

/** Every argument at any depth. The schema lists an object's fields when it is given one that it does not have. */
function argumentPaths(path: Path = []): Path[] {
    for (const inside of [path, [...path, 0]]) {
        const junk = inside.reduceRight((value, key) => (key === 0 ? [value] : { [key]: value }), {
            [NO_NAME]: 1,
        } as any);
        const { failures = [] } = validate(junk) as any;
        const names = failures
            .map(({ reason }) => /is not an argument\. Use one of: (.*)\./.exec(reason)?.[1])
            .find(Boolean);
        if (names) return names.split(", ").flatMap((name) => [[...inside, name], ...argumentPaths([...inside, name])]);
    }
    return [];
}

const CONTACT = { firstName: "Ada", lastName: "King", email: "ada@example.com", country: "GBR" };

/** Something of each kind that an argument can be. Each argument takes the first that is valid. */
// prettier-ignore
const VALUES = [
    7, 0.3, "westeurope", true, "20m", "2027-11-15", OTHER_TEAM, OTHER_SKU, "free-headroom", "balanced", "china",
    "grace@example.com", "USA", "de-DE", "moderate", [OTHER_TEAM], [HAND_MADE], ["2"], ["20m"], { [TEAM]: 2 }, { 1: 1, 2: 3 },
    { subscriptions: [TEAM] }, { floor: 1, reason: "Less." }, { autoRaise: true, maxVcpus: 64 }, CONTACT, [pinned(5)],
    [{ from: "2027-11-01", until: "2027-12-01", desiredCount: 9 }], [{ sku: OTHER_SKU }], { a: { subscriptions: [TEAM] } },
    { a: { guaranteed: 1 } },
];

/** For each argument, two declarations that differ in it alone. One that is found is a start for the next. */
function changesOf(paths: Path[]): Map<Path, [object, object]> {
    const sizes = [
        pinned(3),
        { sku: SKU, desiredCount: 3, maxCount: 30 },
        { sku: SKU, desiredCount: 3, zoneStrategy: "weighted", zoneWeights: { 1: 1 } },
    ];
    const starts = sizes.map((size) => buffer([size]));
    const found = new Map<Path, [object, object]>();
    // An argument that takes none of the values is at least shown while it is unknown.
    for (const values of [VALUES, VALUES, [UNKNOWN]]) {
        for (const path of paths.filter((path) => !found.has(path))) {
            const pairs = starts
                .filter((start) => valueAt(start, path.slice(0, -1)))
                .flatMap((start) => values.map((value): [object, any] => [start, withValue(start, path, value)]));
            const pair = pairs.find(([before, after]) => {
                const result = validate(after);
                return "declaration" in result && !isDeepStrictEqual(result, validate(before));
            });
            if (pair) found.set(path, pair);
            if (pair && values === VALUES) starts.push(pair[1]);
        }
    }
    return found;
}

describe("a plan shows a change to", () => {
    const paths = argumentPaths();
    const changes = changesOf(paths);

    it("arguments at every depth", () => {
        const names = paths.map((path) => path.join("."));
        for (const name of ["paused", "quota.supportCase.email", "sizes.0.schedule.0.until", "sizes.0.scaleDown.floor"])
            assert.ok(names.includes(name), name);
    });

    for (const path of paths) {
        it(path.join("."), async () => {
            // The fields of an object that none of the values fits are shown with that object.
            const pair = changes.get(path);
            if (!pair)
                return assert.ok(
                    [...changes.keys()].some(
                        (at) => valueAt(changes.get(at)[1], at) === UNKNOWN && at.every((key, n) => key === path[n]),
                    ),
                );

            for (const [before, after] of valueAt(pair[1], path) === UNKNOWN ? [pair] : [pair, pair.toReversed()]) {
                const { review, stack, azure } = await reviewing();
                azure.outside.createGroup(HAND_MADE, { location: "eastus", zones: ["1"], tags: {}, consumers: [] });
                azure.managementGroups.set(OTHER_TEAM, { subscriptions: [] });
                await stack.up(before as never);
                const steady = await review(before);
                const changed = await review(after).catch((error) => {
                    // What cannot change is refused by name, which fails the preview.
                    assert.ok(error instanceof Refused && error.failures[0].property === path[0], error);
                });
                if (!changed) return;
                const said = (view: string) => view.split("\n").filter((line) => /^(storage: {3}|- )|→/.test(line));
                changed.views.forEach((view, index) => {
                    const known = said(steady.views[index]);
                    assert.ok(
                        said(view).some((line) => !known.includes(line)),
                        view,
                    );
                });
                const { action: _, ...json } = changed.buffer;
                assert.notDeepEqual({ ...steady.buffer, ...json }, steady.buffer);
            }
        });
    }
});

import assert from "node:assert/strict";
import { A, accepted, B, buffer, EVERYTHING, GROUP, sized, SKU } from "./given";

describe("a valid declaration", () => {
    it("keeps every argument", () => {
        assert.deepEqual(accepted(EVERYTHING), EVERYTHING);
    });

    it("gets the documented defaults", () => {
        assert.deepEqual(accepted(buffer()), {
            location: "eastus",
            resourceGroupName: "capacity",
            paused: false,
            allowDestroy: false,
            sizes: [
                {
                    sku: SKU,
                    desiredCount: 4,
                    bufferMode: "fixed-pool",
                    zoneStrategy: "balanced",
                    allowZoneRebalance: false,
                    familyQuotaWeight: 1,
                    timeBackoff: ["PT0S"],
                    maxBackoff: "PT24H",
                    minInterval: "PT5M",
                    maxInterval: "PT4H",
                    growthFactor: 1.5,
                    jitter: 0.1,
                },
            ],
        });
    });

    it("gives the buffer's timing to each size that has none of its own", () => {
        const sizes = [
            { sku: SKU, desiredCount: 0 },
            { sku: "Standard_D4s_v5", desiredCount: 1, jitter: 0, blockSizes: [1] },
        ];
        const timings = accepted(buffer({ sizes, jitter: 0.3, blockSizes: [4, 1] })).sizes.map((size) => [
            size.jitter,
            size.blockSizes,
        ]);
        assert.deepEqual(timings, [
            [0.3, [4, 1]],
            [0, [1]],
        ]);
    });

    for (const [name, ofSize, ofBuffer, intervals] of [
        ["looks at free headroom more often", { bufferMode: "free-headroom", maxCount: 9 }, {}, ["PT5M", "PT15M"]],
        ["looks at a size with minFree more often", { minFree: "2" }, {}, ["PT5M", "PT15M"]],
        ["raises the default maxInterval to a longer minInterval", {}, { minInterval: "6h" }, ["PT6H", "PT6H"]],
        ["lowers the default minInterval to a shorter maxInterval", {}, { maxInterval: "1m" }, ["PT1M", "PT1M"]],
        [
            "lets a size's minInterval move the buffer's maxInterval",
            { minInterval: "2h" },
            { maxInterval: "1h" },
            ["PT2H", "PT2H"],
        ],
        [
            "lets a size's maxInterval move the buffer's minInterval",
            { maxInterval: "1h" },
            { minInterval: "2h" },
            ["PT1H", "PT1H"],
        ],
    ]) {
        it(name, () => {
            const [size] = accepted(sized(ofSize, ofBuffer)).sizes;
            assert.deepEqual([size.minInterval, size.maxInterval], intervals);
        });
    }

    it("may have windows that touch", () => {
        const schedule = [
            { from: "2027-01-02", until: "2027-01-03", desiredCount: 1 },
            { from: "2027-01-01", until: "2027-01-02", desiredCount: 2 },
        ];
        assert.equal(accepted(sized({ schedule })).sizes[0].schedule.length, 2);
    });
});

describe("arguments as people type them", () => {
    const spellings = (read, table) => {
        for (const [key, stored, ...typed] of table) {
            it(`reads ${key} as ${JSON.stringify(stored).slice(0, 50)}`, () => {
                for (const value of typed) assert.deepEqual(read({ [key]: value })[key], stored, JSON.stringify(value));
            });
        }
    };

    spellings(
        (changes) => accepted(buffer(changes)),
        [
            ["location", "eastus2", "East US 2", " EASTUS2\n", "East\u00a0US\u00a02"],
            ["resourceGroupName", "Kapazität_(1)", " Kapazität_(1) "],
            ["subscriptionId", A, A.toUpperCase(), `/subscriptions/${A}`, ` /SUBSCRIPTIONS/${A.toUpperCase()}/ `],
            ["paused", true, "true", "True", " TRUE "],
            ["allowDestroy", false, "false", "False", null],
            ["cloud", "usgovernment", "US Government", "USGovernment"],
            ["tags", { centre: "4711", empty: "", live: "true" }, { " live ": true, centre: 4711, empty: "" }],
            ["adopt", [GROUP], [GROUP.toUpperCase(), ` ${GROUP}/`]],
            [
                "sharedWith",
                { subscriptions: [A, B], managementGroups: ["platform"], exclude: [] },
                {
                    subscriptions: [B, `/subscriptions/${A}`, A.toUpperCase()],
                    managementGroups: ["Platform", "/providers/Microsoft.Management/managementGroups/platform"],
                    exclude: null,
                },
            ],
        ],
    );

    spellings(
        (changes) => accepted(sized(changes)).sizes[0],
        [
            ["sku", SKU, ` ${SKU} `, "Standard L8as v3"],
            ["sku", "standard_l8as_v3", "standard_l8as_v3"],
            ["sku", "Standard_E8-4ds_v5", "Standard_E8-4ds_v5"],
            ["desiredCount", 48, "48", " 48 ", "48.0", "+48", "048"],
            ["desiredCount", 0, 0, "0"],
            ["bufferMode", "fixed-pool", "Fixed Pool", "fixed_pool", "fixedPool", null],
            ["zones", ["1", "3"], [3, 1], [" 1", "3", 1]],
            ["zones", ["eastus-az1"], ["EastUS-AZ1"]],
            ["blockSizes", [16, 4, 1], [1, "4", 16, 4]],
            ["jitter", 0.25, ".25", "0.25"],
            ["familyQuotaWeight", 1e-7, 1e-7, "0.0000001"],
            ["maxBackoff", "PT1H30M", "PT90M", "pt1h30m", "90m", "1.5h", " 90 minutes ", "5400s"],
            ["maxBackoff", "PT168H", "P7D", "P1W", "7d"],
            ["timeBackoff", ["PT0S", "PT0S", "PT1H"], ["0s", 0, "1h"], ["0m", " 0 ", "60m"]],
            ["timeBackoff", ["PT30M", "PT1S", "PT30M"], ["30m", "1s", "30 min"]],
        ],
    );

    spellings(
        (changes) => accepted(sized({ scaleDown: { floor: 0, reason: "Over", ...changes } })).sizes[0].scaleDown,
        [
            ["expires", "2027-11-20T00:00:00Z", "2027-11-20", " 2027-11-20 ", "2027-11-20T00:00:00.000Z"],
            [
                "expires",
                "2027-11-20T06:00:00Z",
                "2027-11-20T06:00",
                "2027-11-20t06:00z",
                "2027-11-20 06:00",
                "2027-11-20  06:00:00Z",
                "2027-11-20 06:00 UTC",
                "2027-11-20T07:00+01:00",
                "2027-11-20 07:00:00 +01:00",
            ],
        ],
    );

    it("takes a key that YAML left empty as not given", () => {
        const empty = sized(
            { zones: null, maxCount: null, scaleDown: null },
            { sharedWith: null, placedIn: null, tags: null, jitter: null },
        );
        assert.deepEqual(accepted(empty), accepted(buffer()));
    });

    it("keeps tags named like an object's own members as plain tags", () => {
        const tags = JSON.parse('{ "__proto__": "a", "constructor": "b" }');
        assert.deepEqual(Object.entries(accepted(buffer({ tags })).tags), Object.entries(tags));
    });
});

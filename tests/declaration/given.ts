import assert from "node:assert/strict";
import { validate } from "../../provider/declaration/declaration";

export const A = "aaaaaaaa-0000-4000-8000-00000000000a";
export const B = "bbbbbbbb-0000-4000-8000-00000000000b";
export const SKU = "Standard_L8as_v3";
export const GROUP = `/subscriptions/${A}/resourceGroups/old/providers/Microsoft.Compute/capacityReservationGroups/pool`;

export const guid = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** The smallest valid arguments, with changes to the buffer. */
export const buffer = (changes = {}) => ({
    location: "eastus",
    resourceGroupName: "capacity",
    sizes: [{ sku: SKU, desiredCount: 4 }],
    ...changes,
});

/** The same, with changes to its one size. */
export const sized = (changes, ofBuffer = {}) =>
    buffer({ sizes: [{ sku: SKU, desiredCount: 4, ...changes }], ...ofBuffer });

/** The declaration. Validating that once more must change nothing. */
export function accepted(args) {
    const result = validate(args);
    assert.ok("declaration" in result, JSON.stringify(result));
    assert.deepEqual(validate(result.declaration), result);
    return result.declaration;
}

export function refused(args) {
    const result = validate(args);
    assert.ok("failures" in result, "The arguments were accepted.");
    return result.failures;
}

export function assertFailures(args, expected) {
    const failures = refused(args);
    assert.deepEqual(failures.map(({ property }) => property).sort(), Object.keys(expected).sort());
    for (const { property, reason } of failures) assert.match(reason, expected[property]);
}

/** Every argument, as it is stored. */
export const EVERYTHING = {
    location: "eastus",
    resourceGroupName: "Capacity",
    subscriptionId: A,
    placedIn: { subscriptions: [A, B], managementGroups: ["platform"], exclude: [guid(1)] },
    teams: { search: { subscriptions: [B], managementGroups: ["search"], exclude: [A] } },
    adopt: [GROUP],
    paused: true,
    allowDestroy: true,
    cloud: "usgovernment",
    tags: { Team: "storage" },
    sizes: [
        {
            sku: SKU,
            desiredCount: 48,
            desiredCountBySubscription: { [B]: 0 },
            schedule: [{ from: "2027-11-20T00:00:00Z", until: "2027-12-01T00:00:00Z", desiredCount: 96 }],
            bufferMode: "free-headroom",
            maxCount: 200,
            shares: { search: { guaranteed: 20, max: 30 } },
            zoneStrategy: "weighted",
            zones: ["1", "2"],
            zoneWeights: { 1: 2, 2: 0.5 },
            allowZoneRebalance: true,
            familyQuotaWeight: 3,
            scaleDown: {
                floor: 10,
                reason: "The peak is over",
                after: "PT48H",
                maxPerHour: 4,
                expires: "2028-01-01T00:00:00Z",
            },
            hourlyPrice: 0.624,
            blockSizes: [16, 4, 1],
            timeBackoff: ["PT1M", "PT1H"],
            maxBackoff: "PT6H",
            minInterval: "PT30S",
            maxInterval: "PT1H",
            growthFactor: 2,
            jitter: 0,
        },
    ],
};

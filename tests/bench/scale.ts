import assert from "node:assert/strict";
import { join } from "node:path";
import { openState } from "../../provider/state/format";
import { HOUR } from "../../provider/runtime/clock";
import { buffer, OTHER_SKU, SKU, subscriptions } from "../buffer/world";
import { EngineStack } from "../engine/harness";
import { measure, typicalSeconds } from "./meter";
import { atMost, round } from "./verdict";

const SKUS = [SKU, OTHER_SKU, "Standard_F8s_v2"];
const ROWS_A_SUBSCRIPTION = 9;

type Pattern = "sharedWith" | "placedIn";

async function withStack<T>(work: (stack: EngineStack) => Promise<T>) {
    const stack = new EngineStack({ emulator: { throttle: true, operationMs: 150 } });
    try {
        await stack.open();
        return await work(stack);
    } finally {
        await stack.close();
    }
}

/** Two instances of each size in each zone for each subscription. */
function declare(stack: EngineStack, pattern: Pattern, count: number) {
    const sizes = SKUS.map((sku) => ({ sku, desiredCount: pattern === "placedIn" ? 6 : 6 * count }));
    return stack.declare({ fleet: buffer(sizes, { [pattern]: { subscriptions: subscriptions(count) } }) });
}

async function tick(stack: EngineStack, expected: string) {
    const { outcome, reason } = await stack.tick();
    assert.equal(outcome, expected, reason);
}

function dueTick(stack: EngineStack) {
    stack.elapse(5 * HOUR);
    return tick(stack, "checked");
}

/** A new buffer's first two due ticks also search for untracked groups. From then on, one tick a day does. */
async function searchingTicks(stack: EngineStack) {
    await dueTick(stack);
    stack.azure.calls.clear();
    return measure(() => dueTick(stack));
}

function lifeOf(pattern: Pattern, count: number) {
    return withStack(async (stack) => {
        const { calls } = stack.azure;
        await declare(stack, pattern, count);
        const up = await measure(() => stack.up());
        assert.equal(stack.azure.held(), 6 * SKUS.length * count);
        const throttled = () => calls.all().filter(({ status }) => status === 429).length;
        const throttledInUp = throttled();
        const reads = () => calls.all().filter(({ kind }) => /Group|Reservation/.test(kind)).length;
        const searching = { ...(await searchingTicks(stack)), throttled: throttled(), reads: reads() };
        calls.clear();
        const due = { ...(await measure(() => dueTick(stack))), throttled: throttled(), reads: reads() };
        calls.clear();
        const idle = await measure(() => tick(stack, "idle"));
        const [stored] = await stack.buffers();
        return {
            rows: openState(stored.outputs).rows.length,
            "first up, s": round(up.seconds),
            "due tick, s": round(due.seconds),
            "with a search, s": round(searching.seconds),
            "idle tick, s": round(idle.seconds),
            "memory, MB": Math.round(Math.max(up.megabytes, searching.megabytes, due.megabytes, idle.megabytes)),
            "state, KB": round(JSON.stringify(stored).length / 1000),
            "429s in up": throttledInUp,
            "429s in tick": searching.throttled + due.throttled,
            "reads a group": due.reads / stack.azure.groups().length,
            "search reads": searching.reads - due.reads,
            "calls when idle": calls.all().length,
        };
    });
}

/** Seconds for `refresh` and `up` of so many dynamic resources that do nothing. */
function doNothing(count: number) {
    return withStack(async (stack) => {
        const program = (resources: number) =>
            stack.program(`
                const provider = { create: async () => ({ id: "it", outs: {} }) };
                for (let n = 0; n < ${resources}; n++) new pulumi.dynamic.Resource(provider, "nothing-" + n, {});
            `);
        await program(1);
        await stack.up();
        // Creating them one by one rewrites the whole state each time and takes minutes, so the first is copied.
        const deployment = await stack.state();
        const first = deployment.resources.pop();
        for (let n = 0; n < count; n++) deployment.resources.push({ ...first, urn: first.urn.replace(/0$/, n) });
        await stack.project.write({ "copied.json": JSON.stringify({ version: 3, deployment }) });
        await stack.pulumi("stack", "import", "--file", join(stack.project.folder, "copied.json"));
        await program(count);
        return typicalSeconds(async () => {
            await stack.refresh("--expect-no-changes");
            await stack.up("--expect-no-changes");
        });
    });
}

function tickSeconds(count: number, run: (stack: EngineStack) => Promise<void>) {
    return withStack(async (stack) => {
        await declare(stack, "placedIn", count);
        await stack.up();
        await searchingTicks(stack);
        return typicalSeconds(() => run(stack));
    });
}

/** Through the real engine and the real SDKs, with the emulator's throttle buckets on. */
export async function scale(most: number) {
    const table = {};
    const verdicts = [];
    for (const pattern of ["sharedWith", "placedIn"] as const) {
        const small = (table[`${pattern} ${most / 10}`] = await lifeOf(pattern, most / 10));
        const large = (table[`${pattern} ${most}`] = await lifeOf(pattern, most));
        for (const figure of ["first up, s", "due tick, s", "with a search, s", "memory, MB", "state, KB"] as const)
            verdicts.push(atMost(`${pattern}: growth of ${figure.split(",")[0]}`, large[figure] / small[figure], 12));
        verdicts.push(
            atMost(`${pattern}: memory, MB`, large["memory, MB"], 1000),
            atMost(`${pattern}: 429s in a due tick`, large["429s in tick"], 0),
            atMost(`${pattern}: reads a group in a due tick`, large["reads a group"], 2),
            atMost(`${pattern}: a search's reads a subscription, with the hub`, large["search reads"] / (most + 1), 1),
            atMost(`${pattern}: calls in an idle tick`, large["calls when idle"], 0),
        );
        if (pattern === "placedIn")
            verdicts.push(atMost("placedIn: state, KB a row", large["state, KB"] / large.rows, 1));
    }
    console.log("\nThree sizes in three zones, by pattern and number of subscriptions.");
    console.table(table);

    const seconds = {
        due: await tickSeconds(Math.ceil(most / ROWS_A_SUBSCRIPTION), dueTick),
        many: await doNothing(most),
        idle: await tickSeconds(1, (stack) => tick(stack, "idle")),
        one: await doNothing(1),
    };
    console.table({
        [`Healthy due tick, ${most} rows`]: round(seconds.due),
        [`refresh and up, ${most} do-nothing resources`]: round(seconds.many),
        "Idle tick, 9 rows": round(seconds.idle),
        "refresh and up, 1 do-nothing resource": round(seconds.one),
    });
    return [
        ...verdicts,
        atMost(`Due tick of ${most} rows, over ${most} do-nothing resources`, seconds.due / seconds.many, 0.5),
        atMost("Idle tick, over one do-nothing resource", seconds.idle / seconds.one, 0.2),
    ];
}

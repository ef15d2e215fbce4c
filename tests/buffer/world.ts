import { DEFAULT_HUB, Emulator, type EmulatorOptions, SimulatedStack, VirtualClock } from "../../emulator";
import { MINUTE } from "../../provider/runtime/clock";

export const HUB = DEFAULT_HUB;
export const SKU = "Standard_L8as_v3";
export const OTHER_SKU = "Standard_D4s_v5";

/** The emulator's hardware for a size in one physical zone of eastus. */
export const pool = (zone = 1, sku = SKU) => ({ location: "eastus", sku, zone: `eastus-az${zone}` });

export const subscription = (n: number) => `00000000-0000-4000-8000-1${String(n).padStart(11, "0")}`;

export const subscriptions = (count: number, from = 0) =>
    Array.from({ length: count }, (_, n) => subscription(from + n));

export const buffer = (sizes: object[], more = {}) => ({
    location: "eastus",
    resourceGroupName: "capacity",
    sizes,
    ...more,
});

/** A size with a single row. */
export const pinned = (desiredCount: number, more = {}) => ({
    sku: SKU,
    desiredCount,
    zoneStrategy: "pinned",
    zones: ["1"],
    ...more,
});

/** One stack on the in-process emulator and a virtual clock. `printed` collects what the provider logs. */
export function world(options: EmulatorOptions = {}) {
    const clock = new VirtualClock();
    const azure = new Emulator({ clock, ...options });
    const printed: string[] = [];
    const stack = new SimulatedStack(azure, clock, { log: (line) => printed.push(line) });

    /** Ticks for this long, and gives the outcomes. */
    async function tickFor(ms: number, periodMs = 15 * MINUTE) {
        const outcomes = [];
        for (let at = clock.now() + periodMs, end = clock.now() + ms; at <= end; at += periodMs) {
            await clock.advance(Math.max(0, at - clock.now()));
            outcomes.push(await stack.tick({ periodMs }));
        }
        return outcomes;
    }
    return { clock, azure, stack, printed, tickFor };
}

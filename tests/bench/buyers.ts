import { DEFAULT_HUB, type Emulator, type EmulatorOptions, SimulatedStack, type VirtualClock } from "../../emulator";
import { groupId, reservationId } from "../../provider/azure/ids";
import { buffer, pinned, SKU } from "../buffer/world";

interface Setting {
    azure: Emulator;
    clock: VirtualClock;
    seed: number;
    wanted: number;
    periodMs: number;
}

export interface Buyer {
    /** Gives what it does at each tick. Tick 0 is the first deployment. */
    start(setting: Setting): (tick: number) => Promise<unknown>;
    /** @default "immediate", since the scripts know no repair */
    refusal?: EmulatorOptions["refusal"];
}

/** The product itself, with the arguments for this many instances. */
export function product(declare: (wanted: number) => Record<string, unknown>): Buyer {
    return {
        start({ azure, clock, seed, wanted, periodMs }) {
            const stack = new SimulatedStack(azure, clock, { seed });
            return (tick) => (tick === 0 ? stack.up(declare(wanted)) : stack.tick({ periodMs }));
        },
    };
}

export const oneRow = (timing = {}) => product((wanted) => buffer([pinned(wanted, timing)]));

/**
 * A tick tags its group before it buys, which takes this long on the emulator. The scripts ask at that same moment, so
 * that both meet the same market. Their cadence is unchanged.
 */
const FIRST_WRITE_MS = 200;

/** A script that sets one reservation's total, and is told whether Azure agreed. */
function script(step: (setting: Setting, ask: (total: number) => Promise<boolean>) => Promise<unknown>): Buyer {
    return {
        start(setting) {
            const group = groupId(DEFAULT_HUB, "capacity", "script");
            setting.azure.outside.createGroup(group, { location: "eastus", zones: ["1"] });
            const [port, call] = [setting.azure.port(), { signal: new AbortController().signal }];
            const ask = (capacity: number) =>
                port
                    .putReservation(
                        reservationId(group, "row"),
                        { location: "eastus", sku: SKU, zone: "1", capacity, tags: {} },
                        call,
                    )
                    .then(
                        () => true,
                        () => false,
                    );
            return () => setting.clock.advance(FIRST_WRITE_MS).then(() => step(setting, ask));
        },
    };
}

export const wholeQuantity = script(({ wanted }, ask) => ask(wanted));

export const halving = script(async ({ azure, wanted }, ask) => {
    for (let block = wanted - azure.held(); block > 0; block = Math.min(block, wanted - azure.held())) {
        if (!(await ask(azure.held() + block))) block = Math.floor(block / 2);
    }
});

import { Emulator, type EmulatorOptions, type Listening } from "../../emulator";
import { discover } from "../../operations/discover";
import { scopeFrom, type ScopeFlags } from "../../operations/discover/scope";
import { groupId } from "../../provider/azure/ids";

export const subscription = (serial: number) => `00000000-0000-4000-8000-${String(serial).padStart(12, "0")}`;
export const [HUB, SHOP, LAB] = [1, 2, 3].map(subscription);
export const [D4, E16] = ["Standard_D4s_v5", "Standard_E16s_v5"];
export const SHIFTED = { 1: "eastus-az3", 2: "eastus-az1", 3: "eastus-az2" };
export const READER = ["*/read"];

/** An emulator over HTTP, on a clock that a wait moves on at once. */
export class World {
    now = Date.UTC(2027, 0, 1);
    readonly clock = { now: () => this.now, sleep: async (ms: number) => void (this.now += ms) };
    readonly azure: Emulator;
    server?: Listening;

    constructor(options: EmulatorOptions = {}) {
        this.azure = new Emulator({ clock: this.clock, scrambleCase: true, ...options });
    }

    /** @param counts Of {@link E16}, by zone. */
    group(name: string, counts: Record<string, number>, { holder = HUB, ...group }: any = {}) {
        const id = groupId(holder, "capacity", name);
        const zones = Object.keys(counts).filter((zone) => zone !== "regional");
        this.azure.outside.createGroup(id, { location: "eastus", zones, ...group });
        for (const [zone, capacity] of Object.entries(counts)) {
            const body = { sku: E16, capacity, zone: zones.length > 0 ? zone : undefined };
            this.azure.outside.createReservation(`${id}/capacityReservations/r${zone}`, body);
        }
        return id;
    }

    run(count: number, request: object = {}) {
        return this.azure.vms.deploy({
            subscriptionId: HUB,
            location: "eastus",
            sku: E16,
            zone: "1",
            count,
            ...request,
        });
    }

    async env() {
        this.server ??= await this.azure.listen();
        return { CAPACITY_BUFFER_ENDPOINT: this.server.url };
    }

    async scan(flags: ScopeFlags = {}, onProgress?) {
        const found = await discover(scopeFrom(flags), { env: await this.env(), clock: this.clock, onProgress });
        return { ...found, ...found.discovery };
    }
}

/** Call it in a `describe`. Each world that the result makes is closed after its test. */
export function worlds() {
    const open: World[] = [];
    afterEach(() => Promise.all(open.splice(0).map((world) => world.server?.close())));
    return (options?: EmulatorOptions) => open[open.push(new World(options)) - 1];
}

/** Each pool as `zone: running = covered + uncovered + ineligible, reserved, idle`. */
export function lines({ pools }) {
    return pools.map(
        (p) =>
            `${p.physicalZone}: ${p.running} = ${p.covered} + ${p.uncovered} + ${p.ineligible}, ${p.reserved}, ${p.idle}`,
    );
}

export function finding({ findings }, kind: string) {
    return findings.flatMap((each) => (each.kind === kind ? each.message : [])).join("\n");
}

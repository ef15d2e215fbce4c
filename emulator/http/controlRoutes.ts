import { z } from "zod";
import { applyEntry, ENTRIES, SECTIONS } from "../scenario";
import { someSwitches } from "../switches";
import { bodyOf, type Exchange, route, type Route } from "./route";

const vmIds = z.strictObject({ ids: z.array(z.string()) });
const resize = z.strictObject({ id: z.string(), capacity: z.int().min(0) });

export function control(method: Route["method"], path: string, act: (exchange: Exchange) => unknown): Route {
    return { ...route(method, `/_emulator/${path}`, (exchange) => ({ body: act(exchange) ?? {} })), unversioned: true };
}

/** Control routes, which Azure does not have: they change and inspect the emulator, and bypass the gate. */
export const controlRoutes: Route[] = [
    ...SECTIONS.map((section) =>
        control("POST", section, (exchange) =>
            applyEntry(
                exchange.emulator,
                section,
                bodyOf<z.output<(typeof ENTRIES)[typeof section]>>(exchange, ENTRIES[section]),
            ),
        ),
    ),
    ...(["deallocate", "start", "delete"] as const).map((action) =>
        control("POST", `vms/${action}`, (exchange) => exchange.emulator.vms[action](bodyOf(exchange, vmIds).ids)),
    ),
    control("POST", "resize", (exchange) => {
        const { id, capacity } = bodyOf(exchange, resize);
        exchange.emulator.outside.resize(id, capacity);
        return exchange.emulator.reservation(id);
    }),
    control("POST", "switches", (exchange) => {
        exchange.emulator.configure(bodyOf(exchange, someSwitches));
        return exchange.emulator.switches;
    }),
    control("DELETE", "faults", ({ emulator }) => emulator.faults.clear()),
    control("GET", "state", ({ emulator }) => ({ groups: emulator.groups(), reservations: emulator.reservations() })),
    control("GET", "calls", ({ emulator }) => emulator.calls.all()),
];

import { z } from "zod";
import { withoutUndefined } from "../../json";
import { CLOUDS, endpointOverride } from "../endpoint";
import { sameName } from "../ids";
import type { InspectionPort, Machines } from "../inspection";
import { credentialFor, type Target } from "./credential";
import { listOf } from "./replies";
import { resourceManagerAt } from "./resourceManager";
import { pathOf } from "./service";

const COMPUTE_VERSION = "2023-09-01";

/** Signs in as the provider does, at the first call. */
export function connectInspection(target: Target, env: NodeJS.ProcessEnv): InspectionPort {
    const origin = endpointOverride(env)?.url ?? CLOUDS[target.cloud].resourceManager;
    const arm = resourceManagerAt(origin, target.cloud, credentialFor(target, env));
    const compute = (subscriptionId: string, path: string, query?: Record<string, string>): string =>
        pathOf(`/subscriptions/${subscriptionId}/providers/Microsoft.Compute/${path}`, COMPUTE_VERSION, query);
    return {
        listPermissions: (scope, call) =>
            arm.list(pathOf(`${scope}/providers/Microsoft.Authorization/permissions`, "2022-04-01"), PERMISSION, call),

        async getRegistration(subscriptionId, namespace, call) {
            const url = pathOf(`/subscriptions/${subscriptionId}/providers/${namespace}`, "2021-04-01");
            return (await arm.get(url, z.object({ registrationState: z.string() }), call)).registrationState;
        },

        async listVms(subscriptionId, location, call) {
            const vms = await arm.list(compute(subscriptionId, `locations/${location}/virtualMachines`), VM, call);
            return vms.map(({ id, zones, properties: { hardwareProfile, ...profile } }) => ({
                ...{ id, zones, sku: hardwareProfile?.vmSize ?? "", count: 1 },
                ...placed(profile),
            }));
        },

        async listAllocatedVms(subscriptionId, call) {
            // No list gives both a VM's size and its power state.
            const vms = await arm.list(compute(subscriptionId, "virtualMachines", { statusOnly: "true" }), POWER, call);
            return vms
                .filter(({ properties }) => properties.instanceView?.statuses.some(({ code }) => ALLOCATED.test(code)))
                .map(({ id }) => id);
        },

        async listScaleSets(subscriptionId, location, call) {
            const url = compute(subscriptionId, `locations/${location}/virtualMachineScaleSets`);
            return (await arm.list(url, SCALE_SET, call))
                .filter(({ properties }) => !sameName(properties.orchestrationMode ?? "", "Flexible"))
                .map(({ id, zones, sku, properties }) => ({
                    ...{ id, zones, sku: sku?.name ?? "", count: sku?.capacity ?? 0 },
                    ...placed({ ...properties, ...properties.virtualMachineProfile }),
                }));
        },
    };
}

/** A VM that is stopped and not deallocated is still billed. */
const ALLOCATED = /^PowerState\/(starting|running|stopping|stopped)$/i;

const NAMES = listOf(z.string());

const PERMISSION = z.object({ actions: NAMES, notActions: NAMES });

const PROFILE = z.object({
    priority: z.string().nullish(),
    capacityReservation: z
        .object({ capacityReservationGroup: z.object({ id: z.string().nullish() }).nullish() })
        .nullish(),
});

/** A VM has these beside its profile, and a scale set outside it. */
const HOSTING = z.object({
    availabilitySet: z.object({}).nullish(),
    proximityPlacementGroup: z.object({}).nullish(),
    host: z.object({}).nullish(),
    hostGroup: z.object({}).nullish(),
    additionalCapabilities: z.object({ ultraSSDEnabled: z.boolean().nullish() }).nullish(),
});

const VM = z.object({
    id: z.string(),
    zones: NAMES,
    properties: PROFILE.extend(HOSTING.shape).extend({
        hardwareProfile: z.object({ vmSize: z.string().nullish() }).nullish(),
    }),
});

const POWER = z.object({
    id: z.string(),
    properties: z.object({ instanceView: z.object({ statuses: listOf(z.object({ code: z.string() })) }).nullish() }),
});

const SCALE_SET = z.object({
    id: z.string(),
    zones: NAMES,
    sku: z.object({ name: z.string().nullish(), capacity: z.number().nullish() }).nullish(),
    properties: HOSTING.extend({ orchestrationMode: z.string().nullish(), virtualMachineProfile: PROFILE.nullish() }),
});

function placed(has: z.infer<typeof PROFILE> & z.infer<typeof HOSTING>): Pick<Machines, "ineligible" | "groupId"> {
    const settings = [
        ["spot", /^(spot|low)$/i.test(has.priority ?? "")],
        ["availabilitySet", has.availabilitySet],
        ["proximityPlacementGroup", has.proximityPlacementGroup],
        ["dedicatedHost", has.host ?? has.hostGroup],
        ["ultraDisk", has.additionalCapabilities?.ultraSSDEnabled],
    ] as const;
    const groupId = has.capacityReservation?.capacityReservationGroup?.id || undefined;
    return withoutUndefined({ ineligible: settings.find(([, isSet]) => isSet)?.[0], groupId });
}

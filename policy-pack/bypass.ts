import type { StackValidationPolicy } from "@pulumi/policy/policy";
import { z } from "zod";
import { isBuffer, stackPolicy } from "./define";

/** Reservations and their groups, in azure-native at any API version and in the classic provider. */
const RAW = /^azure(-native)?:compute(\/\w+)?:CapacityReservation(Group)?$/;

const noRawReservations = stackPolicy(
    {
        name: "no-raw-reservations",
        description: "A stack that has a buffer holds all its reservations through buffers.",
        // A policy cannot tell a new resource from an old one, so a mandatory one would also stop a person's top-up.
        enforcementLevel: "advisory",
        config: { except: z.array(z.string()).default([]).describe("Names of resources that may stay.") },
    },
    function* (resources, { except }) {
        if (!resources.some(isBuffer)) return;
        for (const { name } of resources.filter(({ type, name }) => RAW.test(type) && !except.includes(name))) {
            yield (
                `"${name}" reserves capacity outside any buffer, where no budget counts it and no approval guards it. ` +
                "Set retainOnDelete, remove it from the program, and add its group's id to a buffer's adopt."
            );
        }
    },
);

export const bypassPolicies: StackValidationPolicy[] = [noRawReservations];

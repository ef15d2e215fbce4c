import type { VirtualMachineScaleSetArgs } from "@pulumi/azure-native/compute";
import * as pulumi from "@pulumi/pulumi";
import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { ProgramError } from "../../provider/resource/programError";
import { amend } from "../arguments/defaults";
import type { Rules, Known, Findings } from "../arguments/review";
import { type Machine, withProfile } from "../arguments/scaleSet";
import { withDrainer, type DrainerOptions } from "./drainer/cloudInit";
import { HIDDEN } from "../../provider/declaration/secrets";

export interface DrainerArgs {
    /**
     * The drainer's settings, or `false` for none. It is added to the cloud-init in `osProfile.customData`.
     * @default installed with no hooks, so that it only logs events
     * @example { hooks: ["/opt/worker/checkpoint"] }
     */
    drainer?: false | { [K in keyof DrainerOptions]: DeepInput<DrainerOptions[K]> };
}

type DeepInput<T> = pulumi.Input<T> | (T extends readonly (infer Entry)[] ? pulumi.Input<Entry>[] : never);

/**
 * `customData` is secret if the user's own was, or any setting of the drainer.
 * @param at The path to the machine's fields, with its final dot.
 */
export function installDrainer<T extends Machine>(
    name: string,
    at: string,
    machine: T,
    drainer: DrainerArgs["drainer"],
): T {
    if (drainer === false) return machine;
    const install = (own: string | undefined, options: DrainerOptions, isSecret: boolean): string => {
        try {
            return Buffer.from(withDrainer(own ? decode(own) : undefined, options)).toString("base64");
        } catch (error) {
            const { message } = error as Error;
            const shown = isSecret ? message.replace(/(?<=Unrecognized keys?: ).*/g, `${HIDDEN}.`) : message;
            throw new ProgramError(`${name}: the drainer cannot be added to ${at}osProfile.customData. ${shown}`);
        }
    };
    const osProfile = amend(machine.osProfile, (os) => {
        if (!os) return undefined;
        const parts = pulumi.output({ own: os.customData, options: drainer ?? {} });
        return {
            ...os,
            customData: parts.apply(async ({ own, options }) =>
                install(own, options, await pulumi.isSecret(pulumi.output(drainer))),
            ),
        };
    });
    return { ...machine, osProfile };
}

function decode(customData: string): string {
    const base64 = customData.replace(/\s/g, "");
    if (!z.base64().safeParse(base64).success) {
        throw new Error('Azure takes it as base64: give Buffer.from(text).toString("base64").');
    }
    const bytes = Buffer.from(base64, "base64");
    if (!isUtf8(bytes)) throw new Error("It is not text. Give it uncompressed, or set drainer to false.");
    return bytes.toString();
}

/** Without cloud-init the drainer would silently never run. */
export function checkDrainer(
    at: string,
    machine: Known<Machine> | undefined,
    drainer: DrainerArgs["drainer"],
    { refuse, warn }: Findings,
): void {
    if (drainer === false || !machine) return;
    const { osProfile, storageProfile } = machine;
    refuse(
        osProfile === undefined,
        `${at}osProfile is required to install the drainer. For a specialized image or an attached OS disk, set drainer to false.`,
    );
    refuse(
        osProfile?.windowsConfiguration ??
            /^(Microsoft)?Windows/im.test(
                `${storageProfile?.osDisk?.osType}\n${storageProfile?.imageReference?.publisher}`,
            ),
        "drainer needs Linux with cloud-init. For Windows, set it to false.",
    );
    const { offer, sku } = storageProfile?.imageReference ?? {};
    warn(
        offer && sku && !IMAGES_WITH_NODE.some((image) => image.test(`${offer} ${sku}`)),
        `${at}storageProfile.imageReference names an image that is not known to offer Node 18.3 or later, and the ` +
            "drainer will not run without it. Use one that does, such as Ubuntu 24.04 or Debian 12, or set drainer to false.",
    );
}

/** Marketplace images, by offer and SKU, on which the install script finds a Node that is new enough. */
const IMAGES_WITH_NODE = [
    /ubuntu.*(noble|(?<!\d)(2[4-9]|[3-9]\d)[_.-]?(04|10)(?!\d))/i,
    /^debian-(1[2-9]|[2-9]\d)/i,
    /^azure-?linux-[3-9]/i,
    /^(rhel|almalinux|rockylinux|oracle-linux)\S* (ol)?1\d/i,
];

export function withScaleSetDrainer(
    name: string,
    set: VirtualMachineScaleSetArgs,
    drainer: DrainerArgs["drainer"],
): VirtualMachineScaleSetArgs {
    return withProfile(set, (profile) => installDrainer(name, "virtualMachineProfile.", profile, drainer));
}

export function drainerRules(drainer: DrainerArgs["drainer"]): Rules<VirtualMachineScaleSetArgs> {
    return (set, findings) => checkDrainer("virtualMachineProfile.", set.virtualMachineProfile, drainer, findings);
}

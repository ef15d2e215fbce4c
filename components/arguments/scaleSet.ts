import type { VirtualMachineArgs, VirtualMachineScaleSetArgs } from "@pulumi/azure-native/compute";
import type * as pulumi from "@pulumi/pulumi";
import { amend, amendEach, withDefaults, type Resolved } from "./defaults";
import { is, isOtherThan, type Rules } from "./review";

export type VmProfile = NonNullable<Resolved<VirtualMachineScaleSetArgs["virtualMachineProfile"]>>;

/** A VM and a scale set's profile have most of their fields under the same names. */
export type Machine = VirtualMachineArgs | VmProfile;

/** The only version that Azure knows for NICs that it creates along with a VM. */
export const NETWORK_API_VERSION = "2020-11-01";

export function withProfile<Args extends VirtualMachineScaleSetArgs>(
    args: Args,
    change: (profile: VmProfile) => pulumi.Input<VmProfile>,
): Args {
    return { ...args, virtualMachineProfile: amend(args.virtualMachineProfile, (profile) => change(profile ?? {})) };
}

/** Flexible orchestration with what Azure then requires, and disks and NICs that go when their VM goes. */
export function withFlexibleDefaults(args: VirtualMachineScaleSetArgs): VirtualMachineScaleSetArgs {
    const set = withDefaults(args, { orchestrationMode: "Flexible", singlePlacementGroup: false });
    // A Uniform set has no deleteOption, and always deletes.
    const ifFlexible = <T>(value: T): pulumi.Input<T | undefined> =>
        amend(set.orchestrationMode, (mode) => (is(mode, "Flexible") ? value : undefined));
    const deleteOption = ifFlexible("Delete");
    // A Uniform set must have an upgrade policy.
    const upgradePolicy = amend(set.orchestrationMode, (mode) =>
        is(mode, "Uniform") ? { mode: "Manual" as const } : undefined,
    );
    return withProfile(withDefaults(set, { platformFaultDomainCount: ifFlexible(1), upgradePolicy }), (profile) => ({
        ...profile,
        storageProfile: amend(profile.storageProfile, (storage) => ({
            ...storage,
            osDisk: amend(storage?.osDisk, (disk) => withDefaults(disk, { createOption: "FromImage", deleteOption })),
            dataDisks: amendEach(storage?.dataDisks, (disk) => withDefaults(disk, { deleteOption })),
        })),
        networkProfile: amend(profile.networkProfile, (network) => ({
            ...withDefaults(network, { networkApiVersion: ifFlexible(NETWORK_API_VERSION) }),
            networkInterfaceConfigurations: amendEach(network?.networkInterfaceConfigurations, (nic) =>
                withDefaults(nic, { deleteOption }),
            ),
        })),
    }));
}

export const orchestrationRules: Rules<VirtualMachineScaleSetArgs> = (set, { refuse }) => {
    refuse(
        isOtherThan(set.orchestrationMode, "Flexible", "Uniform"),
        'orchestrationMode must be "Flexible" or "Uniform".',
    );
    if (!is(set.orchestrationMode, "Flexible")) return;
    const uniform = 'or set orchestrationMode to "Uniform".';
    refuse(set.overprovision, `overprovision is not offered in a Flexible scale set. Remove it, ${uniform}`);
    refuse(
        /SystemAssigned/i.test(set.identity?.type ?? ""),
        `identity.type cannot be system-assigned in a Flexible scale set. Use a user-assigned identity, ${uniform}`,
    );
    refuse(
        set.virtualMachineProfile?.networkProfile?.healthProbe,
        "virtualMachineProfile.networkProfile.healthProbe is not offered in a Flexible scale set. " +
            `Use the Application Health extension, ${uniform}`,
    );
};

import type { Call } from "./port";

/**
 * What `discover` asks of Resource Graph, on the same terms as the provider's port. Its answers lag, and leave out
 * what the caller cannot read, so they never decide a write.
 */
export interface ResourceGraphPort {
    /** One request. Rows are in the order of their ids. */
    query<Kind extends keyof GraphRows>(
        kind: Kind,
        scope: GraphScope,
        skipToken: string | undefined,
        call: Call,
    ): Promise<GraphPage<GraphRows[Kind]>>;
}

export interface GraphScope {
    /** From 1 to 1,000. */
    subscriptions: string[];
    /** Empty for all regions. */
    locations: string[];
}

export interface GraphPage<Row> {
    rows: Row[];
    /** Rows on all pages. */
    total: number;
    /** Leads to the next page. */
    skipToken?: string;
    /** Rows were left out, and no page holds them. */
    truncated: boolean;
}

export interface GraphRows {
    subscriptions: { id: string; name: string };
    groups: { id: string };
    /** The members of Flexible scale sets are among them. */
    vms: GraphVm;
    uniformMembers: GraphVm;
    scaleSets: GraphScaleSet;
    clusters: GraphCluster;
}

/** The settings that decide whether something can run on a reservation, and the group that it names. */
export interface PlacementSettings {
    groupId?: string;
    spot?: boolean;
    availabilitySet?: boolean;
    proximityPlacementGroup?: boolean;
    dedicatedHost?: boolean;
    ultraDisk?: boolean;
}

interface GraphMachines extends PlacementSettings {
    id: string;
    location: string;
    /** In the numbers of its own subscription. */
    zones: string[];
    /** As its owner typed it. */
    sku?: string;
    /** The tag with which AKS names a node pool. */
    nodePool?: string;
}

export interface GraphVm extends GraphMachines {
    /** Such as `PowerState/running`. */
    powerState?: string;
    scaleSetId?: string;
}

export interface GraphScaleSet extends GraphMachines {
    flexible: boolean;
    /** Deallocated instances included. */
    capacity: number;
    singlePlacementGroup: boolean;
    instanceMix: boolean;
    faultDomains: number;
}

export interface GraphCluster {
    id: string;
    /** Where its nodes are, in the cluster's subscription. */
    nodeResourceGroup: string;
    systemAssignedIdentity: boolean;
    pools: ({ name: string } & PlacementSettings)[];
}

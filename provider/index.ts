export { CapacityBuffer } from "./resource/capacityBuffer";
export { compareSpotCost } from "./functions/compareSpotCost";
export type {
    CapacityBufferArgs,
    Duration,
    FallbackArgs,
    QuotaArgs,
    ScaleDownArgs,
    ScheduleWindowArgs,
    ShareArgs,
    SizeArgs,
    SubscriptionSetArgs,
    SupportCaseArgs,
    TimingArgs,
} from "./declaration/args";
export { getPlacement, type GetPlacementArgs } from "./functions/getPlacement";
export type { SpotComparison } from "./functions/spotComparison";
export type { SpotCostArgs } from "./functions/spotCost";
export type { FallbackPlacement, Placement, Placements } from "./planning/placements";
export type { BufferQuota } from "./state/quotaRecord";
export type { BufferRow, RowStatus } from "./state/state";

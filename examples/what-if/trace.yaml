# Replays a record of how many instances were free. The one here is made up.
buffer:
  location: eastus
  resourceGroupName: capacity
  sizes:
    - { sku: Standard_NC24ads_A100_v4, desiredCount: 16, zoneStrategy: pinned, zones: ["1"], hourlyPrice: 3.67 }
market: { trace: free-gpus.csv }

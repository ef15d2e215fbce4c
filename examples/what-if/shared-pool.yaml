# Three teams share a pool through a month with a peak. What does it cost, and who uses it?
#   npx capacity-buffer simulate shared-pool.yaml --report capacity-report.html
buffer:
  location: eastus
  resourceGroupName: capacity
  tags:
    cost-center: platform
  sharedWith:
    subscriptions:
      - aaaaaaaa-0000-4000-8000-000000000001
      - bbbbbbbb-0000-4000-8000-000000000002
      - cccccccc-0000-4000-8000-000000000003
      - dddddddd-0000-4000-8000-000000000004
  teams:
    payments: { subscriptions: [aaaaaaaa-0000-4000-8000-000000000001, bbbbbbbb-0000-4000-8000-000000000002] }
    search: { subscriptions: [cccccccc-0000-4000-8000-000000000003] }
    analytics: { subscriptions: [dddddddd-0000-4000-8000-000000000004] }
  maxInterval: 1h
  sizes:
    - sku: Standard_L8as_v3
      desiredCount: 60
      shares: { payments: { guaranteed: 30 }, search: { guaranteed: 15 }, analytics: { guaranteed: 10, max: 20 } }
      schedule:
        - { from: 2027-01-10, until: 2027-01-22, desiredCount: 96 }
      scaleDown: { floor: 60, reason: The peak is over }
      hourlyPrice: 0.624
    - sku: Standard_NC4as_T4_v3
      bufferMode: free-headroom
      desiredCount: 6
      maxCount: 45
      scaleDown: { floor: 6, reason: Follow use, after: 1d }
      hourlyPrice: 0.526
market: bursts
markets:
  - zone: eastus-az3
    market: { meanGap: 8h, meanLot: 1, meanWait: 3h }
demand:
  - { after: 2d, sku: Standard_L8as_v3, running: 31 }
  - { after: 6d, sku: Standard_L8as_v3, running: 46 }
  - { after: 13d, sku: Standard_L8as_v3, running: 74 }
  - { after: 16d, sku: Standard_L8as_v3, running: 88 }
  - { after: 20d, sku: Standard_L8as_v3, running: 50 }
  - { after: 25d, sku: Standard_L8as_v3, running: 43 }
  - { after: 1d, sku: Standard_NC4as_T4_v3, running: 7 }
  - { after: 7d, sku: Standard_NC4as_T4_v3, running: 18 }
  - { after: 12d, sku: Standard_NC4as_T4_v3, running: 29 }
  - { after: 19d, sku: Standard_NC4as_T4_v3, running: 14 }
scenario:
  quota:
    - { subscriptionId: 00000000-0000-4000-8000-000000000001, location: eastus, name: cores, vcpus: 2000 }
    - { subscriptionId: 00000000-0000-4000-8000-000000000001, location: eastus, name: Standard_L8as_v3, vcpus: 800 }
    - { subscriptionId: 00000000-0000-4000-8000-000000000001, location: eastus, name: Standard_NC4as_T4_v3, vcpus: 128 }
duration: 28d
tick: 30m

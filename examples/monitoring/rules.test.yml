# promtool test rules rules.test.yml
rule_files:
  - rules.yml

evaluation_interval: 1m

tests:
  - name: ticks stop after 10 minutes
    interval: 1m
    input_series:
      - series: capacity_buffer_last_tick_timestamp_seconds{project="capacity",stack="prod"}
        values: 0+60x10 stale
    promql_expr_test:
      - eval_time: 65m
        expr: count(ALERTS{alertname="CapacityBufferTickStale", alertstate="firing"})
        exp_samples: []
      - eval_time: 75m
        expr: count(ALERTS{alertname="CapacityBufferTickStale", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a shortfall lasts 7 hours
    interval: 1m
    input_series:
      - series: capacity_buffer_short_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",zone="eastus-az1"}
        values: 3+0x420 0+0x20
    promql_expr_test:
      - eval_time: 350m
        expr: count(ALERTS{alertname="CapacityBufferShort", alertstate="firing"})
        exp_samples: []
      - eval_time: 370m
        expr: count(ALERTS{alertname="CapacityBufferShort", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 430m
        expr: count(ALERTS{alertname="CapacityBufferShort", alertstate="firing"})
        exp_samples: []

  - name: nothing is free, and then the use cannot be read
    interval: 1m
    input_series:
      - series: capacity_buffer_target_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",zone="eastus-az1"}
        values: 15+0x120
      - series: capacity_buffer_free_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",zone="eastus-az1"}
        values: 0+0x20 stale _x60 2+0x30
    promql_expr_test:
      - eval_time: 10m
        expr: count(ALERTS{alertname="CapacityBufferNothingFree", alertstate="firing"})
        exp_samples: []
      - eval_time: 18m
        expr: count(ALERTS{alertname="CapacityBufferNothingFree", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 60m
        expr: count(ALERTS{alertname="CapacityBufferNothingFree", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 100m
        expr: count(ALERTS{alertname="CapacityBufferNothingFree", alertstate="firing"})
        exp_samples: []

  - name: VMs have no guarantee, and then the use cannot be read
    interval: 1m
    input_series:
      - series: capacity_buffer_target_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",zone="eastus-az1"}
        values: 15+0x120
      - series: capacity_buffer_overallocated_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",zone="eastus-az1"}
        values: 3+0x20 stale _x60 0+0x30
    promql_expr_test:
      - eval_time: 10m
        expr: count(ALERTS{alertname="CapacityBufferOverallocated", alertstate="firing"})
        exp_samples: []
      - eval_time: 18m
        expr: count(ALERTS{alertname="CapacityBufferOverallocated", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 60m
        expr: count(ALERTS{alertname="CapacityBufferOverallocated", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 100m
        expr: count(ALERTS{alertname="CapacityBufferOverallocated", alertstate="firing"})
        exp_samples: []

  - name: unused instances cost more than the budget for a day
    interval: 1m
    input_series:
      - series: capacity_buffer_target_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",zone="eastus-az1"}
        values: 45+0x1500
      - series: capacity_buffer_idle_monthly_cost_dollars{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3"}
        values: 16425+0x1500
    promql_expr_test:
      - eval_time: 23h
        expr: count(ALERTS{alertname="CapacityBufferIdleCost", alertstate="firing"})
        exp_samples: []
      - eval_time: 25h
        expr: count(ALERTS{alertname="CapacityBufferIdleCost", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a guarantee is at risk, and then the use cannot be read
    interval: 1m
    input_series:
      - series: capacity_buffer_team_guaranteed_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",team="search"}
        values: 20+0x120
      - series: capacity_buffer_team_lacking_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",team="search"}
        values: 3+0x20 stale _x60 0+0x30
    promql_expr_test:
      - eval_time: 10m
        expr: count(ALERTS{alertname="CapacityBufferGuaranteeAtRisk", alertstate="firing"})
        exp_samples: []
      - eval_time: 60m
        expr: count(ALERTS{alertname="CapacityBufferGuaranteeAtRisk", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 100m
        expr: count(ALERTS{alertname="CapacityBufferGuaranteeAtRisk", alertstate="firing"})
        exp_samples: []

  - name: a team passes its max, and then the use cannot be read
    interval: 1m
    input_series:
      - series: capacity_buffer_team_max_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",team="search"}
        values: 20+0x120
      - series: capacity_buffer_team_used_instances{project="capacity",stack="prod",buffer="storage",location="eastus",sku="Standard_L8as_v3",team="search"}
        values: 23+0x20 stale _x60 20+0x30
    promql_expr_test:
      - eval_time: 10m
        expr: count(ALERTS{alertname="CapacityBufferTeamOverMax", alertstate="firing"})
        exp_samples: []
      - eval_time: 60m
        expr: count(ALERTS{alertname="CapacityBufferTeamOverMax", alertstate="firing"})
        exp_samples: [{ labels: "{}", value: 1 }]
      - eval_time: 100m
        expr: count(ALERTS{alertname="CapacityBufferTeamOverMax", alertstate="firing"})
        exp_samples: []

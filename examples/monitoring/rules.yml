# A figure that cannot be read is left out of the metrics. So that this resolves no alert, the rules on use take the
# last known value for as long as the zone or size has a target.
groups:
  - name: capacity-buffer
    rules:
      # The range keeps it firing after the process that served the metrics has gone.
      - alert: CapacityBufferTickStale
        expr: time() - max by (project, stack) (max_over_time(capacity_buffer_last_tick_timestamp_seconds[1d])) > 3600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.project }}/{{ $labels.stack }}: no tick has delivered metrics for {{ $value | humanizeDuration }}."
          next: "Check the scheduler and the tick's output."

      - alert: CapacityBufferMetricsAbsent
        expr: absent(capacity_buffer_last_tick_timestamp_seconds)
        for: 1h
        labels:
          severity: critical
        annotations:
          summary: "No autopilot delivers metrics."
          next: "Check the scrape target and the tick's output."

      - alert: CapacityBufferTickFailing
        expr: min by (project, stack) (capacity_buffer_last_tick_success) == 0
        for: 45m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.project }}/{{ $labels.stack }}: ticks are failing."
          next: "capacity-buffer log --stack {{ $labels.stack }} --kind tick --outcome failed"

      - alert: CapacityBufferUnread
        expr: sum by (project, stack, buffer, location, sku) (capacity_buffer_unknown_rows) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.buffer }}: the use of {{ $value }} reservations of {{ $labels.sku }} in {{ $labels.location }} is unknown."
          next: "capacity-buffer doctor --deployed --stack {{ $labels.stack }}"

      - alert: CapacityBufferShort
        expr: sum by (project, stack, buffer, location, sku) (capacity_buffer_short_instances) > 0
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.buffer }}: {{ $labels.sku }} in {{ $labels.location }} is {{ $value }} short."
          next: "capacity-buffer status --stack {{ $labels.stack }}"

      - alert: CapacityBufferNothingFree
        expr: |
          max by (project, stack, buffer, location, sku, zone) (
            last_over_time(capacity_buffer_free_instances[1d]) and capacity_buffer_target_instances > 0
          ) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.buffer }}: no {{ $labels.sku }} is free in {{ $labels.zone }}."
          next: "capacity-buffer status --stack {{ $labels.stack }} --all"

      - alert: CapacityBufferOverallocated
        expr: |
          max by (project, stack, buffer, location, sku, zone) (
            last_over_time(capacity_buffer_overallocated_instances[1d]) and capacity_buffer_target_instances
          ) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.buffer }}: {{ $value }} VMs of {{ $labels.sku }} in {{ $labels.zone }} have no capacity guarantee."
          next: "capacity-buffer status --stack {{ $labels.stack }}"

      - alert: CapacityBufferGuaranteeAtRisk
        expr: |
          max by (project, stack, buffer, location, sku, team) (
            last_over_time(capacity_buffer_team_lacking_instances[1d]) and capacity_buffer_team_guaranteed_instances
          ) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.buffer }}: {{ $value }} too few {{ $labels.sku }} are free for the guarantee of {{ $labels.team }}."
          next: "capacity-buffer status --stack {{ $labels.stack }} --by-team"

      - alert: CapacityBufferTeamOverMax
        expr: |
          max by (project, stack, buffer, location, sku, team) (
            last_over_time(capacity_buffer_team_used_instances[1d]) - capacity_buffer_team_max_instances
          ) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.buffer }}: {{ $labels.team }} runs {{ $value }} more {{ $labels.sku }} than its max."
          next: "capacity-buffer status --stack {{ $labels.stack }} --by-team"

      # 10000 is a budget in US dollars a month. Put yours in its place.
      - alert: CapacityBufferIdleCost
        expr: |
          sum by (project, stack, buffer) (
            last_over_time(capacity_buffer_idle_monthly_cost_dollars[1d])
            and ignoring (zone) capacity_buffer_target_instances
          ) > 10000
        for: 1d
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.buffer }}: unused instances cost {{ $value | printf "%.0f" }} dollars a month.'
          next: "capacity-buffer report --stack {{ $labels.stack }}"

# Prometheus alerting rules. No rule names a job or an instance, so they fit any scrape configuration.
groups:
  - name: cks-autoscaler
    rules:
      - alert: CKSAutoscalerDown
        expr: absent(cks_autoscaler_build_info)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The provider is not running, or is not scraped.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-provider-is-down

      - alert: CKSAutoscalerNotCalled
        expr: cks_autoscaler_refresh_age_seconds > 300
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: cluster-autoscaler has not called the provider for {{ $value | humanizeDuration }}.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-autoscaler-is-not-calling

      # The provider judges the listing's age itself, by its --sync-interval.
      - alert: CKSAutoscalerCloudStackUnreachable
        expr: cks_autoscaler_serving == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The provider has no fresh view of the cluster, so nothing scales.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#cloudstack-cannot-be-reached

      - alert: CKSAutoscalerJournalUnusable
        expr: cks_autoscaler_gate_shut{gate="journal"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The journal cannot be read or written, so nothing scales.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-journal-is-unusable

      # An Alert that can heal does so within a few of CKS's scans.
      - alert: CKSAutoscalerClusterInAlert
        expr: cks_autoscaler_cluster_state{state="Alert"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The CKS cluster is in Alert, where it refuses to scale.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-cluster-is-in-alert

      - alert: CKSAutoscalerClusterStuck
        expr: cks_autoscaler_gate_shut{gate="stuck"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A job, or the cluster's Scaling state, has outlived CKS's timeout.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-cluster-is-stuck-in-scaling

      # Leaves out the gates that an operator shuts, and those whose cause has an alert of its own.
      - alert: CKSAutoscalerGateShut
        expr: |
          cks_autoscaler_gate_shut{gate!~"paused|removal-paused|dry-run|journal|stale-listing|stuck|cluster-state|ready-count"} == 1
          or (
            cks_autoscaler_gate_shut{gate="cluster-state"} == 1
            unless ignoring (gate, state) cks_autoscaler_cluster_state{state="Alert"} == 1
            unless ignoring (gate) cks_autoscaler_gate_shut{gate="stuck"} == 1
          )
          or (
            cks_autoscaler_gate_shut{gate="ready-count"} == 1
            unless ignoring (gate, state) cks_autoscaler_workers{state=~"not-ready|stray"} > 0
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Gate {{ $labels.gate }} is holding jobs back.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#a-gate-stays-shut

      - alert: CKSAutoscalerJobFailed
        expr: increase(cks_autoscaler_jobs_total{outcome="failed"}[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.kind }} job failed in the last 30 minutes.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#jobs-fail

      - alert: CKSAutoscalerQuotaExhausted
        expr: increase(cks_autoscaler_growth_failures_total{code="quota"}[35m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Workers were asked for, and the quota in CloudStack has no room for them.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#jobs-fail

      - alert: CKSAutoscalerPauseForgotten
        expr: cks_autoscaler_open_ended_pause_age_seconds > 12 * 3600
        labels:
          severity: warning
        annotations:
          summary: A pause with no expiry has lasted {{ $value | humanizeDuration }}.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#a-gate-stays-shut

      - alert: CKSAutoscalerPolicyRefused
        expr: cks_autoscaler_policy_refused == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The stored policy is refused, and the last good one stays.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-policy-has-no-effect

      - alert: CKSAutoscalerDeadWorker
        expr: cks_autoscaler_workers{state="not-ready"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A worker's Node is NotReady ({{ $value }} in all), so CKS could not finish a growth job.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#a-dead-worker

      - alert: CKSAutoscalerStrayWorker
        expr: cks_autoscaler_workers{state="stray"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A worker VM has no Node ({{ $value }} in all), and CKS cannot remove it.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#a-stray

      - alert: CKSAutoscalerRepairGaveUp
        expr: cks_autoscaler_repair_given_up == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A repair has had all its attempts, and the fault is still there.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#a-repair-gave-up

      # The reported maximum allows for strays and for CloudStack's own cap, but a gate that
      # holds growth also pins it to the target. A group of fixed size is always at its maximum.
      - alert: CKSAutoscalerAtMaximum
        expr: |
          cks_autoscaler_target_size >= ignoring (bound) cks_autoscaler_reported_size_limit{bound="max"}
          and ignoring (bound) (cks_autoscaler_size_limit{bound="max"} > ignoring (bound) cks_autoscaler_size_limit{bound="min"})
          unless ignoring (gate) cks_autoscaler_gate_shut{gate!~"removal-paused|dry-run|old-drain-flag|ssh-closed|removal-backoff"} == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: The group has {{ $value }} workers and may not grow further.
          runbook_url: https://github.com/cks-autoscaler/cks-autoscaler/blob/main/docs/troubleshooting.md#the-group-is-at-its-maximum

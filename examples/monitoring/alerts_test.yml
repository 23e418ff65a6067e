# promtool test rules alerts_test.yml
# Each alert is silent just before its condition has held for long enough, and then fires.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="charter"}', values: 1x4 0x30}
    alert_rule_test:
      - {alertname: CharterDown, eval_time: 6m}
      - alertname: CharterDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: charter, severity: critical, audience: operator}
            exp_annotations:
              summary: "The controller doesn't answer, so no employee is working."
              action: "Start `charter serve` again, and read the end of its log. Runs go on from where they were."

  - interval: 1m
    input_series:
      - {series: 'promhttp_metric_handler_errors_total{cause="gathering",job="charter"}', values: 0x4 1+1x30}
    alert_rule_test:
      - {alertname: CharterMetricsIncomplete, eval_time: 8m}
      - alertname: CharterMetricsIncomplete
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: charter, cause: gathering, severity: critical, audience: operator}
            exp_annotations:
              summary: "The controller can't read its database, so other alerts may be silent."
              action: "Check the disk that holds the state folder, and the controller's log."

  - interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="charter"}', values: 1 1 2 2 3 3 4 4}
    alert_rule_test:
      - {alertname: CharterRestarting, eval_time: 5m}
      - alertname: CharterRestarting
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: operator}
            exp_annotations:
              summary: "The controller keeps restarting."
              action: "Read its log from before each start, and see whether it ran out of memory."

  - interval: 1m
    input_series:
      - {series: 'charter_last_fetch_age_seconds{job="charter"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: CharterRemoteUnreachable, eval_time: 18m}
      - alertname: CharterRemoteUnreachable
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: operator}
            exp_annotations:
              summary: "Nothing has been fetched for 15 minutes, so a revocation wouldn't arrive."
              action: "`charter status` gives git's error. Check the forge and the git token; `charter pause` works meanwhile."

  - interval: 1m
    input_series:
      - {series: 'charter_sync_state{state="invalid",job="charter"}', values: 1x30}
    alert_rule_test:
      - {alertname: CharterCommitInvalid, eval_time: 9m}
      - alertname: CharterCommitInvalid
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: charter, state: invalid, severity: warning, audience: operator}
            exp_annotations:
              summary: "The branch has errors, and an older commit is still live."
              action: "Run `charter check` on the branch, and push the fix or a revert."

  - interval: 1m
    input_series:
      - {series: 'charter_reconcile_duration_seconds_count{result="error",job="charter"}', values: 0x4 1x10}
    alert_rule_test:
      - {alertname: CharterReconcileFailing, eval_time: 4m}
      - alertname: CharterReconcileFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: charter, result: error, severity: warning, audience: operator}
            exp_annotations:
              summary: "A push failed through a fault of the controller's."
              action: "The log line \"push refused\" has the cause. Mend it, and push again."

  - interval: 1m
    input_series:
      - {series: 'charter_triggers_unhealthy{type="watch",job="charter"}', values: 1x30}
    alert_rule_test:
      - {alertname: CharterTriggerUnhealthy, eval_time: 14m}
      - alertname: CharterTriggerUnhealthy
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: charter, type: watch, severity: warning, audience: operator}
            exp_annotations:
              summary: "A watch trigger can't do its work."
              action: "`charter status` names the workflow and its problem."

  - interval: 1m
    input_series:
      - {series: 'charter_trigger_misses_total{type="heartbeat",reason="skipped",job="charter"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: CharterTicksMissed, eval_time: 3m}
      - alertname: CharterTicksMissed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: operator}
            exp_annotations:
              summary: "Schedules or heartbeats are missing their ticks."
              action: "`charter status` says why a tick was skipped. If runs outlast their interval, lengthen it."

  - interval: 1m
    input_series:
      - {series: 'charter_connections{state="unhealthy",job="charter"}', values: 1x30}
    alert_rule_test:
      - {alertname: CharterConnectionUnhealthy, eval_time: 9m}
      - alertname: CharterConnectionUnhealthy
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: charter, state: unhealthy, severity: warning, audience: operator}
            exp_annotations:
              summary: "A connection fails its check, so calls through it will fail."
              action: "`charter status` names it and its problem. Most often a secret has expired."

  - interval: 1m
    input_series:
      - {series: 'charter_drift_repairs_total{kind="connection",job="charter"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: CharterFlapping, eval_time: 3m}
      - alertname: CharterFlapping
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: charter, kind: connection, severity: warning, audience: operator}
            exp_annotations:
              summary: "A connection keeps failing and being repaired."
              action: "Search the log for \"is unhealthy\" to see which, and why."

  - interval: 1m
    input_series:
      - {series: 'charter_tools_withheld{job="charter"}', values: 2x30}
    alert_rule_test:
      - {alertname: CharterToolsWithheld, eval_time: 14m}
      - alertname: CharterToolsWithheld
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: operator}
            exp_annotations:
              summary: "An MCP server's tools differ from their pins, so no one may use them."
              action: "Read the differences with `charter pin`, and commit the new pins if they are sound."

  - interval: 1m
    input_series:
      - {series: 'charter_runs_open{state="queued",job="charter"}', values: 150x30}
    alert_rule_test:
      - {alertname: CharterQueueBacklog, eval_time: 14m}
      - alertname: CharterQueueBacklog
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: charter, state: queued, severity: warning, audience: operator}
            exp_annotations:
              summary: "More than 100 runs have been in line for 15 minutes."
              action: "`charter runs` shows whose. End a pause that was forgotten, or raise the workflow's concurrency."

  - interval: 1m
    input_series:
      - {series: 'charter_runs_ended_total{state="failed",job="charter"}', values: 0+1x90}
      - {series: 'charter_runs_ended_total{state="succeeded",job="charter"}', values: 0+10x30 300x60}
    alert_rule_test:
      - {alertname: CharterRunsFailing, eval_time: 30m}
      - alertname: CharterRunsFailing
        eval_time: 70m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: operator}
            exp_annotations:
              summary: "More than a fifth of runs fail."
              action: "`charter runs` gives each one's reason. If a commit began it, revert that."

  - interval: 1m
    input_series:
      - {series: 'charter_model_calls_total{result="failed",job="charter"}', values: 0+1x60}
      - {series: 'charter_model_calls_total{result="answered",job="charter"}', values: 0+5x20 100x40}
    alert_rule_test:
      - {alertname: CharterModelFailing, eval_time: 20m}
      - alertname: CharterModelFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: operator}
            exp_annotations:
              summary: "Most calls to a model fail."
              action: "A failed run has the provider's words. Check the key, the account's credit and the provider's status."

  - interval: 1m
    input_series:
      - {series: 'charter_sync_state{state="held",job="charter"}', values: 1x70}
    alert_rule_test:
      - {alertname: CharterCommitHeld, eval_time: 59m}
      - alertname: CharterCommitHeld
        eval_time: 61m
        exp_alerts:
          - exp_labels: {job: charter, state: held, severity: warning, audience: owner}
            exp_annotations:
              summary: "A change has waited an hour for an owner's sign-off, and all that follow it wait too."
              action: "Read its plan under Changes in the console, or with `charter sign`. Sign it, or revert it."

  - interval: 1m
    input_series:
      - {series: 'charter_inbox_oldest_age_seconds{kind="ask",job="charter"}', values: 14100+60x30}
    alert_rule_test:
      - {alertname: CharterApprovalWaiting, eval_time: 4m}
      - alertname: CharterApprovalWaiting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: charter, kind: ask, severity: warning, audience: owner}
            exp_annotations:
              summary: "An employee has waited four hours for an approval."
              action: "Approve or reject it in the inbox, before it expires."

  - interval: 1m
    input_series:
      - {series: 'charter_inbox_waiting{kind="unknown",job="charter"}', values: 1x30}
    alert_rule_test:
      - {alertname: CharterOutcomeUnknown, eval_time: 4m}
      - alertname: CharterOutcomeUnknown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: charter, kind: unknown, severity: critical, audience: owner}
            exp_annotations:
              summary: "A call was cut off, and may or may not have had its effect."
              action: "See in the other system whether it happened, and answer in the inbox or with `charter resolve`."

  - interval: 1m
    input_series:
      - {series: 'charter_decisions_total{verdict="deny",mark="critical",job="charter"}', values: 0+2x30}
    alert_rule_test:
      - {alertname: CharterCallsDenied, eval_time: 3m}
      - alertname: CharterCallsDenied
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: owner}
            exp_annotations:
              summary: "Employees keep trying gated operations that they may not use."
              action: "Find who in the audit. If a mail or a page is steering one, pause it."

  - interval: 1m
    input_series:
      - {series: 'charter_unattended_spend_today_cents{job="charter"}', values: 0+10000x10}
      - {series: 'charter_unattended_spend_bound_cents{job="charter"}', values: 100000x10}
    alert_rule_test:
      - {alertname: CharterSpendNearBound, eval_time: 8m}
      - alertname: CharterSpendNearBound
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: owner}
            exp_annotations:
              summary: "Unattended spend has passed 80% of the day's bound. Past the bound, each payment asks."
              action: "Look over today's payments in the audit, and pause the employee if they are wrong."

  - interval: 1m
    input_series:
      - {series: 'charter_budget_largest_used_ratio{job="charter"}', values: 0.5 0.7 0.85}
    alert_rule_test:
      - {alertname: CharterBudgetNearlySpent, eval_time: 1m}
      - alertname: CharterBudgetNearlySpent
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: charter, severity: info, audience: owner}
            exp_annotations:
              summary: "An employee has used 80% of its tokens for the day."
              action: "See in its runs that the work is wanted, and if so raise its budget.tokens_per_day."

  - interval: 1m
    input_series:
      - {series: 'charter_budget_refusals_total{job="charter"}', values: 0x4 1x10}
    alert_rule_test:
      - {alertname: CharterBudgetStoppedWork, eval_time: 4m}
      - alertname: CharterBudgetStoppedWork
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: charter, severity: warning, audience: owner}
            exp_annotations:
              summary: "Work has stopped for lack of tokens."
              action: "The run's reason names the budget. Raise it in controls.yaml, or wait for the next day."

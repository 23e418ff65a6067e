# `audience` says who can act, for Alertmanager to route by. The thresholds suit a small company.
groups:
  - name: charter-operator
    rules:
      - alert: CharterDown
        expr: up{job="charter"} == 0
        for: 2m
        labels: {severity: critical, audience: operator}
        annotations:
          summary: "The controller doesn't answer, so no employee is working."
          action: "Start `charter serve` again, and read the end of its log. Runs go on from where they were."

      - alert: CharterMetricsIncomplete
        expr: increase(promhttp_metric_handler_errors_total{job="charter",cause="gathering"}[5m]) > 0
        for: 5m
        labels: {severity: critical, audience: operator}
        annotations:
          summary: "The controller can't read its database, so other alerts may be silent."
          action: "Check the disk that holds the state folder, and the controller's log."

      - alert: CharterRestarting
        expr: changes(process_start_time_seconds{job="charter"}[15m]) >= 3
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "The controller keeps restarting."
          action: "Read its log from before each start, and see whether it ran out of memory."

      - alert: CharterRemoteUnreachable
        expr: charter_last_fetch_age_seconds > 900
        for: 5m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "Nothing has been fetched for 15 minutes, so a revocation wouldn't arrive."
          action: "`charter status` gives git's error. Check the forge and the git token; `charter pause` works meanwhile."

      - alert: CharterCommitInvalid
        expr: charter_sync_state{state="invalid"} == 1
        for: 10m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "The branch has errors, and an older commit is still live."
          action: "Run `charter check` on the branch, and push the fix or a revert."

      - alert: CharterReconcileFailing
        expr: increase(charter_reconcile_duration_seconds_count{result="error"}[15m]) > 0
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "A push failed through a fault of the controller's."
          action: "The log line \"push refused\" has the cause. Mend it, and push again."

      - alert: CharterTriggerUnhealthy
        expr: charter_triggers_unhealthy > 0
        for: 15m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "A {{ $labels.type }} trigger can't do its work."
          action: "`charter status` names the workflow and its problem."

      - alert: CharterTicksMissed
        expr: sum without (type, reason) (increase(charter_trigger_misses_total[1h])) > 5
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "Schedules or heartbeats are missing their ticks."
          action: "`charter status` says why a tick was skipped. If runs outlast their interval, lengthen it."

      - alert: CharterConnectionUnhealthy
        expr: charter_connections{state="unhealthy"} > 0
        for: 10m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "A connection fails its check, so calls through it will fail."
          action: "`charter status` names it and its problem. Most often a secret has expired."

      - alert: CharterFlapping
        expr: increase(charter_drift_repairs_total[30m]) > 5
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "A {{ $labels.kind }} keeps failing and being repaired."
          action: "Search the log for \"is unhealthy\" to see which, and why."

      - alert: CharterToolsWithheld
        expr: charter_tools_withheld > 0
        for: 15m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "An MCP server's tools differ from their pins, so no one may use them."
          action: "Read the differences with `charter pin`, and commit the new pins if they are sound."

      - alert: CharterQueueBacklog
        expr: charter_runs_open{state="queued"} > 100
        for: 15m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "More than 100 runs have been in line for 15 minutes."
          action: "`charter runs` shows whose. End a pause that was forgotten, or raise the workflow's concurrency."

      - alert: CharterRunsFailing
        expr: |
          sum without (state) (increase(charter_runs_ended_total{state="failed"}[30m])) > 3
          and sum without (state) (increase(charter_runs_ended_total{state="failed"}[30m])) > 0.2 * sum without (state) (increase(charter_runs_ended_total[30m]))
        for: 5m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "More than a fifth of runs fail."
          action: "`charter runs` gives each one's reason. If a commit began it, revert that."

      - alert: CharterModelFailing
        expr: sum without (result) (rate(charter_model_calls_total{result="failed"}[10m])) > 0.5 * sum without (result) (rate(charter_model_calls_total[10m]))
        for: 10m
        labels: {severity: warning, audience: operator}
        annotations:
          summary: "Most calls to a model fail."
          action: "A failed run has the provider's words. Check the key, the account's credit and the provider's status."

  - name: charter-owner
    rules:
      - alert: CharterCommitHeld
        expr: charter_sync_state{state="held"} == 1
        for: 1h
        labels: {severity: warning, audience: owner}
        annotations:
          summary: "A change has waited an hour for an owner's sign-off, and all that follow it wait too."
          action: "Read its plan under Changes in the console, or with `charter sign`. Sign it, or revert it."

      - alert: CharterApprovalWaiting
        expr: charter_inbox_oldest_age_seconds{kind="ask"} > 4 * 3600
        labels: {severity: warning, audience: owner}
        annotations:
          summary: "An employee has waited four hours for an approval."
          action: "Approve or reject it in the inbox, before it expires."

      - alert: CharterOutcomeUnknown
        expr: charter_inbox_waiting{kind="unknown"} > 0
        for: 5m
        labels: {severity: critical, audience: owner}
        annotations:
          summary: "A call was cut off, and may or may not have had its effect."
          action: "See in the other system whether it happened, and answer in the inbox or with `charter resolve`."

      - alert: CharterCallsDenied
        expr: sum without (verdict, mark) (increase(charter_decisions_total{verdict="deny",mark=~"gated|critical"}[15m])) > 10
        labels: {severity: warning, audience: owner}
        annotations:
          summary: "Employees keep trying gated operations that they may not use."
          action: "Find who in the audit. If a mail or a page is steering one, pause it."

      - alert: CharterSpendNearBound
        expr: charter_unattended_spend_today_cents / charter_unattended_spend_bound_cents > 0.8
        labels: {severity: warning, audience: owner}
        annotations:
          summary: "Unattended spend has passed 80% of the day's bound. Past the bound, each payment asks."
          action: "Look over today's payments in the audit, and pause the employee if they are wrong."

      - alert: CharterBudgetNearlySpent
        expr: charter_budget_largest_used_ratio > 0.8
        labels: {severity: info, audience: owner}
        annotations:
          summary: "An employee has used 80% of its tokens for the day."
          action: "See in its runs that the work is wanted, and if so raise its budget.tokens_per_day."

      - alert: CharterBudgetStoppedWork
        expr: increase(charter_budget_refusals_total[15m]) > 0
        labels: {severity: warning, audience: owner}
        annotations:
          summary: "Work has stopped for lack of tokens."
          action: "The run's reason names the budget. Raise it in controls.yaml, or wait for the next day."

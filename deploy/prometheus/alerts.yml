# The daemon judges each condition, so that these alerts and its own messages agree.
# A rule adds only how long to wait, and the severity.
groups:
  - name: shopbid
    rules:
      - alert: ShopbidNoSuccess
        expr: shopbid_condition{condition="no-success"} == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: No cycle has succeeded for two days, so the bids and targets are going stale.
          runbook: docs/monitoring.md#shopbidnosuccess

      - alert: ShopbidMetricsAbsent
        expr: >-
          up{job="shopbid"} == 0 or absent(up{job="shopbid"})
          or (up{job="shopbid"} unless shopbid_last_success_timestamp_seconds)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Prometheus gets no metrics from shopbid, so no other alert can fire.
          runbook: docs/monitoring.md#shopbidmetricsabsent

      - alert: ShopbidUnhealthy
        expr: shopbid_condition{condition="unhealthy"} == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The cycle is hung or the scheduler has stopped, and nothing has restarted the daemon.
          runbook: docs/monitoring.md#shopbidunhealthy

      # Long enough for a passing outage to be retried.
      - alert: ShopbidCycleFailing
        expr: shopbid_condition{condition="cycle-failing"} == 1
        for: 3h
        labels: {severity: warning, kind: '{{ $labels.subject }}'}
        annotations:
          summary: Cycles keep failing ({{ $labels.subject }}).
          runbook: docs/monitoring.md#shopbidcyclefailing

      - alert: ShopbidCredentialsDead
        expr: shopbid_condition{condition="credentials-dead"} == 1
        for: 5m
        labels: {severity: critical, kind: credentials}
        annotations:
          summary: The ad platform refuses the credentials.
          runbook: docs/monitoring.md#shopbidcredentialsdead

      - alert: ShopbidStoreUnreadable
        expr: shopbid_condition{condition="store-unreadable"} == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The state folder cannot be read.
          runbook: docs/monitoring.md#shopbidstoreunreadable

      - alert: ShopbidReportsStale
        expr: shopbid_condition{condition="reports-stale"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The reports are out of date{{ if $labels.subject }} in the automated campaigns{{ end }}.
          runbook: docs/monitoring.md#shopbidreportsstale

      - alert: ShopbidPlanHeld
        expr: shopbid_condition{condition="plan-held"} == 1
        for: 5m
        labels: {severity: warning, kind: '{{ $labels.subject }}'}
        annotations:
          summary: The plan is held ({{ $labels.subject }}).
          runbook: docs/monitoring.md#shopbidplanheld

      # The retry settles most unconfirmed changes before this fires.
      - alert: ShopbidPushesFailing
        expr: shopbid_condition{condition="pushes-failing"} == 1
        for: 2h
        labels: {severity: warning, outcome: '{{ $labels.subject }}'}
        annotations:
          summary: Bid changes were {{ $labels.subject }}.
          runbook: docs/monitoring.md#shopbidpushesfailing

      - alert: ShopbidSteeringPushesFailing
        expr: shopbid_condition{condition="steering-pushes-failing"} == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: Changes of targets, tiers or notices did not go through ({{ $labels.subject }}).
          runbook: docs/monitoring.md#shopbidsteeringpushesfailing

      - alert: ShopbidMovesNotArriving
        expr: shopbid_condition{condition="moves-not-arriving"} == 1
        for: 5m
        labels: {severity: warning, kind: '{{ $labels.subject }}'}
        annotations:
          summary: Items that were given another tier's label are still served by their old campaign.
          runbook: docs/monitoring.md#shopbidmovesnotarriving

      - alert: ShopbidTiersBlocked
        expr: shopbid_condition{condition="tiers-blocked"} == 1
        for: 1h
        labels: {severity: warning, reason: '{{ $labels.subject }}'}
        annotations:
          summary: The config has tiers, but no item can move between them ({{ $labels.subject }}).
          runbook: docs/monitoring.md#shopbidtiersblocked

      - alert: ShopbidCampaignBlocked
        expr: shopbid_condition{condition="campaign-blocked"} == 1
        for: 1h
        labels: {severity: warning, reason: '{{ $labels.subject }}'}
        annotations:
          summary: A campaign in target_campaigns cannot be steered ({{ $labels.subject }}).
          runbook: docs/monitoring.md#shopbidcampaignblocked

      - alert: ShopbidCampaignLosing
        expr: shopbid_condition{condition="campaign-losing"} == 1
        for: 1h
        labels: {severity: warning, campaign: '{{ $labels.subject }}'}
        annotations:
          summary: Over four weeks, {{ $labels.subject }} cost more than it earned.
          runbook: docs/monitoring.md#shopbidcampaignlosing

      - alert: ShopbidGoalOutOfReach
        expr: shopbid_condition{condition="goal-out-of-reach"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A goal cannot be met ({{ $labels.subject }}).
          runbook: docs/monitoring.md#shopbidgoaloutofreach

      - alert: ShopbidReloadFailed
        expr: shopbid_condition{condition="reload-failed"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The edited config was refused. The old one is in force, and a restart would fail.
          runbook: docs/monitoring.md#shopbidreloadfailed

      - alert: ShopbidRestartRequired
        expr: shopbid_condition{condition="restart-required"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Part of the edited config waits for a restart.
          runbook: docs/monitoring.md#shopbidrestartrequired

      - alert: ShopbidStillPaused
        expr: shopbid_condition{condition="still-paused"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A rollback or a release paused bidding two days ago, and nobody has resumed it.
          runbook: docs/monitoring.md#shopbidstillpaused

      - alert: ShopbidTrackingOutage
        expr: shopbid_condition{condition="tracking-outage"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Conversions have broken from their past, and those days are left out of the estimates.
          runbook: docs/monitoring.md#shopbidtrackingoutage

      - alert: ShopbidSpendSpike
        expr: shopbid_condition{condition="spend-spike"} == 1
        for: 5m
        labels: {severity: critical, side: '{{ $labels.subject }}'}
        annotations:
          summary: The newest day cost far more than a usual one{{ if $labels.subject }} in the automated campaigns{{ end }}.
          runbook: docs/monitoring.md#shopbidspendspike

      - alert: ShopbidSpendCollapse
        expr: shopbid_condition{condition="spend-collapse"} == 1
        for: 5m
        labels: {severity: critical, side: '{{ $labels.subject }}'}
        annotations:
          summary: The newest day cost far less than a usual one{{ if $labels.subject }} in the automated campaigns{{ end }}.
          runbook: docs/monitoring.md#shopbidspendcollapse

      - alert: ShopbidSustainedLoss
        expr: shopbid_condition{condition="sustained-loss"} == 1
        for: 1h
        labels: {severity: critical, side: '{{ $labels.subject }}'}
        annotations:
          summary: Over two weeks, the ads cost more than they earned{{ if $labels.subject }} in the automated campaigns{{ end }}.
          runbook: docs/monitoring.md#shopbidsustainedloss

      - alert: ShopbidControlFalling
        expr: shopbid_condition{condition="control-falling"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The share of spend under shopbid's control has fallen.
          runbook: docs/monitoring.md#shopbidcontrolfalling

      - alert: ShopbidApiEnding
        expr: shopbid_condition{condition="api-ending"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The ad platform's API version ends soon; upgrade shopbid.
          runbook: docs/monitoring.md#shopbidapiending

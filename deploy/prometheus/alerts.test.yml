# promtool test rules alerts.test.yml
# Each alert fires for a daemon whose condition lasts, and stays quiet for one whose condition is new.
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: ShopbidNoSuccess
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="no-success"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="no-success"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidNoSuccess", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidMetricsAbsent
    interval: 5m
    input_series:
      - {series: 'up{job="shopbid", instance="down"}', values: 0+0x12}
      - {series: 'up{job="shopbid", instance="another-program"}', values: 1+0x12}
      - {series: 'up{job="shopbid", instance="up"}', values: 1+0x12}
      - {series: 'shopbid_last_success_timestamp_seconds{job="shopbid", instance="up"}', values: 1+0x12}
      - {series: 'up{job="shopbid", instance="restarting"}', values: 1x10 0 0}
      - {series: 'shopbid_last_success_timestamp_seconds{job="shopbid", instance="restarting"}', values: 1+0x12}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidMetricsAbsent", alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{instance="down"}', value: 1}
          - {labels: '{instance="another-program"}', value: 1}

  - name: ShopbidUnhealthy
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="unhealthy"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="unhealthy"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidUnhealthy", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidCycleFailing
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="cycle-failing"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="cycle-failing"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidCycleFailing", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidCredentialsDead
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="credentials-dead"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="credentials-dead"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidCredentialsDead", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidStoreUnreadable
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="store-unreadable"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="store-unreadable"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidStoreUnreadable", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidReportsStale
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="reports-stale"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="reports-stale"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidReportsStale", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidPlanHeld
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="plan-held"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="plan-held"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidPlanHeld", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidPushesFailing
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="pushes-failing"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="pushes-failing"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidPushesFailing", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidSteeringPushesFailing
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="steering-pushes-failing"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="steering-pushes-failing"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidSteeringPushesFailing", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidMovesNotArriving
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="moves-not-arriving"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="moves-not-arriving"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidMovesNotArriving", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidTiersBlocked
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="tiers-blocked"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="tiers-blocked"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidTiersBlocked", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidCampaignBlocked
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="campaign-blocked"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="campaign-blocked"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidCampaignBlocked", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidCampaignLosing
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="campaign-losing"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="campaign-losing"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidCampaignLosing", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidGoalOutOfReach
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="goal-out-of-reach"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="goal-out-of-reach"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidGoalOutOfReach", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidReloadFailed
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="reload-failed"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="reload-failed"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidReloadFailed", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidRestartRequired
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="restart-required"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="restart-required"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidRestartRequired", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidStillPaused
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="still-paused"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="still-paused"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidStillPaused", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidTrackingOutage
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="tracking-outage"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="tracking-outage"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidTrackingOutage", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidSpendSpike
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="spend-spike"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="spend-spike"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidSpendSpike", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidSpendCollapse
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="spend-collapse"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="spend-collapse"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidSpendCollapse", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidSustainedLoss
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="sustained-loss"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="sustained-loss"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidSustainedLoss", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidControlFalling
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="control-falling"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="control-falling"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidControlFalling", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidApiEnding
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{instance="lasting", condition="api-ending"}', values: 1x48}
      - {series: 'shopbid_condition{instance="new", condition="api-ending"}', values: 0x47 1}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ShopbidApiEnding", alertstate="firing"})
        eval_time: 4h
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: ShopbidPlanHeld, with the hold in the label `kind`
    interval: 5m
    input_series:
      - {series: 'shopbid_condition{condition="plan-held", subject="profit-jump"}', values: 1x12}
    promql_expr_test:
      - expr: count by (kind) (ALERTS{alertname="ShopbidPlanHeld", alertstate="firing"})
        eval_time: 1h
        exp_samples: [{labels: '{kind="profit-jump"}', value: 1}]

  - name: ShopbidMetricsAbsent, with no target at all
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ShopbidMetricsAbsent"}', value: 1}

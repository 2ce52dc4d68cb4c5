# For `promtool test rules`.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'karst_store_errors_total{instance="a"}', values: "0x9 1x30"}
      - {series: 'karst_database_away{instance="a"}', values: "0 0 1 0 1x9"}
      - {series: 'karst_stage_seconds_bucket{stage="commit", le="0.04096"}', values: "0+100x9 900x30"}
      - {series: 'karst_stage_seconds_bucket{stage="commit", le="0.65536"}', values: "0+100x40"}
      - {series: 'karst_stage_seconds_bucket{stage="commit", le="+Inf"}', values: "0+100x40"}
    promql_expr_test:
      - {eval_time: 3m, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
      - eval_time: 11m
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        exp_samples:
          - {labels: '{alertname="KarstStoreErrors"}', value: 1}
          - {labels: '{alertname="KarstDatabaseAway"}', value: 1}
      - eval_time: 30m
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        exp_samples:
          - {labels: '{alertname="KarstCommitsSlow"}', value: 1}

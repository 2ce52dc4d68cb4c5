# Prometheus's rules for karstd, scraped as the job "karst".
groups:
  - name: karst
    rules:
      - alert: KarstDown
        expr: up{job="karst"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "karstd does not answer, or refuses Prometheus's token."}
      - alert: KarstStoreErrors
        expr: increase(karst_store_errors_total[5m]) > 0
        labels: {severity: page}
        annotations: {summary: "Edits fail or are damaged. Look at the disk, and run karstd check."}
      - alert: KarstDatabaseAway
        expr: karst_database_away == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: "PostgreSQL cannot be reached, so edits are refused."}
      - alert: KarstReloadFailed
        expr: increase(karst_reload_errors_total[15m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "A key or certificate could not be read. The old one is in use."}
      - alert: KarstConnectionsRefused
        expr: rate(karst_connections_refused_total[5m]) > 0.1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Connections are over max_connections or address_connections."}
      - alert: KarstWorkersBehind
        expr: >-
          histogram_quantile(0.9, rate(karst_stage_seconds_bucket{stage="queue_wait"}[5m])) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Tiles wait long for a worker. Add processors or nodes."}
      - alert: KarstCommitsSlow
        expr: histogram_quantile(0.9, rate(karst_stage_seconds_bucket{stage="commit"}[5m])) > 0.1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Edits wait long for the disk or the database."}
      - alert: KarstCacheErrors
        expr: increase(karst_disk_cache_errors_total[15m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "cache.db is damaged, or its disk is full. Tiles are still right."}

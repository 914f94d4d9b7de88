# Prometheus alerting rules for Weir. docs/monitoring.md explains them, and shows the scrape job that they expect.
groups:
  - name: weir-server
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape Weir at {{ $labels.instance }}."

      - alert: WeirCommitsStuck
        expr: weir_commits_stuck == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Weir at {{ $labels.instance }} cannot write its log, or waits for a view. /healthz says which."

      - alert: WeirIngestFailing
        expr: increase(weir_http_requests_total{route="ingest", status=~"5.."}[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Senders keep getting status {{ $labels.status }}. See sys.refusals."

      - alert: WeirIngestRefused
        expr: increase(weir_http_requests_total{route="ingest", status=~"4.."}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Senders keep getting status {{ $labels.status }}. See sys.refusals."

      # An idle server takes no checkpoints, and has no checkpoint metrics until it takes its first.
      # Lengthen these times if --checkpoint-interval is over 5 minutes.
      - alert: WeirCheckpointsStopped
        expr: >-
          sum by (job, instance) (increase(weir_stream_rows_total[10m])) > 0
          unless on (job, instance) time() - max_over_time(weir_checkpoint_timestamp_seconds[15m]) < 15 * 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Weir at {{ $labels.instance }} takes rows but no checkpoints. Its log says why."

      # Fit this threshold to how fast your disk can fill.
      - alert: WeirDiskLow
        expr: weir_disk_free_bytes < 5 * 2^30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The data disk of Weir at {{ $labels.instance }} has under 5 GiB free."

      # Only a server with --savepoint-to has this metric. Lengthen the times if --savepoint-interval is over an hour.
      - alert: WeirSavepointsStopped
        expr: time() - weir_savepoint_timestamp_seconds > 2 * 60 * 60
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "The latest savepoint of Weir at {{ $labels.instance }} is over two hours old. Its log says why."

  - name: weir-streams
    rules:
      - alert: WeirStreamHeld
        expr: weir_stream_held == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The stream {{ $labels.stream }} is held. See last_error in sys.streams."

      - alert: WeirSourceError
        expr: weir_stream_source_error == 1 and weir_stream_held == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The stream {{ $labels.stream }} has trouble with its source. See last_error in sys.streams."

      # Keep this threshold well below PostgreSQL's max_slot_wal_keep_size and its free disk.
      - alert: WeirSlotLag
        expr: weir_stream_lag_bytes > 2^30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "PostgreSQL keeps over 1 GiB of WAL for the stream {{ $labels.stream }}."

      - alert: WeirWatermarkStuck
        expr: increase(weir_stream_rows_total[10m]) > 0 and changes(weir_stream_watermark_timestamp_seconds[10m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The stream {{ $labels.stream }} gets rows, but its watermark does not move. See sys.partitions."

      - alert: WeirRejectedRows
        expr: increase(weir_stream_rejected_total[5m]) > 0.01 * increase(weir_stream_rows_total[5m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The stream {{ $labels.stream }} skips more than 1 bad row for every 100 that it accepts. See sys.rejected."

  - name: weir-views
    rules:
      - alert: WeirViewFailed
        expr: weir_view_up == 0 and weir_view_held == 0
        labels: {severity: critical}
        annotations:
          summary: "The view {{ $labels.view }} has failed. See last_error in sys.views."

      - alert: WeirViewHeld
        expr: weir_view_held == 1
        labels: {severity: critical}
        annotations:
          summary: "The view {{ $labels.view }} is held. See last_error in sys.views."

      # 32 GiB is the default of --state-limit. Put your own limit here.
      - alert: WeirViewNearStateLimit
        expr: weir_view_state_bytes + weir_view_result_bytes > 0.8 * 32 * 2^30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The view {{ $labels.view }} has used 80% of its state limit, and will fail at that limit."

      - alert: WeirLateRows
        expr: increase(weir_view_late_rows_total[5m]) > 0.01 * increase(weir_view_rows_in_total[5m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the input of the view {{ $labels.view }} comes too late to be counted."

  - name: weir-sinks
    rules:
      - alert: WeirSinkHeld
        expr: weir_sink_held == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The sink {{ $labels.sink }} is held. See last_error in sys.sinks."

      - alert: WeirSinkDown
        expr: weir_sink_up == 0 and weir_sink_held == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The sink {{ $labels.sink }} is not writing. See status and last_error in sys.sinks."

      - alert: WeirSinkBehind
        expr: weir_sink_lag_rows > 100000 and weir_sink_up == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The sink {{ $labels.sink }} has over 100,000 changes still to write."

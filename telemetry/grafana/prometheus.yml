# A Prometheus for mlbench. See docs/grafana.md.
global:
  scrape_interval: 5s

scrape_configs:
  # Running jobs. Each node adds a file for as long as its job runs.
  - job_name: mlbench
    file_sd_configs:
      - files: [/shared/results/prometheus-targets/*.json]
        # A shared file system does not announce what other hosts write.
        refresh_interval: 5s

  # Jobs on nodes that cannot be reached.
  - job_name: mlbench-pushed
    honor_labels: true
    static_configs:
      - targets: [127.0.0.1:9091]

  # mlbench serve
  - job_name: mlbench-results
    scrape_interval: 60s
    static_configs:
      - targets: [127.0.0.1:9877]

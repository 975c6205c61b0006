apiVersion: 1
providers:
  - name: mlbench
    folder: mlbench
    type: file
    options:
      path: /var/lib/grafana/dashboards/mlbench

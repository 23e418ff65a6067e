# prometheus --config.file examples/monitoring/prometheus.yml --web.listen-address 127.0.0.1:9090
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts look for a job of this name. List one target for each company.
  - job_name: charter
    # scheme: https
    static_configs:
      - targets: ["127.0.0.1:7420"]

# The least that Prometheus needs to watch stoker. Merge it into your own configuration.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: stoker
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:7559"]
    # If [scheduler] sets a token:
    # authorization: {credentials_file: /etc/prometheus/stoker-token}

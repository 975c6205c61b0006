name: toy
trials: 2
seed: 7
telemetry: {interval: 0.1}
command:
  - sh
  - -c
  - |
    log() { echo ":::MLLOG {\"time_ms\": $(date +%s%3N), \"key\": \"$1\", \"value\": $2, \"metadata\": {$3}}"; }
    log mlbench_caveat '"synthetic data"'
    log run_start null
    sleep 0.5
    log tracked_stats '{"step_ms": 2.5}'
    log eval_accuracy 0.8 '"epoch_num": 1'
    log run_stop null '"status": "success"'

name: node
description: Each node's CPUs, GPUs and data folder, timed and verified. See docs/workloads.md.
scope: node
trial_time: "5:${params.duration}"  # Five minutes more than a burn-in's seconds.

params:
  seconds: 0.3
  duration: 0
  cpu_matrix_size: 0
  cpu_memory_mb: 0
  gpu_matrix_size: 8192
  gpu_memory_share: 0.05
  read_threads: 4
  timeout: 120

# Nodes compete for a shared file system, and a GPU may be far from its rank's memory.
checks:
  outliers:
    floors: {data_read: 100%, "*host*": 30%, "*cpu_memory": 25%}
  tolerances: {data_read: 50%, "*host*": 25%, "*cpu_memory": 20%}

presets:
  burn_in:
    description: Ten minutes of full load.
    params: {duration: 600, gpu_memory_share: 0.9}

command:
  - mlbench-node-check
  - &options
    - --gpus-per-node=${gpus_per_node}
    - --seed=${trial.seed}
    - --data=${data.dir}
    - --seconds=${params.seconds}
    - --duration=${params.duration}
    - --cpu-matrix-size=${params.cpu_matrix_size}
    - --cpu-memory-mb=${params.cpu_memory_mb}
    - --gpu-matrix-size=${params.gpu_matrix_size}
    - --gpu-memory-share=${params.gpu_memory_share}
    - --read-threads=${params.read_threads}
    - --timeout=${params.timeout}
preflight: [mlbench-node-check, --dry-run, *options]

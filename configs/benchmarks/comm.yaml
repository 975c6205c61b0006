name: comm
description: MPI on host buffers and NCCL on GPU buffers, timed and verified. See docs/workloads.md.
trial_time: "5:00"

params:
  libraries: [mpi, nccl]
  operations: [latency, bandwidth, all_reduce, all_gather, reduce_scatter, all_to_all]
  min_bytes: 8
  max_bytes: 1048576
  gpu_max_bytes: 268435456
  factor: 8
  seconds: 0.02
  timeout: 120

# A link's latency depends on how many switches it crosses, and its reference is the median of all.
checks:
  outliers:
    floor: 25%
    floors: {"*latency": 200%}
  tolerances: {"*latency": 200%, "mpi_*": 20%, nccl_bandwidth: 20%}

presets:
  pairs:
    description: Each link by itself, in rounds of disjoint pairs of nodes.
    scope: pair
    trial_time: "2:00"
    params: {operations: [latency, bandwidth], factor: 512, timeout: 60}

  within_nodes:
    description: Each node by itself, which on GPUs tests its NVLink or PCIe.
    scope: node

  full:
    description: Every power of two, for curves like OSU's and nccl-tests'.
    trial_time: "30:00"
    params: {max_bytes: 67108864, gpu_max_bytes: 4294967296, factor: 2, seconds: 0.2}

command:
  - mlbench-comm
  - &options
    - --gpus-per-node=${gpus_per_node}
    - --seed=${trial.seed}
    - --libraries=${params.libraries}
    - --operations=${params.operations}
    - --min-bytes=${params.min_bytes}
    - --max-bytes=${params.max_bytes}
    - --gpu-max-bytes=${params.gpu_max_bytes}
    - --factor=${params.factor}
    - --seconds=${params.seconds}
    - --timeout=${params.timeout}
preflight: [mlbench-comm, --dry-run, *options]

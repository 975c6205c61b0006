name: example_1x8
description: One node of eight 80 GB GPUs under Slurm. Extend it with your own account and paths.
launcher: slurm
nodes: 1
gpus_per_node: 8
gpu_memory_gb: 85.5
cpus_per_rank: 8
slurm: {exclusive: true}
env: {NCCL_DEBUG: WARN}
benchmarks:
  dlrm_dcnv2: {preset: throughput}

name: sdpa
description: cuDNN's attention on each GPU, timed and verified. See docs/workloads.md.
scope: node
only: {accelerator: nvidia/*}
trial_time: "5:00"

# One layer of Llama 3.1 70B.
params:
  types: [bf16, fp8]
  masks: [causal]
  lengths: [8192]
  batch: 1
  heads: 64
  kv_heads: 8
  head_dim: 128
  value_dim: 0
  repeats: 20
  timeout: 120

presets:
  full:
    description: Both masks over five lengths, as cudnn-frontend's benchmark has them.
    trial_time: "20:00"
    params: {masks: [causal, none], lengths: [2048, 4096, 8192, 16384, 32768]}

command:
  - mlbench-sdpa
  - &options
    - --gpus-per-node=${gpus_per_node}
    - --seed=${trial.seed}
    - --types=${params.types}
    - --masks=${params.masks}
    - --lengths=${params.lengths}
    - --batch=${params.batch}
    - --heads=${params.heads}
    - --kv-heads=${params.kv_heads}
    - --head-dim=${params.head_dim}
    - --value-dim=${params.value_dim}
    - --repeats=${params.repeats}
    - --timeout=${params.timeout}
preflight: [mlbench-sdpa, --dry-run, *options]

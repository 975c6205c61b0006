name: llama2_70b_lora
description: >-
  MLPerf's LoRA fine-tuning of Llama 2 70B, by the vendor's image.
  This file has not been run against that image; see docs/vendor-benchmarks.md.
mlperf: {benchmark: llama2_70b_lora}
trials: 3
idle_time: 60
caches: {drop: true}
requires: [container.image, data.dir, data.model, gpus_per_node]

command: [slurm2pytorch, ./run_and_time.sh]
ranks_per_node: ${gpus_per_node}
container:
  workdir: /workspace/ft-llm
  mounts:
    - ${run.dir}:/results
    - ${data.dir}:/data:ro
    - ${data.model}:/ckpt:ro

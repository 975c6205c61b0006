name: gpt_oss_20b
description: >-
  MLPerf's GPT-OSS 20B pretraining, by the vendor's image.
  This file has not been run against that image; see docs/vendor-benchmarks.md.
mlperf: {benchmark: gpt_oss_20b}
trials: 3
idle_time: 60
caches: {drop: true}
requires: [container.image, data.dir, gpus_per_node]

command: [slurm2pytorch, ./run_and_time.sh]
ranks_per_node: ${gpus_per_node}
container:
  workdir: /workspace/llm
  # Unconfirmed: they follow llama31_8b's. Compare them with the image's config_mounts.sh.
  mounts:
    - ${run.dir}:/results
    - ${data.dir}:/preproc_data:ro
  scratch: [/npy_index, /mem_dump]

name: mlperf_training
description: The four vendor benchmarks, one at a time, so that none disturbs another's data reads.
max_running: 1
runs: [dlrm_dcnv2_hugectr, llama2_70b_lora, llama31_8b, gpt_oss_20b]

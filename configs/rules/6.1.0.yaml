# MLPerf Training v6.1, in which every run discloses its precision and parallelism.
extends: 6.0.0
version: 6.1.0
without: [dlrm_dcnv2]

keys:
  config_filename: {is: named}
  lowest_numerical_precision_in_linear: &precision
    one_of: [fp64, fp32, tf32, fp16, bfloat16, Graphcore FLOAT 16.16, fp8, int8, uint8, mxfp6, mxfp4,
             nvfp4, int4, uint4]
  lowest_numerical_precision_in_attn: *precision
  lowest_numerical_precision_in_comm: *precision
  micro_batch_size: &size {is: whole, at_least: 1}
  context_parallelism: *size
  expert_parallelism: *size
  pipeline_parallelism: *size
  tensor_parallelism: *size

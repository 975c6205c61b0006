name: example_8x8
description: Eight such nodes, with the batch and rate that MLPerf submissions of this size use.
extends: example_1x8
nodes: 8
benchmarks:
  dlrm_dcnv2:
    params: {batch_size: 135168, batch_size_per_rank: 0, learning_rate: 0.0034}

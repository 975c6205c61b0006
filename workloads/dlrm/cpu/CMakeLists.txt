mlbench_library(dlrm_cpu
  SOURCES backend.cc buffer.cc dense_net.cc dot_interaction.cc embeddings.cc matmul.cc row_cache.cc
          vector_ops.cc
  USES cpu_share dlrm_data dlrm_model dlrm_tiers ranks external::dnnl OpenMP::OpenMP_CXX)
# Unoptimised, its tests would take many minutes.
target_compile_options(dlrm_cpu PRIVATE $<$<CONFIG:Sanitized>:-O1>)

mlbench_test(dlrm_cpu_test SOURCES backend_test.cc USES dlrm_backend_suite dlrm_cpu RANKS 1 2 3)

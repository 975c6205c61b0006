mlbench_library(dlrm_tiers SOURCES cold_rows.cc USES dlrm_model embedding_store OpenMP::OpenMP_CXX)

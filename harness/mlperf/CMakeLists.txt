mlbench_library(mlperf SOURCES result_set.cc rules.cc USES config mllog support)

mlbench_test(mlperf_test SOURCES result_set_test.cc USES mlperf)

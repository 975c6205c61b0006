mlbench_library(dlrm_backend_suite SOURCES backend_suite.cc reference.cc
                USES dlrm_data dlrm_model ranks GTest::gmock)
set_source_files_properties(backend_suite.cc PROPERTIES COMPILE_OPTIONS -O1)

mlbench_test(dlrm_reference_test SOURCES reference_test.cc USES dlrm_backend_suite)

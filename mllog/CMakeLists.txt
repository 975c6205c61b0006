mlbench_library(mllog
  SOURCES parser.cc reader.cc scanner.cc summary.cc timeline.cc value.cc writer.cc
  USES support)

mlbench_test(mllog_test
  SOURCES parser_test.cc properties_test.cc summary_test.cc timeline_test.cc
  USES mllog)
if(MLBENCH_TESTS)
  # Only Clang can link it, which tools/fuzz does; this keeps it compiled and linted.
  mlbench_library(mllog_fuzzer SOURCES parser_fuzzer.cc USES mllog)
endif()

mlbench_library(mllog SOURCES parser.cc summary.cc value.cc writer.cc USES support)

mlbench_test(mllog_test SOURCES parser_test.cc summary_test.cc USES mllog)

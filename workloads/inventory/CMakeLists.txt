mlbench_library(inventory SOURCES comparison.cc facts.cc USES telemetry)
mlbench_program(mlbench-inventory SOURCES main.cc USES check_program inventory)
mlbench_test(inventory_test SOURCES inventory_test.cc USES inventory)

mlbench_library(report
  SOURCES plan_text.cc run_json.cc run_text.cc runtime_report.cc table.cc
  USES job mlperf results_db support)

mlbench_library(report
  SOURCES catalog_report.cc check_report.cc escape.cc mlperf_json.cc plan_text.cc run_json.cc
          run_text.cc runtime_report.cc suite_junit.cc suite_markdown.cc suite_parts.cc
          suite_text.cc table.cc
  USES job mlperf results_db support)

add_subdirectory(run)

mlbench_library(run_report
  SOURCES axis.cc comparison_document.cc csv.cc document.cc group_document.cc
          hardware_sections.cc html.cc json.cc markdown.cc output.cc plot.cc run_document.cc text.cc
          trial_sections.cc
  USES analysis report support)

mlbench_test(run_report_test SOURCES axis_test.cc USES run_report)

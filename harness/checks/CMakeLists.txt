mlbench_find_library(re2 REQUIRED HEADER re2/re2.h LIBRARIES re2)

mlbench_library(checks
  SOURCES admission.cc blame.cc bounds.cc check.cc evaluate.cc facts.cc findings_file.cc
          log_findings.cc metric.cc outliers.cc pattern.cc records.cc rounds.cc rules.cc
  USES config launchers mllog support)
target_link_libraries(checks PRIVATE external::re2)

mlbench_test(checks_test SOURCES evaluate_test.cc outliers_test.cc USES checks)

mlbench_library(mlperf
  SOURCES compliance.cc convergence.cc energy.cc entries.cc find_sets.cc import.cc json_file.cc
          log_files.cc log_folder.cc measured_energy.cc power_logs.cc reference_points.cc
          result_set.cc rules.cc ruleset.cc run_logs.cc set_check.cc set_origin.cc
          submission_keys.cc submission_tree.cc system_description.cc
  USES config job mllog telemetry support)

mlbench_test(mlperf_test SOURCES convergence_test.cc result_set_test.cc USES mlperf)

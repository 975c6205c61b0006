mlbench_library(job
  SOURCES collect.cc collect_telemetry.cc plan.cc plan_file.cc preflight.cc record_files.cc
          results.cc run_checks.cc run_directory.cc run_state.cc runtime_results.cc staging.cc
          submission.cc trial_checks.cc trial_step.cc
  USES checks config launchers mllog results_db telemetry support)

mlbench_test(job_test SOURCES run_directory_test.cc run_state_test.cc USES job)

mlbench_library(job
  SOURCES collect.cc monitor_step.cc plan.cc results.cc run_directory.cc run_state.cc runner.cc
          submission.cc
  USES config launchers mllog results_db telemetry support)

mlbench_test(job_test SOURCES run_directory_test.cc run_state_test.cc USES job)

mlbench_library(job
  SOURCES batch_script.cc collect.cc collect_telemetry.cc concurrent_steps.cc job_context.cc
          monitor_step.cc node_steps.cc plan.cc plan_file.cc preflight.cc record_files.cc results.cc
          run_checks.cc run_directory.cc run_state.cc runner.cc runtime_results.cc script_logs.cc
          split_trial.cc staging.cc standing_step.cc submission.cc survey.cc trial_checks.cc
          trial_step.cc trials.cc
  USES checks config launchers mllog results_db telemetry support)

mlbench_library(processors SOURCES processors.cc USES telemetry support)
mlbench_program(mlbench-node SOURCES node_main.cc staged_copy.cc USES processors support)

mlbench_test(job_test
  SOURCES processors_test.cc run_directory_test.cc run_state_test.cc USES job processors)

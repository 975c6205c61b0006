mlbench_library(run
  SOURCES draft_folder.cc energy.cc failure_cause.cc final_checks.cc find_runs.cc
          hardware_change.cc hide_secrets.cc json_file.cc log_folder.cc measured_figures.cc
          missing_runs.cc power_log.cc record_files.cc retries.cc run.cc run_directory.cc
          run_loader.cc samples.cc score.cc stamp.cc states.cc summary_cache.cc trial.cc
          trial_checks.cc trial_logs.cc
  USES checks job launchers mllog rules telemetry support)

mlbench_test(run_test
  SOURCES outside_logs_test.cc run_directory_test.cc run_loader_test.cc score_test.cc
          summary_cache_test.cc
  USES run)

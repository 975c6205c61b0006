mlbench_library(cli
  SOURCES cancel.cc check.cc common_options.cc db.cc export.cc follow.cc import.cc list.cc
          log_targets.cc logs.cc resume.cc run_job.cc runtime.cc status.cc submit.cc wait.cc
  USES config job mlperf report support)

mlbench_program(mlbench SOURCES main.cc USES cli)
mlbench_program(find_runtime SOURCES find_runtime_main.cc USES cli)

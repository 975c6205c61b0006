mlbench_library(cli
  SOURCES archive.cc cancel.cc check.cc common_options.cc compare.cc data.cc db.cc export.cc
          follow.cc import.cc list.cc log_targets.cc logs.cc report.cc resume.cc run_job.cc
          runtime.cc serve.cc status.cc submit.cc wait.cc
  USES analysis archive config job metrics mlperf report run_report support)

mlbench_program(mlbench SOURCES main.cc USES cli)
mlbench_program(find_runtime SOURCES find_runtime_main.cc USES cli)

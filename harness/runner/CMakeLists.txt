mlbench_library(runner
  SOURCES batch_script.cc concurrent_steps.cc job_context.cc monitor_step.cc node_steps.cc runner.cc
          script_logs.cc split_trial.cc standing_step.cc survey.cc trials.cc
  USES checks config job launchers mllog telemetry support)

mlbench_library(processors SOURCES processors.cc USES telemetry support)
mlbench_program(mlbench-node SOURCES node_main.cc staged_copy.cc USES processors support)

mlbench_test(processors_test SOURCES processors_test.cc USES processors)

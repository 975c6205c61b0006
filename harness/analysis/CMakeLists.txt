mlbench_library(analysis
  SOURCES comparison.cc diagnosis.cc error_faults.cc gpu_faults.cc hardware.cc link_faults.cc
          node_reader.cc provenance.cc rank_faults.cc read_runs.cc run.cc socket_faults.cc
          split.cc statistics.cc symptoms.cc trace.cc trial.cc wording.cc
  USES archive checks job mllog mlperf results_db telemetry support)

mlbench_test(analysis_test SOURCES statistics_test.cc trace_test.cc USES analysis)

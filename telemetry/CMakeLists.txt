mlbench_library(telemetry
  SOURCES cpu_source.cc gpu_source.cc memory_source.cc nvml.cc sample_file.cc summary.cc
  USES support ${CMAKE_DL_LIBS})

mlbench_program(mlbench-monitor SOURCES metrics_endpoint.cc monitor_main.cc
                USES telemetry external::prometheus)

mlbench_test(telemetry_test SOURCES source_test.cc summary_test.cc USES telemetry)

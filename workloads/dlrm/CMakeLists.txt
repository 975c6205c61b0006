add_subdirectory(model)
add_subdirectory(data)
add_subdirectory(prepare)
add_subdirectory(tiers)

# What the trainer and the preflight share. It is free of MPI and CUDA, for login nodes.
mlbench_library(dlrm_problem SOURCES options.cc placement.cc problem.cc
                USES dlrm_data dlrm_model embedding_store option_checks support)
mlbench_program(mlbench-dlrm-preflight SOURCES preflight_main.cc USES dlrm_problem)

if(MLBENCH_TESTS)
  add_subdirectory(testing)
endif()
add_subdirectory(cpu)

mlbench_program(mlbench-dlrm SOURCES feed.cc main.cc run_log.cc tier_meter.cc trainer.cc
                USES dlrm_cpu dlrm_problem mllog ranks)
if(MLBENCH_HAVE_CUDA)
  add_subdirectory(cuda)
  target_link_libraries(mlbench-dlrm PRIVATE dlrm_cuda)
  target_compile_definitions(dlrm_problem PUBLIC MLBENCH_HAVE_CUDA)
endif()

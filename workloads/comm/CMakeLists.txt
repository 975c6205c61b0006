mlbench_library(comm SOURCES figures.cc measure.cc mpi_transport.cc operation.cc payload.cc sweep.cc
                USES check_program)
target_compile_definitions(comm PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
mlbench_program(mlbench-comm SOURCES main.cc USES comm gpu_survey)
mlbench_test(comm_test SOURCES figures_test.cc transport_test.cc USES comm RANKS 1 2 3 4)

if(MLBENCH_HAVE_CUDA)
  mlbench_library(comm_nccl SOURCES nccl_transport.cc USES comm cuda_common)
  target_link_libraries(mlbench-comm PRIVATE comm_nccl)
  mlbench_test(comm_nccl_test GPU SOURCES transport_test.cc USES comm_nccl RANKS 1 2 3 4)
  if(MLBENCH_TESTS)
    target_compile_definitions(comm_nccl_test PRIVATE MLBENCH_TEST_NCCL)
  endif()
endif()

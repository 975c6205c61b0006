mlbench_library(ranks SOURCES ranks.cc watchdog.cc USES mllog support MPI::MPI_C)
target_compile_definitions(ranks PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

if(MLBENCH_TESTS)
  mlbench_library(mpi_test_main SOURCES mpi_test_main.cc USES ranks GTest::gtest)
endif()

if(MLBENCH_HAVE_CUDA)
  add_subdirectory(cuda)
endif()

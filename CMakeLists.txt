cmake_minimum_required(VERSION 3.22)
project(mlbench VERSION 0.1.0 LANGUAGES C CXX)

option(MLBENCH_CUDA "Build the CUDA back end where CUDA and NCCL are found" ON)
option(MLBENCH_SLURM "Build the libslurm adapter where libslurm is found" ON)
option(MLBENCH_TESTS "Build the tests" OFF)
option(MLBENCH_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Dependencies)
include(Targets)

add_subdirectory(support)
add_subdirectory(mllog)
add_subdirectory(launchers)
add_subdirectory(telemetry)
add_subdirectory(results_db)
add_subdirectory(harness)
add_subdirectory(workloads)
if(MLBENCH_TESTS)
  add_subdirectory(tests)
endif()

# The build tree has the shape of an installation, so programs find their data in one way.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/mlbench)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/mlbench/configs SYMBOLIC)

message(STATUS "mlbench ${PROJECT_VERSION}")
message(STATUS "  CUDA back end: ${MLBENCH_CUDA_SUMMARY}")
message(STATUS "  cuDNN:         ${MLBENCH_CUDNN_SUMMARY}")
message(STATUS "  storage:       ${MLBENCH_STORAGE_SUMMARY}")
message(STATUS "  libslurm:      ${MLBENCH_SLURM_SUMMARY}")
message(STATUS "  tests:         ${MLBENCH_TESTS}")

# Enables CUDA when both the toolkit and NCCL are at hand.

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND)
  set(MLBENCH_CUDA_SUMMARY "off (no CUDA Toolkit 12 or later; set CUDAToolkit_ROOT)")
  return()
endif()
mlbench_find_library(nccl HEADER nccl.h LIBRARIES nccl HINTS $ENV{NCCL_ROOT}
                     ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_DIR})
if(NOT TARGET external::nccl)
  set(MLBENCH_CUDA_SUMMARY "off (nccl.h not found; set NCCL_ROOT)")
  return()
endif()

# The newest architecture also carries plain PTX, which the driver compiles for later cards.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  if(CUDAToolkit_VERSION VERSION_LESS 12.8)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real 100)
  endif()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake before 3.25.2 does not know it.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)

set(MLBENCH_HAVE_CUDA ON)
list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
set(MLBENCH_CUDA_SUMMARY "on (CUDA ${CUDAToolkit_VERSION}; ${architectures})")

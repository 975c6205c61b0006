mlbench_library(cuda_common SOURCES collectives.cc device.cc gemm.cc runtime.cc visible_gpus.cc
                USES ranks CUDA::cublasLt CUDA::cudart external::nccl)

# How the metrics of the health checks are judged and reported. A name may be a glob, and the
# longest matching name applies.
#
# peak      The table of configs/published/peaks.yaml that has the metric's peak rate.
# measured  For each GPU model, the value measured on a healthy card. A GPU of that model fails
#           below 80% of this value.
# least     Hardware with no `measured` value fails below this fraction of its peak. These margins
#           are wide, because they have not been calibrated.
# least_on  Overrides `least` for hardware whose name contains these words.
# needs     Minimum values of the benchmark's parameters. If a run uses a smaller value, the metric
#           is not compared with the peak.
# headline  The metric's title on the first screen of a report, for each scope of run.
# advice    What to do when the metric fails.
#
# The measured values come from the `node` and `sdpa` benchmarks with their defaults, on one card of
# each model at 700 W, with cuDNN 9.19.

gpu_matmul:
  peak: bf16
  measured: {H100 80GB HBM3: 751, H200: 730}
  least: 40%
  needs: {gpu_matrix_size: 8192}
  headline: {node: GPU matrix product}
  advice: &slow_gpu >-
    Run nvidia-smi -q -d PERFORMANCE,POWER,TEMPERATURE under load. Restore a lowered power limit or
    clock, and check the cooling. If the GPU stays slow, run dcgmi diag -r 3 and give the result to
    the vendor.
burn_in_gpu_matmul: {peak: bf16, least: 30%, needs: {gpu_matrix_size: 8192}, advice: *slow_gpu}

gpu_memory:
  peak: memory
  measured: {H100 80GB HBM3: 3039, H200: 4295}
  least: 50%
  needs: {gpu_memory_share: 0.05}
  headline: {node: GPU memory}
  advice: &slow_gpu_memory >-
    Compare the GPU's memory clock and temperature with its neighbours' in nvidia-smi -q, and make
    sure that no other process uses it. If the GPU stays slow, have it replaced.
burn_in_gpu_memory:
  {peak: memory, least: 40%, needs: {gpu_memory_share: 0.05}, advice: *slow_gpu_memory}

sdpa_bf16_causal_8192_forward:
  peak: bf16
  measured: {H100 80GB HBM3: 652, H200: 640}
  least: 20%
  needs: &default_shape {heads: 64, head_dim: 128}
  headline: {node: Attention forward}
  advice: &slow_attention >-
    If the GPU's matrix product is slow too, fix that first. If only attention is slow, and on every
    GPU, install a newer cuDNN.
sdpa_bf16_causal_8192_backward:
  peak: bf16
  measured: {H100 80GB HBM3: 521, H200: 542}
  least: 15%
  needs: *default_shape
  advice: *slow_attention
sdpa_fp8_causal_8192_forward:
  peak: fp8
  measured: {H100 80GB HBM3: 959, H200: 964}
  least: 10%
  needs: *default_shape
  advice: *slow_attention
sdpa_bf16_*: {peak: bf16, advice: *slow_attention}
sdpa_fp8_*: {peak: fp8, advice: *slow_attention}

# All GPUs copy at once, so those behind one PCIe switch share its link to the host.
host_to_gpu:
  peak: link
  least: 15%
  headline: {node: Host to GPU}
  advice: &slow_copies >-
    Compare the link's width and generation with its maximum in lspci -vv, under load. Reseat the
    GPU or its riser, and bind each rank to the CPUs that are near its GPU.
gpu_to_host: {peak: link, least: 15%, advice: *slow_copies}
burn_in_*host*: {peak: link, advice: *slow_copies}

gpu_pair_bandwidth:
  peak: link
  least_on: {NVLink: 30%}
  needs: {gpu_pair_bytes: 67108864}
  headline: {node: GPU to GPU}
  advice: &slow_gpu_link >-
    Look for links that are down in nvidia-smi nvlink --status, and read the fabric manager's log.
    Without NVLink, check nvidia-smi topo -m and turn off PCIe ACS. Reset the GPUs, and call the
    vendor if the link stays slow.
gpu_pair_latency: {advice: *slow_gpu_link}

nccl_all_reduce_bandwidth:
  peak: link
  least_on: {NVLink: 25%}
  needs: &large_gpu_messages {gpu_max_bytes: 268435456}
  headline: {node: All-reduce within a node, job: All-reduce over all nodes}
  advice: &slow_nccl >-
    Run again with --set env.NCCL_DEBUG=INFO, and check that NCCL uses NVLink within a node and
    GPUDirect RDMA between nodes. For a single slow link, look at its ports with ibstat or mlxlink,
    and reseat or replace the cable.
nccl_bandwidth:
  peak: link
  least_on: {NVLink: 25%, InfiniBand: 30%, EFA: 15%, Ethernet: 15%}
  needs: *large_gpu_messages
  headline: {pair: GPU network link}
  advice: *slow_nccl
nccl_*_bandwidth: {peak: link, advice: *slow_nccl}
nccl_*: {advice: *slow_nccl}

mpi_bandwidth:
  peak: link
  least_on: {InfiniBand: 20%}
  needs: {max_bytes: 1048576}
  headline: {pair: MPI bandwidth}
  advice: &slow_mpi >-
    Look at the ports of both nodes with ibstat, mlxlink or ethtool, and reseat or replace the
    cable. If every link is slow, check that MPI uses RDMA and not TCP.
mpi_latency: {headline: {pair: MPI latency}, advice: *slow_mpi}
mpi_*: {advice: *slow_mpi}

cpu_matmul:
  headline: {node: CPU matrix product}
  advice: &slow_cpu >-
    Look for other processes on the node. Compare its frequency governor, its BIOS power profile and
    its temperatures with those of a good node.
burn_in_cpu_matmul: {advice: *slow_cpu}
cpu_memory:
  headline: {node: CPU memory}
  advice: &slow_memory >-
    Compare dmidecode -t memory with that of a good node, to find a missing or slower module. Then
    compare the NUMA settings in the BIOS.
burn_in_cpu_memory: {advice: *slow_memory}

data_read:
  headline: {node: Storage read by each node, job: Storage read by one node}
  advice: &slow_storage >-
    Compare the node's mount options and storage network with those of a good node. Other users may
    load a shared file system, so run the check again before you replace anything.
data_write: {headline: {job: Storage write by one node}, advice: *slow_storage}
data_*_together: {advice: *slow_storage}
all_nodes_data_read: {headline: {job: Storage read by all nodes}, advice: *slow_storage}
all_nodes_data_write: {headline: {job: Storage write by all nodes}, advice: *slow_storage}

tokens_per_second: {headline: {job: Training tokens/s}}
mfu: {headline: {job: Training MFU}}

name: loopback
description: Two nodes of the private Slurm that tools/slurm-cluster starts.
launcher: slurm
nodes: 2
ranks_per_node: 1
cpus_per_rank: 1

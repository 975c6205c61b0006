name: inventory
description: Flags nodes whose hardware or drivers differ from the rest. See docs/workloads.md.
scope: node
trial_time: "2:00"
command: [mlbench-inventory, "--gpus-per-node=${gpus_per_node}"]

# What `mlbench doctor` resolves a system against.
command: [mlbench-probe]

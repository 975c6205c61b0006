name: acceptance
description: Proves the nodes, links and GPUs healthy, and names those that are not. See docs/acceptance.md.
max_running: 1  # They would slow each other.
runs:
  - inventory
  - node
  - {benchmark: comm, preset: within_nodes, only: {accelerator: nvidia/*}}
  - {benchmark: comm, preset: pairs, set: {pair_rounds: 15}}
  - comm
  - {benchmark: sdpa, set: {optional: true}}
  - lammps_lj

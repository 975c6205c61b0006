name: lammps_lj
description: LAMMPS melts a Lennard-Jones crystal on each node. A model for your own application.
command: [lmp, -in, lammps_lj.in, -log, none, -nocite,
          -var, cells, "${params.cells}", -var, steps, "${params.steps}"]
workdir: .  # This file's folder, which has the input.
optional: true
scope: node
trial_time: "5:00"

params:
  cells: 20  # Along each edge, with four atoms in each: 32,000 in all.
  steps: 100

checks:
  require:
    finished: '^Total wall time'
  forbid:
    error: '^ERROR'
  metrics:
    timesteps_per_second: {pattern: '([0-9.]+) timesteps/s', unit: timesteps/s}
    energy_drift: {pattern: '^Relative energy drift: (\S+)', better: lower}
  # A wrong force or a lost message shows as energy that comes or goes.
  maximum: {energy_drift: 0.001}
  # It is a few parts in a million, which change with the order of sums.
  outliers: {ignore: energy_drift}

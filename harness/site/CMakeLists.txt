mlbench_library(site
  SOURCES detect.cc diagnosis.cc doctor.cc doctor_gpus.cc doctor_installation.cc doctor_mpi.cc doctor_results.cc
          doctor_slurm.cc node_kinds.cc programs.cc steps.cc
  USES config job launchers report telemetry support)

name: dlrm_dcnv2_hugectr
description: >-
  MLPerf's DLRM-DCNv2 in HugeCTR, by the vendor's image.
  This file has not been run against that image; see docs/vendor-benchmarks.md.
mlperf: {benchmark: dlrm_dcnv2}
trials: 3
idle_time: 60
caches: {drop: true}
requires: [container.image, data.dir, gpus_per_node]

# One process drives all of a node's GPUs.
command: [./run_and_time.sh]
ranks_per_node: 1
# The folders that hold train_data.bin and val_data.bin.
data:
  eval: ${data.dir}
env:
  DATADIR_VAL: ${data.eval}
container:
  # No workdir: pyxis takes the image's own. Apptainer does not, and needs to be given it.
  mounts:
    - ${run.dir}:/results
    - ${data.dir}:/data:ro
    - ${data.eval}:/data_val:ro

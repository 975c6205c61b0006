name: embedding_store
description: Embedding tables in DRAM, persistent memory or SSD. See docs/embedding-store.md.
preset: laptop
trials: 3
idle_time: 0

# As DeepRec has them; the presets say where they differ.
params:
  batch_size: 1280
  num_steps: 1000
  dim_size: 256
  lr: 0.1
  l2: 0.0001
  use_mock_data: true
  num_mock_cols: 100
  max_mock_id_amplify: 1000
  mock_vocabulary_size: 10000
  mock_skew: 0
  data_dir: ""
  vocabulary_amplify_factor: 1
  use_ev_var: true
  prefill: false
  ev_storage: dram
  ev_storage_path: ""
  ev_storage_size_gb: 512
  ev_cache_size_gb: 0
  ev_cache_policy: lru
  ev_io: auto
  filter_freq: 0
  max_element_size: 0
  false_positive_probability: 0.01
  steps_to_live: 0
  l2_weight_threshold: 0
  evict_every: 100
  checksum: false
  timeout: 600

presets:
  laptop:
    description: Tables that grow to 0.4 GB, for a few seconds on any machine.
    params:
      num_steps: 100
      dim_size: 64
      num_mock_cols: 10
      max_mock_id_amplify: 100
      checksum: true

  beyond_dram:
    description: Full tables of 4 GB on an SSD, with skewed ids, in a tenth as much DRAM.
    params:
      num_steps: 300
      dim_size: 128
      num_mock_cols: 10
      max_mock_id_amplify: 310
      mock_skew: 1.05
      prefill: true
      ev_storage: ssd
      ev_cache_size_gb: 0.15

  deeprec:
    description: DeepRec's defaults, whose tables grow to 166 GB on one rank.

  deeprec_readme:
    description: The run in DeepRec's README, whose tables grow to 499 GB on one rank.
    params: {batch_size: 12800, num_mock_cols: 30}

command:
  - mlbench-embedding-store
  - &options
    - --seed=${trial.seed}
    - --batch-size=${params.batch_size}
    - --num-steps=${params.num_steps}
    - --dim-size=${params.dim_size}
    - --lr=${params.lr}
    - --l2=${params.l2}
    - --use-mock-data=${params.use_mock_data}
    - --num-mock-cols=${params.num_mock_cols}
    - --max-mock-id-amplify=${params.max_mock_id_amplify}
    - --mock-vocabulary-size=${params.mock_vocabulary_size}
    - --mock-skew=${params.mock_skew}
    - --data-dir=${params.data_dir}
    - --vocabulary-amplify-factor=${params.vocabulary_amplify_factor}
    - --use-ev-var=${params.use_ev_var}
    - --prefill=${params.prefill}
    - --ev-storage=${params.ev_storage}
    - --ev-storage-path=${params.ev_storage_path}
    - --ev-storage-size-gb=${params.ev_storage_size_gb}
    - --ev-cache-size-gb=${params.ev_cache_size_gb}
    - --ev-cache-policy=${params.ev_cache_policy}
    - --ev-io=${params.ev_io}
    - --filter-freq=${params.filter_freq}
    - --max-element-size=${params.max_element_size}
    - --false-positive-probability=${params.false_positive_probability}
    - --steps-to-live=${params.steps_to_live}
    - --l2-weight-threshold=${params.l2_weight_threshold}
    - --evict-every=${params.evict_every}
    - --checksum=${params.checksum}
    - --timeout=${params.timeout}
preflight:
  - mlbench-embedding-store-preflight
  - --launcher=${launcher}
  - --nodes=${nodes}
  - --ranks-per-node=${ranks_per_node}
  - *options

# What the two embedded DLRMs share. Each adds its tables, interaction, optimiser and target.
preset: quick
trials: 3

params:
  device: auto
  precision: auto
  portable_kernels: false
  max_table_rows: 0
  embedding_dim: 128
  bottom_mlp: [512, 256]
  top_mlp: [1024, 1024, 512, 256]
  replicate_below_rows: 7813
  allow_synthetic: false
  synthetic_train_samples: 1000000
  synthetic_eval_samples: 0
  synthetic_skew: 1.2
  synthetic_seed: 1
  resident_batches: 0
  reader_threads: 4
  batch_size: 55296
  batch_size_per_rank: 0
  warmup_steps: 0
  decay_start_step: 0
  decay_steps: 0
  schedule_batch_size: 0
  freeze_tables: false
  epochs: 1
  steps: 0
  measure_from_step: 0
  eval_interval: 0.05
  timeout: 600

command:
  - mlbench-dlrm
  - &options
    - --nodes=${nodes}
    - --ranks-per-node=${ranks_per_node}
    - --gpus-per-node=${gpus_per_node}
    - --gpu-memory-gb=${gpu_memory_gb}
    - --train=${data.train}
    - --eval=${data.eval}
    - --seed=${trial.seed}
    - --submitter=${mlperf.submitter}
    - --system-name=${mlperf.system_name}
    - --division=${mlperf.division}
    - --device=${params.device}
    - --precision=${params.precision}
    - --portable-kernels=${params.portable_kernels}
    - --table-rows=${params.table_rows}
    - --multi-hot=${params.multi_hot}
    - --max-table-rows=${params.max_table_rows}
    - --embedding-dim=${params.embedding_dim}
    - --bottom-mlp=${params.bottom_mlp}
    - --interaction=${params.interaction}
    - --cross-layers=${params.cross_layers}
    - --cross-rank=${params.cross_rank}
    - --top-mlp=${params.top_mlp}
    - --replicate-below-rows=${params.replicate_below_rows}
    - --allow-synthetic=${params.allow_synthetic}
    - --synthetic-train-samples=${params.synthetic_train_samples}
    - --synthetic-eval-samples=${params.synthetic_eval_samples}
    - --synthetic-skew=${params.synthetic_skew}
    - --synthetic-seed=${params.synthetic_seed}
    - --resident-batches=${params.resident_batches}
    - --reader-threads=${params.reader_threads}
    - --batch-size=${params.batch_size}
    - --batch-size-per-rank=${params.batch_size_per_rank}
    - --optimizer=${params.optimizer}
    - --learning-rate=${params.learning_rate}
    - --warmup-steps=${params.warmup_steps}
    - --decay-start-step=${params.decay_start_step}
    - --decay-steps=${params.decay_steps}
    - --schedule-batch-size=${params.schedule_batch_size}
    - --freeze-tables=${params.freeze_tables}
    - --epochs=${params.epochs}
    - --steps=${params.steps}
    - --measure-from-step=${params.measure_from_step}
    - --eval-interval=${params.eval_interval}
    - --target-auc=${params.target_auc}
    - --timeout=${params.timeout}
preflight: [mlbench-dlrm-preflight, *options]

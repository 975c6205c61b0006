"""Projects the full MLPerf step to many GPUs from one. It measures no multi-GPU speed.

usage: project_dlrm.py [--nvlink GB/S] [--network GB/S] [--gpu-memory-gb GB]

For each size it takes the planner's placement, times each kind of work that the busiest rank would
have on this GPU, and counts the bytes that it would send or receive.
"""

import argparse
import re
import subprocess
from dataclasses import dataclass

from compare_dlrm import ours
from dlrm_shape import DIM, HOT, MLPERF_ROWS

GPUS_PER_NODE = 8
DENSE_PARAMETERS = 16_044_545
# GPUs, global batch, and HugeCTR's ms a step on H100s in its MLPerf logs.
SIZES = [(8, 55_296, "3.53"), (64, 135_168, "-"), (128, 135_168, "1.77")]


@dataclass
class Shard:
    table: int
    rows: int

    @property
    def lookups(self) -> float:
        return HOT[self.table] * self.rows / MLPERF_ROWS[self.table]


def placement(gpus: int, batch: int, memory_gb: float) -> tuple[list[Shard], list[list[Shard]]]:
    """The replicated tables, and each rank's shards."""
    options = [f"--nodes={gpus // GPUS_PER_NODE}", f"--ranks-per-node={GPUS_PER_NODE}"]
    options += ["--device=cuda", f"--batch-size={batch}", f"--gpu-memory-gb={memory_gb}"]
    text = subprocess.check_output(["mlbench-dlrm-preflight", *options], text=True)
    groups = [
        [
            Shard(int(table), int(end) - int(begin) if end else MLPERF_ROWS[int(table)])
            for table, begin, end in re.findall(r"(\d+)(?:\[(\d+):(\d+)\])?", line)
        ]
        for line in re.findall(r"(?:Replicated tables:|; tables) (.*)", text)
    ]
    return groups[0], groups[1:]


def phases(shards: list[Shard], batch: int, **options: object) -> dict[str, float]:
    return ours(
        None,
        device="cuda",
        table_rows=",".join(str(shard.rows) for shard in shards),
        multi_hot=",".join(str(max(round(shard.lookups), 1)) for shard in shards),
        batch_size=batch,
        resident_batches=4,
        synthetic_eval_samples=0,
        steps=8,
        **options,
    )


def compute_ms(gpus: int, batch: int, replicated: list[Shard], ranks: list[list[Shard]]) -> float:
    narrow = {"cross_layers": 1, "cross_rank": 8, "top_mlp": 8, "bottom_mlp": 8}
    busiest = max(ranks, key=lambda shards: sum(shard.lookups + 1 for shard in shards))
    dense = phases([Shard(5, 3)] * len(HOT), batch // gpus)
    return (
        sum(dense[f"phase_{name}_ms"] for name in ("input", "dense", "optimizer"))
        + phases(replicated, batch // gpus, **narrow)["phase_embeddings_ms"]
        + phases(busiest, batch, **narrow)["phase_embeddings_ms"]
    )


def exchange_ms(batch: int, ranks: list[list[Shard]], nvlink: float, network: float) -> float:
    """Ids out, pooled vectors back, gradients out: each at the pace of its slowest link."""

    def one_way(bytes_per_sample: list[int]) -> float:
        times = []
        for rank, own in enumerate(bytes_per_sample):
            first = rank - rank % GPUS_PER_NODE
            on_node = sum(bytes_per_sample[first : first + GPUS_PER_NODE])
            near = max(own * (GPUS_PER_NODE - 1), on_node - own)
            far = max(own * (len(ranks) - GPUS_PER_NODE), sum(bytes_per_sample) - on_node)
            times.append(max(near / nvlink, far / network))
        return max(times) * batch / len(ranks) / 1e6

    ids = [sum(4 * HOT[shard.table] for shard in shards) for shards in ranks]
    return one_way(ids) + 2 * one_way([2 * DIM * len(shards) for shards in ranks])


def all_reduce_ms(gpus: int, replicated: list[Shard], nvlink: float, network: float) -> float:
    """Rings within each node, then between nodes, with each GPU taking an eighth."""
    size = 4 * (DENSE_PARAMETERS + DIM * sum(shard.rows for shard in replicated))
    near = 2 * size * (1 - 1 / GPUS_PER_NODE)
    far = 2 * size / GPUS_PER_NODE * (1 - GPUS_PER_NODE / gpus)
    return (near / nvlink + far / network) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--nvlink", type=float, default=360, help="each GPU's, one way")
    parser.add_argument("--network", type=float, default=45, help="each GPU's, one way")
    parser.add_argument("--gpu-memory-gb", type=float, default=85)
    options = parser.parse_args()
    links = options.nvlink, options.network

    print("A projection, not a measurement. Times are ms a step.")
    print("GPUs    Batch  Compute  All-to-all  All-reduce    Projected  HugeCTR")
    for gpus, batch, published in SIZES:
        replicated, ranks = placement(gpus, batch, options.gpu_memory_gb)
        compute = compute_ms(gpus, batch, replicated, ranks)
        exchange = exchange_ms(batch, ranks, *links)
        reduce = all_reduce_ms(gpus, replicated, *links)
        print(
            f"{gpus:4} {batch:8,} {compute:8.2f} {exchange:11.2f} {reduce:11.2f}"
            f" {compute + exchange:6.2f}-{compute + exchange + reduce:<5.2f} {published:>8}"
        )


if __name__ == "__main__":
    main()

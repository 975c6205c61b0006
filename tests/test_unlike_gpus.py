"""Nodes whose GPUs are not all alike."""

import pytest
from harness import BUILD


@pytest.mark.parametrize(
    ("variables", "sampled"),
    [
        ({}, {"gpu1": "Fast"}),
        ({"CUDA_VISIBLE_DEVICES": "0"}, {"gpu1": "Fast"}),
        ({"CUDA_VISIBLE_DEVICES": "1"}, {"gpu0": "Slow"}),
        ({"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, {"gpu0": "Slow"}),
    ],
)
def test_the_gpu_that_cuda_gives_a_trial_is_the_one_sampled(mlbench, variables, sampled):
    mlbench.environment["LD_LIBRARY_PATH"] = str(BUILD / "tests" / "mixed_gpus")
    del mlbench.environment["CUDA_VISIBLE_DEVICES"]
    keys = {"env": variables} if variables else {}
    run = mlbench.submit(mlbench.benchmark("true", gpus_per_node=1, **keys))
    facts = {fact["name"]: fact["value"] for fact in run["provenance"]}
    assert {name: facts[name] for name in ("gpu0", "gpu1") if name in facts} == sampled

"""The monitors. NVML is replaced by tests/fake_nvml.cc; the real one is met on a GPU host."""

import re
import socket
import subprocess
import urllib.request

import pytest
from harness import BUILD, eventually


@pytest.fixture
def with_gpus(mlbench):
    mlbench.environment["LD_LIBRARY_PATH"] = str(BUILD / "tests" / "fake_nvml")
    del mlbench.environment["CUDA_VISIBLE_DEVICES"]
    return mlbench


def summaries(run):
    return {(r["node"], r["device"], r["name"]): r for r in run["trials"][0]["telemetry"]}


def test_each_node_is_sampled(on_slurm):
    run = on_slurm.submit(on_slurm.benchmark("sleep 0.5", telemetry={"interval": 0.1}))
    rows = summaries(run)
    nodes = {node for node, _, _ in rows}
    assert len(nodes) == 2
    for node in nodes:
        assert 0 <= rows[node, None, "cpu_utilization_ratio"]["mean"] <= 1
        assert rows[node, None, "memory_used_bytes"]["minimum"] > 1e6
    assert {row["node"] for row in run["provenance"] if row["name"] == "kernel"} == nodes


def test_gpus_are_found_and_sampled_and_a_silent_sensor_is_absent(with_gpus):
    run = with_gpus.submit(with_gpus.benchmark("sleep 0.5", telemetry={"interval": 0.05}))
    assert (run["gpus"], run["ranks"]) == (2, 2)
    rows = {key[1:]: row for key, row in summaries(run).items()}
    expected = {
        "gpu_power_watts": 250,
        "gpu_temperature_celsius": 60,
        "gpu_sm_clock_hertz": 1.98e9,
        "gpu_memory_clock_hertz": 2.6e9,
        "gpu_utilization_ratio": 0.75,
        "gpu_memory_used_bytes": 3e9,
    }
    assert {name: rows["0", name]["mean"] for name in expected} == pytest.approx(expected)
    trial = run["trials"][0]
    seconds = (trial["finished_ms"] - trial["started_ms"]) / 1000
    assert rows["1", "gpu_energy_joules"]["increase"] == pytest.approx(250 * seconds, rel=0.1)
    assert ("1", "gpu_temperature_celsius") not in rows
    facts = {row["name"]: row["value"] for row in run["provenance"]}
    assert (facts["driver"], facts["gpu1"]) == ("999.1", "Fake GPU")


@pytest.mark.parametrize(("visible", "count"), [("1", 1), ("", 0), ("0,7,1", 1), ("GPU-a,1", 2)])
def test_cuda_visible_devices_limits_the_local_system(with_gpus, visible, count):
    with_gpus.environment["CUDA_VISIBLE_DEVICES"] = visible
    plan = with_gpus.json("submit", with_gpus.benchmark("true"), "--dry-run")["runs"][0]["plan"]
    assert plan["settings"]["gpus_per_node"] == {"value": str(count), "origin": "detected"}


def test_metrics_are_served_on_loopback_as_prometheus_wants_them(with_gpus):
    script = with_gpus.benchmark("sleep 600", telemetry={"prometheus": {"enabled": True}})
    submitter = with_gpus.start("submit", script)

    def announced():
        logs = "".join(log.read_text() for log in with_gpus.results.glob("*/jobs/0.log"))
        return re.search(r"http://127\.0\.0\.1:\d+/metrics", logs)

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = direct.open(eventually(announced).group()).read().decode()
    ours = "".join(line for line in text.splitlines(True) if "mlbench_" in line)
    assert re.search(r'mlbench_gpu_power_watts\{run="script_\w+",node="[^"]+",gpu="1"\} 250', ours)
    assert ours.count("mlbench_gpu_temperature_celsius{") == 1
    subprocess.run(["promtool", "check", "metrics"], input=ours, text=True, check=True)
    with_gpus("cancel", "latest")
    submitter.communicate(timeout=60)


def test_a_taken_port_harms_neither_the_run_nor_its_samples(mlbench):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serving = {"enabled": True, "port": taken.getsockname()[1]}
        script = mlbench.benchmark("sleep 0.3", telemetry={"interval": 0.05, "prometheus": serving})
        assert summaries(mlbench.submit(script))
    assert "the port is taken" in mlbench("logs", "latest", "--job").stdout

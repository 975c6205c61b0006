"""Times the collection of an hour of 1,024 GPUs at 1 Hz. docs/telemetry.md has the figures.

usage: bench_collection.py [FOLDER]    with a folder, the results are left in it
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MLBENCH = str(ROOT / "build" / "bin" / "mlbench")
NODES, GPUS, SECONDS, TRIALS = 128, 8, 3600, 10
START_MS = 1_760_000_000_000

# What a real node has beyond the recorded GPU: series, whether it is a counter, a typical reading.
NVLINK = [
    ("gpu_nvlink_sent_bytes", True, 2e10),
    ("gpu_nvlink_received_bytes", True, 2e10),
    ("gpu_nvlinks_active", False, 18),
]
PORT = [
    ("infiniband_port_active", False, 1),
    ("infiniband_sent_bytes", True, 1e10),
    ("infiniband_received_bytes", True, 1e10),
    ("infiniband_symbol_errors", True, 0),
    ("infiniband_receive_errors", True, 0),
    ("infiniband_send_discards", True, 0),
    ("infiniband_link_recoveries", True, 0),
    ("infiniband_link_downs", True, 0),
]


def node_samples() -> tuple[dict[str, object], str]:
    """A header and its lines, whose GPUs' readings are drawn from a recording of a busy H100."""
    first, *lines = (ROOT / "tests/recordings/h100_dlrm.csv").read_text().splitlines()
    header = json.loads(first[1:])
    busy = [line.split(",")[1:] for line in lines[4:13]]
    draw = random.Random(1)
    series: list[dict[str, object]] = []
    columns = [[str(START_MS + 1000 * second) for second in range(SECONDS + 1)]]

    def add(name: str, device: str, counter: bool, typical: float) -> None:
        series.append({"name": name, "device": device, "counter": counter})
        steps = range(SECONDS + 1)
        values = [typical * (1000 + s + draw.random() / 9) if counter else typical for s in steps]
        columns.append(
            [f"{value:.{3 if 'joules' in name and counter else 0}f}" for value in values]
        )

    for gpu in map(str, range(GPUS)):
        for i, one in enumerate(header["series"]):
            if one["name"] == "gpu_energy_joules":
                add(one["name"], gpu, True, 640)
            else:
                series.append(one | {"device": gpu})
                columns.append([draw.choice(busy)[i] for _ in range(SECONDS + 1)])
        for name, counter, typical in NVLINK:
            add(name, gpu, counter, typical)
        for name, counter, typical in PORT:
            add(name, f"mlx5_{gpu}:1", counter, typical)
    add("node_power_watts", "", False, 8000)
    rows = zip(*columns, strict=True)
    return header | {"series": series}, "".join(",".join(row) + "\n" for row in rows)


def make_run(results: Path) -> int:
    """Stretches a run that did nothing. Returns the bytes of its samples."""
    benchmark = results / "idle.yaml"
    benchmark.write_text(f"{{command: ['true'], trials: {TRIALS}, idle_time: 0}}")
    submit = [MLBENCH, "submit", str(benchmark), "--set=telemetry.enabled=false", "--json"]
    done = subprocess.run([*submit, f"--results={results}"], capture_output=True, check=True)
    run = Path(json.loads(done.stdout)["runs"][0]["dir"])
    plan = json.loads((run / "plan.json").read_text())
    plan["settings"]["nodes"]["value"] = str(NODES)
    plan["settings"]["gpus_per_node"]["value"] = str(GPUS)
    (run / "plan.json").write_text(json.dumps(plan))
    for file in run.glob("attempts/*.json"):
        attempt = json.loads(file.read_text())
        begin, length = START_MS + 500, SECONDS * 1000 // TRIALS
        attempt["started_ms"] = begin + attempt["trial"] * length
        attempt["finished_ms"] = attempt["started_ms"] + length - 2000
        file.write_text(json.dumps(attempt))
    header, samples = node_samples()
    folder = run / "telemetry" / "0"
    folder.mkdir(parents=True)
    return sum(
        (folder / f"n{i}.csv").write_text(f"#{json.dumps(header | {'node': f'n{i}'})}\n{samples}")
        for i in range(NODES)
    )


def measure(results: Path, *arguments: str) -> None:
    started = time.monotonic()
    command = [MLBENCH, *arguments, f"--results={results}"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    print(
        f"mlbench {' '.join(arguments)}: {time.monotonic() - started:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1000:.0f} MB"
    )


def main(results: Path) -> None:
    results.mkdir(exist_ok=True)
    print(f"{make_run(results) / 1e6:.0f} MB of samples")
    measure(results, "db", "rebuild")
    measure(results, "status")
    print(f"{(results / 'results.db').stat().st_size / 1e6:.0f} MB of database")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))

"""Made-up GPU runs, by the simulator that the benchmark of reports shares."""

import sys

from harness import ROOT

sys.path.append(str(ROOT / "tools"))
from simulated_run import PORT, Fault, Simulation, Trial  # noqa: E402

__all__ = ["HEAT", "PORT", "Fault", "Simulation", "Trial", "simulate", "trials_with"]

HEAT = {"gpu_throttle_thermal": 1, "gpu_temperature_celsius": 88, "gpu_sm_clock_hertz": 1.3e9}


def simulate(mlbench, name="run", **options):
    Simulation(**options).write(mlbench.results / name)
    return name


def trials_with(odd, count=5):
    """Healthy trials, but for trial 2."""
    return [odd if index == 2 else Trial() for index in range(count)]

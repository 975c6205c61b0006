import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, Mlbench


@pytest.fixture
def mlbench(tmp_path):
    """mlbench in an empty folder, with no job left running afterwards."""
    user = Mlbench(tmp_path)
    yield user
    user.cancel_everything()


@pytest.fixture(scope="session")
def shared_data():
    """Public data that the repository does not carry."""
    folder = Path(os.environ.get("MLBENCH_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{folder} is absent; MLBENCH_TEST_DATA names the folder of public test data")
    return folder


def free_ports(count):
    """The first of some consecutive ports, below the range that the kernel hands out."""
    for first in range(20000 + os.getpid() % 1000 * 10, 32000, 10):
        probes = [socket.socket() for _ in range(count)]
        try:
            for offset, probe in enumerate(probes):
                probe.bind(("127.0.0.1", first + offset))
            return first
        except OSError:
            continue
        finally:
            for probe in probes:
                probe.close()
    raise RuntimeError("no free ports")


class Cluster:
    """A private Slurm."""

    def __init__(self, extra_configuration=""):
        self.folder = tempfile.mkdtemp(prefix="slurm-")
        self.settings = {
            "MLBENCH_CLUSTER_DIR": self.folder,
            "MLBENCH_CLUSTER_PORT": str(free_ports(5)),
            "MLBENCH_CLUSTER_CONF": extra_configuration,
        }
        words = shlex.split(self.control("start"))
        self.environment = dict(word.split("=", 1) for word in words if word != "export")

    def control(self, *arguments):
        command = [ROOT / "tools" / "slurm-cluster", *arguments]
        return subprocess.check_output(command, env=os.environ | self.settings, text=True)

    def run(self, *command):
        return subprocess.check_output(command, env=os.environ | self.environment, text=True)

    def stop(self):
        self.control("stop")
        shutil.rmtree(self.folder)


@pytest.fixture(scope="session")
def cluster():
    slurm = Cluster()
    yield slurm
    slurm.stop()


@pytest.fixture
def on_slurm(cluster, mlbench):
    """mlbench whose default system is two nodes of the private Slurm."""
    mlbench.environment |= cluster.environment | {"MLBENCH_SYSTEM": "loopback"}
    return mlbench


@pytest.fixture(params=["mlbench", "on_slurm"], ids=["local", "slurm"])
def anywhere(request):
    """Runs a test with each launcher."""
    return request.getfixturevalue(request.param)

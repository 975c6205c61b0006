"""Local trials under mpirun: on a host without a network, and the causes that only it knows."""

import subprocess

import pytest
from harness import log_of


def reason_of(mlbench, *arguments):
    return mlbench.submit(*arguments, code=1)["trials"][0]["reason"]


def test_a_local_trial_says_why_mpirun_did_not_start(mlbench):
    script = mlbench.benchmark("true", env={"OMPI_MCA_plm": "bogus"})
    reason = reason_of(mlbench, script)
    assert "component was not found" in reason and "Component: bogus" in reason


def test_a_signal_is_told_after_the_programs_last_words(mlbench):
    run = mlbench.submit(mlbench.benchmark("echo loading; kill -KILL $$"), code=1)
    reason = run["trials"][0]["reason"]
    assert reason.startswith("exit status 137: loading")
    # Now and then Open MPI 4.1 exits before it has said so.
    assert ("exited on signal 9" in reason) == ("exited on signal 9" in log_of(run))


def test_mpiruns_routine_notices_do_not_bury_the_programs_words(mlbench):
    script = mlbench.benchmark("echo no such file; exit 3", ranks_per_node=2)
    assert reason_of(mlbench, script) == "exit status 3: no such file"


def test_trials_run_on_a_host_with_only_loopback(mlbench):
    offline = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run(["unshare", *offline, "true"], capture_output=True).returncode != 0:
        pytest.skip("it takes `ip` and a network namespace")
    del mlbench.environment["OMPI_MCA_oob_tcp_if_include"]
    script = mlbench.benchmark("exec mlbench-inventory", ranks_per_node=2)
    mlbench(*offline, "mlbench", "submit", script, program="unshare")

"""A failed trial's reason gives the cause, even one that only Open MPI knows."""

import pytest


def reason_of(mlbench, *arguments):
    return mlbench.submit(*arguments, code=1)["trials"][0]["reason"]


@pytest.mark.parametrize("framework", ["plm", "pml"], ids=["mpirun", "MPI_Init"])
def test_a_local_trial_says_why_open_mpi_did_not_start(mlbench, framework):
    script = mlbench.benchmark("exec mlbench-inventory", env={f"OMPI_MCA_{framework}": "bogus"})
    reason = reason_of(mlbench, script)
    assert "component was not found" in reason and "Component: bogus" in reason


def test_a_signal_is_told_after_the_programs_last_words(mlbench):
    reason = reason_of(mlbench, mlbench.benchmark("echo loading; kill -KILL $$"))
    assert "loading" in reason and "exited on signal 9" in reason


def test_mpiruns_routine_notices_do_not_bury_the_programs_words(mlbench):
    script = mlbench.benchmark("echo no such file; exit 3", ranks_per_node=2)
    assert reason_of(mlbench, script) == "exit status 3: no such file"

"""What only the Slurm launcher does."""

from pathlib import Path

from harness import eventually, log_of


def test_submission_returns_at_once_and_asks_for_what_the_plan_says(on_slurm, cluster):
    script = on_slurm.benchmark(
        "until [ -e go ]; do sleep 0.1; done; echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES",
        ranks_per_node=2,
        cpus_per_rank=2,
        gpus_per_node=1,
        trial_time="10:00",
        slurm={"account": "hpc"},
    )
    run = on_slurm.json("submit", script)["runs"][0]
    assert run["state"] in ("pending", "running")
    job = cluster.run("scontrol", "show", "job", run["jobs"][0]["launcher_id"])
    for expected in ("NumTasks=4", "CPUs/Task=2", "TimeLimit=00:15:00", "Account=hpc", "gpu:1"):
        assert expected in job

    (on_slurm.folder / "go").touch()
    on_slurm("wait", run["id"])
    places = log_of(run).splitlines()
    assert [places.count(place) for place in set(places)] == [2, 2]
    assert all(place.endswith(" 0") for place in places)


def test_a_refused_job_leaves_nothing(on_slurm):
    refusal = on_slurm("submit", on_slurm.benchmark("true", slurm={"partition": "none"}), code=2)
    assert "Invalid partition" in refusal.stderr
    assert on_slurm.json("list")["runs"] == []


def test_a_missing_slurm_conf_is_named(mlbench):
    result = mlbench("submit", mlbench.benchmark("true"), "--system", "loopback", code=2)
    assert "no-cluster.conf, which does not exist" in result.stderr


def test_a_queued_job_says_why_and_can_be_cancelled(on_slurm):
    script = on_slurm.benchmark("sleep 600", nodes=4, slurm={"exclusive": True})
    first, second = (on_slurm("submit", script).stdout.strip() for _ in range(2))
    eventually(lambda: on_slurm.status(second)["reason"] == "Resources")
    assert on_slurm.json("cancel", second)["runs"][0]["state"] == "cancelled"
    assert on_slurm.status(first)["state"] == "running"


def test_scancel_counts_as_cancelling(on_slurm, cluster):
    run = on_slurm.json("submit", on_slurm.benchmark("echo up; sleep 600", trials=2))["runs"][0]
    eventually(lambda: "up" in on_slurm("logs", "latest").stdout)
    cluster.run("scancel", run["jobs"][0]["launcher_id"])
    run = on_slurm.json("wait", "latest", code=1)["runs"][0]
    assert run["state"] == "cancelled"
    assert [trial["state"] for trial in run["trials"]] == ["interrupted"]


def test_a_requeue_keeps_finished_trials_and_sets_the_partial_one_aside(on_slurm, cluster):
    script = "echo ${trial.index}; [ ${trial.index} = 0 ] || [ -e go ] || { touch up; sleep 600; }"
    run = on_slurm.json("submit", on_slurm.benchmark(script, trials=2, nodes=1))["runs"][0]
    eventually((on_slurm.folder / "up").exists)
    (on_slurm.folder / "go").touch()
    cluster.run("scontrol", "requeue", run["jobs"][0]["launcher_id"])
    run = on_slurm.json("wait", "latest")["runs"][0]
    assert [trial["attempt"] for trial in run["trials"]] == [0, 1]
    (earlier,) = run["trials"][1]["earlier_attempts"]
    assert earlier["state"] == "interrupted"
    assert "1\n" in (Path(run["dir"]) / earlier["log"]).read_text()
    assert log_of(run, 1) == "1\n"


def test_an_enclosing_job_is_not_inherited_and_the_rest_is_never_stored(on_slurm):
    on_slurm.environment |= {"SLURM_CPU_BIND": "stale", "TOKEN": "hunter2"}
    script = on_slurm.benchmark('[ "$SLURM_CPU_BIND" != stale ] && [ -n "$TOKEN" ]')
    on_slurm.submit(script)
    for file in on_slurm.results.rglob("*"):
        assert not file.is_file() or b"hunter2" not in file.read_bytes()

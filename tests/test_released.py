"""What earlier releases stored opens whole, and gives the answers that they gave.

Each folder of released/ has a results folder as that release left it, and its JSON output."""

import json
import shutil
import sqlite3

import pytest
from harness import ROOT

RELEASES = sorted((ROOT / "tests" / "released").iterdir())


def expect_within(old, new, where=""):
    """A later release may add members and items, but keeps those that there were."""
    if isinstance(old, dict):
        for key in old.keys() - {"dir", "path", "file"}:
            expect_within(old[key], new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) >= len(old), where
        for index, item in enumerate(old):
            expect_within(item, new[index], f"{where}[{index}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, mlbench):
    shutil.copytree(request.param / "results", mlbench.results)
    return request.param


def trials_in(mlbench):
    with sqlite3.connect(mlbench.results / "results.db") as database:
        return database.execute("SELECT run, trial, seed, minutes, quality FROM trials").fetchall()


@pytest.mark.parametrize("keeps_database", [True, False])
def test_answers_stay_the_same(mlbench, release, keeps_database):
    trials = trials_in(mlbench)
    if not keeps_database:
        (mlbench.results / "results.db").unlink()
    status = json.loads((release / "status.json").read_text())
    run = status["runs"][0]["id"]
    expect_within(status, mlbench.json("status", run))
    runtime = json.loads((release / "runtime.json").read_text())
    expect_within(runtime, mlbench.json(run, program="find_runtime"))
    assert trials_in(mlbench) == trials != []


def test_later_commands_take_it(mlbench, release):
    (run,) = (folder.name for folder in mlbench.results.iterdir() if folder.is_dir())
    assert "synthetic data" in mlbench("report", run, "--format", "html").stdout
    assert mlbench.json("compare", run, run)["verdict"] == "within_threshold"
    mlbench("archive", run, "-o", "run.tar.gz")
    mlbench("import", "run.tar.gz", "--results", "elsewhere")
    assert mlbench.json("status", run, "--results", "elsewhere")["runs"][0]["state"] == "succeeded"

"""MLCommons' own checkers, called in this process, as starting them takes seconds."""

import contextlib
import functools
import io
import logging
import subprocess
import sys
import warnings
from unittest import mock

import yaml
from mlperf_logging.compliance_checker import mlp_compliance

parse_rules = functools.cache(lambda text, load=yaml.load: load(text, Loader=yaml.BaseLoader))


@contextlib.contextmanager
def quick_and_quiet():
    """They parse their rules anew for each log, which is most of their time."""
    logging.disable()
    mlp_compliance.enqueued_configs.clear()
    with (
        mock.patch.object(yaml, "load", lambda file, Loader: parse_rules(file.read())),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)


def faults(log, ruleset="6.0.0"):
    """The compliance checker's messages, by key where it gives one. A crash is a fault too."""
    checker = mlp_compliance.make_checker("training", ruleset, quiet=True, werror=False)
    with quick_and_quiet():
        try:
            checker.check_file(str(log), f"training_{ruleset}/common.yaml")
        except (KeyError, TypeError, FileNotFoundError) as crash:
            return {"crash": repr(crash)}
    return checker.overwritable | dict(enumerate(checker.not_overwritable))


def convergence(folder, ruleset="6.0.0"):
    """The RCP checker's factor, or None if the set fails."""
    from mlperf_logging.rcp_checker import rcp_checker

    with quick_and_quiet():
        passed, _, factor = rcp_checker.check_directory(
            str(folder), "training", ruleset, False, False, rcp_pass="pruned_rcps"
        )
    return factor if passed else None


def seeds_pass(folder):
    from mlperf_logging.package_checker.seed_checker import SeedChecker

    with quick_and_quiet():
        return SeedChecker("6.0.0").check_seeds(sorted(map(str, folder.glob("result_*.txt"))))


def energy(log, minutes):
    """The result summarizer's joules, from the power logs beside a log."""
    from mlperf_logging.result_summarizer import result_summarizer

    with quick_and_quiet():
        return result_summarizer._compute_total_power(
            str(log.parent), str(log), minutes * 60_000, "6.0.0"
        )


def package_checker(organisation):
    """What the real command prints."""
    command = [sys.executable, "-m", "mlperf_logging.package_checker"]
    done = subprocess.run(
        [*command, organisation, "training", "6.0.0"],
        cwd=organisation.parent,
        capture_output=True,
        text=True,
    )
    return done.stdout + done.stderr

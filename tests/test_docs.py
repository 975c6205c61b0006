"""The manual's examples work as they stand, and its links lead somewhere.

Each page's commands run in order, in a folder of their own, with the private Slurm. One that cannot
run here needs a row in CHANGES, or `<!-- not run: REASON -->` on the line above its block.
"""

import json
import os
import re
import shlex
import shutil
import sys

import pytest
import yaml
from harness import BUILD, ROOT, SMALL_DLRM, Mlbench, assignments
from manual import PAGES, Block, anchors, blocks, links

PLAN_ONLY = r"\g<0> --dry-run --set 'preflight=[]' --set check_paths=false"
WITHOUT_PYXIS = PLAN_ONLY + " --set container.runtime=apptainer"
FEW_STEPS = r"\g<0> " + shlex.join(assignments(SMALL_DLRM))
TWO_NODES = r"\g<0> --set nodes=2 --set ranks_per_node=1 --set 'slurm.nodelist=n[1-2]'"

# The first pattern that a command has is replaced. With None, only its flags are checked. A reason
# shows as a skip; without one the command runs, if on a smaller scale.
CHANGES = [
    (r"^mlbench submit .*--preset (one_gpu|tiered|throughput).*", PLAN_ONLY, "it needs GPUs"),
    (r"^mlbench submit .*data\.train=.*", PLAN_ONLY, "it needs the Criteo data"),
    (r"^mlbench submit (llama|gpt|mlperf_training).*", WITHOUT_PYXIS, "it needs a vendor's image"),
    (r"^mlbench submit .*(burn_in|beyond_dram|deeprec|/mnt/).*", PLAN_ONLY, "it is too large"),
    (r"^mlbench submit dlrm(?!.*--dry-run).*", FEW_STEPS, None),
    (r"^mlbench submit acceptance .*", TWO_NODES, None),
    (r"^mlbench submit my_check .*", r"\g<0> --set gpus_per_node=0 --idle-time 0", None),
    (r"^mlbench data .*/data/", None, "it needs the Criteo data"),
    (r"^srun .*nccl", None, "it needs GPUs"),
    (r"^prometheus --config.file=(\S+).*", r"promtool check config \1", "it never ends"),
    (r" /(etc|var/lib)/", " ./", None),
    (r"\bBASELINE\b", "latest", None),
    (r"^(sudo|apt|git|cd|tar|cmake|cpack|ctest|\w*conda|\w*mamba|module)\b", None, "it installs"),
]
RUNNABLE = ("mlbench", "find_runtime", "export", "cp", "install", "sqlite3", "promtool", "python")
TOOL = re.compile(r"(?:^|^\S*python3? |\$\()((?:tools|\.ci)/[\w./-]+)")


def check_flags(mlbench, command):
    """Against those that our program in the command offers to the shell."""
    words = shlex.split(command)
    ours = [n for n, word in enumerate(words) if re.fullmatch(r"mlbench[\w-]*|find_runtime", word)]
    if not ours or words[0] not in ("srun", "mpirun", words[ours[0]]):
        return
    program, *arguments = words[ours[0] :]
    if program == "mlbench":
        assert arguments[0] in mlbench("", "--complete").stdout.split(), "no such command"
    subcommands = [word for word in arguments[:2] if not word.startswith("-")]
    known = mlbench(*subcommands, "-", "--complete", program=program).stdout.split()
    assert {word.partition("=")[0] for word in arguments if word.startswith("-")} <= set(known)


def try_command(mlbench, command, excuse):
    if tool := TOOL.search(command):
        assert (ROOT / tool[1]).is_file()
        assert tool[1].endswith(".py") or os.access(ROOT / tool[1], os.X_OK)
        return
    change = next((row for row in CHANGES if re.search(row[0], command)), ("^", "", None))
    pattern, replacement, reason = change
    if excuse or replacement is None:
        check_flags(mlbench, command)
        pytest.skip(f"{command}: not run, as {excuse or reason}")

    changed = re.sub(pattern, replacement, command)
    is_plan = "--dry-run" in changed
    leaves_the_folder = not is_plan and re.search(r"[ =]/(?!dev/null)", changed)
    assert changed.split()[0] in RUNNABLE and not leaves_the_folder, f"cannot run it: {__doc__}"
    mlbench("-o", "pipefail", "-c", changed, program="bash")
    if changed.startswith("mlbench submit") and not is_plan:
        mlbench("wait")
    if reason:
        pytest.skip(f"{command}: {'only planned' if is_plan else 'not run'}, as {reason}")


def try_yaml(mlbench, block):
    """Puts the example where the page says, and has mlbench read it as what it seems to be."""
    keys = yaml.safe_load(block.text) or {}
    name = "configs/references/local/example.yaml" if "when" in keys else "example.yaml"
    file = mlbench.folder / (block.file() or name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(block.text if keys else block.text + "nodes: 1\n")
    plan = shlex.split(WITHOUT_PYXIS)[1:]
    if "when" in keys:
        mlbench("submit", keys["benchmark"], *plan)
    elif (ROOT / "configs" / "rules" / f"{keys.get('extends')}.yaml").exists():
        mlbench("check", "latest", "--ruleset", file, "--json", code=1)
    elif "runs" in keys or "command" in keys:
        mlbench("submit", file, "--system", "site", *plan)
    else:
        mlbench("submit", mlbench.benchmark("true"), "--system", file, *plan)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    mlbench = Mlbench(tmp_path_factory.mktemp("first"))
    mlbench.submit("dlrm_dcnv2", "--nexp", 1, *assignments(SMALL_DLRM))
    return mlbench.results


def furnish(mlbench, page, cluster):
    """With what a page takes its reader to have: a checkout, a cluster, and files of their own."""
    cluster.connect(mlbench)
    del mlbench.environment["MLBENCH_SYSTEM"]
    (mlbench.folder / "telemetry").symlink_to(ROOT / "telemetry")
    (mlbench.folder / "build").symlink_to(BUILD)
    mlbench.stand_in("python", f'exec {sys.executable} "$@"')
    # The private nodes' GPUs are stand-ins, which `system detect` must not promise.
    mlbench.stand_in("sinfo", f'{shutil.which("sinfo")} "$@" | sed "s/gpu:2/(null)/"')
    shutil.copy(mlbench.stand_in("my_program", "exit 0"), mlbench.folder)

    vendor = {"container.image": "image.sif", "data.dir": "data", "gpus_per_node": 2}
    system = {"extends": "loopback", "benchmarks": {"llama31_8b": vendor}}
    systems = mlbench.folder / ".config" / "mlbench" / "systems"
    systems.mkdir(parents=True)
    for name in ("site", "cluster", "zen4", "grace_hopper"):
        if f"systems/{name}.yaml" not in page.read_text():
            (systems / f"{name}.yaml").write_text(json.dumps(system))


def with_the_teams_scripts(block, folder):
    """Moves /team into the folder, since a plan reads the scripts that it names."""
    for path in re.findall(r"/team/\S+", block.text):
        script = folder / path[1:]
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text("#!/bin/bash\nexport DGXNGPU=8\n")
    return Block(block.language, block.text.replace("/team/", f"{folder}/team/"), block.excuse)


@pytest.mark.parametrize("page", [name for name, page in PAGES.items() if blocks(page)])
def test_the_examples_work(page, mlbench, cluster, first_run, subtests):
    shutil.copytree(first_run, mlbench.results)
    furnish(mlbench, PAGES[page], cluster)
    for block in blocks(PAGES[page]):
        # Output has no language, and test_sql.py runs the queries.
        assert block.language in ("sh", "yaml", "sql", "json", "cpp", "")
        if block.language == "yaml":
            with subtests.test(block.text.splitlines()[0]):
                if block.excuse:
                    pytest.skip(f"a YAML example of {page}: not read, as {block.excuse}")
                try_yaml(mlbench, with_the_teams_scripts(block, mlbench.folder))
        for command in block.commands() if block.language == "sh" else []:
            with subtests.test(command):
                try_command(mlbench, command, block.excuse)


@pytest.mark.parametrize(
    ("command", "excuse"),
    [
        ("make all", None),
        ("cp a /usr/bin", None),
        ("tools/absent", None),
        ("mlbench list --stat failed", None),
        ("mlbench submit dlrm_dcnv2 --preset tiered --set params.absent=1", None),
        ("mlbench data inspect /data/criteo --absent", None),
        ("mlbench lst", "it needs a GPU"),
        ("srun -N 2 mlbench-comm --absent", "it needs a GPU"),
    ],
)
def test_a_wrong_or_unaccounted_command_fails(mlbench, command, excuse):
    with pytest.raises(AssertionError):
        try:
            try_command(mlbench, command, excuse)
        except pytest.skip.Exception:
            pytest.fail("it was skipped")


def test_the_examples_in_the_help_have_real_flags(mlbench):
    for command in mlbench("", "--complete").stdout.split():
        examples = re.findall(r"^  (mlbench .*)", mlbench(command, "--help").stdout, re.MULTILINE)
        assert examples, command
        for example in Block("sh", "\n".join(examples), None).commands():
            check_flags(mlbench, example)


def test_links_lead_somewhere():
    broken = []
    for page in PAGES.values():
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = {(ROOT / link.partition("#")[0]) for link in links(PAGES["README"])}
    assert set(ROOT.glob("docs/*.md")) <= listed

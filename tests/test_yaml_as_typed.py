"""YAML as people type it works, or gets a message that names the cause."""

import json

import pytest

PLAIN = """\
command: [sh, -c, 'echo "$A|$B|$C|$D"']
trials: 1
env:
  A: 010
  B: 1e-3
  C: yes
  D: 4:00
"""


def plan_of(mlbench, content):
    (mlbench.folder / "b.yaml").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    run = mlbench.submit("b.yaml", "--set", "telemetry.enabled=false")
    folder = mlbench.results / run["id"]
    settings = json.loads((folder / "plan.json").read_text())["settings"]
    return {key: one["value"] for key, one in settings.items()}, (
        folder / "result_0.txt"
    ).read_text()


def refusal_of(mlbench, content, *options):
    (mlbench.folder / "b.yaml").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return mlbench("submit", "b.yaml", "--dry-run", *options, code=2).stderr


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.replace(": ", ":\t").rstrip(),
        f"%YAML 1.1\n---\n{PLAIN}...\n",
    ],
    ids=["plain", "bom", "crlf", "cr", "utf16", "utf16be", "tab after colon", "markers"],
)
def test_text_stays_as_typed_however_the_file_was_saved(mlbench, content):
    assert plan_of(mlbench, content)[1] == "010|1e-3|yes|4:00\n"


def test_the_schema_gives_each_value_its_type(mlbench):
    text = (
        "command: [echo]\ntrials: 010\nidle_time: 1e-3\ntrial_time: 4:00\nslurm: {exclusive: yes}\n"
    )
    (mlbench.folder / "b.yaml").write_text(text)
    script = mlbench("submit", "b.yaml", "--system", "example_8x8", "--dry-run").stdout
    assert "#SBATCH --time=46" in script  # Ten trials of four minutes, idle time and the margin.
    assert "#SBATCH --exclusive" in script


def test_anchors_and_merge_keys(mlbench):
    text = """\
command: [sh, -c, 'echo "$A$B"']
params: &both {A: x, B: y}
env: {<<: *both, B: z}
"""
    assert plan_of(mlbench, text)[1] == "xz\n"


def bomb(levels):
    lines = [f"  l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(levels)]
    return "command: [x]\nparams:\n  l0: &l0 [x]\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("command: [x]\nenv:\n\tA: 1\n", "indent with spaces, not tabs"),
        ("command: [x]\nnodes:\n", "b.yaml:2:1: 'nodes' has no value"),
        ("command: [x]\ntrials: 1\ntrials: 2\n", "b.yaml:3:1: the key 'trials' appears twice"),
        ("command: [x]\nenv: {A: 1}\nenv.A: 2\n", "'env.A' appears twice"),
        ("command: [x]\ntrials: 1e-3\n", "'trials' takes a whole number"),
        ("command: [x]\ntrials:2\n", "space after the colon"),
        ("command: [x]\ntrials:\u00a02\n", "no-break space"),
        ("extends: b.yaml\n", "forms a cycle"),
        ("command: [x]\nparams: &a {b: *a}\n", "aliases or nesting go beyond"),
        (bomb(40), "aliases or nesting go beyond 100000 values"),
        (f"command: [x]\nparams:\n  a: &a {'x' * 900_000}\n  b: [{'*a, ' * 30_000}x]", "16 MiB"),
        ("command: " + "[" * 500_000, "64 levels"),
        ("command: [x]\n" + "#" * (1 << 20), "over 1 MiB"),
        (b"command: [caf\xe9]\n", "not UTF-8"),
    ],
    ids=lambda value: "" if len(value) > 45 else None,
)
def test_a_refusal_names_the_cause(mlbench, content, cause):
    assert cause in refusal_of(mlbench, content)


def test_endless_and_self_multiplying_input_is_refused(mlbench):
    assert "over 1 MiB" in mlbench("submit", "/dev/zero", code=2).stderr
    doubling = "".join(f'  p{n + 1}: "${{params.p{n}}}${{params.p{n}}}"\n' for n in range(60))
    assert "expand" in refusal_of(mlbench, f"command: [x]\nparams:\n  p0: x\n{doubling}")
    many = ",".join(map(str, range(1, 101)))
    sweeps = [word for key in ("seed", "trials", "nodes") for word in ("--sweep", f"{key}={many}")]
    assert "over 1000 runs" in refusal_of(mlbench, "command: [x]", *sweeps)

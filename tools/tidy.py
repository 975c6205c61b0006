"""Runs clang-tidy on every C++ file of a build, and remembers those that passed.

usage: tidy.py BUILD_DIR [PATH_PREFIX...]

A file is checked again only when it, a header that it includes or the configuration has changed.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# From this release on it leaves system headers alone, which more than halves its time.
TIDY = "clang-tidy-22"
CLANG = "clang++-22"
ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "mlbench" / "tidy"
# Most files include these, and parsing them would take a third of the time.
USUAL_HEADERS = (
    "algorithm array chrono cmath filesystem functional map memory mutex optional set span"
)
USUAL_HEADERS += " string thread vector fmt/format.h"


def precompile_usual_headers(build: Path) -> Path:
    header, result = build / "tidy.h", build / "tidy.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in USUAL_HEADERS.split()))
    flags = ["-std=c++20", "-O2", "-DNDEBUG", "-DFMT_SHARED", "-fpch-instantiate-templates"]
    subprocess.run([CLANG, *flags, "-x", "c++-header", header, "-o", result], check=True)
    return result.resolve()


def fingerprint(entry: dict[str, str], setup: bytes) -> str:
    """A hash of all that clang-tidy's verdict on one file depends on."""
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    text = subprocess.run(
        [*words, "-E", "-P", "-C", "-dD"], cwd=entry["directory"], capture_output=True, check=True
    ).stdout
    return hashlib.sha256(setup + text.replace(bytes(ROOT), b"")).hexdigest()


def passes(entry: dict[str, str], build: Path, headers: Path, setup: bytes) -> bool:
    mark = CACHE / fingerprint(entry, setup)
    if mark.exists():
        return True
    flags = ["-Wno-unknown-warning-option", "-Wno-error"]
    # Files differ from the headers in optimisation and OpenMP, which changes no finding.
    flags += ["-include-pch", str(headers), "-Xclang", "-fno-validate-pch"]
    result = subprocess.run(
        [TIDY, "-p", build, "--quiet", *(f"--extra-arg={flag}" for flag in flags), entry["file"]],
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1])
    prefixes = tuple(str(ROOT / prefix) for prefix in sys.argv[2:] or [""])
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if entry["file"].endswith(".cc") and entry["file"].startswith(prefixes)
    ]
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout
    setup = version + (ROOT / ".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    headers = precompile_usual_headers(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(
            pool.map(lambda entry: passes(entry, build, headers, setup), entries)
        ).count(False)
    print(f"clang-tidy: {len(entries)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

"""Measures regenmc beside its peers on one core, and checks every answer.

Each line holds, between tabs: the row, our figure, the best peer, its figure, and the ratio, which
is above 1 where regenmc is ahead. A time is CPU time, and the median of repeated runs. The other
peers and the geometric means go to standard error. A wrong answer leaves its row out, and the
status is 1.

In ns per step:
  W1 to W4     random-walk Metropolis with Gaussian steps, in lanes and f64
  W1-f32       the same in f32
  W1-ess       per effective draw of the worst coordinate: our default walk against a Gaussian one,
               each with one scale for all coordinates, found by the same search
  W1-scalar    one chain with a plain closure, against a hand loop with the same steps and test
  W1-p2        and W2-p2: a walk and a teleport, with the sums for error bars and log Z, against a
               hand loop of the same
  D1-n         simulation of a dense chain on n states, with the tables made beforehand
  D2-n         counts and frequencies of transitions, against NumPy's bincount
In ms:
  D3-n         the stationary law of a chain known to be irreducible, against QuantEcon's GTH
  D3-n-lu      the same against NumPy's solve, which is accurate enough on this chain
  D4-n         the reversible maximum-likelihood estimate, from a path through four deep wells
  D4-n-mixing  the same from a path that mixes at once
  D5           rank-normalised R-hat and bulk effective sample size
  D6           1,000 effective reversible posterior draws of the slowest timescale, at 200 states
  D7           from a path on 1,000 states to timescales and PCCA+ at ten lags
  D8           an analysis of deeptime's double well at five lags, to check the answers
  D9           a generator from states seen at uneven times, to check it against SciPy's maximum
In µs:
  G-model      a posterior's value and gradient: traced, in batches of 32 points, against Stan
               and nutpie's compiled PyMC model, which take one point at a time
In seconds:
  S-model      10,000 effective draws of a posterior's worst parameter, tuning included, against
               Stan and nutpie
In calls of the density:
  C-problem    10,000 effective draws with no gradient, search included, against nautilus

The posteriors read their data from the folder that POSTERIORS names, and are skipped without it.

What is installed and built is kept in target, or in the folder that PEERS_TARGET names. The Python
peers of W and D go in target/venv, or in the virtual environment that PEERS_VENV names. The others
go in target/conda, which takes micromamba to make. Stan's programs are built for this processor:
on another, delete target/stan. nautilus takes minutes for a row, so its seeded results are kept
too: delete target/nautilus-* to run it again.
"""

import argparse
import fnmatch
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rows import ANALYSES, CONDA, EVERY_METRIC, HERE, ROWS, TARGET, data_name

# By a row's first letter, the program for our side of those whose peers are in target/conda.
PROGRAMS = {"G": "gradients", "S": "sampling", "C": "calls"}
# All programs but one share this build of the library, which leaves the other samplers out.
LIGHT = "--no-default-features", "--features=faer"


def chosen_rows() -> list[str]:
    parser = argparse.ArgumentParser(
        "run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "workload", nargs="*", help="a row, D1 to D4, G, S or C for all of theirs, or a pattern"
    )
    parser.add_argument(
        "--every-metric",
        action="store_true",
        help="in the rows S, try each peer with each metric, not only those known to be fastest",
    )
    arguments = parser.parse_args()
    if arguments.every_metric:
        os.environ[EVERY_METRIC] = "1"
    rows = []
    for pattern in arguments.workload or ["*"]:
        matches = fnmatch.filter(ROWS, pattern) or fnmatch.filter(ROWS, f"{pattern}-*")
        if not matches:
            parser.error(f"there is no row {pattern}; choose from {' '.join(ROWS)}")
        rows += matches
    folder = os.environ.get("POSTERIORS")
    if not folder and not arguments.workload:
        print("# rows with data: skipped, since POSTERIORS names no folder", file=sys.stderr)
        return [row for row in rows if not data_name(row)]
    for row in rows:
        if not (file := data_name(row)):
            continue
        if not folder:
            parser.error(f"{row} needs POSTERIORS: set it to the folder of the posteriors' data")
        if not Path(folder, file).is_file():
            parser.error(f"{row} needs {file}, which is not in POSTERIORS ({folder})")
    return list(dict.fromkeys(rows))


def call(*command: str | Path) -> None:
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"run: this failed: {' '.join(map(str, command))}")


def install(python: Path, requirements: str, *cargo_options: str) -> Path:
    pip = "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    call(python, *pip, "-r", HERE / requirements)
    manifest = "--manifest-path", str(HERE / "Cargo.toml")
    call("cargo", "build", "--release", *manifest, "--target-dir", TARGET, *cargo_options)
    return python


def install_in_venv(*cargo_options: str) -> Path:
    venv = Path(os.environ.get("PEERS_VENV") or TARGET / "venv")
    if not (venv / "bin/python").exists():
        call(sys.executable, "-m", "venv", venv)
    return install(venv / "bin/python", "requirements.txt", *cargo_options)


def install_for_chains(_: list[str]) -> Path:
    return install_in_venv("--bin=regenmc-peers")


def install_for_analyses(_: list[str]) -> Path:
    return install_in_venv("--bin=analyses", *LIGHT)


def install_for_posteriors(rows: list[str]) -> Path:
    """An environment apart, since PyMC wants a newer Python and its own versions of packages."""
    if not (CONDA / "bin/cmdstan").exists():
        if not shutil.which("micromamba"):
            sys.exit(
                "run: the rows G, S and C get their peers from conda-forge: install micromamba"
            )
        packages = "cmdstan=2.39.0", "python=3.13", "pip"
        call("micromamba", "create", "-y", "-q", "-p", CONDA, "-c", "conda-forge", *packages)
    options = {f"--bin={PROGRAMS[row[0]]}" for row in rows}
    return install(CONDA / "bin/python", "requirements-pymc.txt", *options, *LIGHT)


def main() -> int:
    rows = chosen_rows()
    parts = [
        (
            install_for_chains,
            [row for row in rows if row[0] not in PROGRAMS and row not in ANALYSES],
        ),
        (install_for_analyses, [row for row in rows if row in ANALYSES]),
        (install_for_posteriors, [row for row in rows if row[0] in PROGRAMS]),
    ]
    compare = str(HERE / "compare.py")
    commands = [[str(python(part)), compare, *part] for python, part in parts if part]
    statuses = [subprocess.run(command, check=False).returncode for command in commands]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())

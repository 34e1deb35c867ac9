"""Times regenmc beside its peers on one core, and checks every answer.

Each line holds, between tabs: the row, our time, the fastest peer, its time, and the ratio,
which is above 1 where regenmc is ahead. A time is the median of repeated runs: in ns per step,
but in ns per effective draw for W1-ess and its like, in ms for D3 to D9, and in µs for G. The
other peers and the geometric means go to standard error. A wrong answer leaves its row out, and
the status is 1.

  W1 to W4    random-walk Metropolis with Gaussian steps, in lanes and f64
  W1-f32      the same in f32
  W1-ess      the worst coordinate's effective draws: our default walk against a Gaussian one,
              each with one scale for all coordinates, found by the same search
  W1-scalar   one chain with a plain closure and our default walk, against single chains
  D1-n        simulation of a dense chain on n states, with the tables made beforehand
  D2-n        counts and frequencies of transitions, against NumPy's bincount
  D3-n        the stationary law of a chain known to be irreducible, against accurate peers
  D4-n        the reversible maximum-likelihood estimate
  D5          rank-normalised R-hat and bulk effective sample size
  D6          1,000 effective reversible posterior draws of the slowest timescale, at 200 states
  D7          from a path on 1,000 states to timescales and PCCA+ at ten lags
  D8          an analysis of deeptime's double well at five lags, to check the answers
  D9          a generator from states seen at uneven times, to check it against SciPy's maximum
  G-model     a posterior's value and gradient: traced, in batches of 32 points, against Stan
              and nutpie's compiled PyMC model, which take one point at a time

G reads its data from the folder that POSTERIORS names, and is skipped if there is none.

What is installed and built is kept in target, or in the folder that PEERS_TARGET names. The Python
peers of W and D go in target/venv, or in the virtual environment that PEERS_VENV names. Those of G
go in target/conda, which takes micromamba to make. Stan's programs are built for this processor:
on another, delete target/stan.
"""

import argparse
import fnmatch
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rows import ANALYSES, CONDA, GRADIENTS, HERE, POSTERIORS, ROWS, TARGET


def chosen_rows() -> list[str]:
    parser = argparse.ArgumentParser(
        "run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "workload", nargs="*", help="a row, D1 to D4 or G for all of theirs, or a pattern: 'W1*'"
    )
    patterns = parser.parse_args().workload
    rows = []
    for pattern in patterns or ["*"]:
        matches = fnmatch.filter(ROWS, pattern) or fnmatch.filter(ROWS, f"{pattern}-*")
        if not matches:
            parser.error(f"there is no row {pattern}; choose from {' '.join(ROWS)}")
        rows += matches
    folder = os.environ.get("POSTERIORS")
    if not folder and not patterns:
        print("# G: skipped, since POSTERIORS names no folder of data", file=sys.stderr)
        return [row for row in rows if row not in GRADIENTS]
    for row, file in zip(GRADIENTS, POSTERIORS.values(), strict=True):
        if row in rows and not folder:
            parser.error(f"{row} needs POSTERIORS: set it to the folder of the posteriors' data")
        if row in rows and folder and file and not Path(folder, file).is_file():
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


def install_for_chains() -> Path:
    return install_in_venv("--bin", "regenmc-peers")


def install_for_analyses() -> Path:
    return install_in_venv("--bin", "analyses", "--no-default-features", "--features", "faer")


def install_for_gradients() -> Path:
    """An environment apart, since PyMC wants a newer Python and its own versions of packages."""
    if not (CONDA / "bin/cmdstan").exists():
        if not shutil.which("micromamba"):
            sys.exit("run: the G rows get CmdStan from conda-forge: install micromamba")
        packages = "cmdstan=2.39.0", "python=3.13", "pip"
        call("micromamba", "create", "-y", "-q", "-p", CONDA, "-c", "conda-forge", *packages)
    options = "--bin", "gradients", "--no-default-features"
    return install(CONDA / "bin/python", "requirements-pymc.txt", *options)


def main() -> int:
    rows = chosen_rows()
    parts = [
        (install_for_chains, [row for row in rows if row not in GRADIENTS + ANALYSES]),
        (install_for_analyses, [row for row in rows if row in ANALYSES]),
        (install_for_gradients, [row for row in rows if row in GRADIENTS]),
    ]
    commands = [[str(python()), str(HERE / "compare.py"), *part] for python, part in parts if part]
    statuses = [subprocess.run(command, check=False).returncode for command in commands]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())

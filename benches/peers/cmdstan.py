"""Stan's gradient: the programs in stan/, built by CmdStan around a main of ours."""

import subprocess
from pathlib import Path

from rows import CONDA, HERE, TARGET

# Passes over the points between two readings of the clock.
PASSES = 8
OPTIONS = [
    "STANCFLAGS=--O1",
    "CXXFLAGS=-march=native",
    "STAN_NO_RANGE_CHECKS=true",
    "PRECOMPILED_HEADERS=true",
    "SUNDIALS_TARGETS=",
    f"CXX={next((CONDA / 'bin').glob('*-g++'))}",
]


def staged(name: str) -> Path:
    """A copy under target, since make builds beside the source. Only a change makes it newer."""
    copy, text = TARGET / "stan" / name, (HERE / "stan" / name).read_text()
    if not copy.exists() or copy.read_text() != text:
        copy.parent.mkdir(exist_ok=True)
        copy.write_text(text)
    return copy


def build(model: str) -> Path:
    binary = staged(f"{model}.stan").with_suffix("")
    main = f"CMDSTAN_MAIN={staged('gradients.cpp')}"
    make = [str(CONDA / "bin/make"), "-s", *OPTIONS, main, str(binary)]
    subprocess.run(make, cwd=CONDA / "bin/cmdstan", stdout=subprocess.DEVNULL, check=True)
    return binary


def time_gradient(model: str, data: Path, folder: Path) -> float:
    """Seconds per gradient at the folder's points. The answer is left there, as `stan`."""
    return float(subprocess.check_output([build(model), data, folder, str(PASSES)]))

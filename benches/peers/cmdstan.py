"""Stan's gradient and its sampler: the programs in stan/, built by CmdStan around our main."""

import subprocess
from functools import cache
from pathlib import Path

from measure import Array, Chain, Rust, note, timed_child
from rows import CONDA, HERE, TARGET

METRICS = ["diagonal", "dense"]
OPTIONS = [
    "STANCFLAGS=--O1",
    "CXXFLAGS=-march=native",
    "STAN_NO_RANGE_CHECKS=true",
    "PRECOMPILED_HEADERS=true",
    "KEEP_OBJECT=true",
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


@cache
def build(program: str) -> Path:
    sources = staged(f"{program}.stan"), staged("main.cpp")
    binary = sources[0].with_suffix("")
    # make takes seconds to find that it has nothing to do.
    if binary.exists() and all(binary.stat().st_mtime > s.stat().st_mtime for s in sources):
        return binary
    make = [str(CONDA / "bin/make"), "-s", *OPTIONS, f"CMDSTAN_MAIN={sources[1]}", str(binary)]
    seconds, _ = timed_child([*make, "-C", CONDA / "bin/cmdstan"])
    note(program, f"stan compiles in {seconds:.0f} s")
    return binary


def time_gradient(program: str, data: Path, rust: Rust) -> tuple[float, Array]:
    """Seconds per gradient at the folder's points, and the values and then the gradients."""
    seconds = subprocess.check_output([build(program), data, rust.folder, "gradients"])
    return float(seconds), rust.read("stan")


def sample(program: str, data: Path, rust: Rust, metric: str, seed: int, draws: int) -> Chain:
    """One chain from the folder's first point."""
    command = build(program), data, rust.folder, metric, str(seed), str(draws)
    warm_up, sampling = map(float, subprocess.check_output(command).split())
    return Chain(warm_up, sampling, rust.read("stan").reshape(draws, -1))

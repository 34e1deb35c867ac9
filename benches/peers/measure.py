"""Timing, checking, and the traffic with the Rust side."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rows import TARGET

Array: TypeAlias = NDArray[Any]
# Each contender's seconds for one unit of work.
Times = dict[str, float]
T = TypeVar("T")

OURS = "regenmc"
# How many standard errors an answer may lie from the truth.
MAX_ERRORS = 5
# The effective draws that the rows S and C ask for.
GOAL = 10_000


class WrongAnswer(Exception):
    pass


@dataclass
class Chain:
    """A peer's chain: the seconds of its two phases, and its draws in free coordinates."""

    warm_up: float
    sampling: float
    draws: Array


@dataclass
class Rust:
    """The Rust contenders of a row, with a folder of named arrays that both sides use."""

    row: str
    folder: Path

    def run(self, program: str = "regenmc-peers") -> Times:
        """Each contender leaves its answer under its name."""
        binary = TARGET / "release" / program
        output = subprocess.check_output([binary, self.row, self.folder], text=True)
        return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}

    def read(self, name: str) -> Array:
        return np.fromfile(self.folder / name)

    def write(self, name: str, values: Array) -> None:
        values.tofile(self.folder / name)


def note(row: str, text: str) -> None:
    print(f"# {row}: {text}", file=sys.stderr, flush=True)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The CPU seconds of all threads, which other work on the machine disturbs little."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def timed_child(command: Sequence[str | Path]) -> tuple[float, bytes]:
    """The CPU seconds of a program, and its output."""
    start, output, end = os.times(), subprocess.check_output(command), os.times()
    user = end.children_user - start.children_user
    return user + end.children_system - start.children_system, output


def repeated(work: Callable[[], T], seconds: float = 1.0) -> tuple[float, T]:
    """The median time of the calls that fill those seconds, and the last result."""
    times = []
    while True:
        elapsed, result = timed(work)
        times.append(elapsed)
        if sum(times) > seconds:
            return median_low(times), result


def require_close(what: str, found: ArrayLike, expected: ArrayLike, within: ArrayLike) -> None:
    """Refuses NaN too, and a tolerance that is not finite."""
    gap = np.abs(np.subtract(found, expected))
    if not np.all((gap <= within) & np.isfinite(within)):
        raise WrongAnswer(f"{what} is off by {np.max(gap):.3g}, against {np.max(within):.3g}")

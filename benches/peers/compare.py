"""Measures and prints the rows that it is given. `launch.py` starts it, beside their peers."""

import os
import sys
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from measure import OURS, Rust, WrongAnswer, note
from rows import ANALYSES, GROUPS

# By a row's first letter, the module that compares it. Only those in use are imported, since no
# environment holds the packages of all.
MODULES = {"W": "walks", "D": "discrete", "G": "gradients", "S": "sampling", "C": "calls"}
# By the same letter, the factor from a figure to what is printed, and its decimals.
UNITS = {"W": (1e9, 2), "D": (1e9, 2), "G": (1e6, 3), "S": (1, 3), "C": (1, 0)}


def measure(row: str) -> float:
    """Prints the row, and returns its ratio."""
    with TemporaryDirectory() as folder:
        module = "analyses" if row in ANALYSES else MODULES[row[0]]
        times = import_module(module).compare(Rust(row, Path(folder)))
    unit, digits = (1e3, 2) if "D3" <= row <= "D9" else UNITS[row[0]]
    ours = times.pop(OURS)
    peer = min(times, key=times.__getitem__)
    note(row, ", ".join(f"{name} {time * unit:.{digits}f}" for name, time in times.items()))
    ratio = times[peer] / ours
    figures = f"{ours * unit:.{digits}f}\t{peer}\t{times[peer] * unit:.{digits}f}"
    print(f"{row}\t{figures}\t{ratio:.2f}", flush=True)
    return ratio


def main(rows: list[str]) -> int:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ratios = {}
    for row in rows:
        try:
            ratios[row] = measure(row)
        except WrongAnswer as error:
            note(row, f"WRONG ANSWER: {error}")
    for group in GROUPS:
        if all(row in ratios for row in group):
            mean = geometric_mean(ratios[row] for row in group)
            note(f"{group[0]} to {group[-1]}", f"geometric mean {mean:.2f}")
    return int(len(ratios) < len(rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

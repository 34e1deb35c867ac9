"""Times regenmc beside its peers on one core, and checks every answer.

Each line holds, between tabs: the row, our time, the fastest peer, its time, and the ratio,
which is above 1 where regenmc is ahead. A time is the median of repeated runs: in ns per step,
but in ns per effective draw for W1-ess and its like, and in ms for D3 to D5. The other peers and
the geometric means go to standard error. A wrong answer leaves its row out, and the status is 1.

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

The Python peers go in target/venv, or in the virtual environment that PEERS_VENV names.
"""

import argparse
import fnmatch
import os
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import discrete
import walks
from measure import OURS, Rust, WrongAnswer, note
from targets import TARGETS

WALKS = {
    variant: [name + variant for name in TARGETS] for variant in ("", "-f32", "-ess", "-scalar")
}
ROWS = {row: walks.compare for rows in WALKS.values() for row in rows} | {
    f"{name}-{n}": partial(compare, n)
    for name, compare, sizes in [
        ("D1", discrete.simulation, (8, 1000)),
        ("D2", discrete.frequencies, (8, 1000)),
        ("D3", discrete.stationary_law, (1000, 2000)),
        ("D4", discrete.reversible_estimate, (200, 1000)),
    ]
    for n in sizes
}
ROWS["D5"] = discrete.diagnostics


def chosen_rows() -> list[str]:
    parser = argparse.ArgumentParser(
        "run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "workload", nargs="*", help="a row, D1 to D4 for both sizes, or a pattern such as 'W1*'"
    )
    rows = []
    for pattern in parser.parse_args().workload or ["*"]:
        matches = fnmatch.filter(ROWS, pattern) or fnmatch.filter(ROWS, f"{pattern}-*")
        if not matches:
            parser.error(f"there is no row {pattern}; choose from {' '.join(ROWS)}")
        rows += matches
    return list(dict.fromkeys(rows))


def measure(row: str) -> float:
    """Prints the row, and returns its ratio."""
    with TemporaryDirectory() as folder:
        times = ROWS[row](Rust(row, Path(folder)))
    unit = 1e3 if row.startswith(("D3", "D4", "D5")) else 1e9
    ours = times.pop(OURS)
    peer = min(times, key=times.__getitem__)
    note(row, ", ".join(f"{name} {time * unit:.2f}" for name, time in times.items()))
    ratio = times[peer] / ours
    print(f"{row}\t{ours * unit:.2f}\t{peer}\t{times[peer] * unit:.2f}\t{ratio:.2f}", flush=True)
    return ratio


def main() -> int:
    rows = chosen_rows()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ratios = {}
    for row in rows:
        try:
            ratios[row] = measure(row)
        except WrongAnswer as error:
            note(row, f"WRONG ANSWER: {error}")
    for group in WALKS.values():
        if all(row in ratios for row in group):
            mean = geometric_mean(ratios[row] for row in group)
            note(f"{group[0]} to {group[-1]}", f"geometric mean {mean:.2f}")
    return int(len(ratios) < len(rows))


if __name__ == "__main__":
    sys.exit(main())

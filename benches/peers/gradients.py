"""The rows G-schools to G-volatility, at the points that the Rust side leaves.

An answer is the values at all the points, and then their gradients.
"""

import numpy as np

import cmdstan
import nutpie_peer
from measure import OURS, Array, Rust, Times, note, require_close
from rows import data_file


def check(name: str, found: Array, ours: Array, count: int, tolerance: float) -> None:
    """The gradients agree, and the values do up to a constant."""
    values, gradients = ours[:count], ours[count:].reshape(count, -1)
    gaps = found[:count] - values
    within = tolerance * np.abs(values).max()
    require_close(f"a value of {name}, less a constant,", gaps, gaps[0], within)
    # Each coordinate has its own scale, so that a small one's error shows.
    scales = np.abs(gradients).max(axis=0)
    theirs = found[count:].reshape(count, -1)
    require_close(f"a scaled gradient of {name}", theirs / scales, gradients / scales, tolerance)


def compare(rust: Rust) -> Times:
    model = rust.row.removeprefix("G-")
    data = data_file(model, rust.folder)
    times = rust.run("gradients")
    ours, answers = rust.read(OURS), {"one point": rust.read("singly")}
    for name, peer in {"stan": cmdstan, "nutpie": nutpie_peer}.items():
        times[name], answers[name] = peer.time_gradient(model, data, rust)

    # The covariance of gp is nearly singular, which magnifies rounding.
    tolerance = 1e-5 if model == "gp" else 1e-9
    for name, answer in answers.items():
        check(name, answer, ours, len(ours) - len(rust.read("points")), tolerance)
    note(rust.row, f"{OURS} takes {times.pop('singly') * 1e6:.3f} for one point at a time")
    return times

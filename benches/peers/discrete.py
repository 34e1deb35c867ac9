"""The rows D1 to D5, on the input that the Rust side leaves."""

from functools import partial

import numba
import numpy as np
import quantecon
from arviz_stats.base import array_stats
from deeptime.markov.msm import MarkovStateModel
from deeptime.markov.tools.estimation import transition_matrix

from measure import MAX_ERRORS, OURS, Array, Rust, Times, note, repeated, require_close


def normalise(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def check_path(name: str, p: Array, path: Array) -> None:
    """The log-likelihood, less its mean given each state, is a martingale."""
    logs = np.log(p)
    logs -= (p * logs).sum(axis=1, keepdims=True)
    variance = (p * logs**2).sum(axis=1)[path[:-1]].sum()
    found = logs[path[:-1], path[1:]].sum()
    require_close(f"the log-likelihood of {name}", found, 0, MAX_ERRORS * variance**0.5)


def simulation(n: int, rust: Rust) -> Times:
    times = rust.run()
    p = rust.read("input").reshape(n, n)
    check_path(OURS, p, rust.read(OURS).astype(int))
    chain, model = quantecon.MarkovChain(p), MarkovStateModel(p)
    chain.simulate_indices(2, init=0)  # Compiles, and makes the tables.
    peers = {
        "quantecon": lambda: chain.simulate_indices(10**6, 0, None, np.random.default_rng(1)),
        "deeptime": lambda: model.simulate(10**5, start=0, seed=1),
    }
    for name, simulate in peers.items():
        seconds, path = repeated(simulate)
        check_path(name, p, path)
        times[name] = seconds / len(path)
    return times


def count_unchecked(path: Array, n: int) -> Array:
    counts = np.zeros((n, n), np.uint32)
    for t in range(1, len(path)):
        counts[path[t - 1], path[t]] += 1
    return counts


def frequencies(n: int, rust: Rust) -> Times:
    times = rust.run()
    x = rust.read("input").astype(int)
    seconds, estimate = repeated(
        lambda: normalise(np.bincount(x[:-1] * n + x[1:], minlength=n * n).reshape(n, n))
    )
    require_close(f"a frequency of {OURS}", rust.read(OURS).reshape(n, n), estimate, 1e-15)

    count = numba.njit(count_unchecked)
    require_close("a frequency of bincount", estimate, normalise(count(x, n)), 1e-15)
    loop, _ = repeated(lambda: normalise(count(x, n)), 0.3)
    note(rust.row, f"a Numba loop, which checks no index, takes {loop / len(x) * 1e9:.2f}")
    return times | {"numpy-bincount": seconds / len(x)}


def stationary_law(n: int, rust: Rust) -> Times:
    times = rust.run()
    p = rust.read("input").reshape(n, n)
    if rust.row.endswith("-lu"):
        # The equations are set up outside the timing, in the order that LAPACK wants.
        equations, right = (p - np.eye(n)).T, np.eye(1, n, n - 1)[0]
        equations[-1] = 1
        peer, solve = "numpy-solve", partial(np.linalg.solve, equations, right)
    else:
        quantecon.gth_solve(np.full((2, 2), 0.5))  # Compiles.
        peer, solve = "quantecon", partial(quantecon.gth_solve, p)
    times[peer], theirs = repeated(solve, 2)
    for name, law in ((OURS, rust.read(OURS)), (peer, theirs)):
        require_close(f"the total of {name}", law.sum(), 1, 1e-12)
        # The one equation that `solve` is not given collects the rounding of all the others.
        within = n * 1e-14 if name == "numpy-solve" else 1e-12
        require_close(f"the balance of {name}", law @ p / law, 1, within)
    return times


def reversible_estimate(n: int, rust: Rust) -> Times:
    times = rust.run()
    counts = rust.read("input").reshape(n, n)
    runs = [
        repeated(partial(transition_matrix, counts, reversible=True, method=method))
        for method in ("sparse", "dense")
    ]
    times["deeptime"], theirs = min(runs, key=lambda run: run[0])
    ours = rust.read(OURS).reshape(n, n)
    laws = [quantecon.gth_solve(p) for p in (ours, theirs)]
    # deeptime leaves rounding errors of 1e-10 in entries that should be 0 or tiny.
    contenders = (OURS, ours, 0.0), ("deeptime", theirs, 1e-9)
    for (name, p, slack), law in zip(contenders, laws, strict=True):
        # At the maximum, the flow between x and y is (c(x, y) + c(y, x)) / (r(x) + r(y)).
        r = counts.sum(axis=1) / law
        best = (counts + counts.T) / np.add.outer(r, r) / law[:, None]
        require_close(f"a probability of {name}", p, best, 1e-6 * best + slack)
    # The wells' masses converge last, and deeptime stops early.
    require_close("the ratio of the two stationary laws", laws[0] / laws[1], 1, 1e-3)
    return times


def diagnostics(rust: Rust) -> Times:
    times = rust.run()
    draws = rust.read("input").reshape(4, -1)
    times["arviz-stats"], theirs = repeated(
        lambda: [array_stats.rhat(draws, method="rank"), array_stats.ess(draws, method="bulk")], 3
    )
    require_close("the ratio of the two sides' figures", rust.read(OURS) / theirs, 1, 1e-6)
    exact = draws.size * (1 - 0.9) / (1 + 0.9)
    require_close("the effective size", theirs[1], exact, 0.05 * exact)
    return times


def compare(rust: Rust) -> Times:
    if rust.row == "D5":
        return diagnostics(rust)
    workload, states, *_ = rust.row.split("-")
    sized = {"D1": simulation, "D2": frequencies, "D3": stationary_law, "D4": reversible_estimate}
    return sized[workload](int(states), rust)

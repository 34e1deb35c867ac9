"""The rows D6 to D9: whole analyses of Markov chains."""

import numpy as np
from arviz_stats.base import array_stats
from deeptime.data import double_well_discrete
from deeptime.markov import TransitionCountEstimator
from deeptime.markov.msm import MarkovStateModel
from deeptime.markov.tools.estimation import transition_matrix
from deeptime.markov.tools.estimation.dense.tmat_sampling.tmatrix_sampler import (
    TransitionMatrixSampler,
)
from scipy.linalg import expm
from scipy.optimize import minimize

from measure import MAX_ERRORS, OURS, Array, Rust, Times, note, repeated, require_close, timed

PROGRAM = "analyses"
DRAWS = 1000
CHAINS = 8


def count(path: Array, lag: int) -> Array:
    counts = TransitionCountEstimator(lag, "sliding").fit(path).fetch_model()
    return np.asarray(counts.submodel_largest().count_matrix)


def model(path: Array, lag: int, modes: int | None = None, error: float = 1e-8) -> MarkovStateModel:
    # On these counts "sparse" is faster than "dense".
    p, law = transition_matrix(
        count(path, lag), reversible=True, method="sparse", return_statdist=True, maxerr=error
    )
    return MarkovStateModel(p, law, reversible=True, n_eigenvalues=modes, lagtime=lag)


def slowest_timescale(p: Array) -> float:
    return float(-1 / np.log(np.linalg.eigvalsh(np.sqrt(p * p.T))[-2]))


def posterior(rust: Rust) -> Times:
    """Seconds for 1,000 effective draws. One sweep to a draw is deeptime's cheapest.

    It moves the masses of the wells slowly, which one chain does not show. So it runs several.
    """
    times = rust.run(PROGRAM)
    counts = count(rust.read("input").astype(int), 1)
    start = transition_matrix(counts, reversible=True, method="sparse")

    def chain(seed: int) -> tuple[float, list[float]]:
        sampler = TransitionMatrixSampler(counts, reversible=True, P0=start, n_steps=1, seed=seed)
        sampler.sample(50)
        seconds, matrices = timed(lambda: sampler.sample(DRAWS))
        return seconds, [slowest_timescale(p) for p in matrices]

    seconds, chains = zip(*map(chain, range(1, CHAINS + 1)), strict=True)
    times["deeptime"] = float(np.median(seconds))
    draws = {OURS: rust.read(OURS).reshape(CHAINS, -1), "deeptime": np.array(chains)}
    variance = 0.0
    for name, values in draws.items():
        share = min(1, float(array_stats.ess(values, method="mean")) / values.size)
        summary = f"{values.mean():.0f} ± {values.std():.0f}, of which {share:.1%} are effective"
        note(rust.row, f"{name} takes {times[name]:.2f} s for {DRAWS} draws of {summary}")
        times[name] /= share
        variance += values.var() / (share * values.size)
    ours, theirs = draws.values()
    require_close("the mean timescale", ours.mean(), theirs.mean(), MAX_ERRORS * variance**0.5)
    require_close("its spread", ours.std(), theirs.std(), MAX_ERRORS * variance**0.5)
    return times


def in_order(memberships: Array) -> Array:
    """The sets in the order of their first states."""
    owners = memberships.argmax(axis=1)
    return np.array(list(dict.fromkeys(owners)))


def scan(rust: Rust) -> Times:
    times = rust.run(PROGRAM)
    path = rust.read("input").astype(int)

    def analyse(lag: int) -> Array:
        msm = model(path, lag, modes=4)
        memberships = msm.pcca(4).memberships
        return np.concatenate([msm.timescales(3), *memberships.T[in_order(memberships)]])

    times["deeptime"], theirs = timed(lambda: np.array([analyse(lag) for lag in range(1, 11)]))
    ours = rust.read(OURS).reshape(10, -1)
    require_close("the ratio of timescales", ours[:, :3] / theirs[:, :3], 1, 1e-3)
    require_close("a membership", ours[:, 3:], theirs[:, 3:], 0.01)
    return times


def double_well(rust: Rust) -> Times:
    path = double_well_discrete().dtraj
    rust.write("input", path.astype(float))
    times = rust.run(PROGRAM)
    a, b = (np.searchsorted(np.unique(path), np.arange(x, x + 8)) for x in (30, 62))

    def analyse(lag: int) -> Array:
        msm = model(path, lag, error=1e-13)
        sets, flux = msm.pcca(2), msm.reactive_flux(a, b)
        i, j = in_order(sets.memberships)
        passage = [msm.mfpt(a, b), flux.total_flux / lag, flux.rate / lag]
        coarse = sets.coarse_grained_transition_matrix[i, j]
        weight = sets.coarse_grained_stationary_probability[i]
        vectors = msm.stationary_distribution, flux.forward_committor, sets.memberships[:, i]
        return np.concatenate([msm.timescales(3), passage, [weight, coarse], *vectors])

    times["deeptime"], theirs = repeated(lambda: np.array([analyse(k) for k in (1, 5, 10, 25, 50)]))
    ours = rust.read(OURS).reshape(5, -1)
    ratios, vectors = ours[:, :8] / theirs[:, :8], np.abs(ours - theirs)[:, 8:]
    require_close("the ratio of a time, flux or weight", ratios, 1, 1e-6)
    require_close("an entry of a law, committor or membership", vectors, 0, 1e-6)
    note(rust.row, f"differences: {np.abs(ratios - 1).max():.1e} relative, {vectors.max():.1e}")
    return times


def generator(rust: Rust) -> Times:
    times = rust.run(PROGRAM)
    ids, when, states = rust.read("input").reshape(-1, 3).T
    same = ids[1:] == ids[:-1]
    gaps, x, y = np.diff(when)[same], states[:-1][same].astype(int), states[1:][same].astype(int)
    links = [0, 0, 1, 1, 1, 2, 2], [1, 3, 0, 2, 3, 1, 3]

    def rates(logs: Array) -> Array:
        q = np.zeros((4, 4))
        q[links] = np.exp(logs)
        return np.asarray(q - np.diag(q.sum(axis=1)))

    def loss(logs: Array) -> float:
        return float(-np.log(expm(gaps[:, None, None] * rates(logs))[range(len(x)), x, y]).mean())

    start, options = np.full(7, -2.0), {"gtol": 1e-8}
    times["scipy"], best = timed(lambda: minimize(loss, start, jac="3-point", options=options))
    ours = rust.read(OURS)
    ratios = ours[:16].reshape(4, 4)[links] / np.exp(best.x)
    require_close("the ratio of a rate", ratios, 1, 1e-4)
    require_close("the log-likelihood", ours[16], -best.fun * len(x), 1e-6)
    note(rust.row, f"the rates differ by a relative {np.abs(ratios - 1).max():.1e}")
    return times


def compare(rust: Rust) -> Times:
    return {"D6": posterior, "D7": scan, "D8": double_well, "D9": generator}[rust.row](rust)

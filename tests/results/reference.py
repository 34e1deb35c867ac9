"""Writes the figures that the tests pin. Needs arviz, arviz-stats, mpmath, numpy and scipy."""

import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import arviz as az
import mpmath as mp
import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

# Each gives a draw from the state and the chain's number, as `shape` does in diagnostics.rs.
SHAPES: dict[str, Callable[[float, int], float]] = {
    "plain": lambda x, _: x,
    "ties": lambda x, _: float(np.floor(3 * x)),
    "binary": lambda x, _: float(x > 0.2),
    "shifted": lambda x, chain: x + 0.5 * chain,
    "scaled": lambda x, chain: x * (1 + chain),
    "heavy": lambda x, _: 1 / x,
    "offset": lambda x, _: 1e9 + x / 1000,
}


def uniforms() -> Iterator[float]:
    """The stream of `Uniforms` in series.rs, from the seed 1."""
    state = 1
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (state >> 11) / 2**53 - 0.5


def diagnostics() -> Iterator[list[Any]]:
    cases = [(s, 0.7, 4, n) for s in SHAPES for n in (500, 333)]
    cases += [("plain", 0.5, 3, n) for n in range(4, 14)]
    cases += [("plain", -0.8, 2, 1001), ("plain", 0.999, 2, 20001), ("shifted", 0.0, 2, 70000)]
    for shape, memory, chains, length in cases:
        noise, draws = uniforms(), np.empty((chains, length))
        for chain in range(chains):
            x = 0.0
            for i in range(length):
                x = memory * x + next(noise)
                draws[chain, i] = SHAPES[shape](x, chain)
        figures = [
            array_stats.rhat(draws, method="rank"),
            array_stats.ess(draws, method="bulk"),
            array_stats.ess(draws, method="tail", prob=(0.05, 0.95)),
        ]
        classic = [az.rhat(draws), az.ess(draws), az.ess(draws, method="tail")]
        if not np.allclose(figures, classic, rtol=1e-9):
            print("arviz differs:", shape, length, figures, classic, file=sys.stderr)
        rho = az.autocorr(draws[0] - draws[0, 0])
        figures += [rho[1], rho[length // 2], np.quantile(draws, 0.3), draws.std(ddof=1)]
        yield [shape, memory, chains, length, *map(float, figures)]


def densities() -> Iterator[list[Any]]:
    """Arguments are exact in f32. SciPy's own terms cancel for large shapes; there mpmath rules."""
    mp.mp.dps = 50
    lg, inf, tiny, big = mp.loggamma, np.inf, 2.0**-20, 2.0**20
    line, unit = [-inf, -3.5, 0, 0.5, 40], [-0.5, 0, tiny, 0.25, 1, 1.5]
    shapes, counts = [0.5, 1, 10.5, 30], [0, 1, 9, 10, 40]
    grids: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "normal": (stats.norm.logpdf, [line, [0.5], [0.25, 3]]),
        "student_t": (stats.t.logpdf, [line, [0.5, 4, 25], [0.5], [3]]),
        "cauchy": (stats.cauchy.logpdf, [[*line, 2.0**100], [0.5], [3]]),
        "exponential": (lambda x, r: stats.expon.logpdf(x, scale=1 / r), [[*line, inf], [2.5]]),
        "gamma": (lambda x, a, r: stats.gamma.logpdf(x, a, scale=1 / r), [line, shapes, [2.5]]),
        "beta": (stats.beta.logpdf, [unit, shapes, [1, 2.5, 30]]),
        "bernoulli_logit": (lambda y, t: stats.logistic.logcdf(t * (2 * y - 1)), [[0, 1], line]),
        "binomial": (stats.binom.logpmf, [counts, [0, 10, 100], unit[1:5]]),
        "poisson": (stats.poisson.logpmf, [counts, [0, tiny, 2.5, 50]]),
        "ln_gamma": (lg, [[tiny, *np.arange(0.125, 11, 0.4375), 1, 2, 10, 171.5, 2.0**100]]),
        "ln_beta": (lambda a, b: lg(a) + lg(b) - lg(a + b), [[tiny, *shapes], [3, 30, big]]),
    }
    for name, (function, axes) in grids.items():
        for arguments in product(*axes):
            yield [name, *map(float, arguments), float(function(*arguments))]
    n, k, p = mp.mpf(big), mp.mpf(big / 4 + 300), mp.mpf(0.25)
    kernel = k * mp.log(p) + (n - k) * mp.log(1 - p) + lg(n + 1) - lg(k + 1) - lg(n - k + 1)
    t = lg((n + 1) / 2) - lg(n / 2) - mp.log(n * mp.pi) / 2 - (n + 1) / 2 * mp.log(1 + 4 / n)
    large: list[tuple[Any, ...]] = [
        ("student_t", 2, n, 0, 1, t),
        ("poisson", k, n * p, k * mp.log(n * p) - n * p - lg(k + 1)),
        ("gamma", p, k, n, k * mp.log(n) + (k - 1) * mp.log(p) - n * p - lg(k)),
        ("binomial", k, n, p, kernel),
        ("beta", p, k + 1, n - k + 1, kernel + mp.log(n + 1)),
    ]
    for row in large:
        yield [row[0], *map(float, row[1:])]


if __name__ == "__main__":
    for table in (diagnostics, densities):
        lines = [" ".join(map(str, row)) + "\n" for row in table()]
        Path(__file__).with_name(f"{table.__name__}.txt").write_text("".join(lines))

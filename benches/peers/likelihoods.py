"""The problems of the rows C as nautilus takes them: a map from the unit cube, and a likelihood.

Both take a point in each row, in the coordinates of src/bin/calls.rs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from measure import Array, Rust


@dataclass
class Problem:
    dimension: int
    prior: Callable[[Array], Array]
    log_likelihood: Callable[[Array], Array]
    # The exact log Z, where it is known.
    log_evidence: float | None


def log_normal(x: Array, mean: Array, sd: Array | float) -> Array:
    return np.asarray(-0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)))


def twenty_modes(rust: Rust, _: Any) -> Problem:
    means = rust.read("means").reshape(-1, 2)

    def log_likelihood(x: Array) -> Array:
        terms = log_normal(x[:, None], means, 0.1).sum(axis=2)
        return np.asarray(logsumexp(terms, axis=1) + np.log(12**2 / len(means)))

    return Problem(2, lambda u: 12 * u - 1, log_likelihood, 0.0)


def eggbox(_rust: Rust, _: Any) -> Problem:
    def log_likelihood(x: Array) -> Array:
        return np.asarray((2 + np.cos(x / 2).prod(axis=1)) ** 5)

    return Problem(2, lambda u: 10 * np.pi * u, log_likelihood, 235.85594)


def ark(_: Rust, data: Any) -> Problem:
    y, lags = np.array(data["y"]), data["K"]
    past = np.stack([y[lags - k : -k] for k in range(1, lags + 1)])

    def prior(u: Array) -> Array:
        return np.column_stack([np.log(2.5 * np.tan(np.pi / 2 * u[:, 0])), 10 * ndtri(u[:, 1:])])

    def log_likelihood(x: Array) -> Array:
        means = x[:, 1:2] + x[:, 2:] @ past
        return np.asarray(log_normal(y[lags:], means, np.exp(x[:, :1])).sum(axis=1))

    return Problem(2 + lags, prior, log_likelihood, 58.5876)


def lynx(_: Rust, data: Any) -> Problem:
    means, sds = np.array([1, 0.05, 1, 0.05]), np.array([0.5, 0.05, 0.5, 0.05])
    kept, h = ndtr(means / sds), 0.1
    counts = np.log([data["y_init"], *data["y"]])
    steps = np.rint(np.diff([0, 0, *data["ts"]]) / h).astype(int)

    def prior(u: Array) -> Array:
        theta = means - sds * ndtri(kept * (1 - u[:, :4]))
        return np.column_stack([np.log(theta), ndtri(u[:, 4:]) + np.repeat([np.log(10), -1], 2)])

    @np.errstate(all="ignore")
    def log_likelihood(x: Array) -> Array:
        (a, b, c, d), z, sigma = np.split(np.exp(x.T), [4, 6])

        def slopes(z: Array) -> Array:
            return np.array([a - b * z[1], d * z[0] - c]) * z

        # Our side leaves the cut priors of theta as they were.
        total = np.full(len(x), np.log(kept).sum())
        for count, y in zip(steps, counts, strict=True):
            for _ in range(count):
                k1 = slopes(z)
                k2 = slopes(z + h / 2 * k1)
                k3 = slopes(z + h / 2 * k2)
                z = z + h / 6 * (k1 + 2 * (k2 + k3) + slopes(z + h * k3))
            total += log_normal(y[:, None], np.log(z), sigma).sum(axis=0)
        return np.where(np.isnan(total), -np.inf, total)

    return Problem(8, prior, log_likelihood, None)

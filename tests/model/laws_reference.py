"""Writes the figures that the tests pin. Needs arviz, mpmath, numpy and scipy."""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import arviz as az
import mpmath as mp
import numpy as np
from scipy import special, stats

mp.mp.dps = 400
LINE, HALF, COUNTS = [-3.5, 0, 0.5, 4], [-1, 2.0**-10, 0.5, 4], [0, 1, 7, 20]


def folded(law: Any) -> Callable[[float], list[float]]:
    def figures(x: float) -> list[float]:
        if x < 0:
            return [-np.inf, -np.inf, 0]
        return [law.logpdf(x) + np.log(2), np.log(2 * law.cdf(x) - 1), law.logsf(x) + np.log(2)]

    return figures


def whole(law: Any) -> Callable[[float], list[float]]:
    density = law.logpmf if hasattr(law, "logpmf") else law.logpdf
    return lambda x: [density(x), law.logcdf(x), law.logsf(x)]


def laws() -> Iterator[list[Any]]:
    """A name, x, the parameters, the log-density and both tails. Arguments are exact in f32."""
    shapes = [0.125, 1, 12.5]
    grids: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "normal": (lambda *a: whole(stats.norm(*a)), [[*LINE, -200], [0.5], [3]]),
        "student_t": (lambda *a: whole(stats.t(*a)), [LINE, [0.5, 4, 25], [0.5], [3]]),
        "cauchy": (lambda *a: whole(stats.cauchy(*a)), [LINE, [0.5], [3]]),
        "laplace": (lambda *a: whole(stats.laplace(*a)), [LINE, [0.5], [3]]),
        "half_normal": (lambda s: folded(stats.norm(0, s)), [HALF, [0.5, 3]]),
        "half_cauchy": (lambda s: folded(stats.cauchy(0, s)), [HALF, [3]]),
        "half_student_t": (lambda n, s: folded(stats.t(n, 0, s)), [HALF, [3], [2]]),
        "exponential": (lambda r: whole(stats.expon(0, 1 / r)), [HALF, [2.5]]),
        "log_normal": (lambda m, s: whole(stats.lognorm(s, 0, np.exp(m))), [HALF, [0.5], [2]]),
        "gamma": (lambda a, r: whole(stats.gamma(a, 0, 1 / r)), [HALF, shapes, [2.5]]),
        "inverse_gamma": (lambda a, s: whole(stats.invgamma(a, 0, s)), [HALF, shapes, [0.5]]),
        "weibull": (lambda k, s: whole(stats.weibull_min(k, 0, s)), [HALF, [0.5, 1, 3], [2]]),
        "beta": (lambda *a: whole(stats.beta(*a)), [[-1, 0.125, 0.75, 2], shapes, [0.5, 30]]),
        "uniform": (lambda a, b: whole(stats.uniform(a, b - a)), [LINE, [-1], [2]]),
        "poisson": (lambda m: whole(stats.poisson(m)), [COUNTS, [0.25, 9]]),
        "binomial": (lambda *a: whole(stats.binom(*a)), [COUNTS, [7, 30], [0.25]]),
        "negative_binomial": (
            lambda m, k: whole(stats.nbinom(k, k / (k + m))),
            [COUNTS, [0.25, 9], [0.5, 40]],
        ),
    }
    for name, (law, axes) in grids.items():
        for x, *arguments in product(*axes):
            yield [name, *map(float, [x, *arguments, *law(*arguments)(x)])]


def densities() -> Iterator[list[Any]]:
    """The laws that have no tails of their own."""
    for x, k in product([-3, 0.5, 1], [0.25, 19.5, 20.5, 4096]):
        yield ["von_mises", x, 0.5, k, stats.vonmises.logpdf(x, k, 0.5)]
    for k, t in product(COUNTS, [-30, 0.5, 3]):
        yield ["poisson_log", k, t, stats.poisson.logpmf(k, np.exp(t))]
        yield ["binomial_logit", k, 7, t, stats.binom.logpmf(k, 7, special.expit(t))]
    weights, logits = [0.125, 0.25, 0.625], [-1, 0.5, 2]
    for k in range(3):
        yield ["categorical", k, *weights, stats.multinomial.logpmf(np.eye(3)[k], 1, weights)]
        yield ["categorical_logit", k, *logits, special.log_softmax(logits)[k]]
    for alphas in ([0.5, 2, 30], [2.0**-8] * 3):
        yield ["dirichlet", *weights, *alphas, stats.dirichlet.logpdf(weights, alphas)]
    matrix = np.array([[4, 1, -0.5], [1, 2, 0.25], [-0.5, 0.25, 1]])
    normal = stats.multivariate_normal.logpdf(logits, cov=matrix)
    yield ["multivariate_normal", *logits, *matrix[np.tril_indices(3)], normal]
    for eta in [0.5, 1, 3]:
        yield ["lkj", eta, 1, 0.25, 1, stats.beta.logpdf(0.25, eta, eta, -1, 2)]
    # The correlation matrices with three rows have the volume π²/2.
    yield ["lkj", 1, 1, 0.25, 1, -0.5, 0.125, 1, -np.log(np.pi**2 / 2)]


def far_tails() -> Iterator[list[Any]]:
    """Both tails where SciPy underflows, and for large shapes, by mpmath."""

    def gamma(x: float, a: float) -> Any:
        return mp.gammainc(a, x, regularized=True), mp.gammainc(a, 0, x, regularized=True)

    def beta(x: Any, a: float, b: float) -> Any:
        return mp.betainc(a, b, 0, x, regularized=True)

    for a, ratio in product([2.0**-10, 99.5, 100, 3000], [2.0**-30, 0.875, 1, 1.0078125, 1.25, 64]):
        x = a * ratio if a > 1 else ratio
        upper, lower = gamma(x, a)
        yield ["gamma", x, a, 1, mp.log(lower), mp.log(upper)]
    shapes = [(99, 99), (100, 100), (99, 2000), (128, 2000), (2.0**-8, 2.0**-8)]
    for (a, b), x in product(shapes, [2.0**-30, 0.046875, 0.0625, 0.5, 0.53125, 1 - 2.0**-20]):
        yield ["beta", x, a, b, mp.log(beta(x, a, b)), mp.log(beta(1 - mp.mpf(x), b, a))]
    for x in [40, 2.0**40]:
        tail = mp.erfc(x / mp.sqrt(2)) / 2
        yield ["normal", x, 0, 1, mp.log1p(-tail), mp.log(tail)]
        yield ["cauchy", -x, 0, 1, mp.log(mp.acot(x) / mp.pi), mp.log1p(-mp.acot(x) / mp.pi)]
        tail = beta(300 / (300 + mp.mpf(x) ** 2), 150, 0.5) / 2
        yield ["student_t", x, 300, 0, 1, mp.log1p(-tail), mp.log(tail)]
    for k, mean in [(1000, 2), (3, 2000), (0, 2.0**-100)]:
        yield ["poisson", k, mean, *map(mp.log, gamma(mean, k + 1))]


def loo() -> Iterator[list[Any]]:
    """The draws are those of `log_likelihood` in loo.rs."""
    data = np.array([-0.5, 0.25, 1.0, 3.0, 8.0, 20.0])
    for count, efficiency in [(4000, 1.0), (1000, 0.3), (60, 1.0)]:
        share = (np.arange(count) + 0.5) / count
        location = 0.3 * special.logit(share)
        table = -0.5 * (data - location[:, None]) ** 2 / (1 + np.abs(data))
        fit = az.from_dict({"location": location[None]}, log_likelihood={"y": table[None]})
        found = az.loo(fit, pointwise=True, reff=efficiency)
        totals = [found.elpd_loo, found.se, found.p_loo, found.good_k]
        yield ["loo", count, efficiency, *totals, *found.loo_i.values, *found.pareto_k.values]


if __name__ == "__main__":
    for table in (laws, densities, far_tails, loo):
        lines = [" ".join([row[0], *(str(float(x)) for x in row[1:])]) + "\n" for row in table()]
        Path(__file__).with_name(f"{table.__name__}.txt").write_text("".join(lines))

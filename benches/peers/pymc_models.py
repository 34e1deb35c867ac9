"""The models of ../common/posteriors.rs in PyMC, with the free coordinates in the same order."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable as Tensor

from measure import Array

Data = dict[str, Array]


def schools(_: Data) -> None:
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    error = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    pm.Normal("y", mu + tau * pm.Normal("eta", shape=8), error, observed=y)


def kidiq(data: Data) -> None:
    mean = pm.Flat("intercept") + pm.Flat("slope") * data["mom_iq"]
    pm.Normal("y", mean, pm.HalfCauchy("sigma", 2.5), observed=data["kid_score"])


def garch(data: Data) -> None:
    y, first = data["y"], pt.constant(data["sigma1"] ** 2, dtype="float64")
    mu, alpha0, alpha1 = pm.Flat("mu"), pm.HalfFlat("alpha0"), pm.Uniform("alpha1")
    beta1 = pm.Uniform("share") * (1 - alpha1)
    pm.Potential("jacobian", pt.log1p(-alpha1))
    variance = recurrence(first, beta1, alpha0 + alpha1 * (y[:-1] - mu) ** 2)
    pm.Normal("y", mu, pt.sqrt(variance), observed=y)


def recurrence(first: Tensor, factor: Tensor, terms: Tensor) -> Tensor:
    """The sequence from `first` in which x[t + 1] = factor * x[t] + terms[t].

    By recursive doubling, since a few passes over a vector are much faster than PyTensor's scan.
    """
    x, shift = pt.concatenate([first[None], terms]), 1
    while shift <= terms.type.shape[0]:
        x = x[shift:].inc(factor * x[:-shift])
        factor, shift = factor**2, 2 * shift
    return x


def mixture(data: Data) -> None:
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 2, shape=2, transform=ordered, initval=np.array([-1.0, 1.0]))
    sigma, theta = pm.HalfNormal("sigma", 2, shape=2), pm.Beta("theta", 5, 5)
    first, second = (pm.logp(pm.Normal.dist(mu[k], sigma[k]), data["y"]) for k in (0, 1))
    first, second = first + pt.log(theta), second + pt.log1p(-theta)
    # One fused loop, where NormalMixture would reduce along the short side of a matrix.
    pm.Potential("y", (first + pt.softplus(second - first)).sum())


def ark(data: Data) -> None:
    y, lags = data["y"], int(data["K"])
    past = np.stack([y[lags - k : -k] for k in range(1, lags + 1)])
    sigma, alpha = pm.HalfCauchy("sigma", 2.5), pm.Normal("alpha", 0, 10)
    beta = pm.Normal("beta", 0, 10, shape=lags)
    pm.Normal("y", alpha + pt.dot(beta, past), sigma, observed=y[lags:])


def lynx(data: Data) -> None:
    h = np.float64(0.1)

    def step(u: Tensor, v: Tensor, a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> list[Tensor]:
        slopes = [((a - b * v) * u, (d * u - c) * v)]
        for length in (h / 2, h / 2, h):
            x, y = u + length * slopes[-1][0], v + length * slopes[-1][1]
            slopes.append(((a - b * y) * x, (d * x - c) * y))
        ends = zip((u, v), *slopes, strict=True)
        return [z + (k1 + 2 * (k2 + k3) + k4) * (h / 6) for z, k1, k2, k3, k4 in ends]

    log = pm.distributions.transforms.log
    means, scales = np.array([1, 0.05, 1, 0.05]), np.array([0.5, 0.05, 0.5, 0.05])
    theta = pm.Normal("theta", means, scales, default_transform=log)
    log_z = pm.Normal("log_z", np.log(10), 1, shape=2)
    sigma, z = pt.exp(pm.Normal("log_sigma", -1, 1, shape=2)), pt.exp(log_z)
    steps = np.rint(data["ts"] / h).astype(int)
    paths = pytensor.scan(
        step, None, [z[0], z[1]], [theta[k] for k in range(4)], int(steps[-1]), return_updates=False
    )
    pm.Normal("first", log_z, sigma, observed=np.log(data["y_init"]))
    for k, path in enumerate(paths):
        pm.Normal(f"y{k}", pt.log(path[steps - 1]), sigma[k], observed=np.log(data["y"][:, k]))


def gp(data: Data) -> None:
    x = data["x"].astype(float)
    rho, alpha = pm.Gamma("rho", 25, 4), pm.HalfNormal("alpha", 2)
    covariance = alpha**2 * pt.exp(-0.5 * np.subtract.outer(x, x) ** 2 / rho**2)
    factor = pt.linalg.cholesky(covariance + 1e-10 * np.eye(len(x)))
    pm.Poisson("k", pt.exp(pt.dot(factor, pm.Normal("eta", shape=len(x)))), observed=data["k"])


def diamonds(data: Data) -> None:
    x = data["X"][:, 1:]
    centred = np.ascontiguousarray((x - x.mean(axis=0)).T)
    sigma = pm.HalfStudentT("sigma", nu=3, sigma=10)
    intercept = pm.StudentT("intercept", nu=3, mu=8, sigma=10)
    b = pm.Normal("b", shape=len(centred))
    pm.Normal("y", intercept + pt.dot(b, centred), sigma, observed=data["Y"])


def radon(data: Data) -> None:
    mu, b = pm.Normal("mu", 0, 10), pm.Normal("b", 0, 10, shape=2)
    sigma_a, sigma_y = pm.HalfNormal("sigma_a"), pm.HalfNormal("sigma_y")
    a = mu + sigma_a * pm.Normal("eta", shape=int(data["J"]))
    floor = data["floor_measure"].astype(float)
    mean = a[data["county_idx"] - 1] + b[0] * data["log_uppm"] + b[1] * floor
    pm.Normal("y", mean, sigma_y, observed=data["log_radon"])


def irt(data: Data, centred: bool = True) -> None:
    y = data["y"]
    sigma_theta, sigma_a, sigma_b = (pm.HalfCauchy(f"sigma_{of}", 2) for of in ("theta", "a", "b"))
    mu_b = pm.Normal("mu_b", 0, 5)
    # A row holds an item's log a and b.
    inner, outer = (sigma_a, 1) if centred else (1, sigma_a)
    items = pm.Normal("items", pt.stack([0, mu_b]), pt.stack([inner, sigma_b]), shape=(len(y), 2))
    theta = pm.Normal("theta", 0, sigma_theta, shape=y.shape[1])
    logits = pt.exp(outer * items[:, :1]) * (theta - items[:, 1:])
    # One softplus for each answer, where Bernoulli would take those of both outcomes.
    pm.Potential("y", -pt.softplus((1.0 - 2.0 * y) * logits).sum())


def irt_noncentred(data: Data) -> None:
    irt(data, centred=False)


def volatility(data: Data) -> None:
    y = data["y"]
    mu, phi, sigma = pm.Normal("mu", 0, 5), pm.Uniform("phi", -1, 1), pm.HalfNormal("sigma")
    steps = sigma * pm.Normal("z", shape=len(y))
    h = recurrence(steps[0] / pt.sqrt(1 - phi**2), phi, steps[1:])
    pm.Normal("y", 0, pt.exp((mu + h) / 2), observed=y)

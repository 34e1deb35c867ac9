"""From the peers' free coordinates to the rows of our posterior, in the same order.

Each function takes the draws as columns, and returns blocks of rows.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from measure import Array

Data = dict[str, Any]


def schools(x: Array, _: Data) -> list[Array]:
    return [x[0], np.exp(x[1]), x[0] + np.exp(x[1]) * x[2:]]


def kidiq(x: Array, _: Data) -> list[Array]:
    return [x[:2], np.exp(x[2])]


def garch(x: Array, _: Data) -> list[Array]:
    return [x[0], np.exp(x[1]), expit(x[2]), expit(x[3]) * expit(-x[2])]


def mixture(x: Array, _: Data) -> list[Array]:
    return [x[0], x[0] + np.exp(x[1]), np.exp(x[2:4]), expit(x[4])]


def ark(x: Array, _: Data) -> list[Array]:
    return [x[1:], np.exp(x[0])]


def lynx(x: Array, _: Data) -> list[Array]:
    return [np.exp(x)]


def gp(x: Array, data: Data) -> list[Array]:
    rho, alpha = np.exp(x[:2, :, None, None])
    covariance = alpha**2 * np.exp(-0.5 * (np.subtract.outer(data["x"], data["x"]) / rho) ** 2)
    factor = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(data["x"])))
    return [np.exp(x[:2]), x[2:], np.einsum("nij,jn->in", factor, x[2:])]


def diamonds(x: Array, _: Data) -> list[Array]:
    return [x[2:], x[1], np.exp(x[0])]


def radon(x: Array, _: Data) -> list[Array]:
    return [x[:3], np.exp(x[3:5]), x[0] + np.exp(x[3]) * x[5:]]


def irt(x: Array, data: Data, scale: Array | float = 1.0) -> list[Array]:
    items, theta = np.split(x[4:], [2 * data["I"]])
    return [np.exp(x[:2]), x[3], np.exp(x[2]), theta, np.exp(scale * items[::2]), items[1::2]]


def irt_noncentred(x: Array, data: Data) -> list[Array]:
    return irt(x, data, np.exp(x[1]))


def volatility(x: Array, _: Data) -> list[Array]:
    phi, sigma = 2 * expit(x[1]) - 1, np.exp(x[2])
    h = sigma * x[3:]
    h[0] /= np.sqrt(1 - phi**2)
    for t in range(1, len(h)):
        h[t] += phi * h[t - 1]
    return [x[0], phi, sigma, h]

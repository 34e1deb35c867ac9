"""The targets of ../common/workloads.rs, with exact draws and moments to check against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import expit, softmax

from measure import Array

# The most chains that any contender runs.
DRAWS = 16384


@dataclass
class Target:
    log_density: Callable[[jax.Array], jax.Array]
    step: float
    draws: Array
    means: Array
    # The mean square of the first coordinate.
    square: float
    # log Z, for the targets that have a row with a teleport.
    log_evidence: float = np.nan


@cache
def bimodal() -> Target:
    def log_density(x: jax.Array) -> jax.Array:
        left = float(np.log(0.6)) - 2 * (x[0] + 4) ** 2
        return jnp.logaddexp(left, float(np.log(0.7)) - 0.5 * (x[0] - 4) ** 2)

    rng = np.random.default_rng(1)
    z = rng.standard_normal((DRAWS, 1))
    draws = np.where(rng.random(z.shape) < 0.3, z / 2 - 4, z + 4)
    square = 0.3 * 16.25 + 0.7 * 17
    return Target(log_density, 1.0, draws, np.array([1.6]), square, np.log(2 * np.pi) / 2)


@cache
def spherical() -> Target:
    draws = np.random.default_rng(2).standard_normal((DRAWS, 10))
    return Target(
        lambda x: -0.5 * jnp.sum(x * x), 0.75, draws, np.zeros(10), 1.0, 5 * np.log(2 * np.pi)
    )


@cache
def rosenbrock() -> Target:
    def log_density(x: jax.Array) -> jax.Array:
        return -0.05 * (100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2)

    rng = np.random.default_rng(3)
    x = rng.normal(1, 10**0.5, DRAWS)
    draws = np.column_stack([x, rng.normal(x * x, 0.1**0.5)])
    return Target(log_density, 0.5, draws, np.array([1.0, 11.0]), 11.0)


def logistic_rows() -> Array:
    """Park-Miller data; each row is multiplied by 1 - 2y."""
    modulus = 2**31 - 1
    states = [12345 * pow(16807, i + 1, modulus) % modulus for i in range(500)]
    u = np.reshape(states, (100, 5)) / modulus
    x = np.column_stack([np.ones(100), (2 * u[:, :4] - 1) * 3**0.5])
    y = u[:, 4:] < expit(x @ np.array([[0.5, -1, 1, 0.25, -0.5]]).T)
    return np.where(y, -x, x)


@cache
def logistic() -> Target:
    """The moments, and the points drawn, are those of a Gauss-Hermite rule about the mode."""
    rows = logistic_rows()

    def log_density(b: jax.Array) -> jax.Array:
        t = jnp.asarray(rows) @ b
        return -0.02 * jnp.sum(b * b) - jnp.sum(jnp.maximum(t, 0) + jnp.log1p(jnp.exp(-abs(t))))

    mode = np.zeros(5)
    for _ in range(20):
        p = expit(rows @ mode)
        covariance = np.linalg.inv(0.04 * np.eye(5) + rows.T * (p * (1 - p)) @ rows)
        mode -= covariance @ (0.04 * mode + p @ rows)
    nodes, weights = np.polynomial.hermite_e.hermegauss(11)
    grid = np.indices([len(nodes)] * 5).reshape(5, -1).T
    b = mode + nodes[grid] @ np.linalg.cholesky(covariance).T
    levels = -0.02 * (b * b).sum(axis=1) - np.logaddexp(0, b @ rows.T).sum(axis=1)
    mass = softmax(levels + (np.log(weights) + nodes**2 / 2)[grid].sum(axis=1))
    draws = np.random.default_rng(4).choice(b, DRAWS, p=mass)
    return Target(log_density, 0.25, draws, mass @ b, mass @ b[:, 0] ** 2)


TARGETS = {"W1": bimodal, "W2": spherical, "W3": rosenbrock, "W4": logistic}

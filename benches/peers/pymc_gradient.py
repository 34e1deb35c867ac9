"""The gradient that nutpie samples with: a PyMC model, compiled by Numba to a C function."""

import os
import warnings
from typing import Any

import numba
import numpy as np

from measure import Array, WrongAnswer, repeated
from rows import TARGET

# PyTensor reads this when it is imported. Under Numba, C++ would only fold constants, and slowly.
os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={TARGET / 'pytensor'},cxx="

import nutpie
import pymc as pm
from nutpie.compile_pymc import address_as_void_pointer

import pymc_models

# A Runge-Kutta step is too long for one loop, and PyTensor makes several.
warnings.filterwarnings("ignore", "Loop fusion failed")


@numba.njit
def sweep(function: Any, data: int, points: Array, answer: Array, passes: int) -> int:
    """Calls the function as nutpie's sampler does. Any status but 0 is a failure."""
    count, d = points.shape
    status = 0
    for _ in range(passes):
        for i in range(count):
            gradient, value = answer[count + i * d :].ctypes, answer[i:].ctypes
            status |= function(d, points[i].ctypes, gradient, value, address_as_void_pointer(data))
    return status


def time_gradient(name: str, data: Any, points: Array) -> tuple[float, Array]:
    """Seconds per gradient, and the values and then the gradients."""
    with pm.Model(check_bounds=False) as model:
        getattr(pymc_models, name)({key: np.array(value) for key, value in data.items()})
    # The data and shapes are constants already, and freezing would reorder the coordinates.
    compiled = nutpie.compile_pymc_model(model, backend="numba", freeze_model=False, var_names=[])
    answer = np.full(len(points) + points.size, np.nan)
    arguments = compiled.compiled_logp_func.ctypes, compiled.user_data.ctypes.data, points, answer
    if status := sweep(*arguments, 1):  # Compiles.
        raise WrongAnswer(f"the function of nutpie fails, with the status {status}")
    # Enough passes to hide the call from Python, which is slow to find a function's type.
    once, _ = repeated(lambda: sweep(*arguments, 1), 0.05)
    passes = max(1, int(0.05 / once))
    seconds, _ = repeated(lambda: sweep(*arguments, passes))
    return seconds / (passes * len(points)), answer

"""nutpie's gradient and its sampler: a PyMC model, compiled by Numba to a C function."""

import dataclasses
import json
import os
import warnings
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pyarrow

from measure import Array, Chain, Rust, WrongAnswer, note, repeated, timed
from rows import TARGET

# PyTensor reads this when it is imported. Under Numba, C++ would only fold constants, and slowly.
os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={TARGET / 'pytensor'},cxx="

import nutpie
import pymc as pm
from nutpie.compile_pymc import address_as_void_pointer

import pymc_models

METRICS = ["diag", "low_rank"]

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


@cache
def build(program: str, data: Path) -> Any:
    columns = {key: np.array(value) for key, value in json.loads(data.read_text()).items()}
    with pm.Model(check_bounds=False) as model:
        getattr(pymc_models, program)(columns)
    # The data and shapes are constants already, and freezing would reorder the coordinates.
    seconds, compiled = timed(
        lambda: nutpie.compile_pymc_model(model, backend="numba", freeze_model=False, var_names=[])
    )
    note(program, f"nutpie compiles in {seconds:.0f} s")
    return compiled


def time_gradient(program: str, data: Path, rust: Rust) -> tuple[float, Array]:
    """Seconds per gradient at the folder's points, and the values and then the gradients."""
    compiled = build(program, data)
    points = rust.read("points").reshape(-1, compiled.n_dim)
    answer = np.full(len(points) + points.size, np.nan)
    arguments = compiled.compiled_logp_func.ctypes, compiled.user_data.ctypes.data, points, answer
    if status := sweep(*arguments, 1):  # Compiles.
        raise WrongAnswer(f"the function of nutpie fails, with the status {status}")
    # Enough passes to hide the call from Python, which is slow to find a function's type.
    once, _ = repeated(lambda: sweep(*arguments, 1), 0.05)
    passes = max(1, int(0.05 / once))
    seconds, _ = repeated(lambda: sweep(*arguments, passes))
    return seconds / (passes * len(points)), answer


def sample(program: str, data: Path, rust: Rust, metric: str, seed: int, draws: int) -> Chain:
    """One chain from the folder's first point. A chain of one draw shows what the warm-up takes."""
    compiled = build(program, data)
    start = rust.read("points")[: compiled.n_dim]
    run = partial(
        nutpie.sample,
        dataclasses.replace(compiled, initial_point_func=lambda _: start),
        chains=1,
        seed=seed,
        adaptation=metric,
        save_warmup=False,
        progress_bar=False,
        return_raw_trace=True,
        store_unconstrained=True,
    )
    warm_up, _ = timed(lambda: run(draws=1))
    seconds, trace = timed(lambda: run(draws=draws))
    _, (statistics,) = trace.get_arrow_trace()
    points = pyarrow.record_batch(statistics)["unconstrained_draw"].flatten().to_numpy()
    return Chain(warm_up, seconds - warm_up, points.reshape(-1, compiled.n_dim)[-draws:])

"""The rows W1 to W4. Every chain starts at a draw from the target, and averages x[0] ** 2."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np

from measure import (
    MAX_ERRORS,
    OURS,
    Array,
    Rust,
    Times,
    WrongAnswer,
    note,
    repeated,
    require_close,
)
from targets import TARGETS, Target

# The timed runs of a contender that takes one start.
RUNS = 32


def check_squares(name: str, target: Target, means: Array) -> None:
    """Checks the means of runs that began at the target's first draws."""
    starts = target.draws[: len(means), 0] ** 2
    if np.mean(np.isclose(means, starts, rtol=1e-4)) > 0.5:
        raise WrongAnswer(f"the chains of {name} do not move")
    # A mean varies less than a draw, so a chain that runs away cannot widen its own bound.
    spread = min(np.std(means, ddof=1), np.std(target.draws[:, 0] ** 2))
    within = MAX_ERRORS * spread / len(means) ** 0.5
    require_close(f"the mean square of {name}", np.mean(means), target.square, within)


def compile_blackjax(target: Target, starts: Array, steps: int, emitters: bool) -> Any:
    """A function from a key and a batch of starts to the mean squares."""
    kernel = blackjax.additive_step_random_walk.normal_random_walk(target.log_density, target.step)

    def step(carry: Any, key: jax.Array) -> tuple[Any, None]:
        state, total = carry
        state, _ = jax.vmap(kernel.step)(jax.random.split(key, len(starts)), state)
        return (state, total + state.position[..., 0] ** 2), None

    def run(key: jax.Array, x: jax.Array) -> Any:
        state = jax.vmap(kernel.init)(x)
        carry = state, jnp.zeros(x.shape[:-1])
        return jax.lax.scan(step, carry, jax.random.split(key, steps))[0][1] / steps

    options = {"xla_cpu_use_fusion_emitters": emitters}
    return jax.jit(run, compiler_options=options).lower(jax.random.key(0), starts).compile()


def call(compiled: Any, seed: int, starts: Array) -> Callable[[], Array]:
    key, x = jax.random.key(seed), jax.device_put(starts)
    return lambda: np.asarray(compiled(key, x))


@cache
def blackjax_batched(workload: str, double: bool) -> float:
    """Seconds per step, with the better of XLA's two code generators and the best batch.

    The default generator, threefry2x32, beat rbg, unsafe_rbg and both philoxes on W3.
    """
    target = TARGETS[workload]()
    jax.config.update("jax_enable_x64", double)

    @cache
    def cost(chains: int, emitters: bool) -> float:
        starts, steps = target.draws[:chains], max(32, 2**17 // chains)
        run = call(compile_blackjax(target, starts, steps, emitters), 0, starts)
        seconds, means = repeated(run, 0.3)
        check_squares("blackjax", target, means)
        # The start's density is counted as a step, in the peer's favour.
        return seconds / (chains * (steps + 1))

    emitters = min((True, False), key=partial(cost, 4096))
    return min(cost(chains, emitters) for chains in (512, 4096, 16384))


def check_tours(name: str, target: Target, answers: Array) -> None:
    """The runs' estimates are right on average, and scatter as their error bars say."""
    runs = answers.reshape(-1, 2, 2)
    gaps = (runs[..., 0] - [target.square, target.log_evidence]) / runs[..., 1]
    within = MAX_ERRORS / len(runs) ** 0.5
    require_close(f"in standard errors, an estimate of {name}", gaps.mean(axis=0), 0, within)
    require_close(f"the scatter of {name}", gaps.std(axis=0, ddof=1), 1, within / 2**0.5)


def compare(rust: Rust) -> Times:
    workload, _, variant = rust.row.partition("-")
    target = TARGETS[workload]()
    rust.write("starts", target.draws[:RUNS])
    times = rust.run()
    for name in times:
        if variant == "p2":
            check_tours(name, target, rust.read(name))
        elif (name, variant) != (OURS, "ess"):
            check_squares(name, target, rust.read(name))
    if variant == "scalar":
        ours, theirs = (times.pop(f"{name}-gaussian") * 1e9 for name in (OURS, "hand-loop"))
        note(rust.row, f"with Gaussian steps, {OURS} {ours:.2f} and hand-loop {theirs:.2f}")
    if variant in ("scalar", "p2"):
        return times
    if variant != "ess":
        return times | {"blackjax": blackjax_batched(workload, variant != "f32")}

    for name in (OURS, "gaussian"):
        means, errors = rust.read(name).reshape(2, -1)
        require_close(f"a mean of the {name} walk", means, target.means, MAX_ERRORS * errors)
    tuning = rust.read("tuning").reshape(2, 2)
    for name, (scale, steps) in zip((OURS, "gaussian"), tuning, strict=True):
        note(rust.row, f"the {name} walk of scale {scale:.3g} takes {steps:.1f} steps per draw")
    # BlackJAX does not branch, so its steps take as long at any scale.
    return times | {"blackjax": blackjax_batched(workload, True) * tuning[1, 1]}

"""The rows C: calls of a density with no gradient for 10,000 effective draws, search included.

An answer is the means of the coordinates and log Z, and then their standard errors.
"""

import json
from statistics import median_low

import nautilus
import numpy as np

import likelihoods
from measure import (
    GOAL,
    MAX_ERRORS,
    OURS,
    Array,
    Rust,
    Times,
    WrongAnswer,
    note,
    require_close,
    timed,
)
from rows import TARGET, data_file

# On these it has its effective draws long before it would stop, and its networks take ever longer.
STOPPED_EARLY = {"C-eggbox"}


def sample(sampler: nautilus.Sampler, row: str) -> None:
    if row not in STOPPED_EARLY:
        sampler.run(n_eff=GOAL)
    while sampler.n_like == 0 or sampler.n_eff < GOAL:
        sampler.run(n_eff=GOAL, n_like_max=sampler.n_like + sampler.n_batch)


def run_nautilus(row: str, problem: likelihoods.Problem) -> tuple[int, Array]:
    """Its calls and its answer, with the default settings.

    Training its networks takes minutes, and the seed fixes the result, so that is kept.
    """
    kept = TARGET / f"nautilus-{nautilus.__version__}" / f"{row}.json"
    if not kept.exists():
        sampler = nautilus.Sampler(
            problem.prior, problem.log_likelihood, problem.dimension, vectorized=True, seed=1
        )
        seconds, _ = timed(lambda: sample(sampler, row))
        points, log_weights, _ = sampler.posterior()
        weights = np.exp(log_weights) / np.exp(log_weights).sum()
        means = weights @ points
        errors = np.sqrt([*(weights @ (points - means) ** 2), 1] / sampler.n_eff)
        answer = [[*means, sampler.log_z], list(errors)]
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps([int(sampler.n_like), sampler.n_eff, seconds, answer]))
    calls, size, seconds, answer = json.loads(kept.read_text())
    note(row, f"nautilus took {seconds:.0f} s and {calls} calls for {size:.0f} effective draws")
    return calls, np.array(answer)


def compare(rust: Rust) -> Times:
    name = rust.row.removeprefix("C-")
    rust.run("calls")
    data = json.loads(data_file(name, rust.folder).read_text())
    problem = getattr(likelihoods, name.replace("-", "_"))(rust, data)
    their_calls, theirs = run_nautilus(rust.row, problem)

    costs = []
    runs = rust.read("calls").reshape(-1, 3)
    answers = rust.read(OURS).reshape(len(runs), *theirs.shape)
    for (tuning, running, size), ours in zip(runs, answers, strict=True):
        took = f"{tuning:.0f} calls to tune, and {running:.0f} for {size:.0f} effective draws"
        note(rust.row, f"{OURS} takes {took}")
        if not np.isfinite(ours).all():
            # A seed that withholds an error bar counts as never finishing.
            costs.append(np.inf)
            continue
        gaps = (theirs[0] - ours[0]) / np.hypot(theirs[1], ours[1])
        require_close("in standard errors, an answer of nautilus less ours", gaps, 0, MAX_ERRORS)
        if problem.log_evidence is not None:
            for who, (log_z, error) in {OURS: ours[:, -1], "nautilus": theirs[:, -1]}.items():
                require_close(f"log Z of {who}", log_z, problem.log_evidence, MAX_ERRORS * error)
        # A run that falls short is charged for the rest. One that goes past the goal pays in full.
        costs.append(tuning + running * max(1, GOAL / size))
    if np.isinf(median_low(costs)):
        raise WrongAnswer(f"{OURS} withholds an error bar on most seeds")
    return {OURS: median_low(costs), "nautilus": their_calls}
